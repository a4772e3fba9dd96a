"""The Prognosis tab: what is confirmed, the findings at surgery, and the disease-free curve."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from xcyt import charts
from xcyt.archive.follow_up import Histology
from xcyt.case import LARGEST_TUMOUR_CM, MOST_NODES, OLDEST_YEARS, Confirmation
from xcyt.prognosis.predict import Reason
from xcyt.prognosis.recurrence import Origin
from xcyt.prognosis.stage import FINDINGS
from xcyt.workflows.reporting.patient_result import outdated_curve

from ...report.prognosis_wording import limits, stage_caution
from ...report.wording import estimate, follow_up, point_at
from ..widgets.chart_view import ChartView
from ..widgets.controls import NumberEdit, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, container
from ..workspace import Workspace
from .finding_editors import ChoiceFinding, NumberFinding
from .panel import Panel

_CONFIRMED = {
    Confirmation.NOTHING: "Nothing",
    Confirmation.IN_SITU: "Cancer in situ",
    Confirmation.INVASIVE: "Invasive, no distant spread",
    Confirmation.SPREAD: "Spread to other organs",
}
_RECEPTOR = {None: "unknown", True: "positive", False: "negative"}
_OUTDATED = (
    "This curve was signed with an earlier model, which can be far too hopeful, so the patient "
    "does not see it. Amend the case and enter the findings to get today’s."
)
_TO_CONFIRM = "The follow-up found invasive cancer. Amend the report to confirm it here."


class PrognosisPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.chart = ChartView(height=200, name="Disease-free survival")
        self.figures, self.caution = label(), label(role="warning")
        self.words = label(role="muted")
        self.confirmed = ChoiceFinding(
            workspace, "confirmed", "Confirmed", _CONFIRMED, other="Cancer, kind not stated"
        )
        size = NumberEdit(low=0.1, high=LARGEST_TUMOUR_CM, placeholder="unknown")
        nodes = NumberEdit(low=0, high=MOST_NODES, whole=True, placeholder="unknown")
        age = NumberEdit(low=1, high=OLDEST_YEARS, placeholder="unknown")
        grades = {None: "unknown", 1: "1", 2: "2", 3: "3"}
        self.size_cm = NumberFinding(workspace, "tumour_size_cm", "Tumour, cm", size)
        self.nodes = NumberFinding(workspace, "positive_nodes", "Positive nodes", nodes)
        self.age = NumberFinding(workspace, "age_years", "Age, years", age)
        self.grade = ChoiceFinding(workspace, "grade", "Grade", grades)
        self.er = ChoiceFinding(workspace, "er", "ER", _RECEPTOR)
        self.pr = ChoiceFinding(workspace, "pr", "PR", _RECEPTOR)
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
        self.lay_out(
            self.confirmed, self.surgical, self.caution, self.chart, self.figures, self.words, None
        )

    def save_chart(self) -> None:
        self.refresh()  # The tab may be hidden, and so behind the times.
        self.chart.save()

    def refresh(self) -> None:
        assessment, findings = self.workspace.assessment, self.workspace.case.known_findings
        self.age.edit.setPlaceholderText(
            f"{findings.age_years:g}" if findings.age_years else "unknown"
        )
        why, stated = assessment.no_prognosis, self.workspace.case.findings
        entered = any(getattr(stated, name) is not None for name in FINDINGS)
        self.surgical.setVisible(entered or not (why and why.reason is Reason.NO_CANCER))
        later = self.workspace.report.follow_up
        overtaken = assessment.prognosis and later.rules_out_curve(self.workspace.case)
        prognosis = None if overtaken else assessment.prognosis
        self.chart.setVisible(prognosis is not None)
        self.chart.set_chart(charts.survival, assessment)
        figures, caution, words = [], "", str(why or "There is no curve.")
        if self.workspace.report.blind:
            words = "Any curve is hidden until you have chosen your category."
        if overtaken:
            words = f"A curve is for invasive cancer, and the follow-up is: {follow_up(later)}."
        if prognosis is not None:
            for years in (5, 10):
                if point := point_at(prognosis.patient, years):
                    figures.append(f"Disease-free at {years} years: {estimate(point)}")
            self.chart.setMinimumHeight(200 if prognosis.origin is Origin.COHORTS else 256)
            old = outdated_curve(self.workspace.case, assessment)
            caution, words = _OUTDATED if old else stage_caution(prognosis), limits(prognosis)
            if findings.confirmed is not Confirmation.INVASIVE:
                words += " The patient sees it only once such a cancer is confirmed."
        if later.histology is Histology.INVASIVE and findings.confirmed is Confirmation.NOTHING:
            caution = f"{_TO_CONFIRM} {caution}".strip()
        set_text_or_hide(self.figures, "\n".join(figures))
        set_text_or_hide(self.caution, caution)
        self.words.setText(words)
