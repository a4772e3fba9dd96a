"""Outlines as closed polygons.

Many outlines at once are *rings*: complex numbers x + iy, evenly spaced along the last axis,
turning from +x toward +y.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from xcyt.arrays import Floats, Ints
from xcyt.errors import InputError
from xcyt.nuclei.nucleus import Outline

Rings = NDArray[np.complex128]
_Value = TypeVar("_Value", bound=np.generic)

_LEAST_AREA = 1e-6
_MOST_COORDINATE = 1e7
_MOST_TURNS = 20
"""Untangling takes time by the crossings, which grow as the square of a scribble's length."""
_JOINT_PX = 0.5
_NOT_PAIRS = "An outline must be a list of x, y pairs."


def as_outline(points: ArrayLike) -> Outline:
    """(n, 2) points as a simple polygon, which is the points themselves if they are one.

    A last point that repeats the first is dropped. A line that crosses itself becomes the
    boundary of all that it encloses, so a bow-tie keeps both halves.

    Raises:
        InputError: They are not pairs of finite numbers, enclose nothing, or are a tangle.
    """
    return as_outlines([points])[0]


def as_outlines(many: Sequence[ArrayLike]) -> list[Outline]:
    """`as_outline` for each, several times faster than one by one."""
    outlines = [_pairs(points) for points in many]
    if not outlines:
        return []
    if not np.abs(np.concatenate(outlines)).max() < _MOST_COORDINATE:
        raise InputError("An outline has a point that is not a position in an image.")
    shapes = polygons(outlines)
    sound = shapely.is_simple(shapes) & (shapely.area(shapes) > _LEAST_AREA)
    for index in np.flatnonzero(~sound):
        outlines[index] = _untangled(shapes[index])
    return outlines


def polygons(outlines: Sequence[Outline]) -> np.ndarray:
    """An array of shapely polygons, one for each outline. They are valid if the outlines are."""
    if not len(outlines):
        return np.empty(0, dtype=object)
    points, starts = joined(outlines)
    offsets = np.append(starts, len(points)), np.arange(len(outlines) + 1)
    return np.asarray(shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets))


def joined(outlines: Sequence[Outline]) -> tuple[Floats, Ints]:
    """The points of one or more outlines in one array, and where each starts, as for `reduceat`."""
    return np.ascontiguousarray(np.concatenate(outlines)), np.cumsum([0, *map(len, outlines[:-1])])


def bounds(outlines: Sequence[Outline]) -> Floats:
    """(n, 4): the left, top, right and bottom of each of one or more outlines."""
    points, starts = joined(outlines)
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def _pairs(points: ArrayLike) -> Outline:
    try:
        pairs = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(_NOT_PAIRS) from error
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(_NOT_PAIRS)
    while len(pairs) >= 3 and pairs[0].tolist() == pairs[-1].tolist():
        pairs = pairs[:-1]
    if len(pairs) < 3:
        raise InputError("An outline needs at least three points.")
    return pairs


def _untangled(polygon: shapely.Polygon) -> Outline:
    if polygon.length > _MOST_TURNS * polygon.convex_hull.length:
        raise InputError("An outline is a tangle: draw once around the nucleus.")
    parts = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if parts.geom_type == "MultiPolygon":
        # Swelling and shrinking again leaves a neck wherever two parts touch.
        necked = parts.buffer(_JOINT_PX, quad_segs=2).buffer(-_JOINT_PX, quad_segs=2)
        parts = max(shapely.get_parts(necked), key=shapely.area, default=necked)
    if parts.area <= _LEAST_AREA:
        raise InputError("An outline encloses no area: draw around the nucleus.")
    return np.array(parts.exterior.coords[:-1], dtype=np.float64)


def area(outline: Outline) -> float:
    """The area enclosed, in square pixels."""
    return abs(float(signed_areas(as_complex(outline))))


def centroid(outline: Outline) -> tuple[float, float]:
    """The x, y of the centre of the area enclosed."""
    centre = centres(as_complex(outline))
    return float(centre.real), float(centre.imag)


def as_complex(outline: Outline) -> Rings:
    return np.ascontiguousarray(outline, dtype=np.float64).view(np.complex128)[..., 0]


def as_points(ring: Rings) -> Outline:
    return np.stack([ring.real, ring.imag], axis=-1)


def ahead(values: NDArray[_Value], steps: int = 1) -> NDArray[_Value]:
    """For each point of each ring, the value so many points on. `np.roll` takes thrice as long."""
    return np.concatenate([values[..., steps:], values[..., :steps]], axis=-1)


def centres(rings: Rings) -> Rings:
    """The centre of the area that each ring encloses."""
    here = rings - rings[..., :1]
    following = ahead(here)
    triangles = (here.conj() * following).imag
    moment = ((here + following) * triangles).sum(axis=-1)
    return np.asarray(rings[..., 0] + moment / (3 * triangles.sum(axis=-1)))


def sides(rings: Rings) -> Floats:
    """The distance from each point to the next."""
    return np.asarray(np.abs(ahead(rings) - rings))


def perimeters(rings: Rings) -> Floats:
    return np.asarray(sides(rings).sum(axis=-1))


def radii(rings: Rings) -> Floats:
    """(..., 1): of the circle that is as long as each ring."""
    return perimeters(rings)[..., None] / (2 * np.pi)


def signed_areas(rings: Rings) -> Floats:
    """The area that each encloses, negative if it turns from +y toward +x."""
    spokes = rings - rings[..., :1]
    return np.asarray(np.vecdot(spokes[..., :-1], spokes[..., 1:]).imag / 2)


def normals(rings: Rings) -> Rings:
    """The outward unit normal at each point."""
    tangents = ahead(rings) - ahead(rings, -1)
    return np.asarray(-1j * tangents / np.maximum(np.abs(tangents), 1e-12))


def as_rings(outlines: Sequence[Outline], count: int) -> Rings:
    """(len(outlines), count) evenly spaced points, each ring from its outline's first point."""
    if not len(outlines):
        return np.empty((0, count), np.complex128)
    # All the outlines, closed, are walked as one path.
    parts = [part for outline in outlines for part in (outline, outline[:1])]
    path = as_complex(np.concatenate(parts))
    along = np.abs(np.diff(path, prepend=path[0])).cumsum()
    sizes = np.array([len(outline) for outline in outlines])
    last = (sizes + 1).cumsum() - 1
    stops = np.linspace(along[last - sizes], along[last], count, endpoint=False, axis=1)
    rings = np.ascontiguousarray(np.interp(stops, along, path))
    backward = signed_areas(rings) < 0
    rings[backward, 1:] = rings[backward, :0:-1]
    return rings


def smoothed(rings: Rings, harmonics: float | Floats) -> Rings:
    """Without the ripples that repeat more than `harmonics` times in a turn.

    The cut is gradual, and leaves an ellipse its size.
    """
    count = rings.shape[-1]
    turns = np.abs(np.fft.fftfreq(count, 1 / count))
    kept = 1 / (1 + (np.maximum(turns - 1, 0) / harmonics) ** 4)
    return np.asarray(np.fft.ifft(np.fft.fft(rings) * kept))
