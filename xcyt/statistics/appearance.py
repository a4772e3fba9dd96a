"""How a field looks: its light, colour, sharpness and size of nuclei.

None of these is evidence of cancer. They show whether a picture was made as a profile's
references were, and so whether that profile may judge it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Nucleus
from xcyt.nuclei.snake import profiles

_MOST_NUCLEI, _POINTS = 48, 16
_ACROSS_EDGE = np.linspace(-0.4, 0.4, 17, dtype=np.float32)
"""In radii from the outline."""
_GRID = 96
_GLASS_SHARE = 0.1


class Appearance(NamedTuple):
    """Natural logarithms, so that a difference between two pictures is a ratio.

    Attributes:
        brightness: Of the brightest tenth of the field, which is taken for bare glass.
        red_light: With `blue_light`, the glass's colour against green.
        red_stain: With `blue_stain`, the nuclei's colour against green.
        edge_width: Of the nuclei's edges, in pixels.
        area: Of the median nucleus, as measured.
    """

    brightness: float
    red_light: float
    blue_light: float
    red_stain: float
    blue_stain: float
    edge_width: float
    area: float


def appearance(field: Field, nuclei: Sequence[Nucleus]) -> Appearance:
    """Measure a field on an even sample of its measured nuclei, of which there is at least one."""
    step = -(-len(nuclei) // _MOST_NUCLEI)
    rings = geometry.as_rings([nucleus.outline for nucleus in nuclei[::step]], _POINTS)
    grid = field.pixels[:: max(1, field.height // _GRID), :: max(1, field.width // _GRID)]
    colours = grid.reshape(-1, 3).astype(np.float32) + 1
    light = colours.sum(axis=1)
    glass = colours[light >= np.quantile(light, 1 - _GLASS_SHARE)].mean(axis=0)

    inner = geometry.as_points((rings + rings.mean(axis=1, keepdims=True)) / 2) - 0.5
    stained = cv2.remap(field.pixels, inner.astype(np.float32), None, cv2.INTER_LINEAR)
    stain = np.median(stained.mean(axis=1), axis=0) + 1

    radii = geometry.radii(rings)
    grey = profiles(field, rings, geometry.normals(rings) * radii, _ACROSS_EDGE)
    steepest = np.diff(grey, axis=2).max(axis=2).clip(0).sum(axis=1) + 1e-3
    steps = (np.ptp(grey, axis=2).sum(axis=1) + 1e-3) / steepest
    widths = steps * radii[:, 0] * (_ACROSS_EDGE[1] - _ACROSS_EDGE[0])
    values = (
        glass.mean(),
        *(glass[::2] / glass[1]),
        *(stain[::2] / stain[1]),
        np.median(widths),
        np.median([nucleus.features["area"] for nucleus in nuclei if nucleus.features]),
    )
    return Appearance(*np.log(values).round(3).tolist())
