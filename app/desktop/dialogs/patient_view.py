"""The result on the whole screen, in large type and plain words, with nothing else in sight."""

from collections.abc import Callable

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from xcyt.archive.report import Report

from ...report.blocks import WIDTH, notice
from ...report.document import Flow
from ...report.patient_sheet import prognosis_block, result_block
from ...report.patient_wording import Chance, patient_text
from ...report.wording import SYNTHETIC
from ..jobs import Jobs
from ..widgets.controls import button, label
from ..widgets.theme import chart_palette


class PatientView(QDialog):
    """Opens on the result. Any prognosis is a step further, for when the patient wants to know.

    Raises XcytError until the outlines are reviewed; `refusal` says so beforehand.
    """

    def __init__(self, report: Report, parent: QWidget | None = None) -> None:
        case, palette = report.case, chart_palette()
        told = patient_text(case, report.assessment)
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Your test result")
        self.setWindowState(Qt.WindowState.WindowFullScreen)
        self.setModal(True)
        if parent is not None:
            # With no window manager to grant the full screen, it still hides the worklist.
            self.setGeometry(parent.screen().geometry())

        labelled = notice(SYNTHETIC) if case.synthetic else ""
        self._result = _Slide(
            lambda: labelled + result_block(report, told, palette),
            [told.headline, told.explanation, told.no_chance, *_spoken(told.chance)],
        )
        self._prognosis = _Slide(
            lambda: labelled + prognosis_block(report, told, palette), _spoken(told.disease_free)
        )
        self._has_prognosis = told.disease_free is not None
        self.turn = button("", lambda: self._show(prognosis=self._prognosis.isHidden()))
        self.turn.setVisible(self._has_prognosis)

        bar = QHBoxLayout()
        bar.setContentsMargins(32, 8, 32, 20)
        bar.addWidget(label(case.details.patient_name, "title"), 1)
        bar.addWidget(self.turn)
        bar.addWidget(button("Close", self.reject))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._result, 1)
        layout.addWidget(self._prognosis, 1)
        layout.addLayout(bar)
        QShortcut(QKeySequence(Qt.Key.Key_Right), self, lambda: self._show(prognosis=True))
        QShortcut(QKeySequence(Qt.Key.Key_Left), self, lambda: self._show(prognosis=False))
        self._show(prognosis=False)

    def spoken(self) -> str:
        """The words now on show, as a screen reader gets them."""
        return (self._result if self._prognosis.isHidden() else self._prognosis).accessibleName()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), chart_palette().paper)

    def _show(self, *, prognosis: bool) -> None:
        prognosis &= self._has_prognosis
        self._result.setHidden(prognosis)
        self._prognosis.setHidden(not prognosis)
        self.turn.setText("← Back to the result" if prognosis else "Looking ahead →")


class _Slide(QWidget):
    """Blocks, as large as the screen allows."""

    def __init__(self, compose: Callable[[], str], words: list[str]) -> None:
        super().__init__()
        self._flow = Flow([])
        self.setAccessibleName(" ".join(filter(None, words)))
        Jobs(self).start(lambda _: compose(), self._set)

    def _set(self, block: str) -> None:
        self._flow = Flow([block], chart_palette())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        side, end = 0.07 * self.width(), 0.04 * self.height()
        room = QRectF(self.rect()).marginsRemoved(QMarginsF(side, end, side, 0))
        height = self._flow.size().height() + 1
        zoom = min(room.width() / WIDTH, room.height() / height)
        room.setTop(room.center().y() - zoom * height / 2)
        with QPainter(self) as painter:
            self._flow.draw(painter, room, zoom)


def _spoken(chance: Chance | None) -> list[str]:
    return [chance.amount, chance.meaning, chance.caution, *chance.remarks] if chance else []
