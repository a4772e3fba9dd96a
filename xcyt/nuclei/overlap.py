"""The one rule for when two outlines are of the same nucleus."""

from collections.abc import Sequence

import numpy as np
import shapely

from xcyt.arrays import Floats, Ints
from xcyt.nuclei.nucleus import Outline

_LEAST_SHARED = 0.4
"""Of the smaller outline's area."""
_MOST_AREA_RATIO = 8
"""An outline that is so much larger than another is a region round it, not the same nucleus."""


def same_nucleus(ours: Sequence[Outline], theirs: Sequence[Outline]) -> tuple[Ints, Ints, Floats]:
    """The pairs that outline one nucleus: an index into each list, and their overlap (IoU).

    Given the same list twice, it returns each pair once, with the later outline first.
    """
    first = polygons(ours)
    second = first if theirs is ours else polygons(theirs)
    i, j = shapely.STRtree(second).query(first)
    smaller, larger = np.sort([shapely.area(first)[i], shapely.area(second)[j]], axis=0)
    # Neighbours whose boxes share too little are ruled out before the costly intersection.
    a, b = shapely.bounds(first)[i], shapely.bounds(second)[j]
    shared = (np.minimum(a, b)[:, 2:] - np.maximum(a, b)[:, :2]).prod(axis=1)
    possible = (shared > _LEAST_SHARED * smaller) & (larger <= _MOST_AREA_RATIO * smaller)
    if theirs is ours:
        possible &= j < i
    shared[possible] = shapely.area(shapely.intersection(first[i[possible]], second[j[possible]]))
    same = possible & (shared > _LEAST_SHARED * smaller)
    return i[same], j[same], shared[same] / (smaller + larger - shared)[same]


def polygons(outlines: Sequence[Outline]) -> np.ndarray:
    """An array of valid shapely geometries, one for each outline."""
    shapes = np.array([shapely.polygons(outline) for outline in outlines], dtype=object)
    return np.asarray(shapely.make_valid(shapes))
