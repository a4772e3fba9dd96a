"""The bin, and the erasure of a patient."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from xcyt.archive.erasure import (
    Emptied,
    cases_to_erase,
    empty_bin,
    erase_patient,
    notes_on_copies,
    texts_to_review,
)
from xcyt.archive.keys import patient_key
from xcyt.archive.store import Archive, Status
from xcyt.case import Case
from xcyt.errors import InputError

from ....report.wording import counted
from ...widgets.controls import button, confirm, label
from ...widgets.form_dialog import CaseForm, FormDialog
from ...widgets.progress import ProgressDialog
from ...widgets.text_table import CaseTable, TextTable


class BinDialog(FormDialog):
    """Once accepted, `recovered` holds the ids of the cases that were taken out."""

    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        about = (
            "Drafts stay here until the bin is emptied. A case that was a reference has left its "
            "profile, and must be added to it again."
        )
        super().__init__("Bin", "&Recover", parent, about=about, width=640)
        self._archive = archive
        self.recovered: list[str] = []
        self.cases = self.add_wide(CaseTable("Cases in the bin", height=240))
        self.cases.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.cases.itemDoubleClicked.connect(self.proceed.click)
        self.empty = button("&Empty the bin…", self._empty)
        self.buttons.insertWidget(0, self.empty)
        self.cancel.setText("Close")
        self._list()
        self.finish(self.cases)

    def commit(self) -> None:
        rows = self.cases.selected_rows()
        if not rows:
            raise InputError("Select the cases to recover")
        for row in rows:
            self._archive.recover(self._ids[row])
            self.recovered.append(self._ids[row])

    def _list(self) -> None:
        entries = self._archive.entries(self._archive.search(statuses=[Status.BINNED]))
        self._ids = [entry.case_id for entry in entries]
        if items := self.cases.show_cases(entries):
            self.cases.setCurrentItem(items[0])
        if not entries:
            self.about.setText("The bin is empty. Case ▸ Move to the bin puts a draft here.")
        self.empty.setEnabled(bool(entries) and self._archive.people.me().role.administers)
        self.proceed.setEnabled(bool(entries))

    def _empty(self) -> None:
        ids = self._ids
        question = f"Delete {counted(len(ids), 'case')} for good, with every image and outline?"
        if confirm(self, "Empty the bin", question, "Delete"):
            ProgressDialog("Emptying the bin", self, reads_only=False).run(
                lambda _: empty_bin(self._archive, ids),
                self._emptied,
                after_error=self._list,
            )

    def _emptied(self, emptied: Emptied) -> None:
        self._list()
        self.show_text(self.fault, emptied.summary if emptied.images_kept else "")


class EraseDialog(CaseForm):
    """Erases the patient of `case`."""

    closes_on_commit = False
    changed = Signal()
    """The erasure has ended, whole or not: cases may be gone and profiles may be new."""

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        details = case.details
        super().__init__("Erase the patient", "Erase", archive, case, parent, width=640)
        self._word = details.patient_id or "erase"
        own, namesakes = cases_to_erase(archive, details.patient_id, [case.id])
        self._own = [entry.case_id for entry in own]
        self.cases = CaseTable("Cases to erase", height=150)
        items = self.cases.show_cases(own + namesakes)
        self.namesakes = {
            entry.case_id: item for entry, item in zip(namesakes, items[len(own) :], strict=True)
        }
        for item in self.namesakes.values():
            item.setCheckState(0, Qt.CheckState.Unchecked)
        texts = texts_to_review(archive, details.patient_id)
        table = TextTable("Text in other patients’ cases", ("Text",), height=110)
        table.setHeaderHidden(True)
        self.texts = table.show_rows([each.text] for each in texts)
        self._texts = [each.text for each in texts]
        for each, item in zip(texts, self.texts, strict=True):
            item.setCheckState(
                0, Qt.CheckState.Checked if each.suspect else Qt.CheckState.Unchecked
            )
        self.typed = QLineEdit()

        effect = (
            f"This destroys {counted(len(own), 'case')}, with every image, signed report and line "
            "of history. It cannot be undone. Slides’ files, and backups, exports and printed "
            "reports made earlier, are outside the archive, and still hold the patient."
        )
        effect = " ".join([effect, *notes_on_copies(archive, details.patient_id)])
        self.add_wide(label(effect, "warning"))
        self.add_wide(self.cases)
        if namesakes:
            hint = "The cases with a box have the same name but no ID. Tick any that are theirs."
            self.add_wide(label(hint))
        if self.texts:
            hint = (
                "Another patient’s case was once filed under this one, and has the text below. "
                "Tick each line that may identify this patient, and it is removed."
            )
            self.add_wide(label(hint))
            self.add_wide(table)
        self.form.addRow(label(f"To confirm, type {self._word}"), self.typed)
        self.typed.setAccessibleName("Confirmation")
        self.finish(self.typed)

    def commit(self) -> None:
        if patient_key(self.typed.text()) != patient_key(self._word):
            raise InputError(f"Nothing is erased until you type {self._word}")
        checked, patient_id = Qt.CheckState.Checked, self._case.details.patient_id
        ids = self._own + [i for i, item in self.namesakes.items() if item.checkState(0) == checked]
        shown = zip(self._texts, self.texts, strict=True)
        texts = [text for text, item in shown if item.checkState(0) == checked]
        ProgressDialog("Erasing", self, reads_only=False).run(
            lambda progress: erase_patient(
                self._archive, patient_id, case_ids=ids, texts=texts, progress=progress
            ),
            self._erased,
            after_error=self.changed.emit,
        )

    def _erased(self, _: None) -> None:
        self.changed.emit()
        self.accept()
