"""The outline that people see: a sub-pixel snake.

Each point may slide along its normal. A position is likely where the picture brightens outward,
where what lies inside has the nucleus's colour, and where it is near its neighbours' and its own
last position. That is a Markov chain around the ring, so the mean over every possible contour is
found exactly, with no local minimum to stick in. A few ever narrower searches settle it.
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
from xcyt.nuclei.nucleus import Outline

_POINTS = 48
_POSITIONS = 25
_BATCH = 128
_LEAD_IN = 12
_GRAB = 0.08
_SETTLE = 0.25


@dataclass(frozen=True, kw_only=True)
class _Search:
    """One pass of the snake. Lengths are in radii of the nucleus."""

    band: float
    harmonics: float
    tether: float
    inward: float
    bend: float
    edge: float
    region: float


_SEARCHES = (
    _Search(band=0.55, harmonics=3, tether=0.3, inward=0.05, bend=0.04, edge=1.0, region=3.0),
    _Search(band=0.35, harmonics=3, tether=0.2, inward=0.0, bend=0.03, edge=1.0, region=3.0),
    _Search(band=0.2, harmonics=6, tether=0.15, inward=0.0, bend=0.03, edge=1.5, region=3.0),
)
_FINAL_HARMONICS = 9.0


def refine(field: Field, rough: Sequence[ArrayLike], *, reach: float = 1.0) -> list[Outline]:
    """Draw each rough outline onto the boundary of the nucleus that it surrounds.

    Args:
        rough: (n, 2) x, y in pixels.
        reach: Below 1 for outlines that are already close, which then move less.

    Raises:
        InputError: One of them is not an outline.
    """
    outlines = [geometry.as_outline(points) for points in rough]
    refined: list[Outline] = []
    for first in range(0, len(outlines), _BATCH):
        batch = outlines[first : first + _BATCH]
        for search in _SEARCHES:
            rings = geometry.smoothed(geometry.as_rings(batch, _POINTS), search.harmonics)
            rings += _moves(field, rings, search, freedom=np.full(_POINTS, reach))
            batch = list(geometry.as_points(geometry.smoothed(rings, _FINAL_HARMONICS)))
        refined += map(geometry.as_outline, batch)
    return refined


def drag(outline: Outline, grabbed: int, to: tuple[float, float]) -> Outline:
    """Pull one vertex to a new place; its neighbours follow, and the far side stays."""
    points = geometry.as_complex(outline)
    away = np.abs(_turns_from(points, grabbed))
    following = np.cos(np.pi / 2 * np.minimum(away / (_SETTLE - _GRAB), 1)) ** 2
    return geometry.as_points(points + (complex(*to) - points[grabbed]) * following.round(12))


def settle(field: Field, outline: Outline, *, pinned: int) -> Outline:
    """After a drag: that vertex stays, its surroundings settle, and the far side is untouched."""
    points = geometry.as_complex(outline)
    turns = _turns_from(points, pinned)
    ring_turns = (np.arange(_POINTS) / _POINTS + 0.5) % 1 - 0.5
    rings = geometry.as_rings([np.roll(outline, -pinned, axis=0)], _POINTS)
    freedom = np.maximum(_looseness(ring_turns), 0.01)
    moves = _moves(field, rings, _SEARCHES[1], freedom=freedom)[0]
    way = np.sign(geometry.signed_area(points))
    moves = np.interp(way * turns, ring_turns, moves, period=1) * (_looseness(turns) > 0)
    return geometry.as_outline(geometry.as_points(points + moves))


def _looseness(turns: Floats) -> Floats:
    """0 at a pinned vertex and on the far side, and 1 between."""
    return np.interp(np.abs(turns), [0, _GRAB, _SETTLE - _GRAB, _SETTLE], [0, 1, 1, 0])


def _turns_from(points: Rings, vertex: int) -> Floats:
    """How far round the outline each point is from one of them, from -0.5 to 0.5."""
    sides = geometry.sides(points)
    along = (sides.cumsum() - sides) / sides.sum()
    return np.asarray((along - along[vertex] + 0.5) % 1 - 0.5)


def _moves(field: Field, rings: Rings, search: _Search, *, freedom: Floats) -> Rings:
    """How far each point should go along its normal."""
    radii = geometry.sides(rings).sum(axis=1, keepdims=True) / (2 * np.pi)
    outward = geometry.normals(rings) * radii
    offsets = np.linspace(-search.band, search.band, _POSITIONS, dtype=np.float32)
    grey = _profiles(field, rings, outward, offsets)
    step = offsets[1] - offsets[0]
    third = _POSITIONS // 3
    inside = grey[..., :third].mean(axis=(1, 2), keepdims=True)
    outside = grey[..., -third:].mean(axis=(1, 2), keepdims=True)
    contrast = np.maximum(outside - inside, 5)
    grey = (grey - (inside + outside) / 2) / contrast
    energy = search.edge * np.tanh(np.gradient(grey, axis=2) / step / 6) * 3
    darkness = -np.clip(grey, -0.5, 0.5)
    energy += search.region * step * (darkness.cumsum(axis=2) - darkness / 2)
    energy -= 0.5 * ((offsets + search.inward) / (search.tether * freedom[:, None])) ** 2
    likelihood = np.exp(energy - energy.max(axis=2, keepdims=True)) + 1e-12
    bending = np.exp(-0.5 * ((offsets[:, None] - offsets) / search.bend) ** 2) + 1e-9
    return np.asarray(outward * (_marginals(likelihood, bending) @ offsets))


def _profiles(field: Field, rings: Rings, outward: Rings, offsets: Floats32) -> Floats32:
    """(rings, points, offsets) grey values along the normals."""
    x, y = (
        (start - 0.5).astype(np.float32)[..., None] + way.astype(np.float32)[..., None] * offsets
        for start, way in ((rings.real, outward.real), (rings.imag, outward.imag))
    )
    colours = cv2.remap(
        field.pixels,
        x.reshape(len(rings), -1),
        y.reshape(len(rings), -1),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return (colours.astype(np.float32) @ np.full(3, 1 / 3, np.float32)).reshape(x.shape)


def _marginals(likelihood: Floats32, bending: Floats32) -> Floats32:
    """Each position's probability at each point, by the forward-backward algorithm."""
    chain = likelihood.transpose(1, 0, 2)
    both_ways = np.concatenate([chain, chain[::-1]], axis=1)
    messages = np.empty_like(both_ways)
    message = np.ones_like(both_ways[0])
    for point in range(-_LEAD_IN, _POINTS):
        messages[point] = message
        message = (message * both_ways[point]) @ bending
        message /= message.sum(axis=1, keepdims=True)
    forward, backward = np.split(messages, 2, axis=1)
    belief = chain * forward * backward[::-1]
    return np.asarray(belief / belief.sum(axis=2, keepdims=True)).transpose(1, 0, 2)
