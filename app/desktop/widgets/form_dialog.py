"""The frame that the dialogs with a form share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QFormLayout, QLabel, QLineEdit, QWidget

from xcyt.archive.store import Archive
from xcyt.case import Case, Details
from xcyt.errors import XcytError
from xcyt.tables.dates import day

from .barcode import guard_from_scans
from .controls import Role, as_sentence, button, label, set_text_or_hide
from .file_dialogs import ask_folder
from .layouts import DIALOG_MARGINS, column, row

Widget = TypeVar("Widget", bound=QWidget)


class FormDialog(QDialog):
    """A title, rows, and one button that commits them. A refusal is shown in place."""

    closes_on_commit = True
    about_role: Role = "muted"

    def __init__(
        self, title: str, verb: str, parent: QWidget | None, *, about: str = "", width: int = 460
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setFixedWidth(width)
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.setHorizontalSpacing(12)
        self.form.setVerticalSpacing(8)
        self.fault = label("", "warning")
        self.cancel = button("Cancel", self.reject)
        self.proceed = button(verb, self.submit, primary=True)
        self.buttons = row(None, self.cancel, self.proceed)
        self.about = label(about, self.about_role)
        heading = [label(title, "title"), *([self.about] if about else [])]
        self._layout = column(
            *heading, self.form, self.fault, grow=self.form, spacing=10, margins=DIALOG_MARGINS
        )
        self._layout.addSpacing(2)
        self.setLayout(self._layout)
        self.fault.hide()

    def add_row(self, name: str, widget: Widget) -> Widget:
        """Add a widget beside its name, and return it."""
        self.form.addRow(name, widget)
        return widget

    def add_wide(self, widget: Widget) -> Widget:
        """Add a widget across the whole form, and return it."""
        self.form.addRow(widget)
        return widget

    def finish(self, first: QWidget) -> None:
        """Call once the rows are in, so that the buttons come last for the Tab key."""
        self._layout.addLayout(self.buttons)
        self.fit()
        first.setFocus()

    def commit(self) -> None:
        """Do what the dialog is for, or raise XcytError to keep it open."""
        raise NotImplementedError

    def submit(self) -> None:
        if self.attempt(self.commit) and self.closes_on_commit:
            self.accept()

    def attempt(self, act: Callable[[], object]) -> bool:
        """Whether it was done. If it was refused, the reason is shown in place."""
        try:
            act()
        except XcytError as error:
            self.show_text(self.fault, as_sentence(str(error)))
            return False
        self.show_text(self.fault, "")
        return True

    def add_folder_row(
        self, name: str, folder: Path | None, choose: str, title: str = ""
    ) -> QLineEdit:
        """Add a box for a folder's path, and a button `choose` that asks for one."""
        box = QLineEdit(str(folder or ""))
        box.setAccessibleName(name)

        def ask() -> None:
            if chosen := ask_folder(self, title or name):
                box.setText(str(chosen))

        self.form.addRow(name, row(box, button(choose, ask), spacing=8))
        return box

    def show_text(self, note: QLabel, text: str) -> None:
        """Fill a label that takes no room while it is empty."""
        set_text_or_hide(note, text)
        self.fit()

    def fit(self) -> None:
        """Take the height that the rows need, and keep the buttons on the screen."""
        self.form.invalidate()
        self._layout.activate()
        self.resize(self.width(), self._layout.totalHeightForWidth(self.width()))
        room, frame = self.screen().availableGeometry(), self.frameGeometry()
        if self.isVisible() and (below := frame.bottom() - room.bottom()) > 0:
            self.move(self.x(), max(self.y() - below, room.top()))


class CaseForm(FormDialog):
    """A form about one case, under the name of its patient."""

    about_role = "heading"
    writes_on_case = False
    """Whether it puts words or a signature on the case, which no barcode may do."""

    def __init__(
        self,
        title: str,
        verb: str,
        archive: Archive,
        case: Case,
        parent: QWidget | None,
        width: int = 460,
    ) -> None:
        super().__init__(title, verb, parent, about=patient_line(case.details), width=width)
        self._archive, self._case = archive, case
        if self.writes_on_case:
            guard_from_scans(self)


def patient_line(details: Details) -> str:
    """The patient and the specimen on one line, so that nobody acts on the wrong case."""
    born = f"born {day(details.birth_date)}".replace(" ", "\xa0") if details.birth_date else ""
    parts = (details.patient_name, details.patient_id, born, details.accession, details.side)
    return " · ".join(filter(None, parts)) or "No patient details entered"
