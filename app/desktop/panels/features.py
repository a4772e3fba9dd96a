"""The Features tab: each of the 30 statistics on the benign and malignant distributions."""

from xcyt import charts
from xcyt.assessment.length_unit import length_unit

from ..widgets.chart_view import ChartView
from ..widgets.controls import label
from ..workspace import Workspace
from .panel import Panel


class FeaturesPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.words = label(role="muted")
        self.chart = ChartView(height=814, name="The 30 statistics")
        self.lay_out(self.chart, self.words, None)

    def refresh(self) -> None:
        assessment = self.workspace.assessment
        length = length_unit(self.workspace.case, assessment)
        measured = assessment.statistics is not None
        self.chart.setVisible(measured)
        self.chart.set_chart(charts.statistics, assessment, length=length)
        self.words.setText(
            "“Worst” and SE are what 16 nuclei would give, as in the cohort, "
            "however many were outlined."
            if measured
            else "Outline at least two nuclei to see their 30 statistics."
        )
