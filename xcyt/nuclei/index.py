"""Keeps up with thousands of nuclei from edit to edit, and finds them by place at a mouse move."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import is_not

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats
from xcyt.nuclei.geometry import bounds
from xcyt.nuclei.nucleus import Nucleus, Outline

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


def box_of(outline: Outline) -> Box:
    left, top = outline.min(axis=0).tolist()
    right, bottom = outline.max(axis=0).tolist()
    return left, top, right, bottom


def changed_span(before: Sequence[object], after: Sequence[object]) -> tuple[slice, slice]:
    """The part of each outside which the two hold the very same objects.

    It looks inside none of them, so an edit of one nucleus among thousands costs next to nothing.
    """

    def alike(one: Iterable[object], other: Iterable[object], most: int) -> int:
        return next(compress(range(most), map(is_not, one, other)), most)

    shortest = min(len(before), len(after))
    start = alike(before, after, shortest)
    end = alike(reversed(before), reversed(after), shortest - start)
    return slice(start, len(before) - end), slice(start, len(after) - end)


class Column:
    """A row of numbers for each nucleus, worked out only for those that changed since last asked.

    Args:
        rows_of: Takes one or more nuclei, and returns (n, `width`).
    """

    def __init__(self, rows_of: Callable[[Sequence[Nucleus]], ArrayLike], width: int) -> None:
        self._rows_of = rows_of
        self._last: tuple[Sequence[Nucleus], Floats] = (), np.empty((0, width))

    def of(self, nuclei: Sequence[Nucleus]) -> Floats:
        """The (n, `width`) rows of these nuclei. Any thread may ask."""
        before, rows = self._last
        if nuclei is before:
            return rows
        gone, come = changed_span(before, nuclei)
        fresh = self._rows_of(nuclei[come]) if nuclei[come] else rows[:0]
        rows = np.vstack([rows[: gone.start], fresh, rows[gone.stop :]])
        self._last = tuple(nuclei), rows
        return rows


class NucleusIndex:
    """The nuclei of one field, as they stand. Those also in an `earlier` index cost nothing."""

    def __init__(self, nuclei: Sequence[Nucleus] = (), earlier: NucleusIndex | None = None) -> None:
        self.nuclei = nuclei
        before = earlier.nuclei if earlier else ()
        gone, come = changed_span(before, nuclei)
        self.by_id: dict[str, Nucleus] = earlier.by_id.copy() if earlier else {}
        for nucleus in before[gone]:
            self.by_id.pop(nucleus.id, None)
        self.by_id |= {nucleus.id: nucleus for nucleus in nuclei[come]}
        self._bounds: Column = earlier._bounds if earlier else Column(_bounds, 4)
        self._boxes = self._bounds.of(nuclei)

    def touching(self, box: Box) -> list[Nucleus]:
        """Those whose own boxes meet `box`."""
        return [self.nuclei[row] for row in np.flatnonzero(self._meets(box)).tolist()]

    def count_touching(self, box: Box) -> int:
        return int(np.count_nonzero(self._meets(box)))

    def centred_in(self, box: Box) -> list[Nucleus]:
        middles = (self._boxes[:, :2] + self._boxes[:, 2:]) / 2
        inside = (middles >= box[:2]) & (middles <= box[2:])
        return [self.nuclei[row] for row in np.flatnonzero(inside.all(axis=1)).tolist()]

    def at(self, point: Point) -> Nucleus | None:
        """The nucleus under `point`; the smallest, so that one inside another can be reached."""
        around = [
            (cv2.contourArea(contour), nucleus)
            for nucleus in self.touching((*point, *point))
            if cv2.pointPolygonTest(contour := nucleus.outline.astype(np.float32), point, False)
            >= 0
        ]
        return min(around, key=lambda pair: pair[0])[1] if around else None

    def _meets(self, box: Box) -> Bools:
        left, top, right, bottom = self._boxes.T
        meets: Bools = (left <= box[2]) & (top <= box[3]) & (right >= box[0]) & (bottom >= box[1])
        return meets


def _bounds(nuclei: Sequence[Nucleus]) -> Floats:
    return bounds([nucleus.outline for nucleus in nuclei])
