"""What is drawn over the slide in each frame: boxes, the ruler and the map's legend."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter, QPen

from xcyt.nuclei.index import Box, Point

from ...report.fonts import font
from ..canvas.camera import Camera
from ..canvas.drawing import draw_measure, draw_plate, draw_tag
from ..canvas.viewport import as_rect, transform

# These lie on the slide, which is bright in either theme.
FIELD = QColor("#0b5cc4")
GROUP = QColor("#111418")
REJECTED = QColor("#6b7280")
_LEAST_PX, _ROOM_PX = 14, 44


class Mark(NamedTuple):
    """A box on the slide. One that is `current` is bolder, and has its caption below it."""

    box: Box
    caption: str
    colour: QColor
    current: bool = False


class Legend(NamedTuple):
    """A map's name, the words for its two ends, and its colours from low to high."""

    title: str
    low: str
    high: str
    colours: Sequence[str]


class Ruler(NamedTuple):
    """A line that was measured, and its length."""

    ends: tuple[Point, Point]
    words: str


def length_in_words(pixels: float, um_per_px: float | None) -> str:
    if um_per_px is None:
        return f"{pixels:,.0f} px"
    microns = pixels * um_per_px
    return f"{microns / 1000:.2f} mm" if microns >= 1000 else f"{microns:.{microns < 100:d}f} µm"


def at_least(box: QRectF, side: float) -> QRectF:
    """The box, grown about its centre if it would be too small to see."""
    grown = QRectF(QPointF(), box.size().expandedTo(QSizeF(side, side)))
    grown.moveCenter(box.center())
    return grown


def _seen(camera: Camera, mark: Mark) -> QRectF:
    return at_least(transform(camera).mapRect(as_rect(mark.box)), _LEAST_PX)


def uncrowded(camera: Camera, marks: Sequence[Mark]) -> list[Mark]:
    """The marks, less each small one that would crowd a later one and hide what both point to."""
    kept: list[tuple[Mark, QRectF]] = []
    for mark in reversed(marks):
        seen = _seen(camera, mark)
        room = at_least(seen, _ROOM_PX)
        if seen.width() > _ROOM_PX or not any(room.intersects(other) for _, other in kept):
            kept.append((mark, room))
    return [mark for mark, _ in reversed(kept)]


def draw_marks(painter: QPainter, camera: Camera, marks: Sequence[Mark]) -> None:
    """The boxes and then their captions, so that no box strikes a number out."""
    view = QRectF(0, 0, *camera.view)
    shown = [(mark, seen) for mark in marks if (seen := _seen(camera, mark)).intersects(view)]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for mark, seen in shown:
        width = 2 if mark.current or mark.colour is FIELD else 1
        for colour, extra in ((QColor("white"), 2), (mark.colour, 0)):
            painter.setPen(QPen(colour, width + extra, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(seen)
    for mark, seen in shown:
        if mark.caption:
            _draw_caption(painter, mark, seen, view)


def _draw_caption(painter: QPainter, mark: Mark, seen: QRectF, view: QRectF) -> None:
    face = font(11, bold=True)
    plate = QRectF(0, 0, QFontMetricsF(face).horizontalAdvance(mark.caption) + 9, 16)
    if mark.current:
        plate.moveTopLeft(seen.bottomLeft() - QPointF(1, 0))
    else:
        plate.moveBottomLeft(seen.topLeft() - QPointF(1, 0))
    plate.moveTop(min(max(plate.top(), 0), view.height() - plate.height()))
    painter.fillRect(plate, mark.colour)
    painter.setFont(face)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, mark.caption)


def draw_ruler(painter: QPainter, camera: Camera, ruler: Ruler) -> None:
    """A line with a bar across each end, and its length."""
    pens = QPen(QColor("white"), 4), QPen(GROUP, 1.6)
    line = draw_measure(painter, camera, ruler.ends, 6, pens)
    around = QRectF(line.p1(), line.p2()).normalized().adjusted(-1, -1, 1, 1)
    if around.intersects(QRectF(0, 0, *camera.view)):
        draw_tag(painter, line.p2() + QPointF(10, 8), ruler.words)


def draw_legend(painter: QPainter, corner: QPointF, legend: Legend) -> None:
    """On a plate whose bottom-right corner is `corner`."""
    face, align = font(11, bold=True), Qt.AlignmentFlag
    plate = QRectF(0, 0, max(QFontMetricsF(face).horizontalAdvance(legend.title), 130) + 16, 47)
    plate.moveBottomRight(corner)
    inner = plate.adjusted(8, 3, -8, -3)
    ramp = QLinearGradient(inner.topLeft(), inner.topRight())
    for place, colour in enumerate(legend.colours):
        ramp.setColorAt(place / (len(legend.colours) - 1), QColor(colour))
    draw_plate(painter, plate)
    painter.fillRect(QRectF(inner.left(), inner.top() + 17, inner.width(), 8), ramp)
    painter.setFont(face)
    painter.drawText(inner, align.AlignTop | align.AlignLeft, legend.title)
    painter.setFont(font(11))
    painter.drawText(inner, align.AlignBottom | align.AlignLeft, legend.low)
    painter.drawText(inner, align.AlignBottom | align.AlignRight, legend.high)
