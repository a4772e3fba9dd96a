"""A slide's tiles, read in the background and kept while they are in use."""

import math
from collections import OrderedDict
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Box
from xcyt.progress import Progress

from ....report.overlay import picture
from ...jobs import Jobs

TILE_PX = 512
_KEPT_TILES = 200
_READS_AT_ONCE = 2


class Tile(NamedTuple):
    """A square of the slide, made `2 ** level` times smaller."""

    level: int
    column: int
    row: int

    @property
    def parent(self) -> "Tile":
        return Tile(self.level + 1, self.column // 2, self.row // 2)


class Tiles(QObject):
    """Reads only what is wanted now, so tiles that were scrolled past cost nothing."""

    arrived = Signal()
    failed = Signal(str)

    def __init__(self, slide: Slide, parent: QObject) -> None:
        super().__init__(parent)
        self._slide = slide
        self._jobs = Jobs(self)
        self._images: OrderedDict[Tile, QImage] = OrderedDict()
        self._wanted: list[Tile] = []
        self._reading: set[Tile] = set()
        self._unreadable: set[Tile] = set()
        self.top = Tile(
            max(0, math.ceil(math.log2(max(slide.width, slide.height) / TILE_PX))), 0, 0
        )
        """The one tile that holds the whole slide."""
        self._start(self.top)

    @property
    def busy(self) -> bool:
        return bool(self._reading)

    def region(self, tile: Tile) -> SlideRegion:
        side = TILE_PX << tile.level
        return self._slide.region(tile.column * side, tile.row * side, side, side)

    def covering(self, box: Box, zoom: float) -> list[Tile]:
        """The tiles that show a part of the slide sharply at this zoom, the middle ones first."""
        level = min(max(math.floor(0.3 - math.log2(zoom)), 0), self.top.level)
        side = TILE_PX << level
        left, top, right, bottom = box
        columns = range(max(int(left // side), 0), math.ceil(min(right, self._slide.width) / side))
        rows = range(max(int(top // side), 0), math.ceil(min(bottom, self._slide.height) / side))
        middle = ((left + right) / 2 / side - 0.5, (top + bottom) / 2 / side - 0.5)
        tiles = [Tile(level, column, row) for row in rows for column in columns]
        return sorted(tiles, key=lambda tile: math.dist(tile[1:], middle))

    def want(self, tiles: list[Tile]) -> None:
        """Read those of these that are missing, in order, instead of any wanted before."""
        self._wanted = list(reversed(tiles))
        self._read_more()

    def best(self, tile: Tile) -> tuple[Tile, QImage] | None:
        """The tile, or else the finest coarser one that is here and covers it."""
        while tile.level <= self.top.level:
            if tile in self._images:
                self._images.move_to_end(tile)
                return tile, self._images[tile]
            tile = tile.parent
        return None

    def _read_more(self) -> None:
        while self._wanted and len(self._reading) < _READS_AT_ONCE:
            tile = self._wanted.pop()
            if not (tile in self._images or tile in self._reading or tile in self._unreadable):
                self._start(tile)

    def _start(self, tile: Tile) -> None:
        slide, region = self._slide, self.region(tile)

        def read(_: Progress) -> QImage:
            field = Field(pixels=slide.read(region, 2**tile.level))
            return picture(field).convertToFormat(QImage.Format.Format_RGB32)  # Paints fastest.

        self._reading.add(tile)
        self._jobs.start(read, partial(self._keep, tile), failed=partial(self._give_up, tile))

    def _keep(self, tile: Tile, image: QImage) -> None:
        self._reading.discard(tile)
        self._images[tile] = image
        self.best(self.top)  # The last resort for every other tile is never dropped.
        if len(self._images) > _KEPT_TILES:
            self._images.popitem(last=False)
        self._read_more()
        self.arrived.emit()

    def _give_up(self, tile: Tile, error: Exception) -> None:
        self._reading.discard(tile)
        self._unreadable.add(tile)
        self._read_more()
        self.failed.emit(str(error))
