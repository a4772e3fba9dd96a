"""Arrays as Qt's shapes and images, and the tags, scale bar and rulers that lie over a picture."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QBuffer, QByteArray, QDataStream, QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QPainter,
    QPen,
    QPixmap,
    QPolygonF,
)

from xcyt.arrays import Pixels
from xcyt.nuclei.index import Point

from ...report.field_figure import scale_bar
from ...report.fonts import font
from .camera import Camera

TAG_GROUND = QColor(16, 20, 26, 215)


def polygon(outline: ArrayLike) -> QPolygonF:
    """(n, 2) points as Qt's polygon, in one copy instead of a Python call for each point."""
    points = np.asarray(outline, dtype=">f8")
    stream = QDataStream(QByteArray(len(points).to_bytes(4) + points.tobytes()))
    shape = QPolygonF()
    stream >> shape
    return shape


def as_image(pixels: Pixels) -> QImage:
    """A copy in Qt's own 32-bit format, which it scales several times faster than packed RGB."""
    height, width = pixels.shape[:2]
    image = QImage(width, height, QImage.Format.Format_RGB32)
    target = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
    cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA, target)
    return image


def as_png(image: QImage, quality: int = -1) -> bytes:
    """At a `quality` of 100 it is not compressed, which is quick."""
    buffer = QBuffer()
    image.save(buffer, "PNG", quality)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def fitted(pixmap: QPixmap, room: QSize, ratio: float) -> QPixmap:
    """As large as fits `room`, and sharp on a screen of this pixel ratio."""
    scaled = pixmap.scaled(
        room * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
    scaled.setDevicePixelRatio(ratio)
    return scaled


def draw_plate(painter: QPainter, box: QRectF, ground: QColor = TAG_GROUND) -> None:
    """Draw a dark, rounded ground for words, and leave the pen white for them."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor("white"))


def draw_tag(painter: QPainter, corner: QPointF, text: str) -> None:
    """Draw a line of text on a plate from its top-left corner, but keep it inside the widget."""
    painter.setFont(QGuiApplication.font())
    view, width = painter.device(), painter.fontMetrics().horizontalAdvance(text) + 16
    x = max(min(corner.x(), view.width() - width - 10), 10)
    tag = QRectF(x, max(min(corner.y(), view.height() - 34), 10), width, 24)
    draw_plate(painter, tag)
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def draw_scale_bar(
    painter: QPainter, corner: QPointF, um_per_px: float | None, zoom: float
) -> None:
    """Draw the `scale_bar` on a plate whose bottom-left corner is `corner`."""
    bar, words = scale_bar(um_per_px, zoom)
    painter.setFont(face := font(11, bold=True))
    plate = QRectF(0, 0, bar + QFontMetricsF(face).horizontalAdvance(words) + 23, 20)
    plate.moveBottomLeft(corner)
    draw_plate(painter, plate, QColor("#1a212b"))
    painter.fillRect(QRectF(plate.left() + 8, plate.center().y() - 1.5, bar, 3), QColor("white"))
    painter.drawText(QPointF(plate.left() + bar + 15, plate.center().y() + 4), words)


def draw_measure(
    painter: QPainter, camera: Camera, ends: Iterable[Point], bar_px: float, pens: Iterable[QPen]
) -> QLineF:
    """Draw a line with a bar across each end, with each pen in turn. Returns it, in the view."""
    line = QLineF(*(QPointF(*camera.to_view(end)) for end in ends))
    across = line.normalVector()
    across.setLength(bar_px)
    half = QPointF(across.dx(), across.dy())
    bars = [QLineF(end - half, end + half) for end in (line.p1(), line.p2())]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in pens:
        painter.setPen(pen)
        painter.drawLines([line, *bars])
    return line
