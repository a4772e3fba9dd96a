"""Finds a field's nuclei by place, quickly enough for every mouse move among thousands."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from xcyt.arrays import Bools
from xcyt.nuclei.geometry import bounds
from xcyt.nuclei.nucleus import Nucleus, Outline

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""


def box_of(outline: Outline) -> Box:
    left, top = outline.min(axis=0).tolist()
    right, bottom = outline.max(axis=0).tolist()
    return left, top, right, bottom


class NucleusIndex:
    """The nuclei of one field, as they stand. Those also in an `earlier` index cost nothing."""

    def __init__(self, nuclei: Sequence[Nucleus] = (), earlier: NucleusIndex | None = None) -> None:
        self.nuclei = nuclei
        self.by_id = {nucleus.id: nucleus for nucleus in nuclei}
        self._rows = dict(zip(nuclei, range(len(nuclei)), strict=True))
        self._boxes = np.empty((len(nuclei), 4))
        known = earlier._rows if earlier else {}
        before = np.array([known.get(nucleus, -1) for nucleus in nuclei], dtype=np.intp)
        if earlier:
            self._boxes[before >= 0] = earlier._boxes[before[before >= 0]]
        if outlines := [nuclei[row].outline for row in np.flatnonzero(before < 0).tolist()]:
            self._boxes[before < 0] = bounds(outlines)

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
