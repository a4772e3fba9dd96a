"""What the outline formats share: their limits, their text, and the shapes that they yield."""

import gzip
import json
from collections.abc import Sequence
from enum import StrEnum
from functools import reduce
from operator import iconcat
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import from_json

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.classes import read_class
from xcyt.nuclei.nucleus import Nucleus, Source

MOST_OUTLINES = 100_000
MOST_POINTS = 10_000_000
MOST_BYTES = 250_000_000

_SLIVER = 0.05
"""A part of a compound shape under this share of its largest part is a slip of the brush."""


class NotNucleus(StrEnum):
    """Why an object in a file is passed over, in words that follow a count."""

    NO_AREA = "with no area, such as points and lines"
    REGION = "marking a region"
    BOX = "drawn as a box"
    CELL = "outlining a whole cell"
    CLASS = "of an ignored or other class"
    PLANE = "on another plane"
    REPEAT = "repeating another"
    OUTSIDE = "outside the picture"
    SPECK = "too small to be a nucleus"
    GLASS = "on bare glass"


class Shape(NamedTuple):
    """An outline as a file has it, not yet repaired.

    Attributes:
        kind: The class or label that the file gives it, if any.
        traced: Whether it was traced round pixels, so that a square one was not drawn as a box.
    """

    outline: Floats
    kind: str = ""
    traced: bool = False
    confidence: float | None = None

    def nucleus(self) -> Nucleus:
        """The shape as a nucleus, typed and excluded as its class says."""
        cell_type, excluded = read_class(self.kind)
        return Nucleus(
            outline=self.outline,
            source=Source.IMPORTED,
            cell_type=cell_type,
            excluded=excluded,
            confidence=self.confidence,
        )


Shapes = list[Shape | NotNucleus]
"""A file's objects."""


def check_count(count: int) -> None:
    if count > MOST_OUTLINES:
        raise InputError(f"it has {count:,} objects, and at most {MOST_OUTLINES:,} are accepted")


def check_points(count: int) -> None:
    if count > MOST_POINTS:
        raise InputError(f"a file of outlines may have at most {MOST_POINTS:,} points")


def check_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise InputError(f"a file of outlines may be at most {MOST_BYTES // 10**6} MB")


def check_picture_size(width: int | None, height: int | None, field: Field | None) -> None:
    """Refuse a file that says it was drawn on a picture of another size than the field."""
    if field is not None and width and (width, height) != (field.width, field.height):
        raise InputError(
            f"it is {width} × {height} pixels, but {field.name or 'the field'} is "
            f"{field.width} × {field.height}"
        )


def unpacked(path: Path) -> bytes:
    """The bytes of a file, or of what a `.gz` or a `.zip` of one JSON file holds."""
    if inner := zipped_json(path):
        with ZipFile(path) as archive, archive.open(inner) as member:
            data = member.read(MOST_BYTES + 1)
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    check_bytes(len(data))
    return data


def zipped_json(path: Path) -> str | None:
    """The name of the JSON file that is all a `.zip` holds, as QuPath exports one; else None."""
    if path.suffix.lower() != ".zip" or not is_zipfile(path):
        return None
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    return names[0] if len(names) == 1 and names[0].lower().endswith("json") else None


def load_json(path: Path) -> Any:
    """A JSON file's value. What parsing would build is counted first, from its punctuation."""
    data = unpacked(path)
    check_points(data.count(b"[") + data.count(b"{"))
    check_points(data.count(b",") // 3)
    check_count(data.count(b'"coordinates"') - data.count(b'"nucleusGeometry"'))
    try:
        return from_json(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        raise InputError("it is not UTF-8 text, as JSON must be") from error
    except ValueError as error:
        raise InputError(f"it is not valid JSON: {error}") from error


def slide_origin(field: Field | None) -> tuple[int, int]:
    """The field's corner in its slide's coordinates, which slide viewers' files are in."""
    return (field.region.x, field.region.y) if field and field.region else (0, 0)


def as_points(ring: Any) -> Floats:
    """(n, 2) from a list of x, y or x, y, z."""
    try:
        flat: list[float] = reduce(iconcat, ring, [])
        if len(flat) != 2 * len(ring):
            flat = [value for x, y, *_ in ring for value in (x, y)]
        return np.fromiter(flat, float, len(flat)).reshape(-1, 2)
    except (TypeError, ValueError, LookupError) as error:
        raise InputError("a polygon's coordinates are not rings of x, y numbers") from error


def ellipse(centre: Floats, radii: ArrayLike) -> Floats:
    """48 points round an upright ellipse."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return np.asarray(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii)


def imported(
    rings: Sequence[ArrayLike],
    *,
    kind: str = "",
    traced: bool = False,
    confidence: float | None = None,
) -> Shapes:
    """One shape for each outer ring of an object of the class `kind`."""
    outlines = [each for ring in rings if (each := np.asarray(ring, float)).size >= 6]
    if len(outlines) > 1:
        areas = np.array([cv2.contourArea(outline.astype(np.float32)) for outline in outlines])
        slivers = areas < _SLIVER * areas.max()
        outlines = [outlines[part] for part in np.flatnonzero(~slivers)]
    shapes: Shapes = [Shape(outline, kind, traced, confidence) for outline in outlines]
    return shapes or [NotNucleus.NO_AREA]
