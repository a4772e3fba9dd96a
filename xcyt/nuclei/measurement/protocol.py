"""The measuring protocol: the cohort's greedy snake, run from fixed starts.

The cohort's shape features describe the contour that this snake left, whole-pixel jitter and
all (Street, Wolberg and Mangasarian, Proc. SPIE 1905, 1993; Williams and Shah, 1992). One run is
noisy, so each nucleus gets several, on pixel grids that are shifted against each other.

Everything here is in the cohort's pixels. The pictures are (m, side, side) grey values with one
nucleus each, at least `MARGIN_PX` from every border; a nucleus's result does not depend on the
others.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from xcyt.arrays import Floats, Floats32, Ints
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement.features import FEATURES, pixel_features, shape_features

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

_Points = NDArray[np.complex64]
_MOVES = np.array([0, 1, 1j, -1, -1j, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j], np.complex64)[:, None]

# What differs between the starts is spread evenly by incommensurate steps. The grids' shifts are
# binary fractions, so that positions are exact in single precision.
_START = np.arange(STARTS)
_PHASES = _START * 0.618 % 1
_SLIPS = _SLIP_PX * np.exp(2j * np.pi * (_START * 5 / STARTS))
_GRIDS = (
    np.floor(_START * 0.755 % 1 * 32) + 1j * np.floor(_START * 0.570 % 1 * 32) + 0.5 + 0.5j
) / 32


def run(pictures: Floats32, rings: Rings) -> Floats:
    """The (m, STARTS, features) values that each start gives the nuclei that the rings outline.

    They are NaN where a snake collapsed, as it can on a speck or a sliver.
    """
    least_areas = np.repeat(_COLLAPSED * geometry.signed_areas(rings), STARTS)
    centres = geometry.centres(rings)
    edges = _radial_edges(pictures, centres)
    rings = _centred(edges, rings)
    points, counts = _starts(rings)
    _converge(edges, centres, points, counts)
    runs = np.full((len(counts), len(FEATURES)), np.nan)
    of_pixels = pixel_features(pictures, rings)
    for alike, contours in _by_count(points, counts):
        sound = geometry.signed_areas(contours) > least_areas[alike]
        values = {name: each[alike[sound] // STARTS] for name, each in of_pixels.items()}
        values |= shape_features(contours[sound])
        runs[alike[sound]] = np.column_stack([values[name] for name in FEATURES])
    return runs.reshape(len(rings), STARTS, -1)


def _radial_edges(pictures: Floats32, centres: Rings) -> Floats32:
    """The Sobel response along the radius, positive where it is darker inside."""
    side = pictures.shape[1]
    along_x, along_y = (
        cv2.Sobel(pictures.reshape(-1, side), -1, dx, dy, scale=1 / 8).reshape(pictures.shape)
        for dx, dy in ((1, 0), (0, 1))
    )
    across = np.arange(side) + 0.5
    x = (across - centres.real[:, None]).astype(np.float32)[:, None, :]
    y = (across - centres.imag[:, None]).astype(np.float32)[:, :, None]
    return np.asarray((along_x * x + along_y * y) / np.sqrt(x * x + (y * y + 1e-6)))


def _read(edges: Floats32, nuclei: Ints, points: _Points) -> Floats32:
    """The response at (rows, columns) of points, each in the picture of its nucleus."""
    side = edges.shape[1]
    stacked = points + (1j * side * nuclei - (0.5 + 0.5j)).astype(np.complex64)
    places = stacked.view(np.float32).reshape(*points.shape, 2)
    return np.asarray(cv2.remap(edges.reshape(-1, side), places, None, cv2.INTER_LINEAR))


def _centred(edges: Floats32, rings: Rings) -> Rings:
    """Each ring swollen, shrunk or shifted as a whole onto the strongest edge near it.

    The greedy snake sees only a pixel ahead, and would keep a third of any offset in its start.
    """
    outward = geometry.normals(rings)
    offsets = np.arange(-_CENTRING_PX, _CENTRING_PX + 1)
    probes = rings[:, None, ::2] + offsets[:, None] * outward[:, None, ::2]
    exact = (np.round(probes * 32) / 32).astype(np.complex64).reshape(len(rings), -1)
    read = _read(edges, np.arange(len(rings))[:, None], exact).reshape(probes.shape)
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


def _converge(edges: Floats32, centres: Rings, points: _Points, counts: Ints) -> None:
    """Move each point, in place, to the neighbouring pixel of least energy, sweep after sweep.

    Odd and even points take turns, so that all the snakes move at once and no point moves while
    its neighbours do. A point is looked at again only after one of the three has moved.
    """
    last = counts.cumsum() - 1
    first = last + 1 - counts
    ahead, behind = np.arange(len(points)) + 1, np.arange(len(points)) - 1
    ahead[last], behind[first] = first, last
    nucleus = np.repeat(np.arange(len(counts)) // STARTS, counts)
    centre = centres.astype(np.complex64)[nucleus]
    radii = np.abs(points - centre)
    spacing = np.repeat(np.add.reduceat(np.abs(points - points[behind]), first) / counts, counts)
    spacing = spacing.astype(np.float32)
    restless = np.ones(len(points), np.bool_)
    for parity in (0, 1) * _SWEEPS:
        looking = 2 * np.flatnonzero(restless[parity::2]) + parity
        if not len(looking):
            continue
        before, after = behind[looking], ahead[looking]
        tried = points[looking] + _MOVES
        radius = np.abs(tried - centre[looking])
        continuity = np.abs(np.abs(tried - points[before]) - spacing[looking])
        curvature = np.abs(radius - (radii[before] + radii[after]) / 2)
        image = _scaled(_read(edges, nucleus[looking], tried), _FAINTEST_EDGE)
        best = (_scaled(continuity) + _scaled(curvature) - _IMAGE_WEIGHT * image).argmin(axis=0)
        moved = np.flatnonzero(best)
        points[looking[moved]] = tried[best[moved], moved]
        radii[looking[moved]] = radius[best[moved], moved]
        restless[looking] = best != 0
        restless[before[moved]] = restless[after[moved]] = True


def _scaled(energy: Floats32, least_range: float = 1e-3) -> Floats32:
    """A term of the energy, brought to a range of 1 within each neighbourhood."""
    return np.asarray(energy / np.maximum(np.ptp(energy, axis=0), least_range))


def _by_count(points: _Points, counts: Ints) -> Iterator[tuple[Ints, Rings]]:
    """The snakes that have equally many points: which they are, and their contours."""
    first = counts.cumsum() - counts
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        yield alike, points[first[alike, None] + np.arange(count)].astype(np.complex128)
