"""Decides from a few glances how a slide is to be read, and in what order."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, product

import cv2
import numpy as np

from xcyt.arrays import Floats32, Pixels
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.imaging.suitability import unsuitable_slide
from xcyt.nuclei.detection.network import Window
from xcyt.nuclei.detection.zoom import likely_zooms, seen_zoom
from xcyt.workflows.scan.glass import LEAST_CONTRAST, contrast

TILE_PX = 256
"""What is read at a time, which is how most files store a slide."""

_OVERVIEW_PX = 768
_GLANCES, _MOST_GLANCES = 10, 30
_GLANCE_PX = 512
_GOLDEN = 0.618
_FINEST_NEEDED = 1.1
"""In the cohort's pixels, in which nuclei are measured."""
_MOST_ZOOM_UNSCALED = 0.6
_MOST_TILES = 10
"""Along a block's side."""
_GLASS_WORK = 0.02
"""The time that a bare block takes, against one that is stained all over."""

# In the network's pixels.
_BLOCK_PX = 800
_MARGIN_PX = 48
_SCREENING_PX = 4.6


@dataclass(frozen=True, kw_only=True)
class Block:
    """One piece of the work. The cores of a slide's blocks cover it once.

    Attributes:
        core: In the pixels that are read.
        work: A guess at the time that it will take, to show progress by.
    """

    row: int
    column: int
    core: Window
    work: float


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How one slide is scanned. Lengths are in the pixels that are read.

    Attributes:
        downsample: How many full-resolution pixels one of those spans.
        scale: A picture of one such pixel, which lends its scale to every block.
        zoom: The network's magnification, which is the same all over the slide.
        screening: How many times coarser it is read to tell glass from stain.
        margin_px: What is read round a core, so that a nucleus on its edge is seen whole.
        blocks: The most stained first, so that results come early.
    """

    slide: Slide
    downsample: int
    scale: Field
    zoom: float
    screening: int
    margin_px: int
    extent: Window
    blocks: list[Block]

    def region(self, window: Window) -> SlideRegion:
        sides = (window.left, window.top, window.width, window.height)
        return self.slide.region(*(self.downsample * each for each in sides))


def plan_scan(slide: Slide, scale: Field, pool: Executor) -> Plan:
    """The plan for a slide whose pixels have the calibration of `scale`.

    Raises:
        InputError: The slide is too coarse, or not in bright field.
    """
    overview = np.full((1, 1, 3), 255, np.uint8)
    with suppress(InputError):  # Damage is dealt with where it lies, block by block.
        overview = slide.overview(_OVERVIEW_PX)
    stain = (contrast(overview, widest_px=5) > LEAST_CONTRAST).astype(np.float32)
    glances = _glances(slide, stain, scale)
    if fault := unsuitable_slide(_views(slide, overview, glances[:_GLANCES]), scale.um_per_px):
        raise InputError(f"{slide.name} {fault}")

    seen = _usual_zoom(slide, glances, scale, pool)
    likely = likely_zooms(scale)[0]
    zoom = seen or likely
    relative = scale.cohort_px_per_px
    downsample = _power_of_two(
        _FINEST_NEEDED / relative if relative else _MOST_ZOOM_UNSCALED / zoom
    )
    extent = Window(0, 0, max(slide.width // downsample, 1), max(slide.height // downsample, 1))
    tiles = min(max(round(_BLOCK_PX / (zoom * downsample) / TILE_PX), 2), _MOST_TILES)
    margin_px = 32 * math.ceil(_MARGIN_PX / (min(zoom, likely) * downsample) / 32)
    return Plan(
        slide=slide,
        downsample=downsample,
        scale=replace(
            scale,
            um_per_px=scale.um_per_px and scale.um_per_px * downsample,
            cohort_px_per_px=(relative or 1) * downsample,
        ),
        zoom=zoom * downsample,
        screening=min(_power_of_two(_SCREENING_PX / (max(zoom, likely) * downsample)), 16),
        margin_px=margin_px,
        extent=extent,
        blocks=_blocks(extent, tiles * TILE_PX, margin_px, stain),
    )


def _power_of_two(most: float) -> int:
    return int(2 ** max(math.floor(math.log2(most)), 0))


def _glances(slide: Slide, stain: Floats32, scale: Field) -> list[SlideRegion]:
    """Places that lie apart, spread over the stain so that any first few are a fair sample."""
    side = _GLANCE_PX / min(scale.cohort_px_per_px or 1, 1)
    stained = np.argwhere(stain)[:, ::-1] + 0.5
    chosen = (len(stained) * (np.arange(1, _MOST_GLANCES + 1) * _GOLDEN % 1)).astype(int)
    step = max(slide.width, slide.height) / max(stain.shape)
    glances: list[SlideRegion] = []
    for x, y in stained[chosen].tolist() if len(stained) else ():
        region = slide.region(x * step - side / 2, y * step - side / 2, side, side)
        if not any(map(region.overlaps, glances)):
            glances.append(region)
    return glances


def _views(slide: Slide, overview: Pixels, glances: list[SlideRegion]) -> Iterator[Pixels]:
    yield overview
    for region in glances:
        with suppress(InputError):
            yield slide.read(region, 4)


def _usual_zoom(
    slide: Slide, glances: list[SlideRegion], scale: Field, pool: Executor
) -> float | None:
    """The mean of the middling zooms that the glances suggest; None if they see no nuclei."""

    def glance(region: SlideRegion) -> float | None:
        with suppress(InputError):
            return seen_zoom(replace(scale, pixels=slide.read(region)))
        return None

    zooms: list[float] = []
    for first in range(0, len(glances), _GLANCES):
        zooms += filter(None, pool.map(glance, glances[first : first + _GLANCES]))
        if len(zooms) > _GLANCES / 2:
            break
    outer = len(zooms) // 5
    middling = sorted(zooms)[outer : len(zooms) - outer]
    return float(np.exp(np.log(middling).mean())) if zooms else None


def _blocks(extent: Window, side_px: int, margin_px: int, stain: Floats32) -> list[Block]:
    """Cores start a margin past a stored tile's edge, so that few tiles are decoded twice."""
    rows, columns = (
        list(pairwise([0, *range(side_px + margin_px, length - margin_px, side_px), length]))
        for length in (extent.height, extent.width)
    )
    shares = cv2.resize(stain, (len(columns), len(rows)), interpolation=cv2.INTER_AREA)
    blocks = [
        Block(
            row=row,
            column=column,
            core=Window(left, top, right, bottom),
            work=_GLASS_WORK + float(shares[row, column]),
        )
        for (row, (top, bottom)), (column, (left, right)) in product(
            enumerate(rows), enumerate(columns)
        )
    ]
    return sorted(blocks, key=lambda block: -block.work)
