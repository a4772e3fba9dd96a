"""Outlines to and from other programs: QuPath, ImageJ, labelme, COCO, ImageScope and masks."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xcyt.atomic import replacing
from xcyt.errors import InputError
from xcyt.imaging.decoding import reading
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.filtering import nuclei_among
from xcyt.nuclei.formats.shapes import NotNucleus, Shapes, check_bytes, load_json, zipped_json
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.nuclei.outline_checks import counted_once, stained_and_doubted

GEOJSON = (".geojson", ".json")
IMAGEJ = (".zip", ".roi")
LABELS = (".png", ".tif", ".tiff")
VECTORS = (*GEOJSON, *IMAGEJ, ".xml", ".gz")
SUFFIXES = (*VECTORS, *LABELS, ".bmp", ".gif")
"""Of the files that are read."""


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The nuclei in a file.

    Attributes:
        reasons: How many of its objects were passed over as not nuclei of the field, and why.
        doubted: How many of `nuclei` do not count, because they look like a cell or a region.
    """

    nuclei: tuple[Nucleus, ...]
    reasons: Counter[NotNucleus]
    doubted: int = 0

    @property
    def passed_over(self) -> int:
        return self.reasons.total()

    @property
    def note(self) -> str:
        """What was passed over or does not count, as a person is told it; empty if nothing."""
        why = "; ".join(f"{count:,} {reason}" for reason, count in self.reasons.most_common())
        notes = (
            self.passed_over and f"{self.passed_over:,} passed over as not nuclei ({why})",
            self.doubted and f"{self.doubted:,} not counted, as like a whole cell or a region",
        )
        return ", and ".join(note for note in notes if note)


def read_outlines(path: str | Path, field: Field | None = None) -> Imported:
    """Read the nuclei in a file of outlines, checked against `field`'s picture if it is given.

    Raises:
        InputError: One line naming the file and the cause.
    """
    nuclei, reasons = read_unchecked(Path(path), field)
    with reading(path):
        return checked_on(field, nuclei, reasons)


def read_unchecked(path: Path, field: Field | None) -> tuple[list[Nucleus], Counter[NotNucleus]]:
    """A file's nuclei, and a tally of its other objects. The field's pixels are not looked at."""
    gc.disable()  # Its passes over a list for each point would take longer than the reading.
    try:
        with reading(path):
            return nuclei_among(_read_shapes(path, field), field)
    finally:
        gc.enable()


def checked_on(
    field: Field | None, nuclei: Sequence[Nucleus], reasons: Counter[NotNucleus]
) -> Imported:
    """The nuclei without those on bare glass, and with doubtful and doubled ones not counted."""
    kept, doubted = stained_and_doubted(field, nuclei)
    for at in doubted.nonzero()[0]:
        kept[at] = replace(kept[at], excluded=Exclusion.UNSURE)
    return Imported(
        nuclei=tuple(counted_once(kept)),
        reasons=reasons + Counter({NotNucleus.GLASS: len(nuclei) - len(kept)}),
        doubted=int(doubted.sum()),
    )


def write_outlines(path: str | Path, nuclei: Sequence[Nucleus], field: Field) -> None:
    """Write outlines in the format that the suffix names.

    GeoJSON and ImageJ files keep which nuclei are left out. A label image cannot, so it holds
    only those that count.
    """
    try:
        suffix = _known_suffix(Path(path), GEOJSON + IMAGEJ + LABELS)
        if suffix in LABELS and Path(path).is_file():
            _spare_picture(Path(path))
        write: Callable[[Path, Sequence[Nucleus], Field], None]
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


def _known_suffix(path: Path, known: Sequence[str]) -> str:
    if path.suffix.lower() not in known:
        raise InputError(f"a file of outlines ends in one of {', '.join(known)}")
    return path.suffix.lower()


def _read_shapes(path: Path, field: Field | None) -> Shapes:
    size = path.stat().st_size
    suffix = _known_suffix(path, SUFFIXES)
    if size == 0:
        raise InputError("it is empty")
    check_bytes(size)
    if path.name.lower().endswith((".xml", ".xml.gz")):
        from xcyt.nuclei.formats.imagescope import read_xml as read
    elif suffix in (*GEOJSON, ".gz") or zipped_json(path):
        return _json_shapes(path, field)
    elif suffix in IMAGEJ:
        from xcyt.nuclei.formats.imagej import read_rois as read
    else:
        from xcyt.nuclei.formats.labels import read_labels as read
    return read(path, field)


def _json_shapes(path: Path, field: Field | None) -> Shapes:
    """Three programs share the suffix, and are told apart by their keys."""
    document = load_json(path)
    match document:
        case {"shapes": list()}:
            from xcyt.nuclei.formats.labelme import labelme_shapes

            return labelme_shapes(document, field)
        case {"annotations": list() as found} | ([{"segmentation": _}, *_] as found):
            from xcyt.nuclei.formats.coco import coco_shapes

            return coco_shapes({"annotations": found} if found is document else document, field)
    from xcyt.nuclei.formats.geojson import geojson_shapes

    return geojson_shapes(document, field)
