"""The free-response ROC curve: the share found, against false positives an image."""

from dataclasses import dataclass

import numpy as np

from xcyt.arrays import Floats, Ints
from xcyt.study.candidates import Candidates
from xcyt.study.performance import Interval, Points, interval, patient_draws, thinned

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
    """A lesion is found by its best candidate, and a patient by the best on any true lesion."""
    census = candidates.census
    targets = np.minimum(census.lesions, 1) if by_patient else census.lesions
    target = candidates.patient if by_patient else candidates.lesion

    ranked = np.flatnonzero(candidates.counted)
    ranked = ranked[np.argsort(-scores[ranked], kind="stable")]
    true = candidates.positive[ranked]
    finds = np.zeros(len(ranked), bool)
    finds[np.flatnonzero(true)[np.unique(target[ranked[true]], return_index=True)[1]]] = True
    tie_ends = np.flatnonzero(np.r_[np.diff(scores[ranked]) != 0, True])
    owners = candidates.patient[ranked]

    def curve(times: Ints) -> tuple[Floats, Floats]:
        """With each patient counted so many times."""
        weights = times * census.labelled
        false, found = (
            np.r_[0, np.cumsum(weights[owners] * rows)[tie_ends]] for rows in (~true, finds)
        )
        return false / max(1, weights @ census.images), found / max(1, weights @ targets)

    rate, share = curve(np.ones(len(targets), np.intp))
    draws = patient_draws(census.groups.max() + 1)
    shown = rate <= 2 * RATES[-1]
    return Froc(
        targets=int(targets.sum()),
        sensitivity={f"{at:g}": float(np.interp(at, rate, share)) for at in RATES},
        area=area(rate, share),
        area_interval=interval(np.array([area(*curve(times[census.groups])) for times in draws])),
        curve=thinned(rate[shown], share[shown], along=np.log10(rate[shown] + 0.01)),
    )


def area(rate: Floats, share: Floats) -> float:
    """Under the curve's straight pieces, over the clinical range."""
    low, high = CLINICAL_RANGE
    inside = (low < rate) & (rate <= high)
    first, last = np.interp(CLINICAL_RANGE, rate, share)
    return float(np.trapezoid(np.r_[first, share[inside], last], np.r_[low, rate[inside], high]))
