"""Checks on outlines that came from elsewhere: that each lies on a nucleus, and on its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice

import numpy as np
import shapely

from xcyt.arrays import Bools, Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.measurement.feature_definitions import as_grey
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source
from xcyt.nuclei.overlap import check_depth, same_nucleus, valid_polygons
from xcyt.nuclei.snake import profiles

_FEWEST_JUDGED, _MOST_JUDGED = 7, 32
_FEWEST_COMPARED = 3
_POINTS = 24
_PROBES = np.array([-0.7, -0.5, -0.3, 0.25, 0.35, 0.45], np.float32)
"""In radii from an outline: three inside it, and three outside."""
_LEAST_EVENNESS = 0.7
"""Of the brightening across an outline, its mean over its standard deviation along the way."""
_DEPTHS = np.array([-0.9, -0.8, -0.7, -0.45, -0.38, -0.3, -0.2, 0.2, 0.3], np.float32)
"""From an outline toward its centre at -1: three in its core; two each in body, rim and outside."""
_LEAST_STEP = 15
"""In grey levels. Where the usual outline's core is no darker than its outside, none is judged."""
_GLASS, _TINT, _PALE = 0.12, 0.3, 0.5
"""Of the darkness in the usual outline."""
_CELL_RIM = 0.75
"""Of its core's darkness. A nucleus is dark throughout, and a cell only in the middle."""
_CELL_NUCLEUS = 0.4
"""Of a cell's area, the most that its nucleus takes. Past that, the snake finds the nucleus."""
_HELD = 0.8
"""Of a detected nucleus's area, how much lies in an outline that holds it."""
_LARGE, _REGION_AREA, _VAST = 1.5, 10, 30
"""Of the usual outline's area."""


def stained_and_doubted(
    field: Field | None, nuclei: Sequence[Nucleus]
) -> tuple[list[Nucleus], Bools]:
    """The nuclei that are not on bare glass, and whether each looks like a whole cell or a region.

    Merely large and pale is no ground for doubt, since such a nucleus is what shows a cancer.

    Raises:
        InputError: Most of the outlines are of whole cells.
    """
    darkness = None if field is None else _darkness(field, nuclei)
    if darkness is not None:
        bare = darkness[:, :2].max(axis=1) < _GLASS * np.median(darkness[:, 0])
        nuclei, darkness = list(compress(nuclei, ~bare)), darkness[~bare]
    if len(nuclei) < _FEWEST_COMPARED:
        return list(nuclei), np.zeros(len(nuclei), bool)
    areas = shapely.area(geometry.polygons([nucleus.outline for nucleus in nuclei]))
    times = areas / np.median(areas)
    doubted = times > _VAST
    if field is not None and darkness is not None:
        core, body, rim, outside = darkness.T
        cells = rim < _CELL_RIM * core
        if cells.mean() <= 0.5:
            cells &= times > _LARGE
        cells[cells] = _hold_a_nucleus(field, list(compress(nuclei, cells)))
        if cells.mean() > 0.5:
            raise InputError(
                "most of its outlines are far larger than the nucleus in them, as whole cells "
                "are; export the outlines of the nuclei"
            )
        edgeless = body - outside < _GLASS * np.median(body - outside)
        pale = body < _PALE * np.median(body)
        tinted = np.maximum(core, body) < _TINT * np.median(core)
        doubted |= cells | ((times > _LARGE) & tinted & edgeless)
        doubted |= (times > _REGION_AREA) & (pale | edgeless)
    return list(nuclei), doubted & [not nucleus.excluded for nucleus in nuclei]


def _hold_a_nucleus(field: Field, nuclei: Sequence[Nucleus]) -> Bools:
    """Whether the detector finds a much smaller nucleus in each outline, and no larger one."""
    holds = np.zeros(len(nuclei), bool)
    if not nuclei:
        return holds
    drawn = valid_polygons([nucleus.outline for nucleus in nuclei])
    left, top, right, bottom = map(int, shapely.total_bounds(drawn))
    found = detect(field, region=(left, top, right - left, bottom - top))
    seen = valid_polygons([nucleus.outline for nucleus in found])
    outer, inner = shapely.STRtree(seen).query(drawn, "intersects")
    shared = shapely.area(shapely.intersection(drawn[outer], seen[inner]))
    holds[outer[shared > _HELD * shapely.area(seen[inner])]] = True
    holds[outer[shared > _CELL_NUCLEUS * shapely.area(drawn[outer])]] = False
    return holds


def _darkness(field: Field, nuclei: Sequence[Nucleus]) -> Floats | None:
    """(n, 4): how much darker than glass each outline's core, body, rim and outside are.

    None if they are too few to compare, or do not lie on dark things.
    """
    if len(nuclei) < _FEWEST_COMPARED:
        return None
    rings = geometry.as_rings([nucleus.outline for nucleus in nuclei], _POINTS)
    spokes = rings - geometry.centres(rings)[:, None]
    parts = (slice(at, at + 10_000) for at in range(0, len(rings), 10_000))
    grey = np.concatenate([profiles(field, rings[at], spokes[at], _DEPTHS) for at in parts])
    step = max(4, max(field.width, field.height) // 500)
    glass = np.percentile(as_grey(field.pixels[::step, ::step]), 95)
    zones = [np.median(zone, axis=(1, 2)) for zone in np.split(grey, [3, 5, 7], axis=2)]
    darkness: Floats = glass - np.column_stack(zones)
    return darkness if np.median(darkness[:, 0] - darkness[:, 3]) > _LEAST_STEP else None


def misplaced(field: Field, nuclei: Sequence[Nucleus]) -> bool:
    """Whether most of the drawn and imported outlines miss the nuclei, as another picture's do.

    All the way round a nucleus, the picture is brighter outside than inside.
    """
    given = (each for each in nuclei if each.source is not Source.DETECTED and each.counts)
    sample = list(islice(given, _MOST_JUDGED))
    if len(sample) < _FEWEST_JUDGED:
        return False
    rings = geometry.as_rings([nucleus.outline for nucleus in sample], _POINTS)
    grey = profiles(field, rings, geometry.normals(rings) * geometry.radii(rings), _PROBES)
    inside, outside = np.split(grey, 2, axis=2)
    brightening = (outside - inside).mean(axis=2)
    evenness = brightening.mean(axis=1) / (brightening.std(axis=1) + 1)
    return bool(np.median(evenness) < _LEAST_EVENNESS)


def counted_once(nuclei: Sequence[Nucleus]) -> list[Nucleus]:
    """The nuclei, with each excluded that outlines the same one as another before it."""
    live = [nucleus for nucleus in nuclei if nucleus.excluded is None]
    outlines = [nucleus.outline for nucleus in live]
    check_depth(outlines)
    repeats = {live[later] for later in same_nucleus(outlines, outlines)[0]}
    return [
        replace(nucleus, excluded=Exclusion.CROWDED) if nucleus in repeats else nucleus
        for nucleus in nuclei
    ]
