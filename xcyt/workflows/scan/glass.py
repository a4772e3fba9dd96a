"""Tells stained material from bare glass, and shows the network the material alone.

The network takes most of a scan's time, and a smear is mostly glass. So each stained patch is cut
out with a rim of its own glass, and the patches are laid close together on a few small sheets.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from xcyt.arrays import Bools, Ints, Pixels
from xcyt.nuclei import geometry
from xcyt.nuclei.detection.network import SIDE_STEP_PX, Proposals, Window, look

LEAST_CONTRAST = 25
"""In grey levels. The palest nuclei that the network finds have about 45."""
_PALE = 0.8
"""Of the contrast of most of the material."""
_USUAL_GLASS = 240

# In the network's pixels.
_SHEET_PX = 450
"""The side of the material on one sheet. Larger ones overflow the processor's cache."""
_RIM_PX = 3
_PALE_SPACE_PX = 3

_FILLED = 0.75
"""About how much of a sheet the patches come to cover; it is made square on that assumption."""


def contrast(pixels: Pixels, widest_px: int = 31) -> Pixels:
    """How much darker each pixel is than its surroundings, in the colour in which it is most so.

    Only spots up to `widest_px` across count, and not uneven light or an even film of stain.
    """
    square = np.ones((widest_px, widest_px), np.uint8)
    return _greatest(cv2.morphologyEx(pixels, cv2.MORPH_BLACKHAT, square))


def _greatest(colours: cv2.typing.MatLike) -> Pixels:
    red, green, blue = cv2.split(colours)
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)


class _Patch(NamedTuple):
    """Its corner and shape in the coarse view, and its greatest contrast."""

    x: int
    y: int
    shape: Bools
    contrast: int


class Patches:
    """The separate pieces of material in a coarse view of a picture, each with a rim of glass.

    Args:
        spots: The view's `contrast`.
        cell_px: How many of the picture's pixels one of the view's spans.
        wanted: Only the pieces that reach this part of the picture are taken.
        shown: They are cut off beyond this part.

    Attributes:
        glass: The colour between them.
        covered: Where they lie in the coarse view.
    """

    def __init__(
        self,
        coarse: Pixels,
        spots: Pixels,
        *,
        cell_px: int,
        zoom: float,
        wanted: Window,
        shown: Window,
    ) -> None:
        self._cell_px, self._zoom = cell_px, zoom
        stained = spots > LEAST_CONTRAST
        between = coarse[::4, ::4][~stained[::4, ::4]]
        usual = np.median(between, axis=0) if len(between) else np.full(3, _USUAL_GLASS)
        self.glass: Pixels = usual.astype(np.uint8)
        # A cut through a film or a pen's stroke would make an edge that is not on the slide.
        filmed = _greatest(cv2.absdiff(coarse, self._bare(*spots.shape))) > LEAST_CONTRAST
        rim = np.ones((2 * self._in_cells(_RIM_PX) + 1,) * 2, np.uint8)
        material, within = np.zeros(stained.shape, np.uint8), self._cells(shown)
        material[within] = cv2.dilate((stained | filmed).view(np.uint8), rim)[within]

        count, labelled, boxes, _ = cv2.connectedComponentsWithStats(material)
        labels = np.asarray(labelled, np.int32)
        contrasts, taken = np.zeros(count, np.uint8), np.zeros(count, bool)
        np.maximum.at(contrasts, labels[stained], spots[stained])
        taken[labels[self._cells(wanted)]] = True
        taken &= (contrasts > 0) & (np.arange(count) > 0)
        self.covered: Bools = taken[labels]
        by_size = np.argsort(-boxes[:, 2] * boxes[:, 3], kind="stable")
        self._patches = [
            _Patch(x, y, labels[y : y + height, x : x + width] == label, int(contrasts[label]))
            for label in by_size[taken[by_size]].tolist()
            for x, y, width, height, _ in [boxes[label].tolist()]
        ]

    def seen_in(self, pixels: Pixels) -> Proposals:
        """What the network sees in the patches of the picture, in the picture's pixels."""
        # Shrinking by a half is several times quicker than by any other ratio.
        step = 2 if self._zoom <= 0.5 and self._cell_px > 1 and min(pixels.shape[:2]) > 1 else 1
        if step > 1:
            shrunk = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            pixels = np.asarray(shrunk, np.uint8)
        # The network judges a cell by its neighbours, and would miss a pale one among dark ones.
        contrasts = [each.contrast for each in self._patches]
        sizes = [np.count_nonzero(each.shape) for each in self._patches]
        palest = _PALE * np.quantile(contrasts, 0.5, weights=sizes, method="inverted_cdf")
        dark = [each for each in self._patches if each.contrast >= palest]
        pale = [each for each in self._patches if each.contrast < palest]
        count = math.ceil(sum(sizes) * (self._cell_px * self._zoom / _SHEET_PX) ** 2)
        sheets = [(dark[at::count], 0) for at in range(count)]
        sheets.append((pale, self._in_cells(_PALE_SPACE_PX)))
        seen = Proposals.pooled(
            self._on_a_sheet(pixels, step, patches, space) for patches, space in sheets if patches
        )
        return replace(seen, rings=seen.rings * step)

    def _on_a_sheet(
        self, pixels: Pixels, step: int, patches: list[_Patch], space: int
    ) -> Proposals:
        """Of a picture that is `step` times shrunk, with `space` more cells round each patch."""
        cell, zoom = self._cell_px // step, self._zoom * step
        places, owners = packed(
            [np.ones(np.add(p.shape.shape, 2 * space), bool) if space else p.shape for p in patches]
        )
        places += space
        unit = SIDE_STEP_PX / zoom
        height, width = (math.ceil(math.ceil(side * cell / unit) * unit) for side in owners.shape)
        sheet = self._bare(height, width)
        for patch, (x, y) in zip(patches, places.tolist(), strict=True):
            mask = patch.shape.view(np.uint8).repeat(cell, 1).repeat(cell, 0)
            part = pixels[patch.y * cell :, patch.x * cell :][: mask.shape[0], : mask.shape[1]]
            fits = np.s_[: part.shape[0], : part.shape[1]]
            if part.size:
                cv2.copyTo(part, mask[fits], sheet[y * cell :, x * cell :][fits])

        seen = look(sheet, Window(0, 0, width, height), zoom).proposals
        x, y = (geometry.as_points(seen.centres) // cell).astype(np.intp).T
        owner = owners[y.clip(0, len(owners) - 1), x.clip(0, owners.shape[1] - 1)]
        moves = (np.array([(each.x, each.y) for each in patches]) - places) @ (cell, cell * 1j)
        return replace(seen, rings=seen.rings + moves[owner, None])[owner >= 0]

    def _bare(self, height: int, width: int) -> Pixels:
        return np.tile(self.glass, (1, width, 1)).repeat(height, axis=0)

    def _in_cells(self, network_px: float) -> int:
        return max(round(network_px / self._zoom / self._cell_px), 1)

    def _cells(self, window: Window) -> tuple[slice, slice]:
        left, top, right, bottom = (max(side, 0) / self._cell_px for side in window)
        return np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def packed(shapes: Sequence[Bools]) -> tuple[Ints, Ints]:
    """An x, y for each shape at which none meet, and a picture of their indices with -1 between.

    Each goes to the first place where it fits, in reading order, so the large should come first.
    The sheet is held as the bits of one integer, on which a shift tries every place at once.
    """
    area = sum(map(np.count_nonzero, shapes))
    width = max(round(math.sqrt(area / _FILLED)), *(shape.shape[1] + 1 for shape in shapes))
    places, taken, height = [], 0, 0
    for shape in shapes:
        rows, columns = shape.shape
        wide = np.zeros((rows, width), bool)
        wide[:, :columns] = shape
        # Bit i of `ahead[k]` says whether any of the 2**k places from i on is taken.
        ahead = [taken]
        for power in range(columns.bit_length() - 1):
            ahead.append(ahead[-1] | ahead[-1] >> 2**power)
        blocked = _bits(np.tile(np.arange(width) > width - columns, height + 1))
        runs = np.flatnonzero(np.diff(wide.ravel(), prepend=False)).reshape(-1, 2)
        for start, stop in runs.tolist():
            power = (stop - start).bit_length() - 1
            blocked |= ahead[power] >> start | ahead[power] >> (stop - 2**power)
        first_free = (~blocked & (blocked + 1)).bit_length() - 1
        taken |= _bits(wide) << first_free
        y, x = divmod(first_free, width)
        places.append((x, y))
        height = max(height, y + rows)

    owners = np.full((height, width), -1)
    for at, (shape, (x, y)) in enumerate(zip(shapes, places, strict=True)):
        owners[y : y + shape.shape[0], x : x + shape.shape[1]][shape] = at
    return np.array(places), owners


def _bits(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
