"""Outlines to and from other programs: QuPath GeoJSON, ImageJ ROIs and label images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from xcyt.atomic import replacing
from xcyt.errors import InputError
from xcyt.imaging.decoding import reading
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.shapes import MOST_BYTES, Shapes, check_count
from xcyt.nuclei.geometry import as_outline
from xcyt.nuclei.nucleus import Nucleus
from xcyt.nuclei.placement import counted_once

GEOJSON = (".geojson", ".json")
IMAGEJ = (".zip", ".roi")
LABELS = (".png", ".tif", ".tiff")
SUFFIXES = GEOJSON + IMAGEJ + LABELS


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The nuclei in a file.

    Attributes:
        passed_over: How many of its objects were not nuclei of the field: points, lines, regions
            drawn round nuclei, repeats, and shapes that lie elsewhere.
    """

    nuclei: tuple[Nucleus, ...]
    passed_over: int


def read_outlines(path: str | Path, field: Field | None = None) -> Imported:
    """Read outlines in the format that the suffix names, checked against `field` if it is given.

    Raises:
        InputError: One line naming the file and the cause.
    """
    path = Path(path)
    with reading(path):
        shapes = _read_shapes(path, field)
        check_count(len(shapes))
        nuclei = _without_regions(_repaired(shapes))
        if field is not None:
            nuclei = _within(field, nuclei)
    return Imported(nuclei=tuple(counted_once(nuclei)), passed_over=len(shapes) - len(nuclei))


def write_outlines(path: str | Path, nuclei: Sequence[Nucleus], field: Field) -> None:
    """Write outlines in the format that the suffix names.

    GeoJSON and ImageJ files keep which nuclei are left out. A label image cannot, so it holds
    only those that count.
    """
    try:
        suffix = _known_suffix(Path(path))
        if suffix in LABELS and Path(path).is_file():
            _spare_picture(Path(path))
        with replacing(path) as temporary:
            if suffix in GEOJSON:
                from xcyt.nuclei.formats.geojson import write_geojson as write
            elif suffix in IMAGEJ:
                from xcyt.nuclei.formats.imagej import write_rois as write
            else:
                from xcyt.nuclei.formats.labels import write_labels as write
            write(temporary, nuclei, field)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _spare_picture(path: Path) -> None:
    """A label image shares its suffix with the smears beside it, and must never replace one."""
    try:
        read_outlines(path)
    except InputError:
        raise InputError("it exists and is not a label image; choose another name") from None


def _known_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a file of outlines ends in one of {', '.join(SUFFIXES)}")
    return path.suffix.lower()


def _read_shapes(path: Path, field: Field | None) -> Shapes:
    size = path.stat().st_size
    suffix = _known_suffix(path)
    if size == 0:
        raise InputError("it is empty")
    if size > MOST_BYTES:
        raise InputError(f"a file of outlines may be at most {MOST_BYTES // 10**6} MB")
    if suffix in GEOJSON:
        from xcyt.nuclei.formats.geojson import read_geojson as read
    elif suffix in IMAGEJ:
        from xcyt.nuclei.formats.imagej import read_rois as read
    else:
        from xcyt.nuclei.formats.labels import read_labels as read
    return read(path, field)


def _repaired(shapes: Shapes) -> list[Nucleus]:
    """Those that enclose something, each once."""
    nuclei: dict[bytes, Nucleus] = {}
    for shape in filter(None, shapes):
        try:
            outline = as_outline(shape.outline)
        except InputError:
            continue
        nuclei.setdefault(outline.tobytes(), replace(shape, outline=outline))
    return list(nuclei.values())


def _without_regions(nuclei: list[Nucleus]) -> list[Nucleus]:
    """An outline round two or more others marks an area that was searched, not a nucleus."""
    if not nuclei:
        return nuclei
    polygons = [shapely.Polygon(nucleus.outline) for nucleus in nuclei]
    around, _ = shapely.STRtree(polygons).query(polygons, predicate="contains_properly")
    held = np.bincount(around, minlength=len(nuclei))
    return [nucleus for nucleus, count in zip(nuclei, held, strict=True) if count < 2]


def _within(field: Field, nuclei: list[Nucleus]) -> list[Nucleus]:
    size = (field.width, field.height)
    inside = [n for n in nuclei if ((n.outline > 0) & (n.outline < size)).all(axis=1).any()]
    # A slide's file rightly holds outlines beyond any one field of it.
    needed = min(len(nuclei), 1) if field.region else len(nuclei) / 2
    if len(inside) < needed:
        raise InputError(
            f"{len(nuclei) - len(inside):,} of its {len(nuclei):,} outlines lie outside "
            f"{field.name or 'the field'} ({field.width} × {field.height} pixels); "
            "they belong to another image, or are not in its pixels"
        )
    return inside
