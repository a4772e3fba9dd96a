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
from xcyt.nuclei.measurement import measure
from xcyt.nuclei.nucleus import CellType, Exclusion

_SURE = 0.66
"""Below this confidence an outline is wrong about as often as right."""
_MOST_OVERLAP = 0.35
_MOST_BLUR = 1.75
"""Below this, a wide edge is more often that of a pale nucleus than of one out of focus."""
_MOST_ELONGATION = 3.2
_SMALLEST = 0.55
"""Of the median diameter of those that may count."""
_BATCH = 4096


def exclusions(field: Field, found: Proposals, types: Sequence[CellType]) -> list[Exclusion | None]:
    """The first reason, if any, for which a cytologist would pass over each nucleus."""
    if not len(found):
        return []
    may_count = np.array([cell_type.may_count for cell_type in types])
    # White cells are smaller and crisper, and must not set the standard for the rest.
    usual = may_count if may_count.any() else ~may_count
    usual_px = float(np.median(found.diameters[usual]))
    widths = _edge_widths(field, found.rings, band_px=max(3.0, 0.2 * usual_px))
    drawn_out = _elongation(found) > _MOST_ELONGATION
    faults: dict[Exclusion | None, Bools] = {
        Exclusion.CUT: measure.cut_by_edge(field, found.rings),
        Exclusion.MARKED: found.marked > 0,
        Exclusion.CELL_TYPE: ~may_count,
        Exclusion.DISTORTED: drawn_out | (found.diameters < _SMALLEST * usual_px),
        Exclusion.CROWDED: _overlap(found.rings) > _MOST_OVERLAP,
        Exclusion.BLURRED: widths > _MOST_BLUR * np.quantile(widths[usual], 0.25),
        Exclusion.UNSURE: found.confidence < _SURE,
        None: np.ones(len(found), bool),
    }
    reasons = list(faults)
    return [reasons[first] for first in np.argmax(list(faults.values()), axis=0)]


def _elongation(found: Proposals) -> Floats:
    """The ratio of the axes of an ellipse with the same length and area."""
    one_half, other_half = np.split(found.rings, 2, axis=1)
    return np.asarray((np.abs(one_half - other_half).max(axis=1) / found.diameters) ** 2)


def _overlap(rings: Rings) -> Floats:
    """The share of each outline that lies inside another."""
    polygons = shapely.polygons(geometry.as_points(rings))
    probes = rings[:, ::2]
    pairs = shapely.STRtree(polygons).query(polygons)
    own, other = pairs[:, pairs[0] != pairs[1]]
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
