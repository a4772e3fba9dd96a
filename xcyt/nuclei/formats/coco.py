"""COCO's instance segmentations, as CVAT, Roboflow and most training tools export them."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.imaging.decoding import MOST_PIXELS, check_size
from xcyt.imaging.field import Field
from xcyt.nuclei.formats.labels import mask_outlines
from xcyt.nuclei.formats.shapes import NotNucleus, Shapes, check_count, check_picture_size, imported

Json = dict[str, Any]


def coco_shapes(document: Json, field: Field | None) -> Shapes:
    """The annotations of the file's one picture, or of the one that has the field's name."""
    annotations = document["annotations"]
    if images := document.get("images"):
        image = _image_of(field, images)
        check_picture_size(image.get("width"), image.get("height"), field)
        annotations = [each for each in annotations if each["image_id"] == image["id"]]
    if len({each.get("image_id") for each in annotations}) > 1:
        raise InputError("it holds the outlines of several pictures, and does not name them")
    check_count(len(annotations))
    kinds = {each["id"]: str(each["name"]) for each in document.get("categories", ())}
    shapes: Shapes = []
    decoded = 0
    for annotation in annotations:
        segmentation = annotation.get("segmentation")
        kind = kinds.get(annotation.get("category_id"), "")
        if not segmentation:
            shapes.append(NotNucleus.BOX)
        elif isinstance(segmentation, list):
            shapes += imported([np.reshape(ring, (-1, 2)) for ring in segmentation], kind=kind)
        else:
            rings, pixels = _run_outlines(segmentation)
            if (decoded := decoded + pixels) > 20 * MOST_PIXELS:
                raise InputError("its masks are too many and too large to be nuclei")
            # CVAT marks every mask as a crowd, so only one of several patches is taken for that.
            crowd = annotation.get("iscrowd") and len(rings) > 1
            shapes += [NotNucleus.REGION] if crowd else imported(rings, kind=kind, traced=True)
    return shapes


def _image_of(field: Field | None, images: list[Json]) -> Json:
    stem = PureWindowsPath(field.name).stem.casefold() if field else None
    named = [each for each in images if PureWindowsPath(each["file_name"]).stem.casefold() == stem]
    if len(found := images if len(images) == 1 else named) != 1:
        which = f", and {len(named)} are called {field.name}" if field else "; give the field"
        raise InputError(f"it holds the outlines of {len(images):,} pictures{which}")
    return found[0]


def _run_outlines(segmentation: Json) -> tuple[list[Floats], int]:
    """The outlines of a run-length mask, and how many pixels had to be laid out to find them."""
    (height, width), counts = segmentation["size"], segmentation["counts"]
    check_size(width, height)
    runs = np.array(_unpacked_runs(counts) if isinstance(counts, str) else counts, np.int64)
    if (runs < 0).any() or runs.sum() != width * height:
        raise InputError("a mask's runs do not add up to its size")
    runs = runs[: len(runs) // 2 * 2]  # Runs go down the columns, and the last blank is not needed.
    if not runs[1::2].any():
        return [], 0
    left, runs[0] = divmod(runs[0], height)
    flat = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    columns = np.pad(flat, (0, -len(flat) % height)).reshape(-1, height)
    return mask_outlines(columns.T, left, 0), columns.size


def _unpacked_runs(text: str) -> list[int]:
    """COCO's string form: five bits a character, and from the fourth run on, differences."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 40:
            raise InputError("a mask's runs do not add up to its size")
        if not bits & 32:
            value -= (bits & 16) << (shift - 4)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
