"""How well a model does on cases that were held out of its fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.diagnosis.classifier import BENIGN_BELOW, MALIGNANT_ABOVE, Classifier
from xcyt.diagnosis.densities import fit_parzen
from xcyt.prognosis.recurrence import RecurrenceSurface
from xcyt.training.metrics import brier, calibration, folds, roc_area, roc_curve
from xcyt.training.planes import Design
from xcyt.training.rsa import SurvivalData, chances_at_horizons

_ROC_POINTS = np.r_[np.linspace(0, 0.1, 21), np.linspace(0.15, 1, 18)]


class Band(NamedTuple):
    """The cases given a probability within one band: its mean, and the share that were cancers."""

    predicted: float
    observed: float
    share_of_cases: float


@dataclass(frozen=True, kw_only=True)
class DiagnosisFigures:
    """All are fractions.

    Attributes:
        accuracy: By the side of the surface, as published; so are sensitivity and specificity.
        wrong_definite: Of all cases, those called benign or malignant wrongly.
        cancers_called_benign: Of the cancers.
        roc: Pairs of false positive rate and sensitivity.
    """

    accuracy: float
    sensitivity: float
    specificity: float
    auc: float
    brier: float
    wrong_definite: float
    indeterminate: float
    cancers_called_benign: float
    calibration: tuple[Band, ...]
    roc: tuple[tuple[float, float], ...]


@dataclass(frozen=True, kw_only=True)
class PrognosisFigures:
    """Of recurrence surfaces and the curves that they give.

    Attributes:
        concordance: The mean within folds; pooling would compare different surfaces' times.
        brier: Of the patients' curves at two and five years.
        cohort_brier: The same, had everyone been given the whole cohort's curve.
    """

    concordance: float
    mean_error_months: float
    brier: tuple[float, ...]
    cohort_brier: tuple[float, ...]


class HeldOut(NamedTuple):
    """Each test of a case; a repeated cross-validation tests it several times."""

    scores: Floats
    probability: Floats
    malignant: Bools

    @classmethod
    def of(cls, classifier: Classifier, values: Floats, malignant: Bools) -> "HeldOut":
        scores = classifier.score(values)
        return cls(scores, classifier.probability(scores), malignant)

    def figures(self) -> DiagnosisFigures:
        scores, probability, malignant = self
        above = scores > 0
        called_benign, called_malignant = probability < BENIGN_BELOW, probability > MALIGNANT_ABOVE
        roc = roc_curve(scores, malignant)
        sensitivity = np.interp(_ROC_POINTS, roc.false_positive_rate, roc.sensitivity)
        predicted, observed, cases = calibration(probability, malignant)
        return DiagnosisFigures(
            accuracy=float(np.mean(above == malignant)),
            sensitivity=float(np.mean(above[malignant])),
            specificity=float(np.mean(~above[~malignant])),
            auc=roc_area(scores, malignant),
            brier=brier(probability, malignant),
            wrong_definite=float(np.where(malignant, called_benign, called_malignant).mean()),
            indeterminate=float(np.mean(~called_benign & ~called_malignant)),
            cancers_called_benign=float(np.mean(called_benign[malignant])),
            calibration=tuple(
                Band(*band) for band in np.c_[predicted, observed, cases / len(scores)].tolist()
            ),
            roc=tuple(map(tuple, np.c_[_ROC_POINTS.round(3), sensitivity].tolist())),
        )


def cross_validate(
    design: Design,
    values: Floats,
    malignant: Bools,
    *,
    patients: Ints | None = None,
    repeats: int = 10,
) -> DiagnosisFigures:
    """Refit the surface and its densities in each of ten folds, so many times over."""
    cases = design.labelled(values, malignant)
    splits = list(folds(malignant, groups=patients, repeats=repeats))
    surfaces = design.separate([cases.take(training) for training, _ in splits])
    tests = []
    for surface, (training, test) in zip(surfaces, splits, strict=True):
        scores = surface.score(cases.points)
        parzen = fit_parzen(scores[training], malignant[training])
        tests.append(HeldOut(scores[test], parzen.probability(scores[test]), malignant[test]))
    return joined(tests).figures()


def joined(tests: list[HeldOut]) -> HeldOut:
    return HeldOut(*map(np.concatenate, zip(*tests, strict=True)))


def cross_validate_prognosis(
    cases: SurvivalData, fit: Callable[[SurvivalData], RecurrenceSurface], *, repeats: int = 10
) -> PrognosisFigures:
    """Call `fit`, with whatever choosing it does, in each of five folds, so many times over."""
    concordances, predicted, chances, cohort_chances, tested = [], [], [], [], []
    for training, test in cases.folds(repeats):
        surface, held_out = fit(cases.take(training)), cases.take(test)
        predicted.append(surface.predict(held_out.factors))
        concordances.append(held_out.concordance(predicted[-1]))
        similar = surface.similar(held_out.factors)
        chances.append(chances_at_horizons(surface.months, surface.recurred, similar))
        everyone = np.ones_like(similar)
        cohort_chances.append(chances_at_horizons(surface.months, surface.recurred, everyone))
        tested.append(test)
    held_out = cases.take(np.concatenate(tested))
    return PrognosisFigures(
        concordance=float(np.nanmean(concordances)),
        mean_error_months=held_out.mean_error_months(np.concatenate(predicted)),
        brier=tuple(held_out.brier(np.concatenate(chances)).tolist()),
        cohort_brier=tuple(held_out.brier(np.concatenate(cohort_chances)).tolist()),
    )
