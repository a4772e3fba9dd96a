"""The live result: the call, its probability and interval, or the reason that there is none."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from xcyt import charts
from xcyt.diagnosis.reasons import Cause

from ...report import wording
from ..widgets.chart_view import ChartView
from ..widgets.controls import button, label, restyle, set_text_or_hide
from ..widgets.layouts import row
from ..workspace import Workspace
from .panel import Panel


class ResultPanel(Panel):
    """`calibrate` set the scale and set up a profile, and are offered while those are lacking.
    `warned` shows the nuclei behind a warning, and `write` the report, for a blind read."""

    def __init__(
        self, workspace: Workspace, calibrate: Sequence[QAction], warned: QAction, write: QAction
    ) -> None:
        super().__init__(workspace)
        self.call = label(role="call")
        self.probability = label(role="figure")
        self.basis = label(role="muted")
        self.reason = label(role="warning")
        self.warned = button("Show which nuclei (W)", warned.trigger)
        self.warned.setVisible(warned.isEnabled())
        warned.enabledChanged.connect(self.warned.setVisible)
        self.choose = button("Choose a category", write.trigger)
        self._brief = self._profile_offered = False
        self.adjusted = label()
        self.sizes = label()
        self.chart = ChartView(height=160, name="This case among the benign and malignant cases")
        self._remedies = [button(action.iconText() + "…", action.trigger) for action in calibrate]

        for each in (self.warned, *self._remedies):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, Space still pans.

        headline = row(self.call, self.probability, grow=self.call)
        headline.setAlignment(self.call, Qt.AlignmentFlag.AlignVCenter)
        words = (self.basis, self.sizes, self.reason)
        buttons = (self.warned, self.choose, row(*self._remedies))
        self.lay_out(headline, *words, *buttons, self.adjusted, self.chart, spacing=4)
        workspace.jobs.busy_changed.connect(lambda: self.refresh() if self._bare else None)

    def set_profile_offered(self, offered: bool) -> None:
        """While one is, taking it is the remedy, and not setting up another."""
        if offered != self._profile_offered:
            self._profile_offered = offered
            self.refresh()

    @property
    def _bare(self) -> bool:
        """Whether the case has fields, and no outline on any."""
        fields = self.workspace.case.fields
        return bool(fields) and not any(each.nuclei for each in fields)

    def set_brief(self, brief: bool) -> None:
        """Leave out the chart and all sizes but the mean, to make room for writing the report."""
        self._brief = brief
        self.refresh()

    def refresh(self) -> None:
        case, assessment = self.workspace.case, self.workspace.assessment
        diagnosis = assessment.diagnosis
        nuclei = wording.counted(assessment.nuclei, "nucleus", "nuclei")
        cause = assessment.why and assessment.why.cause
        hidden, finding = cause is Cause.BLIND_READ, self._bare and self.workspace.jobs.busy
        if hidden:
            self.call.setText("Blind read")
            self.basis.setText(f"{nuclei} counted. {assessment.withheld}")
            reasons: list[str | None] = []
        elif finding or (self._profile_offered and cause in (Cause.NO_SCALE, Cause.NO_PROFILE)):
            self.call.setText("No result yet")
            choose = f"{nuclei} counted. For a probability, choose the picture’s profile above it."
            self.basis.setText("Finding the nuclei…" if finding else choose)
            reasons = []
        elif diagnosis is None:
            awaited = not case.fields and self.workspace.status.editable
            self.call.setText("No result yet" if awaited else "No probability")
            begin = (
                "Accept the slide’s groups, or frame fields."
                if case.slides
                else "Open a picture to begin."
            )
            unmeasured = begin if awaited else wording.NO_PICTURE
            self.basis.setText(f"{nuclei} counted" if case.fields else unmeasured)
            reasons = [assessment.withheld if case.fields else None]
        else:
            self.call.setText(diagnosis.call.capitalize())
            interval = wording.percent_range(diagnosis.interval)
            nuclei = wording.counted(assessment.nuclei_in_statistics, "nucleus", "nuclei")
            self.basis.setText(
                f"Probability of malignancy, from {nuclei}.\n"
                f"90% interval: {interval}{'' if ' to ' in interval else ' throughout'}."
                f"{'' if case.reviewed else ' Not yet reviewed.'}"
            )
            reasons = [wording.caveat(diagnosis)]
        self.probability.setText(wording.percent(diagnosis.probability) if diagnosis else "")
        reasons += [*assessment.cautions, assessment.disagreement]
        set_text_or_hide(self.reason, "\n".join(filter(None, reasons)))
        self.choose.setVisible(hidden and not self._brief)
        sizes = wording.sizes(assessment.sizes) if assessment.sizes and not diagnosis else []
        set_text_or_hide(self.sizes, "\n".join(sizes[:1] if self._brief else sizes))
        adjusted = diagnosis.adjusted if diagnosis else None
        set_text_or_hide(self.adjusted, wording.adjusted(adjusted) if adjusted else None)
        uncalibrated = case.profile is None and self.workspace.editable and bool(case.fields)
        set_scale, set_up = self._remedies
        set_up.setVisible(uncalibrated and not (self._brief or self._profile_offered))
        scaled = assessment.sizes and assessment.sizes.credible
        set_scale.setVisible(not (set_up.isHidden() or scaled or self.workspace.slide_key))
        # The cohort's densities say nothing of a picture that they cannot judge.
        self.chart.setVisible(assessment.comparable and not self._brief)
        self.chart.set_chart(charts.densities, assessment, require_case=False)
        for headline in (self.call, self.probability):
            restyle(headline, "call", str(diagnosis.call) if diagnosis else "")
