"""What a person can do to a field's nuclei, as functions from one field to the next."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import shapely

from xcyt.case import OutlinedField
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Outline

from ..canvas.index import NucleusIndex, box_of

REDRAW_IOU = 0.3
"""An outline that overlaps another by more is a second try at the same nucleus."""


def redrawn_by(outline: Outline, near: Sequence[Nucleus]) -> Nucleus | None:
    """The nucleus that a new outline replaces, if any."""
    if not near:
        return None
    new = shapely.make_valid(shapely.Polygon(outline))
    old = _shapes(near)
    iou = shapely.area(shapely.intersection(new, old)) / shapely.area(shapely.union(new, old))
    return near[int(iou.argmax())] if iou.max() > REDRAW_IOU else None


def crossed_by(stroke: Outline, near: Sequence[Nucleus]) -> Nucleus | None:
    """The nucleus that holds the longest part of a stroke, if any holds some."""
    if not near:
        return None
    inside = shapely.length(shapely.intersection(shapely.LineString(stroke), _shapes(near)))
    return near[int(inside.argmax())] if inside.max() > 0 else None


def reshaped(nucleus: Nucleus, outline: Outline) -> Nucleus:
    """The nucleus with a person's outline. It counts, unless that person had left it out."""
    excluded = Exclusion.LEFT_OUT if nucleus.excluded is Exclusion.LEFT_OUT else None
    return replace(nucleus, outline=outline, features=None, edited=True, excluded=excluded)


def put(
    outlined: OutlinedField, nuclei: Sequence[Nucleus], *, replacing: Collection[str] = ()
) -> OutlinedField:
    """With `nuclei` measured and in the place of those with their ids, or else at the end."""
    fresh = {nucleus.id: nucleus for nucleus in measured(outlined.field, nuclei)}
    kept = [fresh.pop(old.id, old) for old in outlined.nuclei if old.id not in replacing]
    return replace(outlined, nuclei=(*kept, *fresh.values()))


def with_imported(outlined: OutlinedField, nuclei: Sequence[Nucleus]) -> OutlinedField:
    """With a file's nuclei. Each replaces any outline of the same nucleus, so none counts twice."""
    index = NucleusIndex(outlined.nuclei)
    doubled = (redrawn_by(new.outline, index.touching(box_of(new.outline))) for new in nuclei)
    return put(
        outlined,
        [replace(nucleus, edited=True) for nucleus in nuclei],
        replacing={old.id for old in doubled if old is not None},
    )


def without(outlined: OutlinedField, nuclei: Sequence[Nucleus]) -> OutlinedField:
    """With `nuclei` deleted, and remembered so that detection leaves them deleted."""
    gone = {nucleus.id for nucleus in nuclei}
    return replace(
        outlined,
        nuclei=tuple(nucleus for nucleus in outlined.nuclei if nucleus.id not in gone),
        deleted=(*outlined.deleted, *(nucleus.outline for nucleus in nuclei)),
    )


def ruled(outlined: OutlinedField, nuclei: Sequence[Nucleus], *, count: bool) -> OutlinedField:
    """With `nuclei` brought in or left out. Those that cannot be measured stay as they are."""
    return put(
        outlined,
        [
            replace(nucleus, excluded=None if count else Exclusion.LEFT_OUT, edited=True)
            for nucleus in nuclei
            if not (nucleus.excluded and nucleus.excluded.final)
        ],
    )


def _shapes(nuclei: Sequence[Nucleus]) -> list[shapely.Geometry]:
    return [shapely.make_valid(shapely.Polygon(nucleus.outline)) for nucleus in nuclei]
