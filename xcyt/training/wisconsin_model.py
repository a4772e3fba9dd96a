"""Fits a diagnosis classifier, and the whole model that is shipped."""

from collections.abc import Sequence

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.assessment.model import Model
from xcyt.diagnosis.classifier import CohortClassifier
from xcyt.diagnosis.densities import fit_parzen
from xcyt.diagnosis.surface import Surface
from xcyt.training.folds import LabelledCases, folds, wisconsin_cases
from xcyt.training.planes import VISUAL_PLANE, XCYT_PLANE, Design, on_scale_of
from xcyt.training.recurrence_surface import wisconsin_prognosis

_RESAMPLES = 64


def fit_diagnosis(
    cases: LabelledCases,
    design: Design = XCYT_PLANE,
    *,
    by_patient: bool = False,
    class_gap: float | None = None,
    resamples: int = _RESAMPLES,
) -> CohortClassifier:
    """Fit a surface, its densities and its uncertainty.

    Args:
        by_patient: Resamples patients, and fits the densities to scores that each case got while
            its patient was held out. A small or much-divided set separates too well otherwise, and
            the probabilities would be overconfident.
        class_gap: Rescales the scores so that the classes' medians lie this far apart.
        resamples: How many bootstrap refits measure the uncertainty.
    """
    points, malignant = labelled = design.labelled(cases)
    patients = cases.patients if by_patient else np.arange(len(points))
    (surface,) = design.separate([labelled])
    if class_gap and (gap := median_gap(surface.score(points), malignant)) > 0:
        surface = surface.scaled(class_gap / gap)

    def refitted(subsets: Sequence[Ints]) -> list[Surface]:
        fits = design.separate([labelled.take(rows) for rows in subsets])
        return [on_scale_of(surface, fit, points) for fit in fits]

    scores = surface.score(points)
    if by_patient:
        training, test = zip(*folds(malignant, groups=patients), strict=True)
        for fit, rows in zip(refitted(training), test, strict=True):
            scores[rows] = fit.score(points[rows])
    medians = [np.median(points[side], axis=0) for side in (malignant, ~malignant)]
    return CohortClassifier(
        inputs=design.inputs,
        columns=design.columns,
        surface=surface,
        resampled=tuple(refitted(_bootstrap(malignant, patients, resamples))),
        midpoint=tuple(np.mean(medians, axis=0).tolist()),
        parzen=fit_parzen(scores, malignant),
    )


def median_gap(scores: Floats, malignant: Bools) -> float:
    return float(np.median(scores[malignant]) - np.median(scores[~malignant]))


def fit_wisconsin() -> Model:
    """The model that ships with the program."""
    return Model(
        version="",
        description="One plane and the recurrence surfaces, fitted on the Wisconsin cohorts.",
        diagnosis=fit_diagnosis(wisconsin_cases()),
        prognosis=wisconsin_prognosis(),
        visual=fit_diagnosis(wisconsin_cases(visual=True), VISUAL_PLANE),
    ).named("wisconsin")


def _bootstrap(malignant: Bools, patients: Ints, count: int) -> list[Ints]:
    """The rows of each sample: patients are drawn with replacement, within each class."""
    generator = np.random.default_rng(0)
    _, owner = np.unique(2 * patients + malignant, return_inverse=True)
    classes = [np.unique(owner[side]) for side in (malignant, ~malignant)]
    samples = []
    for _ in range(count):
        drawn = np.concatenate([generator.choice(part, len(part)) for part in classes])
        times_drawn = np.bincount(drawn, minlength=owner.max() + 1)
        samples.append(np.repeat(np.arange(len(owner)), times_drawn[owner]))
    return samples
