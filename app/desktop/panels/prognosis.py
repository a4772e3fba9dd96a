"""The Prognosis tab: the disease-free curve, and the surgical findings that sharpen it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout

from xcyt import charts
from xcyt.case import LARGEST_TUMOUR_CM, MOST_NODES

from ...report.prognosis_wording import CONFIRMATIONS, stage_caution, treated
from ..widgets.chart_view import ChartView
from ..widgets.controls import NumberEdit, label
from ..workspace import Workspace
from .finding_editors import ChoiceFinding, NumberFinding
from .panel import Panel


class PrognosisPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.chart = ChartView(height=222, name="Disease-free survival")
        self.words = label(role="muted")
        size = NumberEdit(low=0.1, high=LARGEST_TUMOUR_CM, placeholder="unknown")
        nodes = NumberEdit(low=0, high=MOST_NODES, whole=True, placeholder="unknown")
        self.size_cm = NumberFinding(workspace, "tumour_size_cm", "Tumour, cm", size)
        self.nodes = NumberFinding(workspace, "positive_nodes", "Positive nodes", nodes)
        self.confirmed = ChoiceFinding(workspace, "confirmed", "Cancer", CONFIRMATIONS)
        surgery = QHBoxLayout()
        surgery.setSpacing(12)
        for finding, share in ((self.size_cm, 10), (self.nodes, 11)):
            finding.edit.setFixedWidth(86)
            surgery.addWidget(finding, share, Qt.AlignmentFlag.AlignTop)
        self.add(self.chart, self.words)
        self.column.addLayout(surgery)
        self.add(
            self.confirmed, label("The patient sees the curve only for invasive cancer.", "muted")
        )
        self.column.addStretch()

    def save_chart(self) -> None:
        self.refresh()  # The tab may be hidden, and so behind the times.
        self.chart.save()

    def refresh(self) -> None:
        assessment = self.workspace.assessment
        prognosis = assessment.prognosis
        self.chart.setVisible(prognosis is not None)
        self.chart.set_chart(charts.survival, assessment)
        if prognosis is not None:
            words = f"These patients were treated {treated(prognosis)}. {stage_caution(prognosis)}"
        else:
            words = str(assessment.no_prognosis or "")
        self.words.setText(words)
