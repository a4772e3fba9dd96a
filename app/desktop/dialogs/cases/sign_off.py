"""Signing a report, and the two ways to go back on one."""

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLineEdit, QRadioButton, QWidget

from xcyt.archive.signature import disagreements
from xcyt.archive.store import Archive
from xcyt.assessment.result import Assessment
from xcyt.case import Case, Category
from xcyt.errors import InputError
from xcyt.workflows.sign_off import Missing, missing_step

from ....report import wording
from ...widgets.controls import button, label
from ...widgets.form_dialog import FormDialog, patient_line

_CATEGORIES = {
    Category.INSUFFICIENT: "&Insufficient",
    Category.BENIGN: "&Benign",
    Category.ATYPICAL: "&Atypical",
    Category.SUSPICIOUS: "S&uspicious of malignancy",
    Category.MALIGNANT: "&Malignant",
}
_MISSING = {
    Missing.CATEGORY: "Choose a category",
    Missing.DISAGREEMENT_SEEN: "Tick that you have seen the disagreement, or change the category",
    Missing.REVIEW: "Review the outlines, and tick that you have",
}


class SignOffDialog(FormDialog):
    """Signs `case`, which must be as the archive last loaded or saved it.

    Once it is accepted, `print_wanted` says whether the report is to be printed straight away.
    """

    def __init__(
        self, archive: Archive, case: Case, assessment: Assessment, parent: QWidget | None = None
    ) -> None:
        super().__init__(
            "Sign the report", "&Sign", parent, about=patient_line(case.details), width=500
        )
        self._archive, self._case, self._assessment = archive, case, assessment
        self.disagreement = label("", "warning")
        self.categories = {category: QRadioButton(text) for category, text in _CATEGORIES.items()}
        self.seen = QCheckBox("I have seen the &disagreement, and my category stands")
        self.reviewed = QCheckBox("I have &reviewed the outlines in every field")
        self.reviewed.setChecked(case.reviewed or not case.fields)
        self.signer = QLineEdit(archive.people.me().name)
        self.signer.setReadOnly(bool(self.signer.text()))
        self.signer.setPlaceholderText("Your name, as the report will print it")
        self.print_wanted = False
        self.and_print = button("Sign and &print…", self._submit_to_print)
        self.buttons.insertWidget(self.buttons.indexOf(self.proceed), self.and_print)

        self.form.addRow(label(_results(case, assessment)))
        for caution in _cautions(case, assessment):
            self.form.addRow(label(caution, "warning"))
        self.form.addRow(label("Your category (Yokohama system)", "heading"))
        group = QButtonGroup(self)
        for category, choice in self.categories.items():
            group.addButton(choice)
            choice.setChecked(category is case.category)
            self.form.addRow(choice)
        for row in (self.disagreement, self.seen, self.reviewed):
            self.form.addRow(row)
        self.form.setRowVisible(self.reviewed, bool(case.fields))
        self.form.addRow("Signed b&y", self.signer)
        self.form.addRow(
            label("Signing freezes the case. Any later change is a recorded amendment.", "muted")
        )
        group.buttonToggled.connect(self._compare)
        self._compare()
        self.finish(self.categories[case.category or Category.INSUFFICIENT])

    @property
    def category(self) -> Category | None:
        return next((each for each, choice in self.categories.items() if choice.isChecked()), None)

    def commit(self) -> None:
        missing = missing_step(
            self._assessment,
            self.category,
            disagreement_seen=self.seen.isChecked(),
            reviewed=self.reviewed.isChecked(),
        )
        if missing or self.category is None:
            ticks = {Missing.DISAGREEMENT_SEEN: self.seen, Missing.REVIEW: self.reviewed}
            if missing in ticks:
                ticks[missing].setFocus()
            raise InputError(_MISSING[missing or Missing.CATEGORY])
        self.signer.setFocus()
        signer = self.signer.text().strip()
        self._archive.sign(
            self._case, category=self.category, signer=signer, model=self._assessment.model
        )

    def _submit_to_print(self) -> None:
        self.submit()
        self.print_wanted = self.result() == self.DialogCode.Accepted

    def _compare(self) -> None:
        found = disagreements(self.category, self._assessment) if self.category else []
        self.seen.setChecked(False)
        self.fault.hide()
        self.disagreement.setText(" ".join(found))
        for row in (self.disagreement, self.seen):
            self.form.setRowVisible(row, bool(found))
        self.fit()


class ReasonDialog(FormDialog):
    """Asks why a signed report is to be changed. `effect` says what will follow."""

    verb: str
    effect: str

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__(
            f"{self.verb} the report", self.verb, parent, about=patient_line(case.details)
        )
        self._archive, self._case_id = archive, case.id
        self.reason = QLineEdit()
        self.form.addRow(label(self.effect))
        self.form.addRow("&Reason", self.reason)
        self.finish(self.reason)


class AmendDialog(ReasonDialog):
    verb = "Amend"
    effect = (
        "The case is unlocked for editing. The signed report stands until you sign the amended "
        "one, which prints this reason. Every version stays in the history."
    )

    def commit(self) -> None:
        self._archive.amend(self._case_id, self.reason.text())


class VoidDialog(ReasonDialog):
    verb = "Void"
    effect = (
        "The report is withdrawn and will print as void. The case stays in the archive, but can "
        "never be changed or signed again. To correct a report, amend it instead."
    )

    def commit(self) -> None:
        self._archive.void(self._case_id, self.reason.text())


def _results(case: Case, assessment: Assessment) -> str:
    image = _image_result(assessment) if case.fields else wording.NO_PICTURE
    if visual := assessment.visual:
        return f"{image} The visual grades call it {visual.call}: {wording.estimate(visual)}."
    return image


def _image_result(assessment: Assessment) -> str:
    diagnosis = assessment.diagnosis
    if diagnosis is None:
        return f"The image analysis gives no probability. {assessment.withheld}"
    nuclei = wording.counted(assessment.nuclei, "nucleus", "nuclei")
    return (
        f"The image analysis of {nuclei} calls it {diagnosis.call}: probability of malignancy "
        f"{wording.estimate(diagnosis)}."
    )


def _cautions(case: Case, assessment: Assessment) -> list[str]:
    cautions = [assessment.disagreement] if assessment.disagreement else []
    bare = sum(not field.nuclei for field in assessment.fields)
    if bare and assessment.diagnosis:
        fields = wording.counted(bare, "field")
        cautions.append(f"The result takes no account of {fields} in which no nucleus counts.")
    if case.synthetic:
        cautions.append(wording.SYNTHETIC)
    elif not (case.details.patient_id or case.details.patient_name):
        cautions.append("The report will name no patient. Cancel to enter the details first.")
    return cautions
