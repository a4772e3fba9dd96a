"""Cuts batches of randomly turned, scaled, warped, restained and captioned crops from examples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from tools.detector.examples import TYPES, Example
from tools.detector.marks import burn_in
from tools.detector.restaining import overstain, restain
from xcyt.arrays import Floats, Floats32

SIDE_PX = 112
FINENESS = 2
"""Crops are sampled on a grid this much finer than their pixels; labels stay on it."""

_FINE_PX = SIDE_PX * FINENESS
_USUAL_DIAMETER_PX = 16
_MARKED = 0.16
"""The share of crops that have marks burnt in."""
_OVERSTAINED = {"nucls": 0.25, "ducts": 0.5}
"""The share of a source's crops that are overstained."""
_TYPE_WEIGHTS = {"bttfa": 1.5}
"""The only real squames to learn from are few to a crop, so each counts for more."""


class Crops(NamedTuple):
    """A batch. `types` and `marked` are at a quarter of the pixels' resolution, the rest at half.

    Attributes:
        pixels: From 0 to 1.
        known: 0 where a crop runs off its example, whose mirror image fills the pixels.
        trust: How far the outline of the nucleus there is to be copied.
        types: A channel for each type, in which every nucleus has about the same total weight.
        marked: Where a mark is burnt in.
    """

    pixels: Tensor
    labels: Tensor
    centrality: Tensor
    known: Tensor
    trust: Tensor
    types: Tensor
    marked: Tensor


def chances(examples: Sequence[Example], shares: Mapping[str, float]) -> Floats:
    """How often to draw each example, so that each source has its share of the crops."""
    sources = np.array([example.source for example in examples])
    # Within a source, a field with more nuclei has more to teach.
    worth = np.sqrt([len(example.types) + 20 for example in examples])
    odds = np.zeros(len(examples))
    for source, share in shares.items():
        odds[sources == source] = share * worth[sources == source] / worth[sources == source].sum()
    return np.asarray(odds / odds.sum())


def cut(examples: Sequence[Example], rng: Generator) -> Crops:
    """One crop from each example."""
    parts = zip(*(_crop(example, rng) for example in examples), strict=True)
    crops = Crops(*(torch.from_numpy(np.stack(part)) for part in parts))
    crops = crops._replace(pixels=restain(crops.pixels.permute(0, 3, 1, 2).contiguous() / 255))
    for index in np.flatnonzero(rng.random(len(examples)) < _MARKED):
        _mark(crops, int(index), rng)
    return crops


def _crop(example: Example, rng: Generator) -> tuple[np.ndarray, ...]:
    places = _places(example, rng)
    pixels = cv2.remap(example.pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    labels, centrality, known = (
        np.asarray(cv2.remap(each, places, None, cv2.INTER_NEAREST), each.dtype)
        for each in (example.labels, example.centrality, example.known)
    )
    if rng.random() < _OVERSTAINED.get(example.source, 0):
        pixels = overstain(np.asarray(pixels, np.uint8), labels.astype(bool), rng)
    central = _shrunk(centrality, 2 * FINENESS) / np.float32(255)
    middles = np.s_[FINENESS :: 2 * FINENESS, FINENESS :: 2 * FINENESS]
    numbers = labels[middles].astype(np.intp)
    totals = np.bincount(numbers.ravel(), central.ravel())
    weights = _TYPE_WEIGHTS.get(example.source, 1.0) * central / (totals[numbers] + 3)
    types = np.eye(len(TYPES) + 1, len(TYPES))[example.types[numbers]] * weights[..., None]
    return (
        _shrunk(pixels, FINENESS),
        labels,
        central,
        cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8))[middles] / np.float32(255),
        example.trust[numbers].astype(np.float32),
        4 * _shrunk(types.astype(np.float32), 2).transpose(2, 0, 1),
        np.zeros((SIDE_PX // 4,) * 2, np.float32),
    )


def _mark(crops: Crops, index: int, rng: Generator) -> None:
    """Burn marks into one crop. What they cover is no longer a nucleus's centre."""
    bare = np.zeros((_FINE_PX, _FINE_PX, 3), np.uint8)
    ink, cover = burn_in(bare, rng, size_px=0.85 * _USUAL_DIAMETER_PX * FINENESS)
    if rng.random() < 0.3:
        softness = rng.uniform(0.6, 1.8)
        ink, cover = (
            cv2.GaussianBlur(each, (0, 0), softness).astype(np.uint8) for each in (ink, cover)
        )
    crops.pixels[index] *= torch.from_numpy(1 - _shrunk(cover, FINENESS) / 255)
    crops.pixels[index] += torch.from_numpy(_shrunk(ink, FINENESS) / 255).permute(2, 0, 1)
    crops.centrality[index] *= torch.from_numpy(1 - _shrunk(cover, 2 * FINENESS) / 255)
    crops.known[index][torch.from_numpy(_shrunk(cover, 2 * FINENESS) > 0)] = 1
    crops.marked[index] = torch.from_numpy((_shrunk(cover, 4 * FINENESS) / 64).clip(max=1))


def _shrunk(image: np.ndarray, by: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / by, fy=1 / by, interpolation=cv2.INTER_AREA)


def _places(example: Example, rng: Generator) -> Floats32:
    """(side, side, 2): where in its example each point of a crop's fine grid lies."""
    # Most crops show nuclei near the size at which the detector runs. The rest show them far
    # from it, as they are while the detector is still finding their size.
    spread = 0.25 if rng.random() < 0.8 else 0.65
    shrink = example.diameter_px / _USUAL_DIAMETER_PX * np.exp(spread * rng.normal())
    shrink = min(shrink, 1.5 * max(example.labels.shape) / SIDE_PX)
    steps = (np.arange(_FINE_PX, dtype=np.float32) + 0.5 - _FINE_PX / 2) / FINENESS
    warp = rng.standard_normal((8, 8, 2), np.float32) * np.float32(rng.uniform(0, 1.3))
    grid: np.ndarray = cv2.resize(warp, (_FINE_PX, _FINE_PX), interpolation=cv2.INTER_CUBIC)
    grid[..., 0] += steps
    grid[..., 1] += steps[:, None]
    stretch, turn = rng.lognormal(0, 0.08), rng.uniform(0, 2 * np.pi)
    turning = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = shrink * turning * [stretch * rng.choice([-1, 1]), 1 / stretch]
    size = np.array(example.labels.shape[::-1])
    centre = size / 2 + (size - 0.8 * SIDE_PX * shrink).clip(0) * rng.uniform(-0.5, 0.5, 2)
    return np.asarray(cv2.transform(grid, np.column_stack([linear, centre - 0.5])), np.float32)
