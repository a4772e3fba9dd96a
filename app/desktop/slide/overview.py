"""The whole slide in small, in a corner of its view."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from xcyt.nuclei.index import Box

from ..canvas.viewport import Viewport, as_rect
from .marks import FIELD, GROUP, REJECTED, at_least

_LONGEST_PX = 132


class Overview(QWidget):
    """It shows the part in view and the case's fields. A click or a drag moves the view."""

    def __init__(self, view: Viewport) -> None:
        super().__init__(view)
        self.fields: Sequence[Box] = ()
        self._view = view
        self._scale = 1.0
        self._source, self._picture = QImage(), QImage()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Overview")

    def fit_to(self, width: int, height: int) -> None:
        """Take the shape of a slide of this size."""
        self._scale = _LONGEST_PX / max(width, height)
        self._source = self._picture = QImage()
        self.setFixedSize((QSizeF(width, height) * self._scale).toSize().expandedTo(QSize(8, 8)))

    def show_picture(self, whole: QImage) -> None:
        if whole is not self._source:
            self._source = whole
            self._picture = whole.scaled(
                self.size() * self.devicePixelRatioF(),
                Qt.AspectRatioMode.IgnoreAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            point = event.position() / self._scale
            self._view.look(self._view.camera.centred((point.x(), point.y())))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._picture)
            painter.setPen(QPen(FIELD, 2, j=Qt.PenJoinStyle.MiterJoin))
            for box in self.fields:
                painter.drawRect(self._shrunk(box, least=2))
            for colour, width in ((QColor("white"), 4), (GROUP, 2)):
                painter.setPen(QPen(colour, width, j=Qt.PenJoinStyle.MiterJoin))
                painter.drawRect(self._shrunk(self._view.camera.visible, least=9))
            painter.setPen(REJECTED)
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _shrunk(self, box: Box, *, least: float) -> QRectF:
        """A box of the slide in the overview's pixels, never too small to see."""
        return at_least(QTransform.fromScale(self._scale, self._scale).mapRect(as_rect(box)), least)
