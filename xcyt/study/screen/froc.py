"""The free-response ROC curve: the share found, against false positives an image."""

from dataclasses import dataclass

import numpy as np

from xcyt.arrays import Floats, Ints
from xcyt.study.performance import Interval, Points, curve_points, interval, patient_draws
from xcyt.study.screen.candidates import Candidates

RATES = (0.125, 0.25, 0.5, 1, 2, 4, 8)
"""False positives an image, at which the LUNA16 challenge reads a curve."""
CLINICAL_RANGE = (0.2, 0.3)
"""The false positives an image over which the KDD Cup of 2008 takes its area."""


@dataclass(frozen=True, kw_only=True)
class Froc:
    """A curve, which runs on level past its last candidate.

    Attributes:
        targets: How many lesions, or patients with one, there were to find.
        sensitivity: At each of `RATES`.
        area: Over `CLINICAL_RANGE`, so at most 0.1.
    """

    targets: int
    sensitivity: dict[str, float]
    area: float
    area_interval: Interval
    curve: Points


def froc(candidates: Candidates, scores: Floats, *, by_patient: bool) -> Froc:
    """The FROC curve of the scores. A lesion or a patient is found by its best true candidate."""
    population = candidates.population
    targets = np.minimum(population.lesions, 1) if by_patient else population.lesions
    target = candidates.patient if by_patient else candidates.lesion

    ranked = np.flatnonzero(candidates.counted)
    ranked = ranked[np.argsort(-scores[ranked], kind="stable")]
    true = candidates.positive[ranked]
    finds = np.zeros(len(ranked), bool)
    finds[np.flatnonzero(true)[np.unique(target[ranked[true]], return_index=True)[1]]] = True
    tie_ends = np.flatnonzero(np.r_[np.diff(scores[ranked]) != 0, True])
    owners = candidates.patient[ranked]

    def curve(times: Ints) -> tuple[Floats, Floats]:
        """False positives an image and the share found, with each patient counted `times`."""
        weights = times * population.labelled
        false, found = (
            np.r_[0, np.cumsum(weights[owners] * rows)[tie_ends]] for rows in (~true, finds)
        )
        return false / max(1, weights @ population.images), found / max(1, weights @ targets)

    rate, share = curve(np.ones(len(targets), np.intp))
    draws = patient_draws(population.groups.max() + 1)
    shown = rate <= 2 * RATES[-1]
    return Froc(
        targets=int(targets.sum()),
        sensitivity={f"{at:g}": float(np.interp(at, rate, share)) for at in RATES},
        area=area(rate, share),
        area_interval=interval(
            np.array([area(*curve(times[population.groups])) for times in draws])
        ),
        curve=curve_points(rate[shown], share[shown], along=np.log10(rate[shown] + 0.01)),
    )


def area(rate: Floats, share: Floats) -> float:
    """The area under a curve over `CLINICAL_RANGE`, by linear interpolation."""
    low, high = CLINICAL_RANGE
    inside = (low < rate) & (rate <= high)
    first, last = np.interp(CLINICAL_RANGE, rate, share)
    return float(np.trapezoid(np.r_[first, share[inside], last], np.r_[low, rate[inside], high]))
