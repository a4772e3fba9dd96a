"""Adds a later finding to a signed report."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from xcyt.archive.store import Archive
from xcyt.case import Case

from ...widgets.controls import label
from ...widgets.form_dialog import CaseForm

_EFFECT = (
    "The signed report stands, and this is printed with it from now on. It cannot be changed "
    "afterwards. To correct the report itself, amend it instead."
)


class AddendumDialog(CaseForm):
    writes_on_case = True

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Add an addendum", "&Sign", archive, case, parent, width=540)
        self.text = self.add_wide(QPlainTextEdit(tabChangesFocus=True))
        self.text.setAccessibleName("Addendum")
        self.text.setPlaceholderText("Such as the receptors on the cell block")
        self.text.setFixedHeight(140)
        name = archive.people.me().name
        self.signer = self.add_row("Signed b&y", QLineEdit(name, readOnly=bool(name)))
        self.add_wide(label(_EFFECT, "muted"))
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self, self.submit)
        self.finish(self.text)

    def commit(self) -> None:
        self._archive.add_addendum(
            self._case.id, self.text.toPlainText(), signer=self.signer.text()
        )
