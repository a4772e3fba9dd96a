"""A field's picture, outlines and scale bar, for the canvas and the page alike."""

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPolygonF

from xcyt.imaging.field import Field

from .style import font

_LONGEST_BAR_PX = 110


def polygon(outline: ArrayLike) -> QPolygonF:
    """(n, 2) points as Qt's polygon, in one copy instead of a Python call for each point."""
    points = np.asarray(outline, dtype=">f8")
    stream = QDataStream(QByteArray(len(points).to_bytes(4) + points.tobytes()))
    shape = QPolygonF()
    stream >> shape
    return shape


def picture(field: Field) -> QImage:
    """The field's pixels, not copied: keep the field for as long as the picture."""
    return QImage(
        field.pixels.data, field.width, field.height, 3 * field.width, QImage.Format.Format_RGB888
    )


def round_length(limit: float) -> float:
    """The largest 1, 2 or 5 times a power of ten that is at most `limit`."""
    decade = 10.0 ** math.floor(math.log10(limit))
    return decade * max((step for step in (2, 5) if step * decade <= limit), default=1)


def draw_scale_bar(
    painter: QPainter, corner: QPointF, um_per_px: float | None, zoom: float
) -> None:
    """Draw the bar on a plate whose bottom-left corner is `corner`; in pixels with no scale.

    Args:
        zoom: The painter's logical pixels to one of the field's.
    """
    units_per_px = (um_per_px or 1) / zoom
    length = round_length(_LONGEST_BAR_PX * units_per_px)
    if um_per_px is None:
        words = f"{length:g} px"
    else:
        words = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    bar = length / units_per_px
    face = font(11, bold=True)
    plate = QRectF(0, 0, bar + QFontMetricsF(face).horizontalAdvance(words) + 23, 20)
    plate.moveBottomLeft(corner)

    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor("#1a212b"))
    painter.drawRoundedRect(plate, 4, 4)
    painter.fillRect(QRectF(plate.left() + 8, plate.center().y() - 1.5, bar, 3), QColor("white"))
    painter.setPen(QColor("white"))
    painter.setFont(face)
    painter.drawText(QPointF(plate.left() + bar + 15, plate.center().y() + 4), words)
    painter.restore()
