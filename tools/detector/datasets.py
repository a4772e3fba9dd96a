"""The public images whose nuclei people have outlined, and which of them are never trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xcyt.arrays import Pixels

Labels = NDArray[np.int16]
"""One number for each nucleus's pixels; 0 elsewhere."""

DATA_SETS = ("tnbc", "dsb2018", "bttfa")
HELD_OUT_PATIENTS = ("02", "05")


@dataclass(frozen=True, kw_only=True, eq=False)
class Labelled:
    data_set: str
    name: str
    pixels: Pixels
    labels: Labels

    @property
    def held_out(self) -> bool:
        """Whether it is kept for the final test, out of all training and tuning."""
        return self.data_set == "tnbc" and self.name[:2] in HELD_OUT_PATIENTS

    @property
    def diameter_px(self) -> float:
        """That of the median nucleus."""
        return median_diameter(self.labels)


def median_diameter(labels: Labels) -> float:
    """That of a circle with the median nucleus's area, in pixels; 0 if there is no nucleus."""
    areas = np.bincount(labels.ravel())[1:]
    return float(2 * np.sqrt(np.median(areas[areas > 0]) / np.pi)) if areas.any() else 0.0


def read_data_set(reference_data: Path, data_set: str) -> list[Labelled]:
    """The fields of `nuclei/DATA_SET/images`, each with its namesake in `labels`."""
    folder = reference_data / "nuclei" / data_set
    return [
        Labelled(
            data_set=data_set,
            name=path.stem,
            pixels=np.array(Image.open(path).convert("RGB")),
            labels=np.array(Image.open(folder / "labels" / path.name)).astype(np.int16),
        )
        for path in sorted((folder / "images").iterdir())
    ]


def held_out_fields(reference_data: Path) -> list[Labelled]:
    return [field for field in read_data_set(reference_data, "tnbc") if field.held_out]


def timing_fields(fields: Sequence[Labelled]) -> dict[str, Pixels]:
    """A camera's field and one ten times as large, cut from a mosaic of these."""
    strip = np.hstack([field.pixels for field in fields])
    mosaic = np.vstack([np.roll(strip, 700 * row, axis=1) for row in range(3)])
    return {
        f"{width}×{height}": np.ascontiguousarray(mosaic[:height, :width])
        for width, height in ((640, 480), (2048, 1536))
    }
