"""The Why tab: what the score is made of, the nuclei that drive it, and the plane in 3-D."""

from heapq import nlargest

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QToolButton

from xcyt import charts
from xcyt.assessment import Assessment, nucleus_scores
from xcyt.case import PRETEST_PERCENT

from ...report import wording
from ..canvas.thumbnail import nucleus_thumbnail
from ..canvas.viewport import ARROWS
from ..widgets.chart_view import ChartView
from ..widgets.controls import NumberEdit, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, column, container, row
from ..workspace import Workspace
from .finding_editors import NumberFinding
from .panel import Panel

_DRIVERS = 5
_DRIVER_PX = 54
_KEY_DEGREES = 8


class PlaneView(ChartView):
    """The plane among the cohort's cases, turned by a drag or the arrow keys."""

    def __init__(self) -> None:
        super().__init__(height=280, name="The separating plane")
        self._assessment: Assessment | None = None
        self._held = QPointF()
        self.azimuth, self.elevation = 15.0, 18.0
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_assessment(self, assessment: Assessment) -> None:
        self._assessment = assessment
        self._turn(0, 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._held = event.position() - self._held, event.position()
        self._turn(step.x() / 2, step.y() / 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(event.key()):
            self._turn(_KEY_DEGREES * step[0], _KEY_DEGREES * step[1])
        else:
            super().keyPressEvent(event)

    def _turn(self, around: float, up: float) -> None:
        self.azimuth += around
        self.elevation = min(max(self.elevation + up, -80), 80)
        if self._assessment is not None:
            view = {"azimuth": self.azimuth, "elevation": self.elevation}
            self.set_chart(charts.plane_3d, self._assessment, **view)


class WhyPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.empty = label("What drives the score is shown once there is a probability.", "muted")
        self.shares = ChartView(height=110, name="Each statistic's share of the score")
        self.by_field = label()
        self.plane = PlaneView()
        self.drivers = [self._driver_button(place) for place in range(_DRIVERS)]
        self._driving: list[tuple[str, str]] = []
        prior = NumberEdit(low=PRETEST_PERCENT[0], high=PRETEST_PERCENT[1], placeholder="none")
        self.pretest = NumberFinding(
            workspace, "pretest_probability", "Pre-test probability, %", prior, scale=100
        )

        parts = column(
            label("What moves the score", "heading"),
            self.shares,
            self.by_field,
            label("The nuclei that raise it most", "heading"),
            row(*self.drivers, None, spacing=0),
            label("The plane (drag to turn)", "heading"),
            self.plane,
            margins=NO_MARGINS,
        )
        self._explanation = container(parts)
        note = label("Gives a second figure for this case only. It never moves the call.", "muted")
        self.lay_out(self.empty, self._explanation, self.pretest, note, None)

    def refresh(self) -> None:
        assessment = self.workspace.assessment
        explained = assessment.diagnosis is not None
        self.empty.setVisible(not explained)
        self._explanation.setVisible(explained)
        if not explained:
            return
        self.shares.set_chart(charts.shares, assessment)
        self.plane.show_assessment(assessment)
        lines = [
            f"Field {number}: {each.call or 'no call of its own'}, "
            + wording.counted(each.nuclei, "nucleus", "nuclei")
            for number, each in enumerate(assessment.fields, 1)
        ]
        set_text_or_hide(self.by_field, "\n".join(lines) if len(lines) > 1 else None)
        self._show_drivers()

    def _show_drivers(self) -> None:
        case = self.workspace.case
        scores = nucleus_scores(case, self.workspace.assessment)
        scored = (
            (outlined, nucleus)
            for outlined in case.fields
            for nucleus in outlined.nuclei
            if nucleus.id in scores
        )
        highest = nlargest(_DRIVERS, scored, key=lambda pair: scores[pair[1].id])
        self._driving = [(outlined.id, nucleus.id) for outlined, nucleus in highest]
        for place, driver in enumerate(self.drivers):
            driver.setVisible(place < len(highest))
        for driver, (outlined, nucleus) in zip(self.drivers, highest, strict=False):
            ratio = self.devicePixelRatioF()
            driver.setIcon(nucleus_thumbnail(outlined.field, nucleus, _DRIVER_PX, ratio))

    def _driver_button(self, place: int) -> QToolButton:
        driver = QToolButton()
        driver.setIconSize(QSize(_DRIVER_PX, _DRIVER_PX))
        driver.setAccessibleName(f"Nucleus {place + 1}")
        driver.setToolTip("Show this nucleus")
        driver.clicked.connect(lambda: self._go_to(*self._driving[place]))
        return driver

    def _go_to(self, field_id: str, nucleus_id: str) -> None:
        self.workspace.show(field_id)
        self.workspace.select([nucleus_id])
