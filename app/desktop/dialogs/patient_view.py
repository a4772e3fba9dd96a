"""The patient's result on the whole screen, and the preview of her sheet."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QCheckBox, QDialog, QSizePolicy, QWidget

from xcyt.workflows.reporting.patient_result import PatientResult

from ...report.blocks import WIDTH, notice
from ...report.document import Flow
from ...report.patient_sheet import patient_sheet, prognosis_block, result_block
from ...report.wording import SYNTHETIC
from ..jobs import Jobs
from ..widgets.controls import button, label
from ..widgets.layouts import NO_MARGINS, column, row
from ..widgets.theme import chart_palette
from .printing import PrintDialog


class PatientView(QDialog):
    """Opens on the result. Any curve is a step further, for when the patient wants to know."""

    def __init__(self, result: PatientResult, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Your test result")
        self.setModal(True)
        if parent is not None:
            # With no window manager to grant the full screen, it still hides the worklist.
            self.setGeometry(parent.screen().geometry())
        self.setWindowState(Qt.WindowState.WindowFullScreen)

        case, palette = result.report.case, chart_palette()
        labelled = notice(SYNTHETIC) if case.synthetic else ""
        self._result = _Screen(lambda: labelled + result_block(result, palette))
        self._prognosis = _Screen(lambda: labelled + prognosis_block(result, palette))
        self._has_prognosis = result.prognosis is not None
        self.turn = button("", lambda: self._show(prognosis=self._prognosis.isHidden()))
        self.turn.setVisible(self._has_prognosis)

        name, close = label(case.details.patient_name, "title"), button("Close", self.reject)
        bar = row(name, self.turn, close, grow=name, margins=(32, 8, 32, 20))
        self.setLayout(column(self._result, self._prognosis, bar, margins=NO_MARGINS))
        QShortcut(QKeySequence(Qt.Key.Key_Right), self, lambda: self._show(prognosis=True))
        QShortcut(QKeySequence(Qt.Key.Key_Left), self, lambda: self._show(prognosis=False))
        self._show(prognosis=False)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), chart_palette().paper)

    def _show(self, *, prognosis: bool) -> None:
        prognosis &= self._has_prognosis
        self._result.setHidden(prognosis)
        self._prognosis.setHidden(not prognosis)
        self.turn.setText("← Back to the result" if prognosis else "Looking ahead →")


class SheetDialog(PrintDialog):
    """The sheet's preview, with a tick for each chart that it has or has had taken out.

    `choices` are for the density chart and the curve, and `result` takes account of them.
    """

    def __init__(
        self,
        result: Callable[[], PatientResult],
        choices: list[QAction],
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(patient_sheet(shown := result()), parent)
        self._result = result
        for choice, has_chart in zip(choices, shown.charts, strict=True):
            if choice.isChecked() and not has_chart:
                continue
            tick = QCheckBox(choice.iconText())
            tick.setChecked(choice.isChecked())
            tick.toggled.connect(partial(self._choose, choice))
            self.options.addWidget(tick)
        self.options.addStretch()

    def _choose(self, choice: QAction, ticked: bool) -> None:
        choice.setChecked(ticked)
        self.show_document(patient_sheet(self._result()))


class _Screen(QWidget):
    """A block, composed in the background and shown as large as the screen allows."""

    def __init__(self, compose: Callable[[], str]) -> None:
        super().__init__()
        self._flow = Flow([])
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        Jobs(self).start(lambda _: compose(), self._set)

    def _set(self, block: str) -> None:
        self._flow = Flow([block], chart_palette())
        self.setAccessibleName(" ".join(self._flow.toPlainText().replace("\ufffc", "").split()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side, end = 0.07 * self.width(), 0.04 * self.height()
        room = QRectF(self.rect()).marginsRemoved(QMarginsF(side, end, side, 0))
        height = self._flow.size().height() + 1
        zoom = min(room.width() / WIDTH, room.height() / height)
        room.setTop(room.center().y() - zoom * height / 2)
        with QPainter(self) as painter:
            self._flow.draw(painter, room, zoom)
