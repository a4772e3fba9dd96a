"""The measuring protocol: the cohort's greedy snake, run from fixed starts.

The cohort's shape features describe the contour that this snake left, whole-pixel jitter and
all (Street, Wolberg and Mangasarian, Proc. SPIE 1905, 1993; Williams and Shah, 1992). One run is
noisy, so each nucleus gets several, on pixel grids that are shifted against each other.

Everything here is in the cohort's pixels. A picture is a square of grey values with one nucleus,
at least `MARGIN_PX` from every border; a nucleus's result does not depend on the others.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from xcyt.arrays import Floats, Floats32, Ints
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement.feature_definitions import FEATURES, pixel_features, shape_features

SCORE_SD = 2.0
"""The standard deviation of the error that the protocol leaves in the plane's score."""

RUN_SCATTER = {
    "smoothness": 0.15,
    "compactness": 0.28,
    "concavity": 0.42,
    "concave_points": 0.30,
    "symmetry": 0.47,
    "fractal_dimension": 0.10,
}
"""The standard deviation of one run's value over the mean, where it is not negligible."""

SPACING_PX = 3.5
_IMAGE_WEIGHT = 1.2
STARTS = 12
_SWEEPS = 5
_CENTRING_PX = 3
_SLIP_PX = 2
MARGIN_PX = _CENTRING_PX + _SLIP_PX + _SWEEPS + 2

_COLLAPSED = 0.1
"""Of the outline's area."""
_CENTRING_SHARPNESS = 3.0
_FAINTEST_EDGE = 2.0
"""Grey levels a pixel. Less than this across a neighbourhood is noise, and is not scaled up."""

_MOST_COLUMNS = 32_000
"""OpenCV remaps no more at once."""

_Points = NDArray[np.complex64]
_STEPS = np.array([0, 1, -1], np.float32)[:, None]
_MOVES = (_STEPS.T + 1j * _STEPS).ravel()
_PREFERENCE = np.array([8, 7, 5, 6, 3, 2, 4, 0, 1], np.uint8)[:, None]
"""Among moves of equal energy: to stay, then to go along an axis, then across a corner."""
_BY_PREFERENCE = _MOVES[_PREFERENCE[:, 0].argsort()]

# What differs between the starts is spread evenly by incommensurate steps. The grids' shifts are
# binary fractions, so that positions are exact in single precision.
_START = np.arange(STARTS)
_PHASES = _START * 0.618 % 1
_SLIPS = _SLIP_PX * np.exp(2j * np.pi * (_START * 5 / STARTS))
_GRIDS = (
    np.floor(_START * 0.755 % 1 * 32) + 1j * np.floor(_START * 0.570 % 1 * 32) + 0.5 + 0.5j
) / 32


class _Edges:
    """Every picture's response, one below another, so that all are read at once.

    Attributes:
        origins: What to add to a point in each picture, to give its place among them all.
    """

    def __init__(self, stacks: Sequence[Floats32]) -> None:
        sides = np.concatenate([[stack.shape[1]] * len(stack) for stack in stacks])
        self.origins: _Points = (1j * (sides.cumsum() - sides) - (0.5 + 0.5j)).astype(np.complex64)
        self._column = np.zeros((sides.sum(), sides.max()), np.float32)
        top = 0
        for stack in stacks:
            rows = stack.reshape(-1, stack.shape[1])
            self._column[top : top + len(rows), : stack.shape[1]] = rows
            top += len(rows)

    def at(self, places: _Points) -> Floats32:
        """The response at (rows, columns) of places."""
        if places.shape[1] > _MOST_COLUMNS:
            return np.hstack([self.at(half) for half in np.array_split(places, 2, axis=1)])
        pairs = places.view(np.float32).reshape(*places.shape, 2)
        return np.asarray(cv2.remap(self._column, pairs, None, cv2.INTER_LINEAR))


def run(stacks: Sequence[Floats32], rings: Rings) -> Floats:
    """The (m, STARTS, features) values that each start gives the nuclei that the rings outline.

    They are NaN where a snake collapsed, as it can on a speck or a sliver.

    Args:
        stacks: The m pictures in the rings' order, as a (count, side, side) array for each size.
    """
    least_areas = np.repeat(_COLLAPSED * geometry.signed_areas(rings), STARTS)
    centres = geometry.centres(rings)
    cuts = np.cumsum([len(stack) for stack in stacks[:-1]], dtype=np.intp)
    edges = _Edges(list(map(_radial_edges, stacks, np.split(centres, cuts))))
    rings = _centred(edges, rings)
    points, counts = _starts(rings)
    _converge(edges, centres, points, counts)
    runs = np.full((len(counts), len(FEATURES)), np.nan)
    parts = list(map(pixel_features, stacks, np.split(rings, cuts)))
    of_pixels = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    for alike, contours in _by_count(points, counts):
        sound = geometry.signed_areas(contours) > least_areas[alike]
        values = {name: each[alike[sound] // STARTS] for name, each in of_pixels.items()}
        values |= shape_features(contours[sound])
        runs[alike[sound]] = np.column_stack([values[name] for name in FEATURES])
    return runs.reshape(len(rings), STARTS, -1)


def _radial_edges(pictures: Floats32, centres: Rings) -> Floats32:
    """The Sobel response along the radius, positive where it is darker inside."""
    side = pictures.shape[1]
    rows = pictures.reshape(-1, side)
    along_x, along_y = (
        np.asarray(cv2.Sobel(rows, -1, dx, dy, scale=1 / 8), np.float32).reshape(pictures.shape)
        for dx, dy in ((1, 0), (0, 1))
    )
    across = np.arange(side) + 0.5
    x = (across - centres.real[:, None]).astype(np.float32)[:, None, :]
    y = (across - centres.imag[:, None]).astype(np.float32)[:, :, None]
    along_x *= x
    along_x += np.multiply(along_y, y, out=along_y)
    along_x /= np.sqrt(np.add(x * x, y * y + 1e-6, out=along_y), out=along_y)
    return np.asarray(along_x)


def _centred(edges: _Edges, rings: Rings) -> Rings:
    """Each ring swollen, shrunk or shifted as a whole onto the strongest edge near it.

    The greedy snake sees only a pixel ahead, and would keep a third of any offset in its start.
    """
    outward = geometry.normals(rings)
    offsets = np.arange(-_CENTRING_PX, _CENTRING_PX + 1)
    probes = rings[:, None, ::2] + offsets[:, None] * outward[:, None, ::2]
    exact = (np.round(probes * 32) / 32).astype(np.complex64).reshape(len(rings), -1)
    read = edges.at(exact + edges.origins[:, None]).reshape(probes.shape)
    response = geometry.smoothed(read.astype(np.complex128), 1).real
    typical = np.abs(response).mean(axis=(1, 2), keepdims=True) + _FAINTEST_EDGE / 4
    weights = np.exp(_CENTRING_SHARPNESS * response / typical)
    return np.asarray(rings + outward * np.repeat(offsets @ weights / weights.sum(axis=1), 2, 1))


def _starts(rings: Rings) -> tuple[_Points, Ints]:
    """The points of every snake, one snake after another, and how many each has.

    The cohort's snakes began from a hand's outlines, so each start is displaced, in its own
    direction. The number of points is even, and varies between the starts so that the mean spacing
    does not jump with the perimeter. The phase comes from the ring's shape, not from where its
    drawing began.
    """
    length = rings.shape[1]
    pairs = geometry.perimeters(rings)[:, None] / (2 * SPACING_PX)
    counts = 2 * np.maximum(pairs + (_START + 0.5) / STARTS, 3).astype(np.intp).ravel()
    snake = np.repeat(np.arange(len(counts)), counts)
    nucleus, start = np.divmod(snake, STARTS)
    ordinal = np.arange(len(snake)) - (counts.cumsum() - counts)[snake]
    east = -np.angle(np.fft.fft(rings)[:, 1]) / (2 * np.pi)
    place = ((ordinal + _PHASES[start]) / counts[snake] + east[nucleus] + 1) * length
    before = place.astype(np.intp)
    near, far = rings[nucleus, before % length], rings[nucleus, (before + 1) % length]
    points, grid = near + (far - near) * (place - before) + _SLIPS[start], _GRIDS[start]
    return (np.round(points - grid) + grid).astype(np.complex64), counts


def _converge(edges: _Edges, centres: Rings, points: _Points, counts: Ints) -> None:
    """Move each point, in place, to the neighbouring pixel of least energy, sweep after sweep.

    Odd and even points take turns, so that all the snakes move at once and no point moves while
    its neighbours do. A point is looked at again only after one of the three has moved.
    """
    last = counts.cumsum() - 1
    first = last + 1 - counts
    ahead, behind = np.arange(len(points)) + 1, np.arange(len(points)) - 1
    ahead[last], behind[first] = first, last
    nucleus = np.repeat(np.arange(len(counts)) // STARTS, counts)
    centre, origin = centres.astype(np.complex64)[nucleus], edges.origins[nucleus]
    radii = np.abs(points - centre)
    spacing = np.repeat(np.add.reduceat(np.abs(points - points[behind]), first) / counts, counts)
    spacing = spacing.astype(np.float32)
    restless = np.ones(len(points), np.bool_)
    for parity in (0, 1) * _SWEEPS:
        looking = 2 * np.flatnonzero(restless[parity::2]) + parity
        if not len(looking):
            continue
        restless[parity::2] = False
        here, before, after = points[looking], behind[looking], ahead[looking]
        continuity = _misfit(here - points[before], spacing[looking])
        curvature = _misfit(here - centre[looking], (radii[before] + radii[after]) / 2)
        image = edges.at(here + origin[looking] + _MOVES[:, None])
        energy = _scaled(continuity)
        energy += _scaled(curvature)
        energy -= _scaled(image, _FAINTEST_EDGE, _IMAGE_WEIGHT)
        best = ((energy == energy.min(axis=0)).view(np.uint8) * _PREFERENCE).max(axis=0)
        moving = np.flatnonzero(best != _PREFERENCE[0])
        moved = looking[moving]
        points[moved] = now = here[moving] + _BY_PREFERENCE.take(best[moving])
        radii[moved] = np.abs(now - centre[moved])
        restless[moved] = restless[before[moving]] = restless[after[moving]] = True


def _misfit(offsets: _Points, length: NDArray[np.floating]) -> Floats32:
    """(moves, n): how far each offset would be from its `length` after each of the moves."""
    x, y = offsets.real.copy() + _STEPS, offsets.imag.copy() + _STEPS
    misfit = (np.square(y)[:, None] + np.square(x)).reshape(len(_MOVES), -1)
    np.sqrt(misfit, out=misfit)
    misfit -= length
    return np.asarray(np.abs(misfit, out=misfit))


def _scaled(energy: Floats32, least_range: float = 1e-3, weight: float = 1) -> Floats32:
    """A term of the energy, brought in place to a range of `weight` within each neighbourhood."""
    energy *= weight / np.maximum(energy.max(axis=0) - energy.min(axis=0), least_range)
    return energy


def _by_count(points: _Points, counts: Ints) -> Iterator[tuple[Ints, Rings]]:
    """The snakes that have equally many points: which they are, and their contours."""
    first = counts.cumsum() - counts
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        yield alike, points[first[alike, None] + np.arange(count)].astype(np.complex128)
