"""Measures a diagnosis model on cases that were held out of its fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.diagnosis.classifier import BENIGN_BELOW, MALIGNANT_ABOVE, CohortClassifier
from xcyt.diagnosis.densities import fit_parzen
from xcyt.training.folds import LabelledCases, folds
from xcyt.training.metrics import calibration
from xcyt.training.planes import Design

_ROC_POINTS = np.r_[np.linspace(0, 0.1, 21), np.linspace(0.15, 1, 18)]


class Band(NamedTuple):
    """The cases given a probability within one band: its mean, and the share that were cancers."""

    predicted: float
    observed: float
    share_of_cases: float


@dataclass(frozen=True, kw_only=True)
class DiagnosisMetrics:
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


class HeldOut(NamedTuple):
    """(n,) results of held-out cases. Repeated cross-validation holds each out several times."""

    scores: Floats
    probability: Floats
    malignant: Bools

    @classmethod
    def of(cls, classifier: CohortClassifier, cases: LabelledCases) -> "HeldOut":
        scores = classifier.score(cases.values)
        return cls(scores, classifier.probability(scores), cases.malignant)

    def metrics(self) -> DiagnosisMetrics:
        from sklearn import metrics

        scores, probability, malignant = self
        above = scores > 0
        called_benign, called_malignant = probability < BENIGN_BELOW, probability > MALIGNANT_ABOVE
        sensitivity = np.interp(_ROC_POINTS, *metrics.roc_curve(malignant, scores)[:2])
        predicted, observed, cases = calibration(probability, malignant)
        return DiagnosisMetrics(
            accuracy=metrics.accuracy_score(malignant, above),
            sensitivity=metrics.recall_score(malignant, above),
            specificity=metrics.recall_score(~malignant, ~above),
            auc=metrics.roc_auc_score(malignant, scores),
            brier=metrics.brier_score_loss(malignant, probability),
            wrong_definite=float(np.where(malignant, called_benign, called_malignant).mean()),
            indeterminate=float(np.mean(~called_benign & ~called_malignant)),
            cancers_called_benign=float(np.mean(called_benign[malignant])),
            calibration=tuple(
                Band(*band) for band in np.c_[predicted, observed, cases / len(scores)].tolist()
            ),
            roc=tuple(map(tuple, np.c_[_ROC_POINTS.round(3), sensitivity].tolist())),
        )


def cross_validate(design: Design, cases: LabelledCases, *, repeats: int = 10) -> DiagnosisMetrics:
    """The metrics of a design by repeated ten folds."""
    points, malignant = labelled = design.labelled(cases)
    splits = folds(malignant, groups=cases.patients, repeats=repeats)
    surfaces = design.separate([labelled.take(training) for training, _ in splits])
    tests = []
    for surface, (training, test) in zip(surfaces, splits, strict=True):
        scores = surface.score(points)
        parzen = fit_parzen(scores[training], malignant[training])
        tests.append(HeldOut(scores[test], parzen.probability(scores[test]), malignant[test]))
    return joined(tests).metrics()


def joined(tests: list[HeldOut]) -> HeldOut:
    return HeldOut(*map(np.concatenate, zip(*tests, strict=True)))
