"""The result on the whole screen, in large type and plain words, with nothing else in sight."""

from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from xcyt.assessment import Assessment
from xcyt.case import Case

from ...report.blocks import Block, draw_strips, height_of, notice, stack
from ...report.chart import painting
from ...report.document import shrunk_to_fit
from ...report.patient_sheet import outlook_blocks, result_blocks
from ...report.patient_wording import Figure, disclose
from ...report.wording import SYNTHETIC
from ..widgets.controls import button, label
from ..widgets.theme import ink

_LINE_PX = 680
"""The length of a line before it is enlarged: the sheet's, which is easy to read."""


class PatientView(QDialog):
    """Opens on the result. Any outlook is a step further, for when the patient wants to know.

    Raises XcytError until the outlines are reviewed; `disclosure.refusal` says so beforehand.
    """

    def __init__(self, case: Case, assessment: Assessment, parent: QWidget | None = None) -> None:
        told = disclose(case, assessment)
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Your test result")
        self.setWindowState(Qt.WindowState.WindowFullScreen)
        self.setModal(True)
        if parent is not None:
            # With no window manager to grant the full screen, it still hides the worklist.
            self.setGeometry(parent.screen().geometry())

        labelled = [notice(SYNTHETIC)] if case.synthetic else []
        self._result = _Slide(
            [*labelled, *result_blocks(case, told)],
            [told.headline, told.explanation, told.no_chance, *_spoken(told.chance)],
        )
        self._outlook = _Slide([*labelled, *outlook_blocks(told)], _spoken(told.outlook))
        self._has_outlook = told.outlook is not None
        self.turn = button("", lambda: self._show(outlook=self._outlook.isHidden()))
        self.turn.setVisible(self._has_outlook)

        bar = QHBoxLayout()
        bar.setContentsMargins(32, 8, 32, 20)
        bar.addWidget(label(case.details.patient_name, "title"), 1)
        bar.addWidget(self.turn)
        bar.addWidget(button("Close", self.reject))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._result, 1)
        layout.addWidget(self._outlook, 1)
        layout.addLayout(bar)
        QShortcut(QKeySequence(Qt.Key.Key_Right), self, lambda: self._show(outlook=True))
        QShortcut(QKeySequence(Qt.Key.Key_Left), self, lambda: self._show(outlook=False))
        self._show(outlook=False)

    def spoken(self) -> str:
        """The words now on show, as a screen reader gets them."""
        return (self._result if self._outlook.isHidden() else self._outlook).accessibleName()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), ink().paper)

    def _show(self, *, outlook: bool) -> None:
        outlook &= self._has_outlook
        self._result.setHidden(outlook)
        self._outlook.setHidden(not outlook)
        self.turn.setText("← Back to the result" if outlook else "Looking ahead →")


class _Slide(QWidget):
    """Blocks, as large as the screen allows."""

    def __init__(self, blocks: list[Block], words: list[str]) -> None:
        super().__init__()
        self._block = stack(blocks)
        self.setAccessibleName(" ".join(filter(None, words)))

    def paintEvent(self, event: QPaintEvent) -> None:
        side, end = 0.07 * self.width(), 0.04 * self.height()
        room = QRectF(self.rect()).marginsRemoved(QMarginsF(side, end, side, 0))
        strips, zoom = shrunk_to_fit(self._block, room.size(), room.width() / _LINE_PX)
        with painting(self) as painter:
            painter.translate(room.left(), room.center().y() - zoom * height_of(strips) / 2)
            painter.scale(zoom, zoom)
            draw_strips(painter, strips, QRectF(0, 0, room.width() / zoom, 0), ink())


def _spoken(chance: Figure | None) -> list[str]:
    return [chance.amount, chance.meaning, chance.caution, *chance.remarks] if chance else []
