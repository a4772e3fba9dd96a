"""Decides which of a file's shapes are nuclei, whatever its format, and counts the others."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely

from xcyt.arrays import Bools, Ints
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.classes import read_class
from xcyt.nuclei.formats.shapes import NotNucleus, Shape, Shapes, check_count, check_points
from xcyt.nuclei.geometry import as_outlines, joined, polygons
from xcyt.nuclei.nucleus import CellType, Nucleus
from xcyt.nuclei.overlap import check_depth

_NUCLEUS = re.compile(r"nucle(?!ol)|kern\b|noyau")
_CELL_EDGE = re.compile(r"\b(cyto(plasma?)?|cytoplasme|zytoplasma|membrane|whole cell)\b")
_OTHER = re.compile(
    r"\b(stroma|region|area|tissue|background|glass|necrosis|art[ei]fact|debris|fat|adipose|blood"
    r"|rbc|red cell|erythrocyte|vessel|mucin|cluster|clump|bubble|fold|ink|nucleol(us|i)|ignored?"
    r"|excluded?)s?\b"
)
_BOX_FILL = 0.98
_ROUNDEST_BOX = 0.89
"""4π area / perimeter². No shape that fills so much of a rectangle is rounder."""
_LEAST_INSIDE, _MOST_OF_HOLDER = 0.9, 0.75
"""One outline holds another if that much of the other is inside it, and is that much smaller."""
_TISSUE = 4
"""Of the usual outline's area. "Stroma" names a type of cell, and past this size a region."""
_SPECK = 0.25
"""Of the usual outline's area. One so small inside another is taken for a nucleolus."""


def nuclei_among(shapes: Shapes, field: Field | None) -> tuple[list[Nucleus], Counter[NotNucleus]]:
    """The repaired outlines that class, form and place show to be nuclei, and a tally of the rest.

    Raises:
        InputError: They are past a limit, or most lie outside `field`.
    """
    check_count(len(shapes))
    tally = Counter(each for each in shapes if isinstance(each, NotNucleus))
    kept = [each for each in shapes if isinstance(each, Shape)]
    check_points(sum(len(each.outline) for each in kept))
    if kept and not np.isfinite(np.concatenate([each.outline for each in kept])).all():
        raise InputError("an outline has a coordinate that is not a number")

    def drop(reasons: Sequence[NotNucleus | None]) -> list[Shape]:
        tally.update(filter(None, reasons))
        return [shape for shape, reason in zip(kept, reasons, strict=True) if reason is None]

    names_nuclei = any(_NUCLEUS.search(kind.casefold()) for kind in {each.kind for each in kept})
    kept = drop([_by_class(each.kind, names_nuclei) for each in kept])
    seen: dict[bytes, Shape] = {}
    firsts = (seen.setdefault(each.outline.tobytes(), each) is each for each in kept)
    kept = drop([None if first else NotNucleus.REPEAT for first in firsts])
    check_depth([each.outline for each in kept])
    repaired = _repaired(kept)
    tally[NotNucleus.NO_AREA] += len(kept) - len(repaired)
    kept = repaired
    if field is not None and kept:
        kept = drop(_by_place(kept, field))
    kept = drop(_by_form(kept))
    return [each.nucleus() for each in kept], +tally


@lru_cache(maxsize=1024)
def _by_class(kind: str, names_nuclei: bool) -> NotNucleus | None:
    """People call a nucleus a "cell" too, unless the file has another class for nuclei."""
    words = re.sub(r"[\W\d_]+", " ", kind.casefold()).strip()
    cell_type, excluded = read_class(kind)
    if excluded:
        return None
    if cell_type is not CellType.UNKNOWN and not kind.strip().endswith("*"):
        # Under a type of cell, as in `Tumor: Cytoplasm`, the other parts may still rule it out.
        parts = [part for part in kind.split(":") if read_class(part)[0] is CellType.UNKNOWN]
        return _by_class(":".join(parts), names_nuclei)
    if kind.strip().endswith("*"):  # QuPath's mark of a class that is never measured.
        return NotNucleus.CLASS
    if _NUCLEUS.search(words):
        return None
    if _CELL_EDGE.search(words) or (names_nuclei and words in ("cell", "cells", "cell boundary")):
        return NotNucleus.CELL
    return NotNucleus.CLASS if _OTHER.search(words) else None


def _repaired(shapes: Sequence[Shape]) -> list[Shape]:
    """Those that enclose something, as simple polygons."""
    try:
        outlines = as_outlines([each.outline for each in shapes])
    except InputError:
        if len(shapes) == 1:
            return []
        return [shape for each in shapes for shape in _repaired([each])]
    return [Shape(outline, *shape[1:]) for shape, outline in zip(shapes, outlines, strict=True)]


def _by_place(shapes: Sequence[Shape], field: Field) -> list[NotNucleus | None]:
    points, starts = joined([each.outline for each in shapes])
    x, y = points.T
    within = (x > 0) & (x < field.width) & (y > 0) & (y < field.height)
    inside = np.logical_or.reduceat(within, starts).tolist()
    # A slide's file rightly holds outlines beyond any one field of it.
    needed = 1 if field.region else len(shapes) / 2
    if sum(inside) < needed:
        raise InputError(
            f"{len(shapes) - sum(inside):,} of its {len(shapes):,} outlines lie outside "
            f"{field.name or 'the field'} ({field.width} × {field.height} pixels); "
            "they belong to another image, or are not in its pixels"
        )
    return [None if is_inside else NotNucleus.OUTSIDE for is_inside in inside]


def _by_form(shapes: Sequence[Shape]) -> list[NotNucleus | None]:
    """A box is no nucleus; nor is an outline round one other (a cell) or several (a region).

    Where most of one class are cells, so are the rest, whose nucleus was not outlined.
    """
    if not shapes:
        return []
    drawn = polygons([each.outline for each in shapes])
    areas = shapely.area(drawn)
    boxes = _are_boxes(drawn) & [not each.traced for each in shapes]
    outer, inner = _holding(drawn, ~boxes)

    alone, specks = ~boxes, np.zeros(len(shapes), bool)
    alone[outer] = alone[inner] = False
    if 2 * alone.sum() > len(shapes):
        usual = np.median(areas[alone])
        specks[inner[(areas[inner] < _SPECK * usual) & (areas[outer] < usual / _SPECK**2)]] = True
    called = np.array([bool(_NUCLEUS.search(each.kind.casefold())) for each in shapes])
    specks[inner[called[outer] & ~called[inner]]] = True
    held = np.bincount(outer[~specks[inner]], minlength=len(shapes))
    kinds = [each.kind for each in shapes]
    members, holders = Counter(kinds), Counter(kinds[at] for at in np.flatnonzero(held == 1))
    cells = {kind for kind, count in holders.items() if kind and 2 * count > members[kind]}
    tissues = {kind for kind in members if _OTHER.search(kind.casefold())}
    findings = {
        NotNucleus.CLASS: (areas > _TISSUE * np.median(areas))
        & [kind in tissues for kind in kinds],
        NotNucleus.BOX: boxes,
        NotNucleus.REGION: held > 1,
        NotNucleus.CELL: (held == 1) | [kind in cells for kind in kinds],
        NotNucleus.SPECK: specks,
    }
    reasons = [*findings, None]
    return [reasons[at] for at in np.argmax([*findings.values(), np.ones(len(shapes))], axis=0)]


def _holding(drawn: np.ndarray, among: Bools) -> tuple[Ints, Ints]:
    """The pairs of which the first holds the second.

    Hulls are compared, since in a mask a nucleus at its cell's edge is a bite out of the cytoplasm.
    """
    areas, centres = shapely.area(drawn), shapely.centroid(drawn)
    outer, inner = shapely.STRtree(centres).query(drawn)
    near = (outer != inner) & among[inner] & among[outer]
    outer, inner = outer[near], inner[near]
    holders, which = np.unique(outer, return_inverse=True)
    hulls = shapely.convex_hull(drawn[holders])[which]
    possible = areas[inner] < _MOST_OF_HOLDER * shapely.area(hulls)
    possible[possible] = shapely.contains(hulls[possible], centres[inner[possible]])
    outer, inner, hulls = outer[possible], inner[possible], hulls[possible]
    inside = shapely.contains(hulls, drawn[inner])
    shared = shapely.area(shapely.intersection(hulls[~inside], drawn[inner[~inside]]))
    inside[~inside] = shared >= _LEAST_INSIDE * areas[inner[~inside]]
    return outer[inside], inner[inside]


def _are_boxes(drawn: np.ndarray) -> Bools:
    """Whether each polygon all but fills the smallest rectangle, at any angle, that holds it."""
    areas = shapely.area(drawn)
    boxes: Bools = 4 * np.pi * areas < _ROUNDEST_BOX * shapely.length(drawn) ** 2
    boxes[boxes] = areas[boxes] > _BOX_FILL * shapely.area(shapely.oriented_envelope(drawn[boxes]))
    return boxes
