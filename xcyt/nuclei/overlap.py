"""The one rule for when two outlines are of the same nucleus."""

from collections.abc import Sequence

import numpy as np
import shapely

from xcyt.arrays import Floats, Ints
from xcyt.errors import InputError
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Outline

_LEAST_SHARED = 0.4
"""Of the smaller outline's area."""
_MOST_AREA_RATIO = 8
"""An outline that is so much larger than another is a region round it, not the same nucleus."""
MOST_DEEP = 30
"""How many other outlines each may meet, on average. In a tight cluster a nucleus meets ten."""
TOO_DEEP = f"the outlines lie on top of one another: each meets over {MOST_DEEP} others"


def check_depth(outlines: Sequence[Outline]) -> None:
    """Raise `InputError` if so many boxes overlap that comparing the pairs would take too long."""
    if len(outlines) <= MOST_DEEP:
        return
    boxes = shapely.box(*geometry.bounds(outlines).T)
    tree, pairs = shapely.STRtree(boxes), 0
    for start in range(0, len(boxes), 32):
        pairs += tree.query(boxes[start : start + 32]).shape[1]
        if pairs > (MOST_DEEP + 1) * len(boxes):
            raise InputError(TOO_DEEP)


def same_nucleus(ours: Sequence[Outline], theirs: Sequence[Outline]) -> tuple[Ints, Ints, Floats]:
    """The pairs that outline one nucleus: an index into each list, and their overlap (IoU).

    Given the same list twice, it returns each pair once, with the later outline first.
    """
    first = geometry.polygons(ours)
    second = first if theirs is ours else geometry.polygons(theirs)
    i, j = shapely.STRtree(second).query(first)
    smaller, larger = np.sort([shapely.area(first)[i], shapely.area(second)[j]], axis=0)
    # Neighbours whose boxes share too little are ruled out before the costly intersection.
    a, b = shapely.bounds(first)[i], shapely.bounds(second)[j]
    shared = (np.minimum(a, b)[:, 2:] - np.maximum(a, b)[:, :2]).prod(axis=1)
    possible = (shared > _LEAST_SHARED * smaller) & (larger <= _MOST_AREA_RATIO * smaller)
    if theirs is ours:
        possible &= j < i
    compared = shapely.make_valid([first[i[possible]], second[j[possible]]])
    shared[possible] = shapely.area(shapely.intersection(*compared))
    same = possible & (shared > _LEAST_SHARED * smaller)
    return i[same], j[same], shared[same] / (smaller + larger - shared)[same]


def valid_polygons(outlines: Sequence[Outline]) -> np.ndarray:
    """An array of valid shapely geometries, one for each outline."""
    return np.asarray(shapely.make_valid(geometry.polygons(outlines)))
