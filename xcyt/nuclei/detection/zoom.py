"""Works out how large a field's nuclei are, by glancing at it through a few magnifications."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from xcyt.arrays import Pixels
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.network import BEST_DIAMETER_PX, Proposals, Window, look

ZOOMS = (0.5, 1.25, 0.17, 0.06)
"""Between them these show nuclei from 5 to 600 pixels across; the likeliest comes first."""

_MOST_ZOOM = 2.0
_USUAL_DIAMETER_UM = 9.0
_USUAL_DIAMETER_COHORT_PX = 30.0
_GLANCE_PX = 192
_MOST_CAPTIONS = 6
_STEPS_A_DOUBLING = 4
"""Zooms go in steps, so that a small change to a picture seldom changes what is found elsewhere."""
_PLAIN = 0.8
"""A glance this clear needs no other beside it."""
_FAINT = 0.6
"""One less clear than this has seen no nuclei to go by."""


class _Glance(NamedTuple):
    """`clarity` is the mean confidence of the surest few nuclei seen."""

    clarity: float
    zoom: float
    better_zoom: float


def best_zoom(field: Field) -> float:
    """The magnification at which the field's typical nucleus suits the network."""
    return seen_zoom(field) or likely_zooms(field)[0]


def seen_zoom(field: Field) -> float | None:
    """The `best_zoom`, or None if there are no nuclei to go by."""
    glances = []
    for zoom in likely_zooms(field):
        glances.append(_glance(field.pixels, zoom))
        if glances[-1].clarity > _PLAIN:
            break
    best = max(glances)
    if best.clarity < _FAINT:
        return None
    # Far from its best size the network sees only the nuclei nearest to that size.
    if not 1 / 2 < best.better_zoom / best.zoom < 2:
        best = _glance(field.pixels, best.better_zoom)
    steps = round(_STEPS_A_DOUBLING * math.log2(best.better_zoom))
    return float(2 ** (steps / _STEPS_A_DOUBLING))


def likely_zooms(field: Field) -> tuple[float, ...]:
    """What the field's scale suggests, before its pixels are seen; the likeliest first."""
    if field.cohort_px_per_px:
        usual_px = _USUAL_DIAMETER_COHORT_PX / field.cohort_px_per_px
    elif field.um_per_px:
        usual_px = _USUAL_DIAMETER_UM / field.um_per_px
    else:
        return ZOOMS
    return (min(BEST_DIAMETER_PX / usual_px, _MOST_ZOOM),)


def _glance(pixels: Pixels, zoom: float) -> _Glance:
    seen = _in_busiest_square(pixels, zoom)
    seen = seen[seen.confidence > 0.5].distinct()
    if not len(seen):
        return _Glance(0.0, zoom, zoom)
    diameter_px = np.exp(np.average(np.log(seen.diameters), weights=seen.confidence - 0.5))
    clarity = float(seen.confidence[:5].mean() * min(1, 0.75 + len(seen) / 20))
    return _Glance(clarity, zoom, min(BEST_DIAMETER_PX / diameter_px, _MOST_ZOOM))


def _in_busiest_square(pixels: Pixels, zoom: float) -> Proposals:
    """What is seen where there is most stained detail. Burnt-in text is passed over once seen."""
    side_px = _GLANCE_PX / zoom
    step = math.ceil(side_px / 32)
    green = pixels[::step, ::step, 1].astype(np.float32)
    detail = np.sqrt((cv2.blur(green, (5, 5)) - green - 4).clip(0))
    size = np.minimum(round(side_px), pixels.shape[:2])
    marked = np.zeros(detail.shape, np.uint8)
    for _ in range(_MOST_CAPTIONS):
        busy = cv2.blur(detail, (32, 32), borderType=cv2.BORDER_CONSTANT)
        middle = np.array(np.unravel_index(busy.argmax(), busy.shape)) * step
        top, left = (middle - size // 2).clip(0, pixels.shape[:2] - size).tolist()
        seen = look(pixels, Window(left, top, left + int(size[1]), top + int(size[0])), zoom)
        marked[(seen.marks.imag // step).astype(int), (seen.marks.real // step).astype(int)] = 1
        on_marks = cv2.dilate(marked, np.ones((3, 3), np.uint8)) > 0
        if detail[on_marks].sum() <= 0.05 * 32**2 * busy.max():
            break
        detail[on_marks] = 0
    return seen.proposals
