"""Boxes for a text, a date or a choice. A `Box` hands on its value without an OK button."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from PySide6.QtCore import QLocale, QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from xcyt.case import check_length
from xcyt.errors import InputError
from xcyt.tables.dates import day, parse_date

from .controls import Choice, Typed, restyle

SAVE_MS = 1000
"""Text is handed on this long after it is typed, so that no keystroke waits for the archive."""
_MOST_LINES = 14


class TextBox(QPlainTextEdit, Typed):
    """Text of several lines, in a box that grows with it. Tab goes to the next box."""

    committed = Signal(object)
    refused = Signal(str)
    grown = Signal()

    def __init__(self, lines: int = 1) -> None:
        super().__init__(tabChangesFocus=True)
        self._lines = lines
        self._timer = QTimer(self, singleShot=True, interval=SAVE_MS)
        self._timer.timeout.connect(self.take)
        self.document().setDocumentMargin(1)
        self.textChanged.connect(self._typed)
        self.document().documentLayout().documentSizeChanged.connect(self._grow)
        self._grow()

    def pending(self) -> bool:
        return self._timer.isActive()

    def take(self) -> None:
        self._timer.stop()
        self.committed.emit(self.toPlainText().strip())

    def show_value(self, text: str, *, editable: bool) -> None:
        if text != self.toPlainText().strip():
            self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)
        self._timer.stop()
        restyle(self, "readOnly", not editable)

    def forget(self) -> None:
        """Empty it, so that its own undo cannot bring back another case's words."""
        self.clear()
        self._timer.stop()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.pending():
            self.take()

    def insertFromMimeData(self, source: QMimeData) -> None:
        kept = self.toPlainText()[len(self.textCursor().selectedText()) :]
        try:
            check_length(self.accessibleName().lower(), kept + source.text())
        except InputError as error:
            self.refused.emit(f"Not pasted. {error}")
        else:
            super().insertFromMimeData(source)

    def _typed(self) -> None:
        if not self.pending():
            self._timer.start()

    def _grow(self) -> None:
        # A plain text's layout gives its height in lines.
        lines = round(self.document().size().height())
        shown = min(max(lines, self._lines), _MOST_LINES)
        self.setFixedHeight(shown * self.fontMetrics().lineSpacing() + 16)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if lines > shown else policy.ScrollBarAlwaysOff
        )
        self.grown.emit()


class LineBox(QLineEdit, Typed):
    """One line of text."""

    committed = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._timer = QTimer(self, singleShot=True, interval=SAVE_MS)
        self._timer.timeout.connect(self.take)
        self.textEdited.connect(lambda: self.pending() or self._timer.start())
        self.editingFinished.connect(self.take)

    def pending(self) -> bool:
        return self._timer.isActive()

    def take(self) -> None:
        if self.pending():
            self._timer.stop()
            self.committed.emit(self.text().strip())

    def show_value(self, text: str, *, editable: bool) -> None:
        if text != self.text().strip():
            self.setText(text)
            self.setCursorPosition(0)
        self._timer.stop()
        restyle(self, "readOnly", not editable)

    def forget(self) -> None:
        self.setText("")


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


class DateBox(DateEdit, Typed):
    """A date, which is handed on when its typing ends, since half of one is none."""

    committed = Signal(object)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setPlaceholderText("YYYY-MM-DD")

    def pending(self) -> bool:
        return self.isModified()

    def take(self) -> None:
        if not self.pending():
            return
        self.setModified(False)
        try:
            value = self._typed()
        except InputError as error:
            self.refused.emit(f"Not saved. {error}")
        else:
            self.committed.emit(value)

    def _tidy(self) -> None:
        self.take()
        super()._tidy()

    def show_value(self, value: date | None, *, editable: bool) -> None:
        if day(value) != self.text():
            self.setText(day(value))
        restyle(self, "wrong", False)
        restyle(self, "readOnly", not editable)

    def forget(self) -> None:
        self.setText("")


class ChoiceBox(Choice[Any], Typed):
    """One of some values, by their names."""

    committed = Signal(object)
    refused = Signal(str)

    def __init__(self, names: Mapping[Any, str]) -> None:
        super().__init__(names)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda: self.committed.emit(self.value()))

    def show_value(self, value: object, *, editable: bool) -> None:
        self.set_value(value)
        self.setEnabled(editable)

    def forget(self) -> None:
        self.hidePopup()


Box = TextBox | LineBox | DateBox | ChoiceBox
