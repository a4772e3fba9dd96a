"""Whole slides in which every nucleus is rendered once, so that rare ones turn up as they would.

A slide is a grid of patches, each 192 µm square. Benign patches differ in the size and chromatin of
their nuclei, and some are thick, out of focus, bloody or inflamed.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tools.build.samples import SAMPLES
from tools.smear import Debris, Microscope, Specimen, lay_out, render
from tools.testing.slides import PATCH_PX, UM_PER_PX, write_slide
from xcyt.arrays import Floats, Pixels

_SIDE_UM = PATCH_PX * UM_PER_PX
_MICROSCOPE = Microscope(um_per_px=UM_PER_PX)
_LYMPHOCYTES = Specimen(
    nuclei=8,
    radius_um=2.9,
    elongation=0.08,
    nucleoli=0,
    cytoplasm=1.2,
    single=1,
    nucleus_depth=1.6,
    cell_type="inflammatory",
)


def sample(kind: str, **changes: float) -> Specimen:
    """One of the samples' populations, on a patch."""
    specimen = replace(SAMPLES[kind][0], width_um=_SIDE_UM, height_um=_SIDE_UM)
    return replace(specimen, **changes)  # type: ignore[arg-type]


def varied(specimen: Specimen, seed: int) -> Specimen:
    """The population as it is on one patch of a slide."""
    rng = np.random.default_rng([seed, 2])
    thick, blurred, bloody, inflamed = rng.random(4) < (0.1, 0.1, 0.15, 0.2)
    return replace(
        specimen,
        radius_um=specimen.radius_um * rng.lognormal(0, 0.05),
        chromatin=specimen.chromatin * rng.lognormal(0, 0.1),
        cluster_size=specimen.cluster_size * rng.uniform(0.5, 2),
        spacing=0.85 if thick else specimen.spacing,
        defocused=0.5 if blurred else 0.02,
        admixed=(_LYMPHOCYTES,) if inflamed else (),
        debris=Debris(red_cells=60 if bloody else 8, dust=1, stain_pools=1, smudges=1, fluid=0.35),
    )


def patch(specimen: Specimen, seed: int) -> tuple[Pixels, int]:
    """A picture, and how many of its nuclei are epithelial."""
    cells = lay_out(specimen, seed)
    pixels = render(specimen, _MICROSCOPE, seed).pixels
    return pixels, sum(cell.population.cell_type == "epithelial" for cell in cells)


def benign_patches(nuclei: int, seed: int) -> list[Pixels]:
    """As many different patches as hold so many benign epithelial nuclei."""
    patches: list[Pixels] = []
    while nuclei > 0:
        own = 10_000 * seed + len(patches)
        pixels, count = patch(varied(sample("benign", nuclei=64), own), own)
        patches.append(pixels)
        nuclei -= count
    return patches


def cancer_patch(cancer: Specimen, cells: int, seed: int) -> tuple[Pixels, Floats]:
    """One group of cancer cells among benign ones, and the x, y of each of its nuclei."""
    specimen = replace(
        cancer,
        nuclei=cells,
        cluster_size=cells,
        single=0,
        admixed=(sample("benign", nuclei=20),),
        debris=varied(cancer, seed).debris,
    )
    while True:  # A cell that the patch's edge cuts is no whole cell on the slide.
        centres = np.array([c.centre for c in lay_out(specimen, seed) if c.population is specimen])
        if np.abs(centres.mean(axis=0) - _SIDE_UM / 2).max() < 0.4 * _SIDE_UM:
            break
        seed += 1_000_000
    return patch(specimen, seed)[0], centres / UM_PER_PX


def write_shuffled(path: Path, patches: Sequence[Pixels], seed: int) -> Floats:
    """Write a slide of the patches in a random order, and return the x, y of each one's corner."""
    side = math.ceil(math.sqrt(len(patches)))
    places = np.random.default_rng([seed, 3]).permutation(side**2)[: len(patches)]
    layout = np.zeros(side**2, np.intp)
    layout[places] = 1 + np.arange(len(patches))
    glass = np.full_like(patches[0], np.median(patches[0][::8, ::8].max(axis=1), axis=0))
    write_slide(
        path,
        [glass, *patches],
        layout.reshape(side, side),
        side=side * PATCH_PX,
        um_per_px=UM_PER_PX,
    )
    return np.asarray(np.column_stack(np.divmod(places, side)[::-1]) * PATCH_PX, float)
