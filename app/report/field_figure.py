"""A case's fields on the page, with their outlines, scale bars and captions."""

import math
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from xcyt.assessment import Assessment, FieldScore
from xcyt.case import Case, OutlinedField
from xcyt.imaging.field import Field

from .blocks import Block, Strip, columns, fine_print, heading, space, text
from .overlay import draw_scale_bar, picture, polygon
from .pen import DASHED
from .style import Ink
from .wording import counted, score

_DOTS_PER_PX = 3  # about 300 to the inch
_CASING = QColor("#10151c")
_COUNTED = QColor("#ffe94d")
_KEY = "Nuclei that count are outlined with a solid line, and any others with a dashed one."


def fields_section(case: Case, assessment: Assessment) -> list[Block]:
    """One field large, or several in pairs, each with its own call."""
    if not case.fields:
        return []
    if len(case.fields) == 1:
        (only,) = case.fields
        about = [*_caption(only, "", None), space(6), fine_print(_KEY)]
        both = columns([field_picture(only, tallest=310)], about, shares=(7, 3), gutter=18)
        return [heading("Field"), both, space(4)]
    scores = {each.field_id: each for each in assessment.fields}
    cards = [
        [
            field_picture(each, tallest=250),
            space(5),
            *_caption(each, f"{number}. ", scores.get(each.id)),
        ]
        for number, each in enumerate(case.fields, 1)
    ]
    blocks = [heading(f"Fields ({len(cards)})")]
    for left, right in zip_longest(cards[::2], cards[1::2], fillvalue=()):
        blocks += [columns(left, right, gutter=18), space(10)]
    return [*blocks, fine_print(_KEY)]


def _caption(outlined: OutlinedField, number: str, alone: FieldScore | None) -> list[Block]:
    field = outlined.field
    name = number + field.name + (" (synthetic)" if field.synthetic else "")
    blocks = [text(name, size=11, bold=True, most_lines=3)]
    if alone is not None and alone.call is not None and alone.score is not None:
        verdict = f"By itself: {alone.call}, score {score(alone.score)}"
        blocks.append(text(verdict, size=11, tone=alone.call))

    total = sum(nucleus.counts for nucleus in outlined.nuclei)
    lines = [f"{counted(total, 'nucleus', 'nuclei')} counted"]
    if excluded := Counter(nucleus.excluded for nucleus in outlined.nuclei if nucleus.excluded):
        reasons = (f"{why}\xa0({count:,})" for why, count in excluded.most_common())
        lines.append(f"Not counted: {', '.join(reasons)}")
    scale = f"{field.um_per_px:.4g} µm a pixel" if field.um_per_px else "microns not known"
    source = f" ({field.scale_source})" if field.um_per_px and field.scale_source else ""
    lines.append(f"{field.width:,} × {field.height:,} pixels, {scale}{source}")
    if field.region:
        lines.append(f"From {field.region.slide} at x {field.region.x:,}, y {field.region.y:,}")
    return [*blocks, *map(fine_print, lines)]


def field_picture(outlined: OutlinedField, *, tallest: float) -> Block:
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
