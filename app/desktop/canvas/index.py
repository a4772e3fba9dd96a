"""Finds a field's nuclei by place, quickly enough for every mouse move among thousands."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from xcyt.nuclei.nucleus import Nucleus, Outline

from .camera import Box, Point

_BOXES: WeakKeyDictionary[Nucleus, Box] = WeakKeyDictionary()


def box_of(outline: Outline) -> Box:
    left, top = outline.min(axis=0).tolist()
    right, bottom = outline.max(axis=0).tolist()
    return left, top, right, bottom


def nucleus_box(nucleus: Nucleus) -> Box:
    box = _BOXES.get(nucleus)
    if box is None:
        box = _BOXES[nucleus] = box_of(nucleus.outline)
    return box


class NucleusIndex:
    """The nuclei of one field, as they stand."""

    def __init__(self, nuclei: Sequence[Nucleus] = ()) -> None:
        self.nuclei = nuclei
        self.by_id = {nucleus.id: nucleus for nucleus in nuclei}
        self._boxes = np.array([nucleus_box(nucleus) for nucleus in nuclei]).reshape(-1, 4)

    def touching(self, box: Box) -> list[Nucleus]:
        """Those whose own boxes meet `box`."""
        meets = (self._boxes[:, :2] <= box[2:]) & (self._boxes[:, 2:] >= box[:2])
        return [self.nuclei[row] for row in np.flatnonzero(meets.all(axis=1)).tolist()]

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
