"""From a field and its outlines to ten features a nucleus."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import ArrayLike, NDArray

from xcyt.arrays import Bools, Floats, Floats32
from xcyt.imaging.field import Field
from xcyt.nuclei import features, geometry, protocol
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.names import FEATURES
from xcyt.nuclei.nucleus import Exclusion, Nucleus

_RING_POINTS = 64
_MEAN_OF_RGB = np.full((1, 3), 1 / 3, np.float32)


def measure(field: Field, outlines: Sequence[ArrayLike]) -> NDArray[np.void]:
    """The ten features of each outlined nucleus, as a table with a column for each.

    They are in the cohort's pixels where the field's scale is known, and else in its own. A
    nucleus that is cut by the edge or cannot be measured has a row of NaN.

    Raises:
        InputError: One of them is not an outline.
    """
    values, _ = _measure(field, outlines)
    return unstructured_to_structured(values, names=FEATURES)


def measured(field: Field, nuclei: Sequence[Nucleus]) -> tuple[Nucleus, ...]:
    """The nuclei, each with its features or the reason that it has none.

    Those that need nothing are returned as the same objects.
    """
    result = list(nuclei)
    waiting = [index for index, nucleus in enumerate(nuclei) if nucleus.features is None]
    values, cut = _measure(field, [nuclei[index].outline for index in waiting])
    for index, row, is_cut in zip(waiting, values, cut, strict=True):
        nucleus = nuclei[index]
        if np.isfinite(row).all():
            lapsed = nucleus.excluded is not None and nucleus.excluded.final
            excluded = None if lapsed else nucleus.excluded
            result[index] = replace(nucleus, features=row, excluded=excluded)
        elif nucleus.excluded != (why := Exclusion.CUT if is_cut else Exclusion.UNMEASURABLE):
            result[index] = replace(nucleus, excluded=why)
    return tuple(result)


def _measure(field: Field, outlines: Sequence[ArrayLike]) -> tuple[Floats, Bools]:
    rings = geometry.as_rings([geometry.as_outline(points) for points in outlines], _RING_POINTS)
    x, y = rings.real, rings.imag
    clearance = np.minimum(np.minimum(x, field.width - x), np.minimum(y, field.height - y))
    cut = (clearance.min(axis=1) < -1) | ((clearance < 0.6).mean(axis=1) > 0.15)
    scale = field.cohort_px_per_px or 1.0
    rings = rings * scale
    lengths = geometry.sides(rings).sum(axis=1, keepdims=True)
    rings = geometry.smoothed(rings, lengths / (2 * protocol.SPACING_PX))
    middles = np.round(geometry.centres(rings))
    rings -= middles[:, None]
    reach = np.maximum(np.abs(rings.real), np.abs(rings.imag)).max(axis=1)
    sides = 8 * np.ceil((reach + protocol.MARGIN_PX) / 4).astype(int)
    usable = ~cut & (lengths[:, 0] > 16) & (sides < 2000)
    values = np.full((len(rings), len(FEATURES)), np.nan)
    for side in np.unique(sides[usable]).tolist():
        alike = np.flatnonzero(usable & (sides == side))
        for batch in np.array_split(alike, math.ceil(len(alike) / max(4000 // side, 1))):
            middle = side / 2 * (1 + 1j)
            grey = np.stack([_picture(field, at - middle, side, scale) for at in middles[batch]])
            values[batch] = _features(grey, rings[batch] + middle)
    return values, cut


def _features(grey: Floats32, rings: Rings) -> Floats:
    points, counts = protocol.contours(grey, rings)
    first = counts.cumsum() - counts
    runs = np.zeros((len(counts), len(FEATURES)))
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        shapes = features.shape_features(points[first[alike, None] + np.arange(count)])
        for name, column in shapes.items():
            runs[alike, FEATURES.index(name)] = column
    values = runs.reshape(len(rings), protocol.STARTS, -1).mean(axis=1)
    values[:, FEATURES.index("texture")] = features.texture(grey, rings)
    return values


def _picture(field: Field, corner: complex, side: int, scale: float) -> Floats32:
    """A square of the field in grey, as the cohort's camera would have sampled it."""
    pad = 0 if scale == 1 else 3 + math.ceil(1 / scale)
    left, top = (max(math.floor(at / scale) - pad, 0) for at in (corner.real, corner.imag))
    right, bottom = (math.ceil((at + side) / scale) + pad for at in (corner.real, corner.imag))
    grey = cv2.transform(field.pixels[top:bottom, left:right].astype(np.float32), _MEAN_OF_RGB)
    if scale == 1 and grey.shape == (side, side):
        return np.asarray(grey, np.float32)
    if scale < 1:
        grey = cv2.GaussianBlur(grey, (0, 0), math.sqrt((scale**-2 - 1) / 12))
    origin = (corner + (0.5 + 0.5j)) / scale - complex(left + 0.5, top + 0.5)
    sampled = cv2.warpAffine(
        grey,
        np.array([[1 / scale, 0, origin.real], [0, 1 / scale, origin.imag]]),
        (side, side),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(sampled, np.float32)
