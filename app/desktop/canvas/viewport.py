"""A widget that pans and zooms over a picture. Subclasses draw, and choose the gesture."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from xcyt.nuclei.index import Box, Point

from .camera import Camera, Size
from .gestures import Gesture

ZOOM_STEP = 1.25
GROUND = QColor("#2b3038")
"""What lies past the edge of a picture."""
_CLICK_SLOP_PX = 4
_KEY_STEP_PX = 80
_SETTLE_MS = 90
ARROWS: dict[int, Point] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def as_rect(box: Box) -> QRectF:
    return QRectF(QPointF(*box[:2]), QPointF(*box[2:]))


def transform(camera: Camera) -> QTransform:
    """From the picture's pixels to the view's."""
    return QTransform(camera.zoom, 0, 0, camera.zoom, *camera.to_view((0, 0)))


class Viewport(QWidget):
    """The wheel zooms at the cursor; the middle button, Space with a drag, or an arrow key pans.

    Attributes:
        gesture: What the left button is doing, while it is down.
        hovered: Whatever a subclass has found under the cursor, to draw a caption for.
        settling: Runs while the view is moving, and has it painted again once it rests.
    """

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.camera = Camera()
        self.usual_cursor = Qt.CursorShape.CrossCursor
        self._space_held = False
        self._panning_from: QPointF | None = None
        self.gesture: Gesture | None = None
        self.hovered: Any = None
        self.settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self.settling.timeout.connect(self.update)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(self.usual_cursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    @property
    def slop(self) -> float:
        """How far the cursor may move in a click, in the picture's pixels."""
        return _CLICK_SLOP_PX / self.camera.zoom

    def frame(self, picture: Size) -> None:
        """Show the whole of a new picture of this size."""
        self.look(Camera(picture=picture, view=(self.width(), self.height())).fitted())

    def look(self, camera: Camera) -> None:
        self.camera = camera
        self.settling.start()
        self.moved.emit()
        self.update()

    def fit(self) -> None:
        self.look(self.camera.fitted())

    def zoom_by(self, factor: float) -> None:
        self.look(self.camera.zoomed(factor))

    def zoom_to(self, zoom: float) -> None:
        self.zoom_by(zoom / self.camera.zoom)

    def gesture_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Gesture | None:
        """What begins as the left button goes down on this point of the picture."""
        raise NotImplementedError

    def pointed(self, point: Point) -> None:
        """The cursor moved, with no gesture in progress."""

    def abandon(self) -> None:
        """Drop the gesture in progress."""
        self.gesture = None
        self.update()

    def hover(self, found: object) -> None:
        if found != self.hovered:
            self.hovered = found
            self.update()

    def under(self, position: QPointF) -> Point:
        """The picture's point under a position in the widget."""
        return self.camera.to_picture((position.x(), position.y()))

    def leaveEvent(self, event: QEvent) -> None:
        self.hover(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        resized = replace(self.camera, view=(self.width(), self.height()))
        self.look(resized.fitted() if self.camera == self.camera.fitted() else resized)

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = (event.position().x(), event.position().y())
        self.look(self.camera.zoomed(ZOOM_STEP ** (event.angleDelta().y() / 120), at))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if event.button() == Qt.MouseButton.MiddleButton or (left and self._space_held):
            self._panning_from = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif left:
            self.gesture = self.gesture_from(self.under(event.position()), event.modifiers())
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            step = event.position() - self._panning_from
            self._panning_from = event.position()
            self.look(self.camera.panned(step.x(), step.y()))
        elif self.gesture and not self._space_held:
            self.gesture.move(self.under(event.position()))
            self.update()
        elif not self._space_held:
            self.pointed(self.under(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self._panning_from = None
            self._hold_space(self._space_held)
        elif event.button() == Qt.MouseButton.LeftButton and (gesture := self.gesture):
            self.gesture = None
            self.update()
            gesture.move(self.under(event.position()))
            gesture.finish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            if not event.isAutoRepeat():
                self._hold_space(True)
        elif step := ARROWS.get(event.key()):
            self.look(self.camera.panned(-_KEY_STEP_PX * step[0], -_KEY_STEP_PX * step[1]))
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)

    def _hold_space(self, held: bool) -> None:
        self._space_held = held
        self.setCursor(Qt.CursorShape.OpenHandCursor if held else self.usual_cursor)
