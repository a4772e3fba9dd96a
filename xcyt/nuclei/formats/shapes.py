"""What the outline formats share: their limits, and the objects that they yield."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xcyt.errors import InputError
from xcyt.nuclei.formats.classes import read_class
from xcyt.nuclei.nucleus import Nucleus, Source

MOST_OUTLINES = 100_000
MOST_BYTES = 250_000_000

Shapes = list[Nucleus | None]
"""A file's objects, not yet repaired; None stands for one that is no nucleus, such as a line."""

_SLIVER = 0.05
"""A part of a compound shape under this share of its largest part is a slip of the brush."""


def check_count(count: int) -> None:
    if count > MOST_OUTLINES:
        raise InputError(f"it has {count:,} objects, and at most {MOST_OUTLINES:,} are accepted")


def imported(
    rings: Sequence[ArrayLike], *, class_name: str = "", confidence: float | None = None
) -> Shapes:
    """One nucleus for each outer ring of an object, typed and excluded as its class says."""
    cell_type, excluded = read_class(class_name)
    outlines = [np.asarray(ring, dtype=float) for ring in rings]
    if not all(np.isfinite(outline).all() for outline in outlines):
        raise InputError("an outline has a coordinate that is not a number")
    if len(outlines) > 1:
        areas = np.array([cv2.contourArea(outline.astype(np.float32)) for outline in outlines])
        outlines = [outlines[part] for part in np.flatnonzero(areas >= _SLIVER * areas.max())]
    shapes: Shapes = [
        Nucleus(
            outline=outline,
            source=Source.IMPORTED,
            cell_type=cell_type,
            excluded=excluded,
            confidence=confidence,
        )
        for outline in outlines
    ]
    return shapes or [None]
