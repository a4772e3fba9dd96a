"""Fits a diagnosis classifier, and the whole model that is shipped."""

from collections.abc import Sequence

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.assessment.model import Model
from xcyt.diagnosis.classifier import CohortClassifier
from xcyt.diagnosis.densities import fit_parzen
from xcyt.diagnosis.surface import Surface
from xcyt.statistics.cohorts import diagnostic_cohort, visual_cohort
from xcyt.training.folds import folds
from xcyt.training.planes import VISUAL_PLANE, XCYT_PLANE, Design, on_scale_of
from xcyt.training.rsa import wisconsin_prognosis

_RESAMPLES = 64


def fit_diagnosis(
    values: Floats,
    malignant: Bools,
    design: Design = XCYT_PLANE,
    *,
    patients: Ints | None = None,
    class_gap: float | None = None,
    resamples: int = _RESAMPLES,
) -> CohortClassifier:
    """Fit a surface, its densities and its uncertainty.

    Args:
        values: (n, 30) statistics, or (n, 9) grades for a design on those.
        patients: Whose each case is. If given, the densities are of scores that each case got while
            its patient was held out. A small or much-divided set separates too well otherwise, and
            the probabilities would be overconfident.
        class_gap: Rescales the scores so that the classes' medians lie this far apart.
        resamples: How many bootstrap refits measure the uncertainty.
    """
    cases = design.labelled(values, malignant)
    (surface,) = design.separate([cases])
    if class_gap and (gap := median_gap(surface.score(cases.points), malignant)) > 0:
        surface = surface.scaled(class_gap / gap)

    def refitted(subsets: Sequence[Ints]) -> list[Surface]:
        fits = design.separate([cases.take(rows) for rows in subsets])
        return [on_scale_of(surface, fit, cases.points) for fit in fits]

    scores = surface.score(cases.points)
    if patients is not None:
        training, test = zip(*folds(malignant, groups=patients), strict=True)
        for fit, rows in zip(refitted(training), test, strict=True):
            scores[rows] = fit.score(cases.points[rows])
    medians = [np.median(cases.points[side], axis=0) for side in (malignant, ~malignant)]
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
    diagnostic, visual = diagnostic_cohort(), visual_cohort().training_cases()
    return Model(
        version="",
        description="One plane and the recurrence surfaces, fitted on the Wisconsin cohorts.",
        diagnosis=fit_diagnosis(diagnostic.statistics, diagnostic.malignant),
        prognosis=wisconsin_prognosis(),
        visual=fit_diagnosis(visual.grades, visual.malignant, VISUAL_PLANE),
    ).named("wisconsin")


def _bootstrap(malignant: Bools, patients: Ints | None, count: int) -> list[Ints]:
    """The rows of each sample: patients are drawn with replacement, within each class."""
    generator = np.random.default_rng(0)
    owners = np.arange(len(malignant)) if patients is None else patients
    _, owner = np.unique(2 * owners + malignant, return_inverse=True)
    classes = [np.unique(owner[side]) for side in (malignant, ~malignant)]
    samples = []
    for _ in range(count):
        drawn = np.concatenate([generator.choice(part, len(part)) for part in classes])
        times_drawn = np.bincount(drawn, minlength=owner.max() + 1)
        samples.append(np.repeat(np.arange(len(owner)), times_drawn[owner]))
    return samples
