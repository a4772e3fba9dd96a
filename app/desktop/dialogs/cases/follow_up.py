"""The histology, the confirmed diagnosis, and the course of a cancer."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from xcyt.archive.errors import ConflictError
from xcyt.archive.follow_up import Confirmed, FollowUp, Histology
from xcyt.archive.store import Archive
from xcyt.case import Case, Category, Confirmation, Findings, Specimen
from xcyt.errors import InputError
from xcyt.workflows.laboratory.references import record_follow_up

from ....report import wording
from ...widgets.controls import Choice, NumberEdit, capitalised, label, show_message, suggesting
from ...widgets.form_dialog import CaseForm
from ...widgets.layouts import NO_MARGINS
from ...widgets.surgical_findings import GRADES, RECEPTOR, nodes_edit, size_edit
from ...widgets.typed_boxes import DateEdit

_HISTOLOGY = {
    None: "None",
    Histology.BENIGN: "Benign",
    Histology.UNCERTAIN: "Uncertain malignant potential",
    Histology.IN_SITU: "In situ",
    Histology.INVASIVE: "Invasive",
}
_TYPES = {
    Histology.BENIGN: ("Fibroadenoma", "Fibrocystic change", "Fat necrosis", "Reactive node"),
    Histology.UNCERTAIN: (
        *("Atypical ductal hyperplasia", "Lobular neoplasia", "Papillary lesion"),
        *("Radial scar", "Phyllodes tumour"),
    ),
    Histology.IN_SITU: ("Ductal carcinoma in situ", "Pleomorphic lobular carcinoma in situ"),
    Histology.INVASIVE: (
        *("Carcinoma of no special type", "Lobular carcinoma", "Tubular carcinoma"),
        *("Mucinous carcinoma", "Metastatic carcinoma"),
    ),
}
_SPREAD = {
    Confirmation.NOTHING: "unknown",
    Confirmation.INVASIVE: "none found",
    Confirmation.SPREAD: "found",
}


class Staging(QWidget):
    """The findings at surgery, and whether the cancer has spread, from which the curve is made."""

    def __init__(self, known: Findings) -> None:
        super().__init__()
        self.size_cm, self.nodes = size_edit(known.tumour_size_cm), nodes_edit(known.positive_nodes)
        self.spread, self.grade = Choice(_SPREAD, known.confirmed), Choice(GRADES, known.grade)
        self.er, self.pr = Choice(RECEPTOR, known.er), Choice(RECEPTOR, known.pr)
        boxes: dict[str, QWidget] = {
            "Tumour, cm": self.size_cm,
            "Grade": self.grade,
            "Positive nodes": self.nodes,
            "ER": self.er,
            "Distant spread": self.spread,
            "PR": self.pr,
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(*NO_MARGINS)
        grid.setHorizontalSpacing(10)
        for place, (name, box) in enumerate(boxes.items()):
            box.setAccessibleName(name)
            box.setFixedWidth(104 if place % 2 else 118)
            grid.addWidget(label(name, wrap=False), place // 2, place % 2 * 2)
            grid.addWidget(box, place // 2, place % 2 * 2 + 1)
        grid.setColumnStretch(4, 1)

    def value(self) -> Findings:
        nodes = _number(self.nodes)
        return Findings(
            confirmed=self.spread.value(),
            tumour_size_cm=_number(self.size_cm),
            positive_nodes=None if nodes is None else int(nodes),
            grade=self.grade.value(),
            er=self.er.value(),
            pr=self.pr.value(),
        )


def _number(box: NumberEdit) -> float | None:
    try:
        return box.value()
    except InputError as error:
        box.setFocus()
        raise InputError(f"{box.accessibleName()}: {error}") from error


class FollowUpDialog(CaseForm):
    """`reported` is the category of the report that stands, if one does."""

    writes_on_case = True

    def __init__(
        self,
        archive: Archive,
        case: Case,
        parent: QWidget | None = None,
        *,
        reported: Category | None = None,
    ) -> None:
        super().__init__("Follow-up", "OK", archive, case, parent, width=600)
        self._known = known = archive.follow_up(case.id)
        self._category = reported
        self.histology = self.add_row("Hi&stology", Choice(_HISTOLOGY, known.histology))
        self.histology_type = self.add_row("&Type", suggesting(()))
        self.histology_on = self.add_row("Dat&e", DateEdit(known.histology_on))
        self.staging = self.add_row("Staging", Staging(known.staging))
        self._stages = case.details.specimen is Specimen.BREAST and bool(reported or known.staged)
        diagnoses = {None: "Not confirmed"} | capitalised(Confirmed)
        self.diagnosis = self.add_row("Confirmed &diagnosis", Choice(diagnoses, known.diagnosis))
        words = f"This contradicts the {reported} report, so the case will be flagged."
        self.contradiction = self.add_wide(label(words, "warning"))
        self.note = self.add_row("&How", QLineEdit(known.note))
        self.note.setPlaceholderText("Such as core biopsy, or two years of imaging")
        own = sorted({each.name for each in case.profiles if not each.built_in})
        self.reference = QCheckBox(
            "Once confirmed, it &joins " + " and ".join(own).replace("&", "&&")
        )
        self.reference.setChecked(known.reference)
        if own and case.details.specimen is Specimen.BREAST:
            self.add_row("", self.reference)
        self.disease_free_on = self.add_row("&Last disease-free", DateEdit(known.disease_free_on))
        self.recurred_on = self.add_row("&Recurred", DateEdit(known.recurred_on))
        use = (
            "It changes no signed report. It serves the patient’s sheet, and your laboratory’s "
            "audit, profiles and validation."
        )
        if case.details.taken_on is None:
            use += " Months of follow-up need the date on which the specimen was taken."
        self.add_wide(label(use, "muted"))
        self._follow_histology()
        self.histology_type.setEditText(known.histology_type)
        self.histology.currentIndexChanged.connect(self._follow_histology)
        self.diagnosis.currentIndexChanged.connect(self._compare)
        self.finish(self.histology)

    def _follow_histology(self) -> None:
        """Histology settles the diagnosis. Without it, the clinical course may."""
        histology, typed = self.histology.value(), self.histology_type.currentText()
        suggested = self.histology_type.findText(typed) >= 0
        self.histology_type.clear()
        self.histology_type.addItems(_TYPES[histology] if histology else ())
        self.histology_type.setCurrentIndex(-1)
        self.histology_type.setEditText("" if suggested else typed)
        for box in (self.histology_type, self.histology_on):
            box.setEnabled(histology is not None)
        if histology or not self.diagnosis.isEnabled():
            self.diagnosis.set_value(histology.confirms if histology else None)
        self.diagnosis.setEnabled(histology is None)
        self.form.setRowVisible(self.staging, self._stages and histology is Histology.INVASIVE)
        self._compare()

    def _compare(self) -> None:
        typed = FollowUp(diagnosis=self.diagnosis.value())
        self.form.setRowVisible(self.contradiction, typed.contradicts(self._category))
        self.fit()

    def commit(self) -> None:
        histology = self.histology.value()
        follow_up = FollowUp(
            diagnosis=self.diagnosis.value(),
            histology=histology,
            histology_type=self.histology_type.currentText().strip() if histology else "",
            histology_on=self.histology_on.value() if histology else None,
            staging=Findings() if self.staging.isHidden() else self.staging.value(),
            note=self.note.text().strip(),
            disease_free_on=self.disease_free_on.value(),
            recurred_on=self.recurred_on.value(),
            reference=self.reference.isChecked(),
        )
        if follow_up != self._known:
            stored = self._archive.follow_up(self._case.id)
            if stored != self._known:
                self._known = stored
                raise ConflictError(
                    f"Someone else has just recorded: {wording.follow_up(stored)}. OK again "
                    "replaces that with yours, and Cancel keeps it"
                )
            for refusal in record_follow_up(self._archive, self._case.id, follow_up):
                show_message(self.parentWidget(), "Follow-up recorded", refusal)
