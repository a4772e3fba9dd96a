"""The NuCLS fields: breast sections in which each nucleus has a box and a type.

Amgad et al., GigaScience 11 (2022) giac037. The hospitals were split before any was scored.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tools.detector.datasets import Labels
from xcyt.arrays import Floats, Ints, Pixels

TRAINING = ("A1", "A2", "AO", "AQ", "D8", "E2", "GI")
VALIDATION = ("A7", "AC", "AN")
"""The hospitals on which limits are chosen."""
TEST = ("AR", "BH", "GM")

CELL_TYPES = {
    "tumour": "epithelial",
    "epithelial": "epithelial",
    "lymphocyte": "inflammatory",
    "plasma_cell": "inflammatory",
    "neutrophil": "inflammatory",
    "eosinophil": "inflammatory",
    "stromal": "stromal",
    "macrophage": "other",
    "apoptotic": "other",
    "myoepithelial": "unknown",
    "unknown": "unknown",
}
"""Xcyt's cell type for each of NuCLS's classes."""


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxedField:
    """A picture and its nuclei. Boxes are left, top, right and bottom, in pixels.

    Attributes:
        annotated: The box outside which nuclei were not marked.
        classes: Each nucleus's, a key of `CELL_TYPES`.
        numbers: Each nucleus's number in `labels`; 0 if it has only a box.
    """

    name: str
    pixels: Pixels
    labels: Labels
    annotated: Floats
    boxes: Floats
    classes: list[str]
    numbers: Ints


def read_hospitals(reference_data: Path, hospitals: tuple[str, ...]) -> list[BoxedField]:
    """Every field from these hospitals, in order of name."""
    folder = reference_data / "nuclei" / "nucls"
    rows = defaultdict(list)
    with (folder / "nuclei.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["hospital"] in hospitals:
                rows[row["image"]].append(row)
    return [_field(folder, name, rows[name]) for name in sorted(rows)]


def _field(folder: Path, name: str, rows: list[dict[str, str]]) -> BoxedField:
    def boxes(rows: list[dict[str, str]]) -> Floats:
        sides = [[row[side] for side in ("xmin", "ymin", "xmax", "ymax")] for row in rows]
        return np.array(sides, np.float64).reshape(-1, 4)

    nuclei = [row for row in rows if row["type"] != "ANNOTATED"]
    return BoxedField(
        name=name,
        pixels=np.array(Image.open(folder / "images" / f"{name}.jpg").convert("RGB")),
        labels=np.array(Image.open(folder / "labels" / f"{name}.png")).astype(np.int16),
        annotated=boxes([row for row in rows if row["type"] == "ANNOTATED"])[0],
        boxes=boxes(nuclei),
        classes=[row["type"] for row in nuclei],
        numbers=np.array([int(row["label"]) for row in nuclei], np.intp),
    )
