"""Which of the nuclei that people have marked are found, how they are typed, and which count."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image

from tools.detector.nucls import BoxedField
from tools.detector.scoring import best_matches
from xcyt.arrays import Bools, Floats, Ints
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.nucleus import CellType, Nucleus

SECTION_GROUPS = {
    "Tumour": ("tumour",),
    "Lymphocytes and plasma cells": ("lymphocyte", "plasma_cell"),
    "Stromal": ("stromal",),
}
CRIC_GROUPS = {
    "Normal": ("Negative",),
    "Low grade": ("ASC-US", "LSIL"),
    "High grade and carcinoma": ("HSIL", "SCC"),
    "The same, with ASC-H": ("ASC-H", "HSIL", "SCC"),
}

_LEAST_BOX_IOU = 0.4
_EDGE_PX = 4


class Marked(NamedTuple):
    """A nucleus that a person put in a class, and the detected one that matches it, if any."""

    label: str
    match: Nucleus | None


class Shares(NamedTuple):
    """How many nuclei were marked, and the share of them all that met each fate."""

    nuclei: int
    found: float
    counted: float
    inflammatory: float


def shares(marked: Iterable[Marked], *labels: str) -> Shares:
    """The fates of the marked nuclei that have one of these labels."""
    matches = [each.match for each in marked if each.label in labels]
    found = [match for match in matches if match is not None]
    return Shares(
        len(matches),
        len(found) / len(matches),
        sum(nucleus.excluded is None for nucleus in found) / len(matches),
        sum(nucleus.cell_type is CellType.INFLAMMATORY for nucleus in found) / len(matches),
    )


def in_sections(fields: Iterable[BoxedField]) -> Iterator[Marked]:
    """Each NuCLS nucleus clear of the field's edge, matched by the overlap of boxes."""
    for field in fields:
        nuclei = detect(Field(pixels=field.pixels))
        matches = box_matches(field.boxes, [nucleus.outline for nucleus in nuclei])
        for index in np.flatnonzero(clear_of_edge(field)):
            yield Marked(
                field.classes[index], nuclei[matches[index]] if matches[index] >= 0 else None
            )


def in_cervical_smears(reference_data: Path) -> Iterator[Marked]:
    """Each graded nucleus of CRIC, matched to the outline that holds its point."""
    folder = reference_data / "laboratories" / "cric"
    rows = defaultdict(list)
    with (folder / "nuclei.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            rows[row["file"]].append(row)
    for name, points in rows.items():
        nuclei = detect(Field(pixels=read_field(folder / name).pixels))
        shapes = [shapely.Polygon(nucleus.outline) for nucleus in nuclei]
        for point in points:
            holding = np.flatnonzero(shapely.contains_xy(shapes, int(point["x"]), int(point["y"])))
            yield Marked(point["grade"], nuclei[holding[0]] if len(holding) else None)


def in_blood_films(reference_data: Path) -> Iterator[Marked]:
    """Each white cell, by kind and camera, matched to the outline that covers most of it."""
    folder = reference_data / "nuclei" / "blood"
    for path in sorted((folder / "images").iterdir()):
        nuclei = detect(Field(pixels=read_field(path).pixels))
        mask = np.array(Image.open(folder / "labels" / f"{path.stem}.png")) > 0
        overlaps = best_matches([nucleus.outline for nucleus in nuclei], mask.astype(np.int16))
        best = max(range(len(nuclei)), key=lambda index: overlaps[index][1], default=None)
        match = nuclei[best] if best is not None and overlaps[best][0] else None
        yield Marked(path.stem.rpartition("_")[0], match)


def clear_of_edge(field: BoxedField) -> Bools:
    """Whether each box lies more than a few pixels inside the picture."""
    size = np.array(field.pixels.shape[1::-1])
    clearances = np.hstack([field.boxes[:, :2], size - field.boxes[:, 2:]])
    return np.asarray(clearances.min(axis=1) > _EDGE_PX)


def box_matches(boxes: Floats, outlines: Sequence[Floats]) -> Ints:
    """For each box, the outline whose own box overlaps it best; -1 if none does well enough."""
    if not outlines:
        return np.full(len(boxes), -1)
    theirs = shapely.box(*boxes.T)[:, None]
    ours = shapely.envelope([shapely.Polygon(outline) for outline in outlines])
    low = np.maximum(boxes[:, None, :2], shapely.bounds(ours)[:, :2])
    high = np.minimum(boxes[:, None, 2:], shapely.bounds(ours)[:, 2:])
    shared = (high - low).clip(0).prod(axis=2)
    overlaps = shared / (shapely.area(theirs) + shapely.area(ours) - shared)
    return np.where(overlaps.max(axis=1) > _LEAST_BOX_IOU, overlaps.argmax(axis=1), -1)
