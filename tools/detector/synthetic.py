"""Random specimens and microscopes, spanning what a laboratory might send."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tools.smear import (
    GIEMSA,
    HAEMATOXYLIN_EOSIN,
    PAPANICOLAOU,
    Debris,
    Microscope,
    Specimen,
    Stain,
    lay_out,
    render,
)
from tools.smear.microscope import Colour, density
from xcyt.arrays import Floats, Pixels

_ORANGE_PAP = replace(
    PAPANICOLAOU, nucleus=(128, 104, 132), cytoplasm=((160, 180, 190), (214, 164, 166))
)
_BLUE_GIEMSA = replace(
    GIEMSA, nucleus=(112, 72, 178), red_cell=(196, 178, 186), fluid=(216, 214, 240)
)


class TypedSmear(NamedTuple):
    """A rendered field, each nucleus's outline and type, and its main population's diameter."""

    pixels: Pixels
    outlines: list[Floats]
    cell_types: list[str]
    diameter_px: float


def random_smear(seed: int) -> TypedSmear:
    """One of `_KINDS` of specimen, often with white cells, under a random microscope."""
    rng = np.random.default_rng([seed, 2])
    diameter_px, side_px = (44, 384) if rng.random() < 0.08 else (24, 280)
    radius_um = _between(rng, 3.2, 7)
    um_per_px = 2 * radius_um / diameter_px
    kind = list(_KINDS)[rng.choice(len(_KINDS), p=list(_KINDS.values()))]
    specimen, stain = kind(_any_specimen(rng, radius_um, side_px * um_per_px), rng)
    if kind not in (_empty, _inflamed, _purulent) and rng.random() < 0.6:
        specimen = _with_white_cells(specimen, _between(rng, 0.012, 0.1), rng)
    microscope = Microscope(
        um_per_px=um_per_px,
        stain=stain,
        blur_um=_between(rng, 0.12, 0.45),
        noise=_between(rng, 0.5, 4),
        jpeg_quality=int(rng.integers(40, 95)) if rng.random() < 0.4 else None,
    )
    cell_types = [cell.population.cell_type for cell in lay_out(specimen, seed)]
    return TypedSmear(*render(specimen, microscope, seed), cell_types, diameter_px)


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
            flakes=some(0.45, 16),
            fluid=_between(rng, 0.05, 1.5),
            precipitate=_between(rng, 0.2, 1.2) * (rng.random() < 0.12),
        ),
    )
    return _covering(specimen, _between(rng, 0.06, 0.35))


def _aspirate(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    stain = (PAPANICOLAOU, GIEMSA, HAEMATOXYLIN_EOSIN)[rng.integers(3)]
    return specimen, _varied(stain, rng, nucleus=(0.6, 1.9), cytoplasm=(0.2, 1.0))


def _air_dried(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Flat sheets of smooth, touching nuclei in Giemsa, on a ground of precipitate and blood."""
    debris = replace(
        specimen.debris,
        red_cells=round(_between(rng, 1, 40) * specimen.width_um / 130),
        refraction=rng.uniform(0.2, 1.3) * (rng.random() < 0.7),
        precipitate=_between(rng, 0.35, 1.4) * (rng.random() < 0.8),
    )
    specimen = replace(
        specimen,
        size_spread=_between(rng, 0.06, 0.3),
        chromatin=_between(rng, 0.05, 0.2),
        membrane=rng.uniform(0, 0.15),
        cytoplasm=rng.uniform(1.3, 2),
        spacing=rng.uniform(0.78, 1.12),
        defocused=0,
        debris=debris,
    )
    stain = GIEMSA if rng.random() < 0.6 else _BLUE_GIEMSA
    varied = _varied(stain, rng, nucleus=(0.8, 2), cytoplasm=(0.25, 1))
    return _covering(specimen, _between(rng, 0.02, 0.3)), varied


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
    if rng.random() < 0.5:
        radius_um = specimen.radius_um * rng.uniform(0.95, 1.7)
        group = _crowded(replace(specimen, radius_um=radius_um), rng)
        group = replace(group, cytoplasm_depth=rng.uniform(1.2, 3))
        specimen = replace(specimen, admixed=(_covering(group, _between(rng, 0.04, 0.2)),))
    cover = rng.uniform(0.5, 1.6) / specimen.cytoplasm**2
    if rng.random() < 0.75:
        # A superficial cell's nucleus is as small and dark as a lymphocyte's.
        shrunk = rng.uniform(0.5, 0.8)
        pyknotic = replace(
            specimen,
            radius_um=shrunk * specimen.radius_um,
            size_spread=0.13,
            chromatin=0.08,
            nucleoli=0,
            nucleus_depth=rng.uniform(1.3, 2.4),
            cytoplasm=rng.uniform(4.5, 9),
            spacing=rng.uniform(2, 4),
            bare=0,
            admixed=(),
        )
        pyknotic = _covering(pyknotic, rng.uniform(0.5, 1.2) / pyknotic.cytoplasm**2)
        specimen, cover = replace(specimen, admixed=(*specimen.admixed, pyknotic)), cover / 2
    return _covering(specimen, cover), stain


def _crowded(specimen: Specimen, rng: Generator) -> Specimen:
    """Dark, irregular nuclei with scant cytoplasm, in groups in which they overlap."""
    return replace(
        specimen,
        size_spread=rng.uniform(0.1, 0.3),
        elongation=rng.uniform(0.2, 0.55),
        irregularity=rng.uniform(0.02, 0.08),
        chromatin=_between(rng, 0.1, 0.4),
        nucleus_depth=rng.uniform(0.7, 1.5),
        cytoplasm=rng.uniform(1.2, 2),
        cluster_size=_between(rng, 4, 30),
        spacing=rng.uniform(0.7, 1.1),
        gap_um=rng.uniform(-6, -1),
        folds=rng.uniform(0, 0.5),
        single=rng.uniform(0.05, 0.4),
        bare=rng.uniform(0, 0.6),
    )


def _small_celled(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Small, dark, nearly bare epithelial nuclei: what is most easily taken for lymphocytes."""
    specimen = replace(
        _crowded(specimen, rng),
        size_spread=rng.uniform(0.06, 0.2),
        elongation=rng.uniform(0.12, 0.4),
        irregularity=_between(rng, 0.01, 0.05),
        nucleus_depth=1,
        single=rng.uniform(0.1, 0.7),
        bare=rng.random(),
    )
    return specimen, _varied(_any_stain(rng), rng, nucleus=(1, 2.4), cytoplasm=(0.3, 1.5))


def _ducts(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """A section of benign ducts in stroma: sheets of small, dark, oval nuclei in clear cells."""
    specimen = replace(
        specimen,
        size_spread=rng.uniform(0.1, 0.2),
        elongation=rng.uniform(0.25, 0.55),
        chromatin=_between(rng, 0.07, 0.25),
        membrane=rng.uniform(0, 0.3),
        nucleoli=rng.uniform(0, 0.4),
        cytoplasm=rng.uniform(1.5, 2.3),
        cluster_size=_between(rng, 15, 80),
        spacing=rng.uniform(0.95, 1.35),
        single=0,
        defocused=0,
        debris=Debris(fluid=0.1, fibres=_between(rng, 0.3, 1.5)),
    )
    stain = _varied(HAEMATOXYLIN_EOSIN, rng, nucleus=(1.2, 2.6), cytoplasm=(0.25, 1))
    return _covering(specimen, _between(rng, 0.12, 0.3)), stain


def _pleomorphic(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Large, pale, irregular nuclei with nucleoli, in sheets nearly as dark as they are."""
    specimen = replace(
        _crowded(specimen, rng),
        size_spread=rng.uniform(0.2, 0.42),
        irregularity=rng.uniform(0.03, 0.1),
        chromatin=_between(rng, 0.12, 0.55),
        membrane=rng.uniform(0, 1.1) ** 2,
        nucleoli=rng.uniform(0.5, 3),
        depth_spread=rng.uniform(0.1, 0.35),
        cytoplasm=rng.uniform(1.4, 2.4),
    )
    return specimen, _varied(_any_stain(rng), rng, nucleus=(0.45, 1.1), cytoplasm=(0.4, 1.4))


def _inflamed(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """Pus, a lymph node or a blood film: white cells, and few epithelial ones or none."""
    if rng.random() < 0.6:
        red_cells = round(rng.uniform(0.25, 0.7) * specimen.width_um**2 / 32)
        debris = Debris(red_cells=red_cells, pallor=rng.uniform(0.1, 0.6), dust=4, fluid=0.3)
        specimen = replace(specimen, nuclei=0, debris=debris)
        stain = _varied(GIEMSA, rng, nucleus=(0.6, 1.5), cytoplasm=(0.5, 1.2))
        return _with_white_cells(specimen, 0.06, rng, lymphocyte_um=rng.uniform(3.4, 4.6)), stain
    specimen = _covering(specimen, rng.choice([0, 0.04]))
    stain = _varied(_any_stain(rng), rng, nucleus=(0.7, 1.6), cytoplasm=(0.3, 1))
    return _with_white_cells(specimen, rng.uniform(0.08, 0.2), rng), stain


def _purulent(specimen: Specimen, rng: Generator) -> tuple[Specimen, Stain]:
    """A thick, dirty Pap smear in which neutrophils outnumber the epithelium and lie over it."""
    if rng.random() < 0.5:
        specimen, stain = _squames(specimen, rng)
    else:
        specimen = _covering(_crowded(specimen, rng), _between(rng, 0.03, 0.2))
        pap = PAPANICOLAOU if rng.random() < 0.7 else _ORANGE_PAP
        stain = _varied(pap, rng, nucleus=(0.9, 2.2), cytoplasm=(0.5, 2))
    dirt = replace(specimen.debris, fluid=_between(rng, 0.3, 4), stain_pools=int(rng.integers(12)))
    specimen = replace(specimen, debris=dirt)
    lobed = rng.uniform(0.75, 1)
    return _with_white_cells(specimen, _between(rng, 0.04, 0.17), rng, lobed=lobed), stain


def _with_white_cells(
    specimen: Specimen,
    share: float,
    rng: Generator,
    *,
    lobed: float | None = None,
    lymphocyte_um: float | None = None,
) -> Specimen:
    """The specimen with lymphocytes and neutrophils scattered over this share of the field.

    Args:
        lobed: The share that are neutrophils; random if not given.
        lymphocyte_um: The radius of a lymphocyte's nucleus, if they are spread as in a blood film.
    """
    lymphocytes = replace(
        specimen,
        cell_type="inflammatory",
        radius_um=lymphocyte_um or min(rng.uniform(2.4, 3.6), 0.72 * specimen.radius_um),
        size_spread=rng.uniform(0.04, 0.1),
        elongation=rng.uniform(0.06, 0.16),
        irregularity=rng.uniform(0.008, 0.035),
        chromatin=rng.uniform(0.08, 0.22),
        clump_um=rng.uniform(0.7, 1.3),
        membrane=rng.uniform(0, 0.2),
        nucleoli=0,
        depth_spread=0.1,
        nucleus_depth=rng.uniform(1.25, 2),
        cytoplasm=rng.uniform(1.1, 1.6 if lymphocyte_um else 1.4),
        cytoplasm_grain=0.1,
        cytoplasm_depth=rng.uniform(0.6, 1.4),
        folds=0,
        spacing=1.15,
        gap_um=0,
        single=rng.uniform(0.7, 1),
        cluster_size=4,
        bare=0 if lymphocyte_um else rng.uniform(0, 0.7),
    )
    # Drying flattens a neutrophil. Fixed wet, it stays a small, dark knot.
    flattened = lymphocyte_um or rng.random() < 0.3
    neutrophils = replace(
        lymphocytes,
        lobe_spacing=rng.uniform(0.65, 1.2) if flattened else rng.uniform(0.45, 0.95),
        radius_um=lymphocytes.radius_um * rng.uniform(0.9, 1.2) * (1.2 if flattened else 1),
        nucleus_depth=rng.uniform(0.8, 1.5) if flattened else rng.uniform(1.1, 2.3),
        cytoplasm=rng.uniform(1.35, 1.8),
        cytoplasm_grain=rng.uniform(0.1, 0.3),
        cytoplasm_depth=rng.uniform(0.3, 1.3),
        spacing=rng.uniform(0.85, 1.3),
        single=rng.uniform(0.3, 1),
        cluster_size=_between(rng, 3, 20),
        bare=0 if lymphocyte_um else rng.uniform(0, 0.6),
    )
    lobed = lobed or rng.beta(0.6, 0.6)
    white = _covering(lymphocytes, share * (1 - lobed)), _covering(neutrophils, share * lobed)
    return replace(specimen, admixed=(*specimen.admixed, *white))


def _any_stain(rng: Generator) -> Stain:
    return (PAPANICOLAOU, _ORANGE_PAP, GIEMSA, _BLUE_GIEMSA, HAEMATOXYLIN_EOSIN)[rng.integers(5)]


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
        red_cells=round(rng.choice([0, 15, 50, 50]) * scale**2),
        bubbles=round(rng.uniform(0, 50) * scale),
        smudges=round(rng.uniform(3, 40) * scale),
        dust=round(rng.uniform(0, 30) * scale),
        streaks=round(rng.choice([0, 0, 6, 25]) * scale),
        fluid=_between(rng, 0.02, 0.5),
    )
    stain = (_BLUE_GIEMSA, GIEMSA, PAPANICOLAOU)[rng.integers(3)]
    varied = _varied(stain, rng, nucleus=(0.8, 1.8), cytoplasm=(0.2, 0.7))
    return replace(specimen, nuclei=0, debris=debris), varied


_KINDS = {
    _aspirate: 0.05,
    _air_dried: 0.14,
    _cytospin: 0.09,
    _squames: 0.18,
    _small_celled: 0.08,
    _ducts: 0.06,
    _pleomorphic: 0.08,
    _inflamed: 0.11,
    _purulent: 0.11,
    _bloody: 0.05,
    _empty: 0.05,
}
"""How often each kind of specimen is drawn."""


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
