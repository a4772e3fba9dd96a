"""Random specimens and microscopes, spanning what a laboratory might send."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from tools.smear import (
    GIEMSA,
    HAEMATOXYLIN_EOSIN,
    PAPANICOLAOU,
    Debris,
    Microscope,
    Smear,
    Specimen,
    Stain,
    render,
)
from tools.smear.microscope import Colour, density

_ORANGE_PAP = replace(
    PAPANICOLAOU, nucleus=(128, 104, 132), cytoplasm=((160, 180, 190), (214, 164, 166))
)
_BLUE_GIEMSA = replace(
    GIEMSA, nucleus=(112, 72, 178), red_cell=(196, 178, 186), fluid=(216, 214, 240)
)


def random_smear(seed: int) -> tuple[Smear, float]:
    """A field, and the diameter in pixels of its median nucleus."""
    rng = np.random.default_rng([seed, 2])
    diameter_px, side_px = (52, 448) if rng.random() < 0.15 else (24, 352)
    radius_um = _between(rng, 3, 7)
    um_per_px = 2 * radius_um / diameter_px
    kinds = (_aspirate, _cytospin, _squames, _section, _bloody, _empty)
    kind = kinds[rng.choice(len(kinds), p=(0.2, 0.2, 0.2, 0.08, 0.2, 0.12))]
    specimen, stain = kind(_any_specimen(rng, radius_um, side_px * um_per_px), rng)
    microscope = Microscope(
        um_per_px=um_per_px,
        stain=stain,
        blur_um=_between(rng, 0.12, 0.45),
        noise=_between(rng, 0.5, 4),
        jpeg_quality=int(rng.integers(40, 95)) if rng.random() < 0.4 else None,
    )
    return render(specimen, microscope, seed), diameter_px


def _any_specimen(rng: Generator, radius_um: float, side_um: float) -> Specimen:
    def some(chance: float, most: int) -> int:
        return round(_between(rng, 1, most) * side_um / 130) if rng.random() < chance else 0

    specimen = Specimen(
        width_um=side_um,
        height_um=side_um,
        radius_um=radius_um,
        size_spread=_between(rng, 0.06, 0.4),
        elongation=_between(rng, 0.12, 0.5),
        irregularity=_between(rng, 0.01, 0.08),
        chromatin=_between(rng, 0.07, 0.5),
        clump_um=_between(rng, 0.4, 1.2),
        membrane=rng.uniform(0, 0.8) ** 2,
        nucleoli=rng.uniform(0, 1.5) ** 2,
        depth_spread=rng.uniform(0.05, 0.3),
        cytoplasm=_between(rng, 1.3, 2.8),
        cytoplasm_grain=_between(rng, 0.08, 0.35),
        folds=rng.uniform(0, 0.5),
        cluster_size=_between(rng, 3, 50),
        spacing=rng.uniform(0.65, 1.3),
        gap_um=rng.uniform(-4, 0),
        single=rng.uniform(0, 0.4),
        bare=rng.random(),
        defocused=rng.uniform(0, 0.45) ** 2,
        debris=Debris(
            red_cells=some(0.45, 50),
            pallor=rng.uniform(-0.1, 0.4),
            bubbles=some(0.3, 30),
            stain_pools=some(0.6, 10),
            smudges=some(0.5, 25),
            dust=some(0.6, 20),
            streaks=some(0.12, 5),
            fluid=_between(rng, 0.05, 1.5),
        ),
    )
    return _covering(specimen, _between(rng, 0.06, 0.35))


def _aspirate(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    stain = (PAPANICOLAOU, GIEMSA, HAEMATOXYLIN_EOSIN)[rng.integers(3)]
    return specimen, _varied(stain, rng, nucleus=(0.6, 1.9), cytoplasm=(0.2, 1.0))


def _cytospin(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Plump, parted cells, whose cytoplasm may be as dark as the nucleus."""
    specimen = replace(
        specimen,
        cytoplasm=rng.uniform(1.25, 1.9),
        cytoplasm_grain=rng.uniform(0.1, 0.45),
        chromatin=_between(rng, 0.05, 0.16),
        membrane=rng.uniform(0, 0.2),
        spacing=rng.uniform(1.05, 1.4),
        gap_um=rng.uniform(-0.2, 1.2),
        folds=rng.uniform(0, 1),
        bare=0.05,
    )
    depth = _between(rng, 0.8, 1.6)
    stain = _varied(
        GIEMSA if rng.random() < 0.5 else _ORANGE_PAP,
        rng,
        nucleus=(0.9 * depth, 1.1 * depth),
        cytoplasm=(1.0 * depth, 2.1 * depth),
    )
    return _covering(specimen, _between(rng, 0.08, 0.25)), stain


def _squames(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Broad, thin, creased cells that lie over one another."""
    specimen = replace(
        specimen,
        cytoplasm=rng.uniform(2.5, 6.5),
        spacing=rng.uniform(1.0, 2.8),
        gap_um=-100,
        folds=rng.uniform(0.4, 2),
        bare=0.2,
        debris=replace(specimen.debris, red_cells=0, fluid=0.2),
    )
    stain = _varied(
        PAPANICOLAOU if rng.random() < 0.5 else _ORANGE_PAP,
        rng,
        nucleus=(0.6, 2.0),
        cytoplasm=(0.25, 0.7),
    )
    return _covering(specimen, rng.uniform(0.6, 1.8) / specimen.cytoplasm**2), stain


def _section(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Packed, often vesicular nuclei in stroma."""
    pallor = rng.random()
    specimen = replace(
        specimen,
        size_spread=rng.uniform(0.15, 0.35),
        elongation=rng.uniform(0.25, 0.8),
        chromatin=0.15 + 0.4 * pallor,
        membrane=0.1 + 1.3 * pallor,
        spacing=rng.uniform(0.85, 1.2),
        cytoplasm=rng.uniform(1.6, 3),
        cytoplasm_grain=rng.uniform(0.2, 0.5),
        debris=Debris(red_cells=specimen.debris.red_cells // 2, fibres=rng.uniform(0.3, 1.6)),
    )
    depth = 1.5 - pallor
    stain = _varied(HAEMATOXYLIN_EOSIN, rng, nucleus=(0.8 * depth, 1.2 * depth), cytoplasm=(0.5, 2))
    return _covering(specimen, rng.uniform(0.12, 0.45)), stain


def _bloody(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Bare nuclei among blood, thick fluid and the marks of rough spreading."""
    scale = specimen.width_um / 130
    debris = replace(
        specimen.debris,
        red_cells=round(_between(rng, 20, 200) * scale**2),
        pallor=rng.uniform(-0.15, 0.2),
        bubbles=round(rng.uniform(0, 40) * scale),
        streaks=round(_between(rng, 0.3, 8) * scale),
        fluid=_between(rng, 0.5, 5),
    )
    specimen = replace(
        specimen,
        chromatin=rng.uniform(0.08, 0.3),
        membrane=rng.uniform(0, 0.15),
        single=rng.uniform(0.5, 1),
        bare=0.95,
        defocused=0,
        debris=debris,
    )
    stain = (_BLUE_GIEMSA, _BLUE_GIEMSA, GIEMSA, HAEMATOXYLIN_EOSIN)[rng.integers(4)]
    varied = _varied(stain, rng, nucleus=(0.9, 1.8), cytoplasm=(0.3, 1))
    return _covering(specimen, _between(rng, 0.02, 0.2)), varied


def _empty(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Nearly clean glass, with blood or crushed chromatin but no nucleus."""
    scale = specimen.width_um / 130
    debris = replace(
        specimen.debris,
        red_cells=round(rng.choice([0, 10, 40]) * scale**2),
        bubbles=round(rng.uniform(0, 50) * scale),
        smudges=round(rng.uniform(3, 40) * scale),
        dust=round(rng.uniform(0, 30) * scale),
        streaks=round(rng.choice([0, 0, 6, 25]) * scale),
        fluid=_between(rng, 0.02, 0.5),
    )
    stain = (_BLUE_GIEMSA, GIEMSA, PAPANICOLAOU)[rng.integers(3)]
    varied = _varied(stain, rng, nucleus=(0.8, 1.8), cytoplasm=(0.2, 0.7))
    return replace(specimen, nuclei=0, debris=debris), varied


def _covering(specimen: Specimen, share: float) -> Specimen:
    """The specimen with enough nuclei to cover this share of the field."""
    room = specimen.width_um * specimen.height_um / (np.pi * specimen.radius_um**2)
    return replace(specimen, nuclei=round(share * room))


def _varied(
    stain: Stain, rng: Generator, *, nucleus: tuple[float, float], cytoplasm: tuple[float, float]
) -> Stain:
    """Another laboratory's version of a stain, with depths drawn from the given ranges."""

    def shade(colour: Colour, depth: float) -> Colour:
        red, green, blue = 255 * np.exp(-density(colour) * depth * rng.lognormal(0, 0.09, 3))
        return red, green, blue

    body = _between(rng, *cytoplasm)
    return Stain(
        nucleus=shade(stain.nucleus, _between(rng, *nucleus)),
        nucleolus=shade(stain.nucleolus, _between(rng, 0.4, 1.4)),
        cytoplasm=(shade(stain.cytoplasm[0], body), shade(stain.cytoplasm[1], body)),
        red_cell=shade(stain.red_cell, _between(rng, 0.6, 2.2)),
        fluid=shade(stain.fluid, 1),
    )


def _between(rng: Generator, low: float, high: float) -> float:
    """A value whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
