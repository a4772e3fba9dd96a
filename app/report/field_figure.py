"""A field on the page, with its outlines and scale bar."""

import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from xcyt.case import OutlinedField
from xcyt.imaging.field import Field

from .blocks import Block, Strip
from .overlay import draw_scale_bar, picture, polygon
from .pen import DASHED
from .style import Ink

_DOTS_PER_PX = 3  # about 300 to the inch
_CASING = QColor("#10151c")
_COUNTED = QColor("#ffe94d")


def field_figure(outlined: OutlinedField, *, tallest: float) -> Block:
    """As wide as there is room for. Nuclei that count are outlined solid, the rest dashed."""
    field = outlined.field
    reduced = cache(lambda width: _reduced(field, width))

    def lay_out(width: float) -> list[Strip]:
        zoom = min(width / field.width, tallest / field.height)

        def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
            frame = QRectF(area.left(), area.top(), zoom * field.width, zoom * field.height)
            painter.drawImage(frame, picture(reduced(math.ceil(_DOTS_PER_PX * frame.width()))))
            painter.save()
            painter.setClipRect(frame, Qt.ClipOperation.IntersectClip)
            painter.translate(frame.topLeft())
            _draw_outlines(painter, outlined, zoom)
            painter.restore()
            painter.setPen(QPen(ink.grid, 0.75))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(frame)
            draw_scale_bar(painter, frame.bottomLeft() + QPointF(6, -6), field.um_per_px, zoom)

        return [Strip(height=zoom * field.height, draw=draw)]

    return lay_out


def _reduced(field: Field, width: int) -> Field:
    """The field with no more pixels than print can show."""
    if width >= field.width:
        return field
    size = width, max(1, round(field.height * width / field.width))
    # Averaging is slow over many pixels; sampling twice as finely as the page shows loses nothing.
    pixels = field.pixels
    if 2 * width < field.width:
        pixels = np.asarray(cv2.resize(pixels, (2 * size[0], 2 * size[1])), np.uint8)
    pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    return replace(field, pixels=pixels)


def _draw_outlines(painter: QPainter, outlined: OutlinedField, zoom: float) -> None:
    """A light line in a dark casing, which shows on any stain and in grey."""
    if not outlined.nuclei:
        return
    sample = outlined.nuclei[:: 1 + len(outlined.nuclei) // 50]
    across = zoom * float(np.median([np.ptp(nucleus.outline[:, 0]) for nucleus in sample]))
    weight = float(np.clip(across / 24, 0.2, 0.9))
    points = max(10, round(3 * across))
    shapes = [
        (nucleus.counts, polygon(zoom * nucleus.outline[:: max(1, len(nucleus.outline) // points)]))
        for nucleus in outlined.nuclei
    ]
    left_out = QPen(QColor("white"), weight, c=Qt.PenCapStyle.FlatCap)
    left_out.setDashPattern(DASHED)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen, kinds in (
        (QPen(_CASING, 2 * weight), (True, False)),
        (QPen(_COUNTED, weight), (True,)),
        (left_out, (False,)),
    ):
        painter.setPen(pen)
        for counts, shape in shapes:
            if counts in kinds:
                painter.drawPolygon(shape)
