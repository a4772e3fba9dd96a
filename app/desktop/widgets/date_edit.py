"""A box in which a date is typed."""

from datetime import date

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLineEdit

from xcyt.errors import InputError
from xcyt.tables.dates import day, parse_date

from .controls import restyle


def _month_names() -> list[tuple[str, int]]:
    """Each month's names in the computer's language, with its number."""
    forms = (QLocale.FormatType.LongFormat, QLocale.FormatType.ShortFormat)
    return [
        (name(month, form), month)
        for locale in (QLocale(), QLocale.system())
        for name in (locale.monthName, locale.standaloneMonthName)
        for form in forms
        for month in range(1, 13)
    ]


class DateEdit(QLineEdit):
    """A day that has passed, shown with its month in letters once it is understood."""

    def __init__(self, value: date | None = None) -> None:
        super().__init__(day(value))
        self.setPlaceholderText("Day, month’s name, year; or YYYY-MM-DD")
        self.editingFinished.connect(self._tidy)

    def value(self) -> date | None:
        """What is typed; InputError, with the cursor put here, if that is not such a day."""
        try:
            return self._typed()
        except InputError:
            self.setFocus()
            raise

    def _typed(self) -> date | None:
        return parse_date(text, _month_names()) if (text := self.text().strip()) else None

    def _tidy(self) -> None:
        wrong = False
        try:
            self.setText(day(self._typed()))
        except InputError:
            wrong = True
        restyle(self, "wrong", wrong)
