"""A slide's tiles, read and overlaid in the background, so that a frame only copies pictures."""

import math
from collections import OrderedDict
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from xcyt.arrays import Pixels
from xcyt.errors import XcytError
from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Box
from xcyt.progress import Progress

from ..canvas.drawing import as_image
from ..jobs import Jobs
from .overlay import Overlay

TILE_PX = 512
_FINEST_LEVEL = -4
"""Tiles are enlarged before they are overlaid, so that outlines stay thin and sharp."""
_KEPT_TILES = 96
_READS_AT_ONCE = 2


class Tile(NamedTuple):
    """A square of the slide, made `2 ** level` times smaller."""

    level: int
    column: int
    row: int

    @property
    def parent(self) -> "Tile":
        return Tile(self.level + 1, self.column // 2, self.row // 2)


class _Drawn(NamedTuple):
    bare: Pixels
    overlay: Overlay
    image: QImage


class Tiles(QObject):
    """Reads only what is wanted now, so tiles that were scrolled past cost nothing.

    Attributes:
        overlay: What is drawn over the slide. A tile keeps its old one until it is redrawn.
        top: The one tile that holds the whole slide.
    """

    arrived = Signal()
    failed = Signal(str)

    def __init__(self, slide: Slide, parent: QObject) -> None:
        super().__init__(parent)
        self.slide = slide
        self.overlay = Overlay()
        self._jobs = Jobs(self)
        self._drawn: OrderedDict[Tile, _Drawn] = OrderedDict()
        self._wanted: list[Tile] = []
        self._in_use = 0
        self._reading: set[Tile] = set()
        self._unreadable: set[Tile] = set()
        self.top = Tile(
            max(0, math.ceil(math.log2(max(slide.width, slide.height) / TILE_PX))), 0, 0
        )

    def close(self) -> None:
        self._jobs.cancel_all()
        self._drawn.clear()
        self.deleteLater()

    def region(self, tile: Tile) -> SlideRegion:
        side = TILE_PX * 2.0**tile.level
        return self.slide.region(tile.column * side, tile.row * side, side, side)

    def covering(self, box: Box, zoom: float) -> list[Tile]:
        """The tiles that show a part of the slide sharply at this zoom, the middle ones first."""
        level = min(max(math.floor(0.3 - math.log2(zoom)), _FINEST_LEVEL), self.top.level)
        side = TILE_PX * 2.0**level
        left, top, right, bottom = box
        columns = range(max(int(left // side), 0), math.ceil(min(right, self.slide.width) / side))
        rows = range(max(int(top // side), 0), math.ceil(min(bottom, self.slide.height) / side))
        middle = ((left + right) / 2 / side - 0.5, (top + bottom) / 2 / side - 0.5)
        tiles = [Tile(level, column, row) for row in rows for column in columns]
        return sorted(tiles, key=lambda tile: math.dist(tile[1:], middle))

    def want(self, tiles: list[Tile]) -> None:
        """Bring these and the top one up to date, in order, instead of any wanted before."""
        self._wanted, self._in_use = [*reversed(tiles), self.top], len(tiles)
        self._read_more()

    def best(self, tile: Tile) -> tuple[Tile, QImage] | None:
        """The tile, or else the finest coarser one that is here and covers it."""
        while tile.level <= self.top.level:
            if tile in self._drawn:
                self._drawn.move_to_end(tile)
                return tile, self._drawn[tile].image
            tile = tile.parent
        return None

    def _read_more(self) -> None:
        while self._wanted and len(self._reading) < _READS_AT_ONCE:
            tile = self._wanted.pop()
            old = self._drawn.get(tile)
            current = old is not None and old.overlay is self.overlay
            if not (current or tile in self._reading or tile in self._unreadable):
                self._start(tile, old)

    def _start(self, tile: Tile, old: _Drawn | None) -> None:
        slide, region, overlay = self.slide, self.region(tile), self.overlay

        def draw(_: Progress) -> _Drawn:
            bare = old.bare if old else _read(slide, region, 2.0**tile.level)
            return _Drawn(bare, overlay, as_image(overlay.drawn_on(bare, region)))

        self._reading.add(tile)
        self._jobs.start(draw, partial(self._keep, tile), failed=partial(self._give_up, tile))

    def _keep(self, tile: Tile, drawn: _Drawn) -> None:
        self._reading.discard(tile)
        self._drawn[tile] = drawn
        self.best(self.top)  # The last resort for every other tile is never dropped.
        while len(self._drawn) > max(_KEPT_TILES, 2 * self._in_use):
            self._drawn.popitem(last=False)
        self._read_more()
        self.arrived.emit()

    def _give_up(self, tile: Tile, error: Exception) -> None:
        self._reading.discard(tile)
        self._unreadable.add(tile)
        self._read_more()
        if not isinstance(error, XcytError):
            raise error
        self.failed.emit(str(error))


def _read(slide: Slide, region: SlideRegion, downsample: float) -> Pixels:
    if downsample >= 1:
        return slide.read(region, downsample)
    # With a rim of its neighbours' pixels, so that enlarged tiles meet without a seam.
    wider = slide.region(region.x - 2, region.y - 2, region.width + 4, region.height + 4)
    times = round(1 / downsample)
    large = cv2.resize(slide.read(wider), None, fx=times, fy=times, interpolation=cv2.INTER_CUBIC)
    inner = large[times * (region.y - wider.y) :, times * (region.x - wider.x) :]
    return np.ascontiguousarray(inner[: times * region.height, : times * region.width], np.uint8)
