"""A renderer of synthetic smears, whose true outlines are known.

A `Specimen` and a seed fix what lies on the slide, in microns. A `Microscope` decides how it is
stained and photographed, so one specimen can be seen as different laboratories would see it.

    pixels, outlines = render(Specimen(radius_um=6), Microscope(stain=GIEMSA), seed=1)
"""

from tools.smear.microscope import (
    COHORT_UM_PER_PX,
    GIEMSA,
    HAEMATOXYLIN_EOSIN,
    PAPANICOLAOU,
    Microscope,
    Stain,
)
from tools.smear.rendering import Smear, render
from tools.smear.specimen import Cell, Debris, Specimen, lay_out

__all__ = [
    "COHORT_UM_PER_PX",
    "GIEMSA",
    "HAEMATOXYLIN_EOSIN",
    "PAPANICOLAOU",
    "Cell",
    "Debris",
    "Microscope",
    "Smear",
    "Specimen",
    "Stain",
    "lay_out",
    "render",
]
