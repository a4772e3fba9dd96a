"""Whose specimen it is, and how it was taken."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from xcyt.archive.case_file import FIXATIONS, SIDES, STAINS
from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.patients import clash, known_patient, lacks_patient, mix_up
from xcyt.archive.store import Archive
from xcyt.case import Case, Details
from xcyt.errors import InputError
from xcyt.tables.dates import day

from ...widgets.controls import label, suggesting
from ...widgets.form_dialog import FormDialog
from ...widgets.typed_boxes import DateEdit

_SAME_PATIENT = "It is the same patient; keep what I &typed"


class DetailsDialog(FormDialog):
    """Once accepted, `details` holds what was typed. It stores nothing itself.

    `to_sign` says that it is the step before signing, and so must give the patient's ID.
    """

    def __init__(
        self, archive: Archive, case: Case, parent: QWidget | None = None, *, to_sign: bool = False
    ) -> None:
        verb, about = ("Next", "First, whose report is it?") if to_sign else ("OK", "")
        super().__init__("Patient and specimen", verb, parent, about=about, width=500)
        self._archive, self._case, self._to_sign = archive, case, to_sign
        self._offered = ("", "")
        self._clash = ""
        self.details = details = case.details
        self.patient_id = self.add_row("Patient &ID", QLineEdit(details.patient_id))
        self.patient_name = self.add_row("&Name", QLineEdit(details.patient_name))
        self.birth_date = self.add_row("&Born", DateEdit(details.birth_date))
        self.same_patient = self.add_row("", QCheckBox(_SAME_PATIENT))
        self.add_wide(label("Specimen", "heading"))
        self.accession = self.add_row("&Accession", QLineEdit(details.accession))
        self.taken_on = self.add_row("Ta&ken", DateEdit(details.taken_on))
        self.side = self.add_row("&Side", suggesting(SIDES, details.side))
        self.site = self.add_row("Sit&e", QLineEdit(details.site))
        self.site.setPlaceholderText("Such as 2 o’clock, 4 cm from the nipple")
        self.stain = self.add_row("Stain", suggesting(STAINS, details.stain))
        self.fixation = self.add_row("&Fixation", suggesting(FIXATIONS, details.fixation))
        self.form.setRowVisible(self.same_patient, False)
        self.patient_id.textEdited.connect(self._offer_known_patient)
        # A box is selected as it takes the keys, so one stray key would replace what it holds.
        boxes = (self.patient_id, self.patient_name, self.birth_date, self.accession, self.taken_on)
        self.finish(next((each for each in boxes if not each.text()), self.site))

    def commit(self) -> None:
        details = replace(
            self.details,
            patient_id=self.patient_id.text().strip(),
            patient_name=self.patient_name.text().strip(),
            birth_date=self.birth_date.value(),
            accession=self.accession.text().strip(),
            side=self.side.currentText().strip(),
            site=self.site.text().strip(),
            taken_on=self.taken_on.value(),
            stain=self.stain.currentText().strip(),
            fixation=self.fixation.currentText().strip(),
        )
        details.check()
        if self._to_sign and lacks_patient(self._archive, replace(self._case, details=details)):
            self.patient_id.setFocus()
            raise InputError("A report needs the patient's ID.")
        if _identity(details) != _identity(self.details):
            self._check_identity(details)
        numbers = [(each.patient_id, each.accession) for each in (details, self.details)]
        if numbers[0] != numbers[1] and (
            found := mix_up(self._archive, replace(self._case, details=details))
        ):
            raise InputError(f"{found} Correct that case, or what you typed")
        self.details = details

    def _check_identity(self, details: Details) -> None:
        found = clash(self._archive, details, apart_from=self._case.id)
        if found and not (found == self._clash and self.same_patient.isChecked()):
            self._clash = found
            self.same_patient.setChecked(False)
            self.form.setRowVisible(self.same_patient, True)
            raise InputError(f"{found} Correct the ID, or tick that it is the same patient.")

    def _offer_known_patient(self, patient_id: str) -> None:
        """Fill in a known name and birth date, and take them back if the ID goes on to differ."""
        try:
            known = known_patient(self._archive, patient_id, apart_from=self._case.id)
        except ConnectionLostError:
            return  # OK says so, and keeps what was typed.
        offer = (known.patient_name, day(known.birth_date)) if known else ("", "")
        boxes = (self.patient_name, self.birth_date)
        for box, earlier, text in zip(boxes, self._offered, offer, strict=True):
            if box.text() in ("", earlier):
                box.setText(text)
        self._offered = offer


def _identity(details: Details) -> tuple[object, ...]:
    return details.patient_id, details.patient_name, details.birth_date
