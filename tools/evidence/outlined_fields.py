"""What the snake and the measuring protocol are tried on: real fields with known outlines, and
ways to disturb them that should change nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray
from PIL import Image

from xcyt.arrays import Floats
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.nuclei import geometry
from xcyt.nuclei.formats import read_outlines
from xcyt.nuclei.measurement.measure import measure
from xcyt.nuclei.nucleus import Outline
from xcyt.nuclei.snake import refine
from xcyt.statistics.from_nuclei import summarise

ORIGINALS = ("92_5311", "91_6838")
HELD_OUT_PATIENTS = ("02", "05")
_LEAST_AREA_PX = 80


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A field, its nuclei's reference outlines, and rough ones as a mouse would draw them."""

    field: Field
    reference: list[Outline]
    rough: list[Outline]


def original(data: Path, name: str) -> Trial:
    """One of the two fields from the cohort's own camera."""
    folder = data / "wisconsin" / "images"
    return Trial(
        field=replace(read_field(folder / f"{name}.gif"), cohort_px_per_px=1.0),
        reference=_outlines(folder / f"{name}.reference.geojson"),
        rough=_outlines(folder / f"{name}.rough.geojson"),
    )


def published_row(data: Path, name: str) -> Floats:
    """The 30 statistics that the cohort's table gives for an original field."""
    table = np.loadtxt(data / "wisconsin" / "tables" / "wdbc.data", delimiter=",", dtype=str)
    return np.asarray(table[table[:, 0] == name.replace("_", "")][0, 2:], dtype=np.float64)


def tnbc(data: Path, *, held_out: bool) -> list[Trial]:
    """Breast sections: the patients kept for reporting, or the others, which are for tuning."""
    folder = data / "nuclei" / "tnbc"
    random = np.random.default_rng(0)
    trials = []
    for path in sorted((folder / "images").iterdir()):
        if path.name.startswith(HELD_OUT_PATIENTS) == held_out:
            reference = _traced(np.array(Image.open(folder / "labels" / path.name)))
            rough = roughened(reference, random)
            trials.append(Trial(field=read_field(path), reference=reference, rough=rough))
    return trials


def roughened(outlines: Sequence[Outline], random: np.random.Generator) -> list[Outline]:
    """A dozen vertices each: too large, off centre and shaky, as in the originals' rough files."""
    rough = []
    for ring in geometry.as_rings(outlines, 240):
        centre = geometry.centres(ring)
        count = random.integers(9, 15)
        spokes = ring[(np.arange(count) * 240 // count + random.integers(240)) % 240] - centre
        shift = complex(*random.normal(0, 1.2, 2))
        stretch = random.uniform(0.95, 1.23) + random.normal(0, 0.06, count)
        rough.append(geometry.as_points(centre + shift + spokes * stretch))
    return rough


def transformed(
    trial: Trial, *, degrees: float = 0, mirror: bool = False, zoom: float = 1
) -> Trial:
    """The same smear turned, mirrored or enlarged, by cubic interpolation."""
    field = trial.field
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = zoom * np.array([[cos, -sin], [sin, cos]]) @ np.diag([-1 if mirror else 1, 1])
    size = np.array([field.width, field.height])
    new_size = np.rint(np.abs(linear) @ size).astype(int)
    shift = (new_size - linear @ size) / 2
    pixels = cv2.warpAffine(
        field.pixels,
        np.column_stack([linear, shift + linear @ [0.5, 0.5] - 0.5]),
        new_size.tolist(),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    scale = None if field.cohort_px_per_px is None else field.cohort_px_per_px / zoom
    return Trial(
        field=replace(field, pixels=np.asarray(pixels, np.uint8), cohort_px_per_px=scale),
        reference=[outline @ linear.T + shift for outline in trial.reference],
        rough=[outline @ linear.T + shift for outline in trial.rough],
    )


def clear_of_edge(trial: Trial) -> Trial:
    """Without a nucleus that grazes the left edge, which a turned field would show differently."""
    kept = [index for index, outline in enumerate(trial.reference) if outline[:, 0].min() > 1]
    return Trial(
        field=trial.field,
        reference=[trial.reference[index] for index in kept],
        rough=[trial.rough[index] for index in kept],
    )


def statistics_of(trial: Trial, outlines: Sequence[Outline] | None = None) -> Floats:
    """The 30 statistics from these outlines, or else from the rough ones once refined."""
    table = measure(trial.field, refine(trial.field, trial.rough) if outlines is None else outlines)
    features = structured_to_unstructured(table)
    return summarise(features[np.isfinite(features).all(axis=1)])


def overlaps(outlines: Sequence[Outline], reference: Sequence[Outline]) -> Floats:
    """Each pair's intersection over union."""
    first, second = (
        shapely.make_valid([shapely.Polygon(outline) for outline in group])
        for group in (outlines, reference)
    )
    common = shapely.area(shapely.intersection(first, second))
    return np.asarray(common / (shapely.area(first) + shapely.area(second) - common))


def _outlines(path: Path) -> list[Outline]:
    return [nucleus.outline for nucleus in read_outlines(path).nuclei]


def _traced(labels: NDArray[np.integer]) -> list[Outline]:
    from skimage.measure import find_contours, regionprops
    from skimage.segmentation import clear_border

    outlines = []
    for region in regionprops(clear_border(labels, buffer_size=2)):
        if region.area >= _LEAST_AREA_PX:
            line = max(find_contours(np.pad(region.image, 1), 0.5), key=len)
            outlines.append(geometry.as_outline((line + region.bbox[:2] - 0.5)[:, ::-1]))
    return outlines
