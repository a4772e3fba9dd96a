"""Finds and measures the nuclei of one block, reading and searching only round what is stained."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.nuclei import geometry
from xcyt.nuclei.detection.detector import as_nuclei, settled
from xcyt.nuclei.detection.network import Window
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.nuclei.overlap import same_nucleus
from xcyt.workflows.scan.glass import LEAST_CONTRAST, Patches, contrast
from xcyt.workflows.scan.nuclei import SlideNuclei
from xcyt.workflows.scan.plan import TILE_PX, Block, Plan

_LEAST_CONFIDENCE = 0.4
"""Below the detector's own, since a borderline nucleus passes or fails that by how a field happens
to be framed. None so doubtful counts."""

# In the network's pixels.
_CONTEXT_PX = 28
"""What the network is shown beyond the core."""
_SEAM_PX = 3
"""A nucleus centred so near a core's edge is kept by both blocks, and so lost by neither."""


@dataclass(frozen=True, kw_only=True)
class Found:
    """A block's nuclei, and the parts of its core that could not be read."""

    nuclei: SlideNuclei
    unread: tuple[SlideRegion, ...] = ()


def scan_block(plan: Plan, block: Block) -> Found | None:
    """The nuclei whose centres lie in the core or on its seams; None if it is bare glass."""
    area = block.core.grown(plan.margin_px).within(plan.extent)
    core = _moved(block.core, -area.left, -area.top)
    coarse, spots = _screened(plan, area)
    if spots.max() <= LEAST_CONTRAST:
        return None
    patches = Patches(
        coarse,
        spots,
        cell_px=plan.screening,
        zoom=plan.zoom,
        wanted=core,
        shown=core.grown(_CONTEXT_PX / plan.zoom),
    )
    if not patches.covered.any():
        return None
    pixels, damaged = _read(plan, area, patches)
    field = replace(plan.scale, pixels=pixels)
    found = settled(field, patches.seen_in(pixels), plan.zoom, _LEAST_CONFIDENCE)
    nuclei = as_nuclei(field, found, plan.zoom, core.grown(_SEAM_PX / plan.zoom))
    lost = (_moved(tile, area.left, area.top).within(block.core) for tile in damaged)
    return Found(
        nuclei=SlideNuclei.of(
            _measured(field, _surest(nuclei), damaged),
            complex(area.left, area.top) * plan.downsample,
            plan.downsample,
        ),
        unread=tuple(plan.region(each) for each in lost if each.width > 0 and each.height > 0),
    )


def _moved(window: Window, x: int, y: int) -> Window:
    return Window(window.left + x, window.top + y, window.right + x, window.bottom + y)


def _screened(plan: Plan, area: Window) -> tuple[Pixels, Pixels]:
    """A coarse view of the area and its contrast, which is high all over if the view is damaged."""
    try:
        coarse = plan.slide.read(plan.region(area), plan.downsample * plan.screening)
    except InputError:
        shape = [math.ceil(side / plan.screening) for side in (area.height, area.width)]
        return np.full((*shape, 3), 240, np.uint8), np.full(shape, 255, np.uint8)
    return coarse, contrast(coarse)


def _read(plan: Plan, area: Window, patches: Patches) -> tuple[Pixels, list[Window]]:
    """The area with only the tiles that the patches need, and those of them that are damaged."""
    whole = Window(0, 0, area.width, area.height)
    pixels = np.empty((area.height, area.width, 3), np.uint8)
    bare = np.tile(patches.glass, (area.width, 1))
    # The snake looks a little beyond a nucleus.
    near = cv2.dilate(patches.covered.view(np.uint8), np.ones((5, 5), np.uint8))
    needed = np.zeros([math.ceil(side / TILE_PX) for side in pixels.shape[:2]], bool)
    rows, columns = np.nonzero(near)
    needed[rows * plan.screening // TILE_PX, columns * plan.screening // TILE_PX] = True

    def tiles(row: int, first: int, last: int) -> Window:
        return Window(*(TILE_PX * at for at in (first, row, last + 1, row + 1))).within(whole)

    def fill(part: Window, *, read: bool) -> bool:
        """Whether it could be done."""
        into = pixels[part.top : part.bottom, part.left : part.right]
        if read:
            with suppress(InputError):
                region = plan.region(_moved(part, area.left, area.top))
                into[:] = plan.slide.read(region, plan.downsample)
                return True
        into[:] = bare[: part.width]
        return not read

    damaged = []
    for row, wanted in enumerate(needed.tolist()):
        for is_needed, group in groupby(range(len(wanted)), wanted.__getitem__):
            run = list(group)
            if not fill(tiles(row, run[0], run[-1]), read=is_needed):
                damaged += [tile for at in run if not fill(tile := tiles(row, at, at), read=True)]
    return pixels, damaged


def _surest(nuclei: list[Nucleus]) -> list[Nucleus]:
    """Without the less sure of two outlines that have settled on one nucleus."""
    ranked = sorted(nuclei, key=lambda each: -(each.confidence or 0))
    outlines = [each.outline for each in ranked]
    repeats = {ranked[at] for at in same_nucleus(outlines, outlines)[0].tolist()}
    return [each for each in nuclei if each not in repeats]


def _measured(field: Field, nuclei: list[Nucleus], damaged: list[Window]) -> list[Nucleus]:
    """With their features. One that reaches a damaged tile is cut, as by a field's edge."""
    return [
        replace(each, features=None, excluded=Exclusion.CUT)
        if any(tile.grown(3).holds(geometry.as_complex(each.outline)).any() for tile in damaged)
        else each
        for each in measured(field, nuclei)
    ]
