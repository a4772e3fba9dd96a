"""The confirmed diagnosis, and the course of a cancer."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from xcyt.archive.errors import ConflictError
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.case import Case
from xcyt.tables.dates import day
from xcyt.workflows.laboratory.references import record_follow_up

from ...widgets.controls import label, show_message
from ...widgets.date_edit import DateEdit
from ...widgets.form_dialog import FormDialog, patient_line

_DIAGNOSES = (None, *Confirmed)


class FollowUpDialog(FormDialog):
    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Follow-up", "OK", parent, about=patient_line(case.details), width=500)
        self._archive, self._case_id = archive, case.id
        self._known = known = archive.follow_up(case.id)
        self.diagnosis = QComboBox()
        self.diagnosis.addItems(["Not confirmed", *map(str.capitalize, Confirmed)])
        self.diagnosis.setCurrentIndex(_DIAGNOSES.index(known.diagnosis))
        self.note = QLineEdit(known.note)
        self.note.setPlaceholderText("Such as core biopsy: fibroadenoma")
        self.disease_free_on = DateEdit(known.disease_free_on)
        self.recurred_on = DateEdit(known.recurred_on)

        self.form.addRow("Confirmed &diagnosis", self.diagnosis)
        self.form.addRow("&How", self.note)
        own = sorted({each.name for each in case.profiles if not each.built_in})
        self.reference = QCheckBox(
            "Once confirmed, it &joins " + " and ".join(own).replace("&", "&&")
        )
        self.reference.setChecked(known.reference)
        if own:
            self.form.addRow("", self.reference)
        self.form.addRow("&Last disease-free", self.disease_free_on)
        self.form.addRow("&Recurred", self.recurred_on)
        use = "It serves your laboratory’s profiles and validation, and changes no signed report."
        if case.details.taken_on is None:
            use += " Months of follow-up need the date on which the specimen was taken."
        self.form.addRow(label(use, "muted"))
        self.finish(self.diagnosis)

    def commit(self) -> None:
        follow_up = FollowUp(
            diagnosis=_DIAGNOSES[self.diagnosis.currentIndex()],
            note=self.note.text().strip(),
            disease_free_on=self.disease_free_on.value(),
            recurred_on=self.recurred_on.value(),
            reference=self.reference.isChecked(),
        )
        if follow_up != self._known:
            stored = self._archive.follow_up(self._case_id)
            if stored != self._known:
                self._known = stored
                raise ConflictError(
                    f"Someone else has just recorded: {_in_words(stored)}. OK again replaces that "
                    "with yours, and Cancel keeps it"
                )
            for refusal in record_follow_up(self._archive, self._case_id, follow_up):
                show_message(self.parentWidget(), "Follow-up recorded", refusal)


def _in_words(follow_up: FollowUp) -> str:
    dates = (("disease-free", follow_up.disease_free_on), ("recurred", follow_up.recurred_on))
    parts = [follow_up.diagnosis or "not confirmed", follow_up.note]
    return ", ".join(filter(None, parts + [f"{what} {day(when)}" for what, when in dates if when]))
