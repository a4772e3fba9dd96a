"""Corrections to detected nuclei, and how a new detection joins what is already there."""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import ops

from xcyt.arrays import Bools
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry, snake
from xcyt.nuclei.nucleus import Nucleus, Outline, Source

_SLIVER = 0.08
"""A piece with less than this share of a nucleus's area is a slip of the hand."""
_SAME_NUCLEUS = 0.4
"""Two outlines are of one nucleus when they share this much of the smaller one's area."""
_WIDEST_GAP = 0.35
"""In radii of the merged nucleus."""
_REACH = 0.3


def split(field: Field, outline: Outline, stroke: ArrayLike) -> list[Outline]:
    """Cut one outline in two or more along a stroke, which may stop a little short of its edge.

    Raises:
        InputError: The stroke does not cut it.
    """
    whole = shapely.Polygon(outline)
    radius = np.sqrt(whole.area / np.pi)
    points = np.asarray(stroke, dtype=np.float64).reshape(-1, 2)
    pieces = []
    if len(np.unique(points, axis=0)) > 1:
        parts = ops.split(whole, _prolonged(shapely.LineString(points), 0.6 * radius)).geoms
        pieces = [part for part in parts if part.area > _SLIVER * whole.area]
    if len(pieces) < 2:
        raise InputError("To split an outline, draw a line right across it, between the nuclei.")
    return snake.refine(field, [piece.exterior.coords for piece in pieces], reach=_REACH)


def merge(field: Field, outlines: Sequence[Outline]) -> Outline:
    """One outline round pieces of the same nucleus.

    Raises:
        InputError: There are fewer than two, or they lie apart.
    """
    if len(outlines) < 2:
        raise InputError("To merge outlines, select two or more pieces of one nucleus.")
    pieces = shapely.union_all(_polygons(outlines))
    radius = np.sqrt(pieces.area / np.pi)
    if pieces.buffer(_WIDEST_GAP * radius / 2).geom_type != "Polygon":
        raise InputError("These outlines lie apart. Merge only pieces of one nucleus that touch.")
    closed = pieces.buffer(2 * radius).buffer(-1.98 * radius)
    whole = closed if closed.geom_type == "Polygon" else pieces.convex_hull
    return snake.refine(field, [whole.exterior.coords], reach=_REACH)[0]


def reconcile(
    existing: Sequence[Nucleus],
    found: Sequence[Nucleus],
    *,
    region: tuple[int, int, int, int] | None = None,
    deleted: Sequence[Outline] = (),
) -> tuple[Nucleus, ...]:
    """The nuclei of a field after detection has run on it again.

    What a person drew, imported, changed or deleted stands; only untouched detections give way.

    Args:
        region: The x, y, width and height that was searched, if it was not the whole field.
    """
    kept = [nucleus for nucleus in existing if not _gives_way(nucleus, region)]
    taken = _claimed([n.outline for n in found], by=[*(n.outline for n in kept), *deleted])
    return (*kept, *(nucleus for nucleus, gone in zip(found, taken, strict=True) if not gone))


def _gives_way(nucleus: Nucleus, region: tuple[int, int, int, int] | None) -> bool:
    if nucleus.source is not Source.DETECTED or nucleus.edited:
        return False
    if region is None:
        return True
    left, top, width, height = region
    x, y = geometry.centroid(nucleus.outline)
    return left <= x < left + width and top <= y < top + height


def _claimed(outlines: Sequence[Outline], *, by: Sequence[Outline]) -> Bools:
    ours, theirs = _polygons(outlines), _polygons(by)
    mine, other = shapely.STRtree(theirs).query(ours, predicate="intersects")
    shared = shapely.area(shapely.intersection(ours[mine], theirs[other]))
    smaller = np.minimum(shapely.area(ours[mine]), shapely.area(theirs[other]))
    return np.isin(np.arange(len(ours)), mine[shared > _SAME_NUCLEUS * smaller])


def _polygons(outlines: Sequence[Outline]) -> np.ndarray:
    return np.array([shapely.polygons(outline) for outline in outlines], dtype=object)


def _prolonged(line: shapely.LineString, by: float) -> shapely.LineString:
    """The line, carried straight on past both ends."""
    points = geometry.as_complex(shapely.get_coordinates(line))
    inner = shapely.line_interpolate_point(line, [0.3, 0.7], normalized=True)
    ends = points[[0, -1]]
    heading = np.angle(ends - geometry.as_complex(shapely.get_coordinates(inner)))
    before, after = ends + by * np.exp(1j * heading)
    return shapely.LineString(geometry.as_points(np.array([before, *points, after])))
