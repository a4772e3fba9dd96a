"""Outlines as closed polygons.

Many outlines at once are *rings*: complex numbers x + iy, evenly spaced along the last axis,
turning from +x toward +y.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.nuclei.nucleus import Outline

Rings = NDArray[np.complex128]

_LEAST_AREA = 1e-6
_MOST_COORDINATE = 1e7
_JOINT_PX = 0.5


def as_outline(points: ArrayLike) -> Outline:
    """(n, 2) points as a simple polygon, which is the points themselves if they are one.

    A last point that repeats the first is dropped. A line that crosses itself becomes the
    boundary of all that it encloses, so a bow-tie keeps both halves.

    Raises:
        InputError: They are not pairs of finite numbers, or enclose nothing.
    """
    try:
        outline = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("An outline must be a list of x, y pairs.") from error
    if outline.ndim != 2 or outline.shape[1] != 2:
        raise InputError("An outline must be a list of x, y pairs.")
    if len(outline) < 3:
        raise InputError("An outline needs at least three points.")
    if not np.abs(outline).max() < _MOST_COORDINATE:
        raise InputError("An outline has a point that is not a position in an image.")
    if outline[0, 0] == outline[-1, 0] and outline[0, 1] == outline[-1, 1]:
        return as_outline(outline[:-1])
    ring = shapely.linearrings(outline)
    if shapely.is_simple(ring) and area(outline) > _LEAST_AREA:
        return outline
    return _untangled(shapely.Polygon(ring))


def _untangled(polygon: shapely.Polygon) -> Outline:
    parts = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if parts.geom_type == "MultiPolygon":
        # Swelling and shrinking again leaves a neck wherever two parts touch.
        joined = parts.buffer(_JOINT_PX, quad_segs=2).buffer(-_JOINT_PX, quad_segs=2)
        parts = max(shapely.get_parts(joined), key=shapely.area, default=joined)
    if parts.area <= _LEAST_AREA:
        raise InputError("An outline encloses no area: draw around the nucleus.")
    return np.array(parts.exterior.coords[:-1], dtype=np.float64)


def area(outline: Outline) -> float:
    """The area enclosed, in square pixels."""
    return abs(signed_area(as_complex(outline)))


def centroid(outline: Outline) -> tuple[float, float]:
    """The x, y of the centre of the area enclosed."""
    centre = centres(as_complex(outline))
    return float(centre.real), float(centre.imag)


def as_complex(outline: Outline) -> Rings:
    return np.ascontiguousarray(outline, dtype=np.float64).view(np.complex128)[..., 0]


def as_points(ring: Rings) -> Outline:
    return np.stack([ring.real, ring.imag], axis=-1)


def centres(rings: Rings) -> Rings:
    """The centre of the area that each ring encloses."""
    here = rings - rings[..., :1]
    ahead = np.roll(here, -1, axis=-1)
    triangles = (here.conj() * ahead).imag
    moment = ((here + ahead) * triangles).sum(axis=-1)
    return np.asarray(rings[..., 0] + moment / (3 * triangles.sum(axis=-1)))


def sides(rings: Rings) -> Floats:
    """The distance from each point to the next."""
    return np.abs(np.roll(rings, -1, axis=-1) - rings)


def normals(rings: Rings) -> Rings:
    """The outward unit normal at each point."""
    tangents = np.roll(rings, -1, axis=-1) - np.roll(rings, 1, axis=-1)
    return np.exp(1j * np.angle(-1j * tangents))


def as_rings(outlines: Sequence[Outline], count: int) -> Rings:
    """(len(outlines), count) evenly spaced points, each ring from its outline's first point."""
    rings = np.empty((len(outlines), count), np.complex128)
    fractions = np.arange(count) / count
    for ring, outline in zip(rings, outlines, strict=True):
        points = as_complex(outline)
        closed = np.concatenate([points, points[:1]])
        if signed_area(points) < 0:
            closed = closed[::-1]
        along = np.zeros(len(closed))
        np.abs(closed[1:] - closed[:-1]).cumsum(out=along[1:])
        ring[:] = np.interp(fractions * along[-1], along, closed)
    return rings


def smoothed(rings: Rings, harmonics: float | Floats) -> Rings:
    """Without the ripples that repeat more than `harmonics` times in a turn.

    The cut is gradual, and leaves an ellipse its size.
    """
    count = rings.shape[-1]
    turns = np.abs(np.fft.fftfreq(count, 1 / count))
    kept = 1 / (1 + (np.maximum(turns - 1, 0) / harmonics) ** 4)
    return np.fft.ifft(np.fft.fft(rings) * kept)


def signed_area(points: Rings) -> float:
    """Positive where the points turn from +x toward +y."""
    offsets = points - points[0]
    return float(np.vdot(offsets[:-1], offsets[1:]).imag / 2)
