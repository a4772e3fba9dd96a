"""Scans a whole slide at about a micron a pixel for regions that hold sharp nuclei.

The slide is divided into cells half a field wide, so that a candidate field is two cells by two
and no group of nuclei falls between candidates.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from xcyt.arrays import Floats, Pixels
from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.progress import Progress

FIELD_UM = 256
USUAL_UM_PER_PX = 0.25
"""Sets only the size of the fields, on a slide whose scale is unknown."""
_CELL_PX = 128
_CELLS_A_BLOCK = 8
_KEPT_RADII = 8

# In the survey's pixels and grey levels.
_RADII_PX = (1.7, 14.0)
_NEIGHBOURHOOD = np.ones((21, 21), np.uint8)
_LEAST_CONTRAST = 35
_LEAST_SHARPNESS = 0.42
_LEAST_DEPTH = 0.55
_MOST_COVERED = 0.45


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A field-sized region that is thinly spread and holds things like sharp nuclei.

    Attributes:
        nuclei: About how many.
        largest_um: The mean radius of the few largest, roughly.
    """

    region: SlideRegion
    nuclei: int
    largest_um: float


def survey(slide: Slide, um_per_px: float, progress: Progress) -> list[Candidate]:
    """Every candidate on the slide. Neighbours overlap by half."""
    # Scanners are a little either side of 0.25 and 0.5 µm, and store levels at powers of two.
    downsample = 2 ** max(0, round(-math.log2(um_per_px)))
    cell = _CELL_PX * downsample
    block = _CELLS_A_BLOCK * cell
    across, down = math.ceil(slide.width / block), math.ceil(slide.height / block)

    def look(place: tuple[int, int]) -> Floats:
        region = slide.region(place[1] * block, place[0] * block, block, block)
        return _cells(slide.read(region, downsample))

    blocks = []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        try:
            for cells in threads.map(look, product(range(down), range(across))):
                blocks.append(cells)
                progress(len(blocks), across * down)
        finally:
            threads.shutdown(cancel_futures=True)
    grid = np.vstack([np.hstack(blocks[row * across :][:across]) for row in range(down)])
    grid = grid[: max(2, math.ceil(slide.height / cell)), : max(2, math.ceil(slide.width / cell))]

    fours = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]], axis=2)
    nuclei = fours[..., 0].sum(axis=2)
    radii = np.sort(fours[..., 1:].reshape(*nuclei.shape, -1))
    # The very largest are as often clumps as nuclei.
    largest_um = radii[..., -_KEPT_RADII:-2].mean(axis=2) * downsample * um_per_px
    return [
        Candidate(
            region=slide.region(column * cell, row * cell, 2 * cell, 2 * cell),
            nuclei=int(nuclei[row, column]),
            largest_um=float(largest_um[row, column]),
        )
        for row, column in np.argwhere(nuclei >= _KEPT_RADII).tolist()
    ]


def _cells(pixels: Pixels) -> Floats:
    """For each cell of a block, the number of its nuclei and then their largest radii."""
    cells = np.zeros((_CELLS_A_BLOCK, _CELLS_A_BLOCK, 1 + _KEPT_RADII))
    x, y, radii = _nuclei(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8))
    places = (y // _CELL_PX * _CELLS_A_BLOCK + x // _CELL_PX).astype(int)
    for place in np.unique(places):
        inside = np.sort(radii[places == place])[::-1]
        cell = cells[divmod(place, _CELLS_A_BLOCK)]
        cell[0] = len(inside)
        cell[1 : 1 + len(inside)] = inside[:_KEPT_RADII]
    return cells


def _nuclei(grey: Pixels) -> tuple[Floats, Floats, Floats]:
    """The x, y and radius of each dark spot that is sharp and does not lie in a thick mass."""
    smooth = cv2.GaussianBlur(grey, (5, 5), 1)
    if np.ptp(smooth) < _LEAST_CONTRAST:
        return np.empty(0), np.empty(0), np.empty(0)
    darkest = cv2.erode(smooth, _NEIGHBOURHOOD)
    brightest = cv2.dilate(smooth, np.ones((41, 41), np.uint8))
    contrast = brightest - darkest
    level = cv2.addWeighted(darkest, 0.6, brightest, 0.4, 0)
    dark = ((smooth < level) & (contrast > _LEAST_CONTRAST)).astype(np.uint8)

    radius = cv2.GaussianBlur(cv2.distanceTransform(dark, cv2.DIST_L2, 5), (3, 3), 0.6)
    peaks = (radius >= cv2.dilate(radius, np.ones((9, 9), np.uint8))) & (radius >= _RADII_PX[0])
    _, _, _, centres = cv2.connectedComponentsWithStats(peaks.astype(np.uint8))
    x, y = centres[1:].round().astype(int).T

    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    sharp = cv2.dilate(steps, _NEIGHBOURHOOD)[y, x] > _LEAST_SHARPNESS * contrast[y, x]
    spread = cv2.blur(dark * 255, (61, 61))[y, x] < _MOST_COVERED * 255
    # Red cells and pools of stain are paler than the nuclei about them.
    deep = contrast[y, x] > _LEAST_DEPTH * np.percentile(contrast[::4, ::4], 99)
    kept = sharp & spread & deep & (radius[y, x] <= _RADII_PX[1])
    return x[kept].astype(float), y[kept].astype(float), radius[y, x][kept].astype(float)
