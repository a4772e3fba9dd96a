"""A person's edits to a field's nuclei, and how a new detection joins what is already there."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import ops

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry, snake
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus, Outline, Outlined, Source
from xcyt.nuclei.overlap import same_nucleus, valid_polygons

F = TypeVar("F", bound=Outlined)

_SMALLEST_DRAWN_AREA_PX = 12
_SLIVER = 0.08
"""A piece with less than this share of a nucleus's area is a slip of the hand."""
_WIDEST_GAP = 0.35
"""In radii of the merged nucleus."""
_REACH = 0.3


def put(outlined: F, nuclei: Sequence[Nucleus], *, replacing: Collection[str] = ()) -> F:
    """The field with `nuclei` measured, each in the place of the one with its id, or at the end.

    Nuclei whose ids are in `replacing` are dropped.
    """
    fresh = {nucleus.id: nucleus for nucleus in measured(outlined.field, nuclei)}
    kept = [fresh.pop(old.id, old) for old in outlined.nuclei if old.id not in replacing]
    return outlined.with_nuclei([*kept, *fresh.values()])


def with_imported(outlined: F, nuclei: Sequence[Nucleus]) -> F:
    """The field with a file's nuclei. Each replaces any outline of the same nucleus."""
    _, old, _ = same_nucleus([n.outline for n in nuclei], [n.outline for n in outlined.nuclei])
    imported = [replace(nucleus, edited=True) for nucleus in nuclei]
    return put(outlined, imported, replacing={outlined.nuclei[index].id for index in old})


def without(outlined: F, nuclei: Sequence[Nucleus]) -> F:
    """The field with `nuclei` deleted, and remembered so that detection leaves them deleted."""
    gone = {nucleus.id for nucleus in nuclei}
    kept = (nucleus for nucleus in outlined.nuclei if nucleus.id not in gone)
    return outlined.with_nuclei(kept, deleted=(nucleus.outline for nucleus in nuclei))


def set_counted(outlined: F, nuclei: Sequence[Nucleus], *, count: bool) -> F:
    """The field with `nuclei` counted or left out. Any that cannot be measured stay as they are.

    So do those of another cell type, unless all are: to count them is to call them epithelial.
    """
    free = [nucleus for nucleus in nuclei if not (nucleus.excluded and nucleus.excluded.final)]
    if count and not any(nucleus.cell_type.may_count for nucleus in free):
        free = [replace(nucleus, cell_type=CellType.EPITHELIAL) for nucleus in free]
    excluded = None if count else Exclusion.LEFT_OUT
    ruled = [replace(n, excluded=excluded, edited=True) for n in free if n.cell_type.may_count]
    return put(outlined, ruled)


def set_type(outlined: F, nuclei: Sequence[Nucleus], cell_type: CellType) -> F:
    """The field with a person's type for `nuclei`, which detection will not change.

    One that was left out only for its type counts if the new type may.
    """
    return put(outlined, [replace(each, cell_type=cell_type, edited=True) for each in nuclei])


def reshaped(nucleus: Nucleus, outline: Outline) -> Nucleus:
    """The nucleus with a person's outline. It counts, unless a person or its type left it out."""
    excluded = Exclusion.LEFT_OUT if nucleus.excluded is Exclusion.LEFT_OUT else None
    return replace(nucleus, outline=outline, features=None, edited=True, excluded=excluded)


def outline_from_stroke(stroke: ArrayLike) -> Outline | None:
    """A stroke of the mouse closed into an outline; None if it encloses next to nothing."""
    try:
        outline = geometry.as_outline(stroke)
    except InputError:
        return None
    return outline if geometry.area(outline) >= _SMALLEST_DRAWN_AREA_PX else None


def comes_in_on_click(nucleus: Nucleus) -> bool:
    """Whether a click should count it: it could count, and no person gave it its type."""
    if nucleus.excluded is None or nucleus.excluded.final:
        return False
    return nucleus.cell_type.may_count or not nucleus.edited


def redrawn(nucleus: Nucleus, outline: Outline) -> Nucleus:
    """`reshaped`, for a line drawn right round it, which overrules the detector's type too."""
    if not nucleus.edited and not nucleus.cell_type.may_count:
        nucleus = replace(nucleus, cell_type=CellType.UNKNOWN)
    return reshaped(nucleus, outline)


def made_from(nuclei: Sequence[Nucleus], outline: Outline) -> Nucleus:
    """A person's new nucleus, split from or merged of `nuclei`, with their type if they agree."""
    types = {nucleus.cell_type for nucleus in nuclei}
    cell_type = types.pop() if len(types) == 1 else CellType.UNKNOWN
    return Nucleus(outline=outline, edited=True, cell_type=cell_type)


def redrawn_by(outline: Outline, near: Sequence[Nucleus]) -> Nucleus | None:
    """The nucleus that a new outline replaces, if any."""
    _, same, overlap = same_nucleus([outline], [nucleus.outline for nucleus in near])
    return near[int(same[overlap.argmax()])] if len(same) else None


def crossed_by(stroke: Outline, near: Sequence[Nucleus]) -> Nucleus | None:
    """The nucleus that holds the longest part of a stroke, if any holds some."""
    shapes = valid_polygons([nucleus.outline for nucleus in near])
    inside = shapely.length(shapely.intersection(shapely.LineString(stroke), shapes))
    return near[int(inside.argmax())] if inside.any() else None


def split(field: Field, outline: Outline, stroke: ArrayLike) -> list[Outline]:
    """Cut one outline in two or more along a stroke, which may stop a little short of its edge.

    Raises:
        InputError: The stroke does not cut it.
    """
    whole = shapely.Polygon(outline)
    radius = np.sqrt(whole.area / np.pi)
    points = np.asarray(stroke, dtype=np.float64).reshape(-1, 2)
    pieces = []
    if len(np.unique(points, axis=0)) > 1:
        parts = ops.split(whole, _prolonged(shapely.LineString(points), 0.6 * radius)).geoms
        pieces = [part for part in parts if part.area > _SLIVER * whole.area]
    if len(pieces) < 2:
        raise InputError("To split an outline, draw a line right across it, between the nuclei.")
    return snake.refine(field, [piece.exterior.coords for piece in pieces], reach=_REACH)


def merge(field: Field, outlines: Sequence[Outline]) -> Outline:
    """One outline round pieces of the same nucleus.

    Raises:
        InputError: There are fewer than two, or they lie apart.
    """
    if len(outlines) < 2:
        raise InputError("To merge outlines, select two or more pieces of one nucleus.")
    pieces = shapely.union_all(valid_polygons(outlines))
    radius = np.sqrt(pieces.area / np.pi)
    if pieces.buffer(_WIDEST_GAP * radius / 2).geom_type != "Polygon":
        raise InputError("These outlines lie apart. Merge only pieces of one nucleus that touch.")
    closed = pieces.buffer(2 * radius).buffer(-1.98 * radius)
    whole = closed if closed.geom_type == "Polygon" else pieces.convex_hull
    return snake.refine(field, [whole.exterior.coords], reach=_REACH)[0]


def reconcile(
    existing: Sequence[Nucleus],
    found: Sequence[Nucleus],
    *,
    region: tuple[int, int, int, int] | None = None,
    deleted: Sequence[Outline] = (),
) -> tuple[Nucleus, ...]:
    """The nuclei of a field after detection has run on it again.

    What a person drew, imported, changed or deleted stands; only untouched detections give way.

    Args:
        region: The x, y, width and height that was searched, if it was not the whole field.
    """
    kept = [nucleus for nucleus in existing if not _gives_way(nucleus, region)]
    standing = [*(nucleus.outline for nucleus in kept), *deleted]
    taken = set(same_nucleus([nucleus.outline for nucleus in found], standing)[0].tolist())
    return (*kept, *(nucleus for index, nucleus in enumerate(found) if index not in taken))


def awaits_detection(nuclei: Sequence[Nucleus], deleted: Sequence[Outline]) -> bool:
    """Whether a field with these nuclei and deletions has never been outlined."""
    return not nuclei and not deleted


def _gives_way(nucleus: Nucleus, region: tuple[int, int, int, int] | None) -> bool:
    if nucleus.source is not Source.DETECTED or nucleus.edited:
        return False
    if nucleus.excluded is Exclusion.OTHER_GROUP:  # Or the field would take in its neighbours.
        return False
    if region is None:
        return True
    left, top, width, height = region
    x, y = geometry.centroid(nucleus.outline)
    return left <= x < left + width and top <= y < top + height


def _prolonged(line: shapely.LineString, by: float) -> shapely.LineString:
    """The line, carried straight on past both ends."""
    points = geometry.as_complex(shapely.get_coordinates(line))
    inner = shapely.line_interpolate_point(line, [0.3, 0.7], normalized=True)
    ends = points[[0, -1]]
    heading = np.angle(ends - geometry.as_complex(shapely.get_coordinates(inner)))
    before, after = ends + by * np.exp(1j * heading)
    return shapely.LineString(geometry.as_points(np.array([before, *points, after])))
