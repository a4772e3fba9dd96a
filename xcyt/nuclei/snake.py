"""The outline that people see: a sub-pixel snake.

Each point may slide along its normal. A position is likely where the picture brightens outward,
where what it encloses is dark, and where it is near both its start and its neighbours' positions.
That is a Markov chain around the ring, so the mean over every possible contour can be computed
outright, with no local minimum to stick in. Three ever narrower searches settle it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Floats, Floats32
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement.feature_definitions import as_grey
from xcyt.nuclei.nucleus import Outline


@dataclass(frozen=True, kw_only=True)
class _Search:
    """One pass of the snake. Lengths are in radii of the nucleus.

    Attributes:
        harmonics: How much of the last outline's detail it starts from.
        band: How far it looks to either side.
        tether: The standard deviation of a point's move, before the picture is seen.
        bend: That of the difference between two neighbours' moves.
        edge: The weight of the gradient.
        region: The weight of enclosing what is dark and leaving out what is light.
    """

    harmonics: float
    band: float
    tether: float
    bend: float
    edge: float
    region: float


_WIDE = _Search(harmonics=4, band=0.45, tether=0.22, bend=0.04, edge=0.55, region=1.1)
_MIDDLE = _Search(harmonics=6, band=0.2, tether=0.06, bend=0.04, edge=0.3, region=1.8)
_FINE = _Search(harmonics=8, band=0.2, tether=0.05, bend=0.07, edge=0.75, region=2.5)
_FINAL_HARMONICS = 12

_FAINTEST_CONTRAST = 4.0
_STEEPEST = 6.0
"""In contrasts a radius. A steeper edge counts for little more, so that dirt cannot outbid."""
_DARKNESS_SLOPE = 4.5

_POINTS = 48
_POSITIONS = 21
_LEAD_IN = 10
"""The points that the chain runs through before its start, in which it forgets that it has one."""
_LARGE_RADIUS_PX = 40.0
"""Above this the fine search's positions are too far apart, and it is repeated at this size."""
_BATCH = 128

# As shares of the way round, to either side of the vertex that is held.
_DRAGGED = 0.16
_SETTLED = 0.25


def refine(field: Field, rough: Sequence[ArrayLike], *, reach: float = 1.0) -> list[Outline]:
    """Draw each rough outline onto the boundary of its nucleus.

    Args:
        rough: (n, 2) x, y in pixels.
        reach: Below 1 for outlines that are already close: the searches that look further than
            this share of the widest are left out, all but the finest.

    Raises:
        InputError: One of them is not an outline.
    """
    return geometry.as_outlines(fitted(field, geometry.as_outlines(rough), reach=reach))


def fitted(field: Field, outlines: Sequence[Outline], *, reach: float) -> list[Outline]:
    """`refine` without its checks: those given have some area, and those returned may cross."""
    searches = [each for each in (_WIDE, _MIDDLE) if each.band <= reach * _WIDE.band] + [_FINE]
    refined: list[Outline] = []
    for first in range(0, len(outlines), _BATCH):
        batch = outlines[first : first + _BATCH]
        for search in searches:
            rings = geometry.smoothed(geometry.as_rings(batch, _POINTS), search.harmonics)
            rings += _moves(field, rings, search, geometry.radii(rings))
            batch = list(geometry.as_points(rings))
        if (large := geometry.radii(rings)[:, 0] > _LARGE_RADIUS_PX).any():
            rings[large] += _moves(field, rings[large], _FINE, _LARGE_RADIUS_PX)
        refined += list(geometry.as_points(geometry.smoothed(rings, _FINAL_HARMONICS)))
    return refined


def drag(outline: Outline, grabbed: int, to: tuple[float, float]) -> Outline:
    """Pull one vertex to a new place; its neighbours follow, and the far side stays."""
    points = geometry.as_complex(outline)
    away = np.minimum(np.abs(_turns_from(points, grabbed)) / _DRAGGED, 1)
    following = (1 + np.cos(np.pi * away)) / 2
    return geometry.as_points(points + (complex(*to) - points[grabbed]) * following)


def settle(field: Field, outline: Outline, *, pinned: int) -> Outline:
    """After a drag: that vertex stays, its surroundings settle, and the far side is untouched.

    Raises:
        InputError: The drag left it with no area.
    """
    points = geometry.as_complex(outline)
    turns = _turns_from(points, pinned) * np.copysign(1, geometry.signed_areas(points))
    ring_turns = (np.arange(_POINTS) / _POINTS + 0.5) % 1 - 0.5
    rings = geometry.as_rings([np.roll(outline, -pinned, axis=0)], _POINTS)
    settled = rings.copy()
    for search in (_WIDE, _MIDDLE, _FINE):
        settled += _moves(
            field, settled, search, geometry.radii(rings), _freedom(ring_turns) + 1e-3
        )
    moves = np.interp(turns, ring_turns, (settled - rings)[0], period=1) * (_freedom(turns) > 0)
    return geometry.as_outline(geometry.as_points(points + moves))


def profiles(field: Field, rings: Rings, outward: Rings, offsets: Floats32) -> Floats32:
    """(rings, points, offsets) grey values at each point plus so many times its `outward`.

    Beyond the field it is white, so the outline of a nucleus that the edge cuts settles on it.
    """
    origins = (rings - (0.5 + 0.5j)).astype(np.complex64)[..., None]
    probes = origins + outward.astype(np.complex64)[..., None] * offsets.astype(np.float32)
    places = probes.view(np.float32).reshape(len(rings), -1, 2)
    colours = cv2.remap(field.pixels, places, None, cv2.INTER_LINEAR, borderValue=(255, 255, 255))
    return as_grey(np.asarray(colours, np.uint8)).reshape(probes.shape)


def _turns_from(points: Rings, vertex: int) -> Floats:
    """How far round the outline each point is from one of them, from -0.5 to 0.5."""
    sides = geometry.sides(points)
    along = (sides.cumsum() - sides) / sides.sum()
    return np.asarray((along - along[vertex] + 0.5) % 1 - 0.5)


def _freedom(turns: Floats) -> Floats:
    """0 at a pinned vertex and on the far side, rising to 1 between them."""
    return np.interp(np.abs(turns), [0, _DRAGGED / 2, _DRAGGED, _SETTLED], [0, 1, 1, 0])


def _moves(
    field: Field,
    rings: Rings,
    search: _Search,
    radii_px: Floats | float,
    freedom: Floats | float = 1.0,
) -> Rings:
    """Each point's mean move along its normal; `freedom` scales each one's tether."""
    outward = geometry.normals(rings) * radii_px
    offsets = np.linspace(-search.band, search.band, _POSITIONS, dtype=np.float32)
    slack = np.asarray(freedom, np.float32)[..., None]
    tether = (offsets / (search.tether * slack)) ** 2 / 2
    bend = ((offsets[:, None] - offsets) / search.bend) ** 2 / 2
    evidence = _evidence(profiles(field, rings, outward, offsets), search)
    positions = _marginals(_relative_odds(evidence - tether), _relative_odds(-bend))
    return np.asarray(outward * (positions @ offsets))


def _evidence(grey: Floats32, search: _Search) -> Floats32:
    """The log odds that the picture gives each position, whatever its stain and exposure."""
    step = 2 * search.band / (_POSITIONS - 1)
    mean_profile = grey.mean(axis=1, keepdims=True)
    inside, _, outside = (part.mean(axis=2, keepdims=True) for part in np.split(mean_profile, 3, 2))
    contrast = np.maximum(outside - inside, 0) + _FAINTEST_CONTRAST
    lightness = (grey - (inside + outside) / 2) / contrast
    # Differences and running sums along a profile are products with these small matrices.
    each = np.eye(_POSITIONS, dtype=np.float32)
    slope = lightness @ np.gradient(each, step, axis=1)
    enclosed = np.tanh(-_DARKNESS_SLOPE * lightness) @ (step * (each.cumsum(axis=1) - each / 2))
    edge = _STEEPEST * np.tanh(np.maximum(slope, 0) / _STEEPEST)
    return np.asarray(search.edge * edge + search.region * enclosed)


def _relative_odds(log_odds: Floats32) -> Floats32:
    """Against the best along the last axis; never so small that products of them underflow."""
    return np.asarray(np.exp(np.maximum(log_odds - log_odds.max(axis=-1, keepdims=True), -22)))


def _marginals(likelihood: Floats32, bending: Floats32) -> Floats32:
    """Each position's probability at each point, by the forward-backward algorithm."""
    chain = likelihood.transpose(1, 0, 2)
    both_ways = np.concatenate([chain, chain[::-1]], axis=1)
    messages = np.empty_like(both_ways)
    message = np.ones_like(both_ways[0])
    total = np.ones((_POSITIONS, 1), np.float32)
    for point in range(-_LEAD_IN, _POINTS):
        messages[point] = message
        message = (message * both_ways[point]) @ bending
        message /= message @ total
    forward, backward = np.split(messages, 2, axis=1)
    belief = chain * forward * backward[::-1]
    return np.asarray(belief / (belief @ total)).transpose(1, 0, 2)
