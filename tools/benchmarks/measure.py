"""Times refining and measuring, on rendered smears, beside scikit-image.

python -m tools.benchmarks.measure
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from skimage.measure import regionprops_table

from tools.benchmarks import peer_snake
from tools.benchmarks.timing import Timing, milliseconds, show
from tools.evidence.outlined_fields import Trial, roughened
from tools.smear import Microscope, Specimen, render
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.measurement import feature_definitions
from xcyt.nuclei.measurement.measure import measure
from xcyt.nuclei.measurement.protocol import SPACING_PX
from xcyt.nuclei.snake import refine
from xcyt.statistics.from_nuclei import resample, summarise


def timings() -> Iterator[Timing]:
    smear = _smear(radius_um=4.4)
    peer = milliseconds(partial(peer_snake.refine, smear), repeats=3)
    yield Timing(
        work=f"Refine a field's {len(smear.rough)} rough outlines",
        value=milliseconds(partial(refine, smear.field, smear.rough)),
        target=peer / 4,
        peer="active_contour",
        peer_value=peer,
    )
    large = _tiled(smear, 5000)
    for name, trial in (("small", smear), ("large", large)):
        megapixels = trial.field.width * trial.field.height / 1e6
        yield Timing(
            work=f"Refine and measure one nucleus of a {name} field ({megapixels:.1f} megapixels)",
            value=milliseconds(partial(_refine_and_measure, trial), repeats=21),
            target=10,
        )
    yield from _thousand(_tiled(_smear(radius_um=3.4), 1000), "small")
    yield from _thousand(_tiled(_smear(radius_um=6.0), 1000), "large")
    yield Timing(
        work="Measure 5,000 nuclei, protocol included",
        value=milliseconds(partial(measure, large.field, large.reference), repeats=1),
    )
    table = np.random.default_rng(0).lognormal(size=(5000, 10))
    yield Timing(
        work="30 statistics and 200 resamplings of 5,000 nuclei",
        value=milliseconds(lambda: (summarise(table), resample(table, 200))),
    )


def _thousand(trial: Trial, size: str) -> Iterator[Timing]:
    labels = np.zeros(trial.field.pixels.shape[:2], np.int32)
    for label, outline in enumerate(trial.reference, start=1):
        cv2.fillPoly(labels, [outline.astype(np.int32)], label)
    grey = feature_definitions.as_grey(trial.field.pixels)
    properties = ("area", "perimeter", "solidity", "intensity_std")
    peer = milliseconds(partial(regionprops_table, labels, grey, properties), repeats=3)
    resampled = replace(trial.field, cohort_px_per_px=0.9)
    for work, run in (
        ("Ten features of {}, from contours", partial(_from_contours, trial)),
        ("Measure {}, protocol included", partial(measure, trial.field, trial.reference)),
        ("Measure {} at another scale", partial(measure, resampled, trial.reference)),
    ):
        yield Timing(
            work=work.format(f"1,000 {size} nuclei"),
            value=milliseconds(run, repeats=3),
            target=peer / 2,
            peer="regionprops_table",
            peer_value=peer,
        )


def _refine_and_measure(trial: Trial) -> None:
    measure(trial.field, refine(trial.field, trial.rough[:1]))


def _from_contours(trial: Trial) -> None:
    """What `measure` does for one run of the protocol, less the snake."""
    perimeter = float(geometry.perimeters(geometry.as_complex(trial.reference[0])))
    contours = geometry.as_rings(trial.reference, 2 * round(perimeter / (2 * SPACING_PX)))
    points = geometry.as_points(contours)
    corners = np.maximum(points.min(axis=1), 0).astype(int)
    side = int(np.ptp(points, axis=1).max()) + 2
    pictures = np.zeros((len(contours), side, side), np.float32)
    for picture, (x, y) in zip(pictures, corners, strict=True):
        crop = feature_definitions.as_grey(trial.field.pixels[y : y + side, x : x + side])
        picture[: crop.shape[0], : crop.shape[1]] = crop
    contours -= geometry.as_complex(corners)[:, None]
    feature_definitions.pixel_features(pictures, contours)
    feature_definitions.shape_features(contours)


def _smear(*, radius_um: float) -> Trial:
    specimen = Specimen(
        radius_um=radius_um, nuclei=50, width_um=35 * radius_um, height_um=25 * radius_um
    )
    pixels, outlines = render(specimen, Microscope(), 0)
    size = pixels.shape[1::-1]
    whole = [each for each in outlines if each.min() > 2 and (each.max(axis=0) + 2 < size).all()]
    return Trial(
        field=Field(pixels=pixels, cohort_px_per_px=1.0),
        reference=whole,
        rough=roughened(whole, np.random.default_rng(0)),
    )


def _tiled(trial: Trial, nuclei: int) -> Trial:
    """The field repeated in a square, with so many of its nuclei."""
    across = int(np.ceil(np.sqrt(nuclei / len(trial.reference))))
    shifts = np.array(list(np.ndindex(across, across))) * (trial.field.width, trial.field.height)
    return Trial(
        field=replace(trial.field, pixels=np.tile(trial.field.pixels, (across, across, 1))),
        reference=[each + shift for shift in shifts for each in trial.reference][:nuclei],
        rough=[each + shift for shift in shifts for each in trial.rough][:nuclei],
    )


if __name__ == "__main__":
    show(timings())
