"""Which of the nuclei found should count: whole, separate, sharp ones that may be epithelial.

Size, pallor and irregularity are what tell a cancer, so the rules ask only whether an outline is
sound. Each is judged by lengths that are the same for the whole field, or by a share of its own
edge. The limits were chosen on NuCLS's validation hospitals and on rendered smears.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from xcyt.arrays import Bools, Floats
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry, snake
from xcyt.nuclei.detection.network import Proposals
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.nucleus import CellType, Exclusion

LEAST_CONFIDENCE = 0.55
_LESS_IF_EPITHELIAL = 0.1
SURE = 0.66
"""Below this confidence an outline is wrong about as often as right."""
_MOST_MARKED = 0.05
_MOST_OVERLAP = 0.35
_MOST_BLUR = 1.75
"""Below this, a wide edge is more often that of a pale nucleus than of one out of focus."""
_MOST_ELONGATION = 3.2
_SMALLEST = 0.55
"""Of the median diameter of the sure ones."""
_BATCH = 4096


def worth_showing(seen: Proposals, least_confidence: float) -> Proposals:
    """One proposal a nucleus, less the doubtful ones that would only be clutter.

    One that looks epithelial needs less confidence, if it does not lie over a firmer one. One that
    is not sure must not be a speck beside those that are.
    """
    needed = least_confidence - _LESS_IF_EPITHELIAL * seen.type_chances[:, 0]
    found = seen[seen.confidence > needed].distinct()
    firm, sure = found.confidence > least_confidence, found.confidence >= SURE
    clear = firm | (_overlap(found.rings, firm) < _MOST_OVERLAP)
    speck_px = _SMALLEST * np.median(found.diameters[sure]) if sure.any() else 0
    return found[sure | (clear & (found.diameters > speck_px))]


def exclusions(
    field: Field, found: Proposals, types: Sequence[CellType], cut: Bools
) -> list[Exclusion | None]:
    """The first reason, if any, for which a cytologist would pass over each nucleus.

    `cut` says which the field's edge cuts.
    """
    if not len(found):
        return []
    may_count = np.array([cell_type.may_count for cell_type in types])
    # White cells and specks are smaller and crisper, and must not set the standard for the rest.
    sure = found.confidence >= SURE
    usual = next(each for each in (may_count & sure, may_count, ~may_count) if each.any())
    usual_px = float(np.median(found.diameters[usual]))
    widths = _edge_widths(field, found.rings, band_px=max(3.0, 0.2 * usual_px))
    drawn_out = _elongation(found) > _MOST_ELONGATION
    faults: dict[Exclusion | None, Bools] = {
        Exclusion.CUT: cut,
        Exclusion.MARKED: found.marked > _MOST_MARKED,
        Exclusion.CELL_TYPE: ~may_count,
        Exclusion.DISTORTED: drawn_out | (found.diameters < _SMALLEST * usual_px),
        Exclusion.CROWDED: _overlap(found.rings, sure) > _MOST_OVERLAP,
        Exclusion.BLURRED: widths > _MOST_BLUR * np.quantile(widths[usual], 0.25),
        Exclusion.UNSURE: ~sure,
        None: np.ones(len(found), bool),
    }
    reasons = list(faults)
    return [reasons[first] for first in np.argmax(list(faults.values()), axis=0)]


def _elongation(found: Proposals) -> Floats:
    """The ratio of the axes of an ellipse with the same length and area."""
    one_half, other_half = np.split(found.rings, 2, axis=1)
    return np.asarray((np.abs(one_half - other_half).max(axis=1) / found.diameters) ** 2)


def _overlap(rings: Rings, trusted: Bools) -> Floats:
    """The share of each outline that lies inside others that are `trusted`."""
    polygons = shapely.polygons(geometry.as_points(rings))
    probes = rings[:, ::2]
    pairs = shapely.STRtree(polygons).query(polygons)
    own, other = pairs[:, (pairs[0] != pairs[1]) & trusted[pairs[1]]]
    covered = np.zeros(probes.shape, bool)
    inside = shapely.contains_xy(polygons[other, None], probes.real[own], probes.imag[own])
    np.logical_or.at(covered, own, inside)
    return np.asarray(covered.mean(axis=1))


def _edge_widths(field: Field, rings: Rings, *, band_px: float) -> Floats:
    """The rise in brightness across each outline, over its steepest slope."""
    offsets = np.linspace(-band_px, band_px, 13, dtype=np.float32)
    grey = np.concatenate(
        [
            snake.profiles(field, batch[:, ::3], geometry.normals(batch)[:, ::3], offsets)
            for batch in np.split(rings, range(_BATCH, len(rings), _BATCH))
        ]
    )
    steepest = np.diff(grey, axis=2).max(axis=2).clip(0).sum(axis=1) / (offsets[1] - offsets[0])
    return np.asarray(np.ptp(grey, axis=2).sum(axis=1) / (steepest + 1e-3), dtype=np.float64)
