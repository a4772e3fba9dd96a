"""Puts a specimen under a microscope."""

import math
from typing import NamedTuple

import numpy as np

from tools.smear.canvas import blank_slide
from tools.smear.cells import paint_cell
from tools.smear.debris import paint_debris
from tools.smear.microscope import Microscope, photograph
from tools.smear.specimen import Specimen, lay_out
from xcyt.arrays import Floats, Pixels

_COARSEST_UM = 0.45
"""Chromatin would alias on a coarser grid, so larger pixels are averaged from finer ones."""


class Smear(NamedTuple):
    """A picture, and the true outline of every nucleus in it, whole or cut by its edge."""

    pixels: Pixels
    outlines: list[Floats]


def render(specimen: Specimen, microscope: Microscope, seed: int) -> Smear:
    """The same specimen and seed give the same cells and chromatin under any microscope."""
    oversampling = math.ceil(microscope.um_per_px / _COARSEST_UM)
    slide = blank_slide(
        oversampling * round(specimen.width_um / microscope.um_per_px),
        oversampling * round(specimen.height_um / microscope.um_per_px),
        microscope.um_per_px / oversampling,
    )
    cells = lay_out(specimen, seed)
    for_debris, for_cells, for_camera = np.random.default_rng([seed, 1]).spawn(3)
    paint_debris(slide, specimen, cells, microscope.stain, for_debris)
    for cell in cells:
        paint_cell(slide, cell, microscope.stain, for_cells)
    pixels = photograph(slide.densities, microscope, oversampling=oversampling, rng=for_camera)
    return Smear(pixels, [cell.outline_um / microscope.um_per_px for cell in cells])
