"""Covers lines of text that are burnt into a picture, since a caption may name the patient.

The detector's network sees marks of any kind, and now and then takes a cell's rim for one. Text is
told from those, and from arrows, by lying in a dense straight line.
"""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from xcyt.arrays import Pixels
from xcyt.nuclei.detection.network import Window, look

COVER = (128, 128, 128)
"""A flat grey, which nobody can take for part of the smear."""

_ZOOMS = (2, 1, 0.5, 0.25)
"""Between them these show letters from 10 to 100 pixels high."""
_MOST_PIXELS_ENLARGED = 3_000_000
# In the network's pixels.
_TILE_PX = 768
_MARGIN_PX = 32
_CELL_PX = 4
# In cells: along a line, then across it.
_WORD = (12, 2)
_SPACE = (25, 1)
_LEAST_DENSITY = 0.7


def without_text(pixels: Pixels) -> Pixels:
    """A copy with a patch over each level or upright line of text; `pixels` if it has none."""
    small = pixels.shape[0] * pixels.shape[1] <= _MOST_PIXELS_ENLARGED
    zooms = (zoom for zoom in _ZOOMS if small or zoom <= 1)
    lines = [line for zoom in zooms for line in _text_lines(pixels, zoom)]
    if not lines:
        return pixels
    covered = pixels.copy()
    for line in lines:
        covered[line.top : line.bottom, line.left : line.right] = COVER
    return covered


def _text_lines(pixels: Pixels, zoom: float) -> Iterator[Window]:
    whole, cell_px = Window(0, 0, pixels.shape[1], pixels.shape[0]), round(_CELL_PX / zoom)
    marked = np.zeros((whole.height // cell_px + 1, whole.width // cell_px + 1), np.uint8)
    side_px = round(_TILE_PX / zoom)
    for x, y in product(range(0, whole.width, side_px), range(0, whole.height, side_px)):
        tile = Window(x, y, x + side_px, y + side_px).grown(_MARGIN_PX / zoom).within(whole)
        cells = look(pixels, tile, zoom).marks / cell_px
        marked[cells.imag.astype(int), cells.real.astype(int)] = 1
    upright = ((left, top, right, bottom) for top, left, bottom, right in _level_lines(marked.T))
    for box in (*_level_lines(marked), *upright):
        yield Window(*(cell_px * side for side in box)).within(whole)


def _level_lines(marked: Pixels) -> Iterator[Window]:
    """The box of each run of marked cells that is somewhere as dense as a word."""
    density = cv2.blur(marked.astype(np.float32), _WORD, borderType=cv2.BORDER_CONSTANT)
    joined = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones(_SPACE[::-1], np.uint8))
    _, runs, boxes, _ = cv2.connectedComponentsWithStats(joined)
    for run in np.unique(runs[(density >= _LEAST_DENSITY) & (runs > 0)]):
        x, y, width, height = boxes[run, :4].tolist()
        # The first or last letters may have been missed.
        more = 2 + min(2 * height, width // 4)
        yield Window(x - more, y - 1, x + width + more, y + height + 1)
