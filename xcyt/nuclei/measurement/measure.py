"""Measures the features of a field's outlined nuclei."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from xcyt.arrays import Bools, Floats, Floats32, Ints
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement import protocol
from xcyt.nuclei.measurement.feature_definitions import FEATURES, as_grey
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Outline

_RING_POINTS = 64
_MOST_ON_EDGE = 1 / 5
"""Of the outline. A round nucleus that lies along the field's edge for this much has lost 5%."""

# In the cohort's pixels, in which its smallest mean radius is 7 and its largest nucleus 72 across.
_LEAST_WIDTH_PX = 6
_MOST_PICTURE_PX = 1024

_BATCH_ROWS = 8192
_NUCLEI_A_THREAD = 200
_MOST_THREADS = 3
"""More would only wait for Python's lock."""


def measure(field: Field, outlines: Sequence[ArrayLike]) -> NDArray[np.void]:
    """The features of each outlined nucleus, as a table with a column for each.

    They are in the cohort's pixels where the field's scale is known, and else in its own. A
    nucleus that is cut by the edge or cannot be measured has a row of NaN.

    Raises:
        InputError: One of them is not an outline.
    """
    table = np.dtype([(name, np.float64) for name in FEATURES])
    rings = rings_of(geometry.as_outlines(outlines))
    return np.asarray(single_runs(field, rings).mean(axis=1).view(table)[:, 0])


def measured(field: Field, nuclei: Sequence[Nucleus]) -> tuple[Nucleus, ...]:
    """The nuclei, each with its features or the reason that it has none.

    Those that need nothing are returned as the same objects.
    """
    result = list(nuclei)
    waiting = [index for index, nucleus in enumerate(nuclei) if nucleus.features is None]
    rings = rings_of(geometry.as_outlines([nuclei[index].outline for index in waiting]))
    values, cut = single_runs(field, rings).mean(axis=1), cut_by_edge(field, rings)
    for index, row, is_cut in zip(waiting, values, cut, strict=True):
        nucleus = nuclei[index]
        if np.isfinite(row).all():
            lapsed = nucleus.excluded is not None and nucleus.excluded.final
            excluded = None if lapsed else nucleus.excluded
            features = dict(zip(FEATURES, row.tolist(), strict=True))
            result[index] = replace(nucleus, features=features, excluded=excluded)
            continue
        # Another scale may let it be measured, so a reason that would still hold then is kept.
        why = Exclusion.CUT if is_cut else nucleus.excluded or Exclusion.UNMEASURABLE
        if nucleus.excluded != why:
            result[index] = replace(nucleus, excluded=why)
    return tuple(result)


def cut_by_edge(field: Field, rings: Rings) -> Bools:
    """Whether each ring passes the field's edge by over a pixel, or runs along it."""
    x, y = rings.real, rings.imag
    clearance = np.minimum(np.minimum(x, field.width - x), np.minimum(y, field.height - y))
    return np.asarray(
        (clearance.min(axis=1) < -1) | ((clearance < 0.6).mean(axis=1) > _MOST_ON_EDGE)
    )


def single_runs(field: Field, rings: Rings) -> Floats:
    """(n, STARTS, features) values from each run of the protocol, before they are averaged."""
    scale = field.cohort_px_per_px or 1.0
    usable = ~cut_by_edge(field, rings)
    rings = rings * scale
    # Detail finer than the snake's spacing, such as a mask's staircase, must not lengthen it.
    rings = geometry.smoothed(
        rings, geometry.perimeters(rings)[:, None] / (2 * protocol.SPACING_PX)
    )
    middles = np.round(rings.mean(axis=1))
    rings -= middles[:, None]
    reach = np.abs(geometry.as_points(rings)).max(axis=(1, 2))
    sides = 16 * np.ceil((reach + protocol.MARGIN_PX) / 8).astype(np.intp)
    usable &= _plausible(rings, sides)

    values = np.full((len(rings), protocol.STARTS, len(FEATURES)), np.nan)

    def pictures(alike: Ints) -> Floats32:
        side = sides.item(alike[0])
        corners = middles[alike] - complex(side, side) / 2
        return np.stack([_picture(field, corner, side, scale) for corner in corners])

    def run(batch: Ints) -> None:
        stacks = [pictures(alike) for alike in _runs_of(batch, sides[batch])]
        values[batch] = protocol.run(stacks, rings[batch] + (0.5 + 0.5j) * sides[batch, None])

    by_size = np.flatnonzero(usable)[sides[usable].argsort(kind="stable")]
    batches = _runs_of(by_size, sides[by_size].cumsum() // _BATCH_ROWS)
    # A process that is one of many has told OpenCV to keep to one core.
    threads = min(cv2.getNumThreads(), _MOST_THREADS, 1 + len(by_size) // _NUCLEI_A_THREAD)
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(run, batches))
    return values


def _runs_of(items: Ints, keys: Ints) -> list[Ints]:
    """The items, cut wherever their key changes."""
    return np.split(items, np.flatnonzero(np.diff(keys)) + 1) if len(items) else []


def rings_of(outlines: Sequence[Outline]) -> Rings:
    """The outlines as they are measured, and as the field's edge is judged to cut them."""
    return geometry.as_rings(outlines, _RING_POINTS)


def _plausible(rings: Rings, sides: Ints) -> Bools:
    """Whether each could be a nucleus: not a speck, a sliver, a scribble or a whole region."""
    perimeters = geometry.perimeters(rings)
    wide = 4 * geometry.signed_areas(rings) > _LEAST_WIDTH_PX * perimeters
    return np.asarray(wide & (perimeters < 4 * sides) & (sides <= _MOST_PICTURE_PX))


def _picture(field: Field, corner: complex, side: int, scale: float) -> Floats32:
    """A square of the field in grey, as the cohort's camera would have sampled it.

    Its corner and side are in the cohort's pixels. At the cohort's own scale nothing is
    interpolated. From a field over twice as fine, each pixel gathers light from about its own area;
    short of that the optics have blurred enough, and more would lower the texture.
    """
    pad = 0 if scale == 1 else 3 + math.ceil(1 / scale)
    left, top = (max(math.floor(at / scale) - pad, 0) for at in (corner.real, corner.imag))
    right, bottom = (math.ceil((at + side) / scale) + pad for at in (corner.real, corner.imag))
    grey = as_grey(field.pixels[top:bottom, left:right])
    if scale == 1 and grey.shape == (side, side):
        return grey
    aperture = math.sqrt(max(scale**-2 - 4, 0) / 12)
    origin = (corner + (0.5 + 0.5j)) / scale - complex(left + 0.5, top + 0.5)
    sampled = cv2.warpAffine(
        cv2.GaussianBlur(grey, (0, 0), aperture) if aperture else grey,
        np.array([[1 / scale, 0, origin.real], [0, 1 / scale, origin.imag]]),
        (side, side),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(sampled, np.float32)
