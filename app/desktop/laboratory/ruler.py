"""A picture on which a line is drawn to measure it."""

import math

from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from xcyt.imaging.field import Field

from ..canvas.camera import Point
from ..canvas.picture import Picture
from ..canvas.viewport import Viewport
from ..theme import colours

_GRIP_PX = 9


class Ruler(Viewport):
    """Drag to draw the line, or to move either end. Shift keeps it level or upright."""

    measured = Signal()

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.ends: tuple[Point, Point] | None = None
        self._picture = Picture(field.pixels)
        self._dragging = False
        self.setAccessibleName("Picture to draw a line of known length on")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.frame((field.width, field.height))

    @property
    def length_px(self) -> float | None:
        return math.dist(*self.ends) if self.ends else None

    def pressed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        fixed = point
        if self.ends:
            near, far = sorted(self.ends, key=lambda end: math.dist(end, point))
            if math.dist(near, point) * self.camera.zoom <= _GRIP_PX:
                fixed = far
        self.ends, self._dragging = (fixed, point), True
        self.update()

    def pointed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        if not (self._dragging and self.ends):
            return
        (x, y), (to_x, to_y) = self.ends[0], point
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            point = (to_x, y) if abs(to_x - x) > abs(to_y - y) else (x, to_y)
        self.ends = (self.ends[0], point)
        self.update()

    def released(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.pointed(point, modifiers)
        self._dragging = False
        if (self.length_px or 0) * self.camera.zoom < _GRIP_PX:
            self.ends = None
        self.measured.emit()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().line))
            self._picture.draw(painter, self.camera, device_ratio=self.devicePixelRatioF())
            if self.ends is None:
                return
            line = QLineF(*(QPointF(*self.camera.to_view(end)) for end in self.ends))
            normal = line.normalVector()
            normal.setLength(_GRIP_PX)
            across = normal.p2() - normal.p1()
            bars = [QLineF(end - across, end + across) for end in (line.p1(), line.p2())]
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pen in (QPen(QColor("#10151c"), 3.5), QPen(QColor("#ffe94d"), 1.5)):
                painter.setPen(pen)
                painter.drawLines([line, *bars])
