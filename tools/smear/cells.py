"""Paints a cell: its cytoplasm, chromatin, nuclear membrane and nucleoli."""

import numpy as np

from tools.smear.canvas import Patch
from tools.smear.microscope import Stain, density
from tools.smear.specimen import Cell, Specimen
from xcyt.arrays import Floats, Floats32

_CYTOPLASM_OVER_NUCLEUS = 0.2
"""A nucleus fills most of the cell's thickness, leaving this share of its cytoplasm."""


def paint_cell(slide: Patch, cell: Cell, stain: Stain, rng: np.random.Generator) -> None:
    specimen = cell.population
    outer = cell.nucleus if cell.cytoplasm is None else cell.cytoplasm
    patch = slide.around(cell.centre, outer.max() + 2 + 3 * cell.defocus_um)
    depth = patch.depth(cell.nucleus) if cell.lobes is None else _in_lobes(patch, cell.lobes, rng)
    inside = patch.cover(depth)
    nucleoli = _nucleoli(patch, cell, specimen, rng) * inside
    chromatin = _chromatin(patch, depth, specimen, rng) * inside * (1 - 0.3 * nucleoli)
    chromatin *= specimen.nucleus_depth
    tint = rng.lognormal(0, 0.025, 3).astype(np.float32)
    layers = [(chromatin, density(stain.nucleus) * tint), (nucleoli, density(stain.nucleolus))]
    if cell.cytoplasm is not None:
        body = _cytoplasm(patch, cell.cytoplasm, specimen, rng)
        body *= specimen.cytoplasm_depth * (1 - (1 - _CYTOPLASM_OVER_NUCLEUS) * inside)
        first, second = map(density, stain.cytoplasm)
        if specimen.lobe_spacing:
            pink_granules = (density(stain.red_cell) + density(stain.nucleus) / 2) / 2
            second = np.asarray(pink_granules, np.float32)
        layers.append((body, first + rng.beta(0.7, 0.7) * (second - first)))
    patch.add(*layers, defocus_um=cell.defocus_um)


def _in_lobes(patch: Patch, lobes: Floats, rng: np.random.Generator) -> Floats32:
    """How far each pixel lies inside the lobes, or the threads of chromatin that join them."""
    beads = np.linspace(lobes[:-1], lobes[1:], 7).reshape(-1, 3)
    beads[:, 2] = rng.uniform(-0.2, 0.6) * lobes[:, 2].min()
    x, y, radii = np.concatenate([lobes, beads]).T[..., None, None]
    return np.asarray((radii - np.hypot(patch.x - x, patch.y - y)).max(axis=0), np.float32)


def _chromatin(
    patch: Patch, depth: Floats32, specimen: Specimen, rng: np.random.Generator
) -> Floats32:
    clump = specimen.clump_um
    pattern = (
        0.7 * patch.noise(rng, clump)
        + 0.55 * patch.noise(rng, 2 * clump)
        + 0.45 * patch.noise(rng, 5 * clump)
    )
    contrast = specimen.chromatin * rng.lognormal(0, 0.15)
    beading = (1 + 0.4 * patch.noise(rng, 1.5)).clip(0)
    membrane = specimen.membrane * beading * np.exp(-((depth - 0.2) ** 2) / 0.18)
    thickness = np.exp(contrast * pattern - contrast**2 / 2) + membrane
    return np.asarray(thickness * rng.lognormal(0, specimen.depth_spread), dtype=np.float32)


def _nucleoli(patch: Patch, cell: Cell, specimen: Specimen, rng: np.random.Generator) -> Floats32:
    nucleoli = np.zeros(patch.densities.shape[:2], np.float32)
    count = rng.poisson(specimen.nucleoli)
    for _ in range(count):
        place = rng.uniform(-0.45, 0.45, 2) * cell.nucleus.min()
        radius = cell.nucleus.mean() * rng.uniform(0.1, 0.22) / count**0.3
        nucleoli = np.maximum(nucleoli, rng.uniform(0.5, 1) * patch.spot(place, radius, 0.6))
    return nucleoli


def _cytoplasm(
    patch: Patch, radii: Floats, specimen: Specimen, rng: np.random.Generator
) -> Floats32:
    depth = patch.depth(radii) + 0.14 * patch.noise(rng, 1.6) + 0.2 * patch.noise(rng, 5)
    grain = specimen.cytoplasm_grain
    granules = 0.7 * patch.noise(rng, 0.6) + 0.7 * patch.noise(rng, 3.0)
    vacuoles = (2 * (patch.noise(rng, 2.2) - 2.6 + 4 * grain)).clip(0, 1)
    # Well-parted cells are plump up to a crisp border; cohesive ones thin out toward theirs.
    taper_um = float(np.clip(-1.2 * specimen.gap_um, 0.4, 2.0))
    thickness = patch.cover(depth, 0.5) * (1 - 0.8 * np.exp(-depth.clip(0) / taper_um))
    body = thickness * np.exp(grain * granules) * (1 - 0.55 * vacuoles) * rng.lognormal(0, 0.15)
    creases = np.exp(-60 * patch.noise(rng, 14, stretch=4) ** 2) * patch.noise(rng, 25).clip(0)
    curled_edge = np.exp(-(((depth - 0.8) / 0.7) ** 2)) * patch.noise(rng, 20).clip(0)
    return np.asarray(body * (1 + specimen.folds * (creases + curled_edge)), dtype=np.float32)
