"""The Prognosis tab: what is confirmed, the findings at surgery, and the disease-free curve."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout

from xcyt import charts
from xcyt.archive.follow_up import Confirmed, Histology
from xcyt.archive.store import Status
from xcyt.assessment.prognosis import outdated_curve
from xcyt.case import OLDEST_YEARS, Confirmation, Findings, Specimen
from xcyt.prognosis.predict import Reason
from xcyt.prognosis.recurrence import Origin
from xcyt.prognosis.stage import FINDINGS
from xcyt.workflows.reporting.report_text import finding_rows

from ...report.prognosis_wording import limits, stage_caution
from ...report.wording import estimate, follow_up, point_at
from ..widgets.chart_view import ChartView
from ..widgets.controls import NumberEdit, button, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, container
from ..widgets.surgical_findings import GRADES, RECEPTOR, nodes_edit, size_edit
from ..workspace import Workspace
from .finding_editors import ChoiceFinding, NumberFinding
from .panel import Panel

_CONFIRMED = {
    Confirmation.NOTHING: "Nothing",
    Confirmation.IN_SITU: "Cancer in situ",
    Confirmation.INVASIVE: "Invasive, no distant spread",
    Confirmation.SPREAD: "Spread to other organs",
}
_OUTDATED = (
    "This curve was signed with an earlier model, which can be far too hopeful, so the patient "
    "does not see it. Enter the findings in the follow-up to get today’s."
)
_TO_STAGE = "The patient sees a curve once the follow-up says that there is no distant spread."
_NOT_STAGED = "The follow-up has confirmed a cancer. A curve needs its histology and staging."
_OVERRIDDEN = "The follow-up has later findings. The curve uses them in place of these."


class PrognosisPanel(Panel):
    """A signed case takes its later findings by the command `stage`, and needs no amendment."""

    def __init__(self, workspace: Workspace, stage: QAction) -> None:
        super().__init__(workspace)
        self.stage = button("Enter histology and staging…", stage.trigger)
        stage.enabledChanged.connect(self.stage.setEnabled)
        self.stage.setEnabled(stage.isEnabled())
        self.chart = ChartView(height=200, name="Disease-free survival")
        self.figures, self.caution = label(), label(role="warning")
        self.words, self.known = label(role="muted"), label()
        self.confirmed = ChoiceFinding(
            workspace, "confirmed", "Confirmed", _CONFIRMED, other="Cancer, kind not stated"
        )
        size, nodes = size_edit(), nodes_edit()
        age = NumberEdit(low=1, high=OLDEST_YEARS, placeholder="unknown")
        self.size_cm = NumberFinding(workspace, "tumour_size_cm", "Tumour, cm", size)
        self.nodes = NumberFinding(workspace, "positive_nodes", "Positive nodes", nodes)
        self.age = NumberFinding(workspace, "age_years", "Age, years", age)
        self.grade = ChoiceFinding(workspace, "grade", "Grade", GRADES)
        self.er = ChoiceFinding(workspace, "er", "ER", RECEPTOR)
        self.pr = ChoiceFinding(workspace, "pr", "PR", RECEPTOR)
        grid = QGridLayout()
        self.surgical = container(grid)
        grid.setContentsMargins(*NO_MARGINS)
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(4)
        pairs = ((self.size_cm, self.grade), (self.nodes, self.er), (self.age, self.pr))
        for row, (number, choice) in enumerate(pairs):
            number.edit.setFixedWidth(86)
            choice.edit.setFixedWidth(100)
            grid.addWidget(number, row, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(choice, row, 1, Qt.AlignmentFlag.AlignTop)
        grid.setColumnStretch(0, 1)
        # The result comes last, so that the findings hold still when it appears.
        result = (self.caution, self.chart, self.figures, self.words)
        self.lay_out(self.confirmed, self.surgical, self.known, self.stage, *result, None)

    def save_chart(self) -> None:
        self.refresh()  # The tab may be hidden, and so behind the times.
        self.chart.save()

    def refresh(self) -> None:
        workspace, later = self.workspace, self.workspace.report.follow_up
        case, assessment = later.case_now(workspace.case), workspace.assessment
        if not workspace.report.blind:
            assessment = later.assessment_now(workspace.case, assessment)
        findings, locked = case.known_findings, not workspace.status.editable
        self.age.edit.setPlaceholderText(
            f"{findings.age_years:g}" if findings.age_years else "unknown"
        )
        why, stated = assessment.no_prognosis, self.workspace.case.findings
        entered = any(getattr(stated, name) is not None for name in FINDINGS)
        cancer = entered or not (why and why.reason is Reason.NO_CANCER)
        self.confirmed.setVisible(not locked)
        self.surgical.setVisible(cancer and not locked)
        rows = [each for each in finding_rows(findings) if each not in finding_rows(Findings())]
        known = " ".join(f"{name}: {value}.".replace(" ", "\xa0") for name, value in rows)
        set_text_or_hide(self.known, known if locked and cancer else "")
        breast = case.details.specimen is Specimen.BREAST
        self.stage.setVisible(breast and workspace.status is Status.SIGNED)
        overtaken = later.rules_out_curve(self.workspace.case)
        prognosis = None if overtaken else assessment.prognosis
        self.chart.setVisible(prognosis is not None)
        self.chart.set_chart(charts.survival, assessment)
        figures, caution, words = [], "", str(why or "There is no curve.")
        if locked and not cancer and later.diagnosis is Confirmed.MALIGNANT:
            words = _NOT_STAGED
        if self.workspace.report.blind:
            words = "Any curve is hidden until you have chosen your category."
        if overtaken:
            words = f"A curve is for invasive cancer, and the follow-up is: {follow_up(later)}."
        if prognosis is not None:
            for years in (5, 10):
                if point := point_at(prognosis.patient, years):
                    figures.append(f"Disease-free at {years} years: {estimate(point)}")
            self.chart.setMinimumHeight(200 if prognosis.origin is Origin.COHORTS else 256)
            old = outdated_curve(case, assessment)
            caution, words = _OUTDATED if old else stage_caution(prognosis), limits(prognosis)
            if findings.confirmed is not Confirmation.INVASIVE:
                words += " The patient sees it only once such a cancer is confirmed."
        unstaged = findings.confirmed not in (Confirmation.INVASIVE, Confirmation.SPREAD)
        if breast and later.histology is Histology.INVASIVE and unstaged:
            caution = f"{_TO_STAGE} {caution}".strip()
        if later.staged and not locked:
            caution = f"{_OVERRIDDEN} {caution}".strip()
        set_text_or_hide(self.figures, "\n".join(figures))
        set_text_or_hide(self.caution, caution)
        self.words.setText(words)
