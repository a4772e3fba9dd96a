"""Runs the detector's network on one window of a field.

For each cell of a grid the network gives how central the cell is in a nucleus, the distance to
that nucleus's edge along each of some fixed rays, and the chance that this outline is right. On a
coarser grid it gives the cell type there, and whether text or a mark is burnt into the picture.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from importlib import resources
from typing import NamedTuple, Self

import cv2
import numpy as np
import shapely

from xcyt.arrays import Bools, Floats, Floats32, Ints, Pixels
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.nucleus import CellType

BEST_DIAMETER_PX = 16.0
"""The size at which the network sees nuclei best; it copes with half and with three times that."""
TYPES = (CellType.EPITHELIAL, CellType.INFLAMMATORY, CellType.STROMAL, CellType.OTHER)
"""The types that the network tells apart, in the order of its channels."""
SIDE_STEP_PX = 16
"""A window is stretched until each side is a multiple of this."""

_TYPICAL_RAY_PX = 8.0
_LEAST_CENTRALITY_LOGIT = -3.0
_NEIGHBOURS = np.mgrid[-1:2, -1:2].reshape(2, -1)
_TYPING_CELL_PX = 4
_idle: list[cv2.dnn.Net] = []
"""A network serves one thread at a time, so there are as many as have been at work at once."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Proposals:
    """Outlines in the field's pixels, and what the network makes of each.

    Attributes:
        confidence: From 0 to 1.
        type_chances: (n, 4) the chance of each of `TYPES`.
        marked: The share of each that is expected to lie under burnt-in text or a mark.
    """

    rings: Rings
    confidence: Floats
    type_chances: Floats
    marked: Floats

    @classmethod
    def pooled(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        names = (each.name for each in fields(cls))
        return cls(**dict(zip(names, map(np.concatenate, columns), strict=True)))

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, chosen: Bools | Ints) -> Self:
        return type(self)(**{name: column[chosen] for name, column in vars(self).items()})

    @property
    def centres(self) -> Rings:
        return np.asarray(self.rings.mean(axis=1))

    @property
    def diameters(self) -> Floats:
        """Those of circles with the same areas."""
        return np.asarray(2 * np.sqrt(np.abs(geometry.signed_areas(self.rings)) / np.pi))

    def distinct(self) -> Self:
        """Without any that holds the centre of a surer one, or has its own centre inside one."""
        ranked = self[np.argsort(-self.confidence, kind="stable")]
        polygons = shapely.polygons(geometry.as_points(ranked.rings))
        centres = shapely.STRtree(shapely.points(geometry.as_points(ranked.centres)))
        pairs = np.sort(centres.query(polygons, predicate="contains"), axis=0)
        kept = np.ones(len(ranked), bool)
        for surer, other in sorted(pairs[:, pairs[0] != pairs[1]].T.tolist()):
            if kept[surer]:
                kept[other] = False
        return ranked[kept]


class Window(NamedTuple):
    """A rectangle of whole pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def grown(self, margin: float) -> "Window":
        by = round(margin)
        return Window(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def holds(self, points: Rings) -> Bools:
        x, y = points.real, points.imag
        return (self.left <= x) & (x < self.right) & (self.top <= y) & (y < self.bottom)


class Seen(NamedTuple):
    """What a window holds. `marks` are points, in the field's pixels, on burnt-in marks."""

    proposals: Proposals
    marks: Rings


def look(pixels: Pixels, window: Window, zoom: float) -> Seen:
    """Run the network on a window of the picture, magnified by about `zoom`."""
    size = [
        SIDE_STEP_PX * max(1, round(side * zoom / SIDE_STEP_PX))
        for side in (window.width, window.height)
    ]

    def in_field(points: Rings) -> Rings:
        x = window.left + points.real * window.width / size[0]
        return np.asarray(x + 1j * (window.top + points.imag * window.height / size[1]))

    shown = _resized(pixels[window.top : window.bottom, window.left : window.right], size)
    maps, types = _maps(shown)
    rings, confidence = _at_peaks(maps, cell_px=size[0] / maps.shape[2])
    logits = _within(types[:-1], rings, (0, 0.4)).mean(axis=2).T
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    proposals = Proposals(
        rings=in_field(rings),
        confidence=confidence,
        type_chances=odds / odds.sum(axis=1, keepdims=True),
        marked=(1 / (1 + np.exp(-_within(types[-1:], rings, (0.3, 0.65))[0]))).mean(axis=1),
    )
    rows, columns = np.nonzero(types[-1] > 0)
    return Seen(proposals, in_field((columns + 0.5 + 1j * (rows + 0.5)) * _TYPING_CELL_PX))


def _resized(pixels: Pixels, size: list[int]) -> Pixels:
    method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), dtype=np.uint8)


def shipped_network() -> cv2.dnn.Net:
    weights = resources.files("xcyt.resources").joinpath("detector.onnx").read_bytes()
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))


def _maps(pixels: Pixels) -> tuple[Floats32, Floats32]:
    """The network's two outputs, each (channels, rows, columns).

    The first holds the logits of centrality and confidence, then log distances. The second holds
    the logits of `TYPES`, then that of a mark.
    """
    blob = cv2.dnn.blobFromImage(pixels, 4 / 255, mean=(191.25,) * 3)
    try:
        network = _idle.pop()
    except IndexError:
        network = shipped_network()
    network.setInput(blob)
    maps, types = network.forward(["maps", "types"])
    _idle.append(network)
    return np.asarray(maps[0], np.float32), np.asarray(types[0], np.float32)


def _within(types: Floats32, rings: Rings, reaches: tuple[float, ...]) -> Floats:
    """(channels, rings, points) values at these shares of the way from each centre to its edge."""
    centres = rings.mean(axis=1, keepdims=True)
    points = np.hstack([centres + reach * (rings[:, ::2] - centres) for reach in reaches])
    rows = (points.imag / _TYPING_CELL_PX).astype(np.intp).clip(0, types.shape[1] - 1)
    columns = (points.real / _TYPING_CELL_PX).astype(np.intp).clip(0, types.shape[2] - 1)
    return types[:, rows, columns].astype(np.float64)


def _at_peaks(maps: Floats32, cell_px: float) -> tuple[Rings, Floats]:
    """The outline and confidence at each peak of centrality, averaged with its neighbours'.

    Confidence is the geometric mean of the peak's height and the chance that its outline is right.
    """
    centrality = maps[0]
    highest = cv2.dilate(centrality, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((centrality == highest) & (centrality > _LEAST_CENTRALITY_LOGIT))
    rows = (rows[:, None] + _NEIGHBOURS[0]).clip(0, centrality.shape[0] - 1)
    columns = (columns[:, None] + _NEIGHBOURS[1]).clip(0, centrality.shape[1] - 1)
    votes = maps[:, rows, columns].astype(np.float64)
    central, right = 1 / (1 + np.exp(-votes[:2]))
    weights = central**3 / (central**3).sum(axis=1, keepdims=True)
    directions = np.exp(2j * np.pi * np.arange(len(maps) - 2) / (len(maps) - 2))
    rays = _TYPICAL_RAY_PX * np.exp(votes[2:])
    middles = ((columns + 0.5 + 1j * (rows + 0.5)) * weights).sum(axis=1) * cell_px
    rings = middles[:, None] + (rays * weights).sum(axis=2).T * directions
    return rings, np.sqrt(central.max(axis=1) * (right * weights).sum(axis=1))
