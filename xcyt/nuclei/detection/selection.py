"""Which of the nuclei found should count: the whole, separate, sharp ones.

Size is what tells a cancer, so no rule here may be harder on a large nucleus than on a small one.
Each is judged by lengths that are the same for the whole field, or by a share of its own edge.
"""

import numpy as np
import shapely

from xcyt.arrays import Bools, Floats
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry, snake
from xcyt.nuclei.detection.network import Proposals
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement import measure
from xcyt.nuclei.nucleus import Exclusion

_SURE = 0.835
"""For a circle. At the usual elongation it is 0.8, which best parts good outlines from poor."""
_DOUBT_PER_LOG_ELONGATION = 0.11
"""The network is this much less sure of long nuclei, though as often right. One limit for all
shapes would favour the round ones."""
_MOST_CONTACT = 0.25
_MOST_BLUR = 1.5
"""An edge this much wider goes with a loss of texture as large as the cohort's whole SD."""
_MOST_ELONGATION = 3.2
_SMALLEST = 0.66
"""Of the median diameter: three SDs below it, at the spread within one of the cohort's cancers."""
_BATCH = 4096


def exclusions(field: Field, found: Proposals) -> list[Exclusion | None]:
    """The first reason, if any, for which a cytologist would pass over each nucleus."""
    if not len(found):
        return []
    usual_px = float(np.median(found.diameters))
    elongation = _elongation(found)
    sure = _SURE - _DOUBT_PER_LOG_ELONGATION * np.log(elongation)
    drawn_out = elongation > _MOST_ELONGATION
    fragment = found.diameters < _SMALLEST * usual_px
    faults = {
        Exclusion.CUT: measure.cut_by_edge(field, found.rings),
        Exclusion.DISTORTED: drawn_out | fragment,
        Exclusion.CROWDED: _contact(found.rings, within_px=0.06 * usual_px) > _MOST_CONTACT,
        Exclusion.BLURRED: _blurred(field, found.rings, band_px=max(3.0, 0.2 * usual_px)),
        Exclusion.UNSURE: found.confidence < sure,
    }
    return [
        next((reason for reason, faulty in faults.items() if faulty[index]), None)
        for index in range(len(found))
    ]


def _elongation(found: Proposals) -> Floats:
    """The ratio of the axes of an ellipse with the same length and area."""
    one_half, other_half = np.split(found.rings, 2, axis=1)
    return np.asarray((np.abs(one_half - other_half).max(axis=1) / found.diameters) ** 2)


def _contact(rings: Rings, *, within_px: float) -> Floats:
    """The share of each outline that touches or lies inside another."""
    polygons = shapely.polygons(geometry.as_points(rings))
    probes = (rings + within_px * geometry.normals(rings))[:, ::2]
    reaches = shapely.linestrings(geometry.as_points(probes))
    pairs = shapely.STRtree(polygons).query(reaches)
    own, other = pairs[:, pairs[0] != pairs[1]]
    touching = np.zeros(probes.shape, bool)
    inside = shapely.contains_xy(polygons[other, None], probes.real[own], probes.imag[own])
    np.logical_or.at(touching, own, inside)
    return np.asarray(touching.mean(axis=1))


def _blurred(field: Field, rings: Rings, *, band_px: float) -> Bools:
    """Whether each edge is much wider than those of the field's sharper nuclei."""
    widths = _edge_widths(field, rings, band_px=band_px)
    return np.asarray(widths > _MOST_BLUR * np.quantile(widths, 0.25))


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
