"""A field's picture, outlines and scale bar, for the canvas and the page alike."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPolygonF

from xcyt.charts.style import FAMILIES
from xcyt.imaging.field import Field

_LONGEST_BAR_PX = 110


@cache
def font(size_px: int, *, bold: bool = False) -> QFont:
    """Type that measures the same on screen and paper. Callers must not change it."""
    face = QFont(FAMILIES)
    face.setStyleHint(QFont.StyleHint.SansSerif)
    face.setPixelSize(size_px)
    face.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # A substituted glyph has no character of its own, so it could not be copied from a PDF.
    for feature in ("calt", "liga"):
        face.setFeature(QFont.Tag(feature), 0)
    return face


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


def scale_bar(um_per_px: float | None, zoom: float) -> tuple[float, str]:
    """A round length as logical pixels and in words; in the field's pixels if it has no scale.

    Args:
        zoom: Logical pixels to one of the field's.
    """
    limit = _LONGEST_BAR_PX * (um_per_px or 1) / zoom
    decade = 10.0 ** math.floor(math.log10(limit))
    length = decade * max((step for step in (2, 5) if step * decade <= limit), default=1)
    metric = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    return _LONGEST_BAR_PX * length / limit, metric if um_per_px else f"{length:g} px"


def draw_scale_bar(
    painter: QPainter, corner: QPointF, um_per_px: float | None, zoom: float
) -> None:
    """Draw the `scale_bar` on a plate whose bottom-left corner is `corner`."""
    bar, words = scale_bar(um_per_px, zoom)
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
