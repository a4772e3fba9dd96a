"""How well held-out scores tell the classes apart, with intervals from resampling patients."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from xcyt.arrays import Bools, Floats, Ints

_DRAWS = 400
_MOST_POINTS = 300

Interval = tuple[float, float]
"""The ends of a 95% interval."""
Points = tuple[tuple[float, float], ...]
Measure = Callable[[Floats, Bools], float]


@dataclass(frozen=True, kw_only=True)
class Performance:
    """The accuracy and curves of scores that call a row positive above zero.

    Attributes:
        pr_area: Under the precision-recall curve from recall 0.5 up, so at most 0.5.
        roc: False positive rate and sensitivity.
        precision_recall: Recall and precision.
    """

    title: str
    accuracy: float
    accuracy_interval: Interval
    sensitivity: float
    specificity: float
    auc: float
    auc_interval: Interval
    pr_area: float
    pr_area_interval: Interval
    roc: Points
    precision_recall: Points


def performance(title: str, scores: Floats, positive: Bools, patients: Ints) -> Performance:
    def spread(measure: Measure, best: float = 1) -> Interval:
        low, high = interval(resampled(measure, scores, positive, patients))
        # Resampling cannot show a fault that no patient had; 3 in n of them still might have it.
        return min(low, best * (1 - 3 / (int(patients.max()) + 1))), high

    precision, recall, _ = precision_recall_curve(positive, scores)
    return Performance(
        title=title,
        accuracy=accuracy(scores, positive),
        accuracy_interval=spread(accuracy),
        sensitivity=accuracy(scores[positive], positive[positive]),
        specificity=accuracy(scores[~positive], positive[~positive]),
        auc=roc_area(scores, positive),
        auc_interval=spread(roc_area),
        pr_area=pr_area(scores, positive),
        pr_area_interval=spread(pr_area, best=0.5),
        roc=curve_points(*roc_curve(positive, scores, drop_intermediate=False)[:2]),
        precision_recall=curve_points(recall[-2::-1], precision[-2::-1]),
    )


def accuracy(scores: Floats, positive: Bools) -> float:
    return float(np.mean((scores > 0) == positive))


def roc_area(scores: Floats, positive: Bools) -> float:
    """The area under the ROC curve, without the 2 ms of checks that scikit-learn makes in a call.

    A study takes it in thousands of resamples.
    """
    hits, false = _counts_from_the_top(scores, positive)
    return float(np.trapezoid(hits / hits[-1], false / false[-1]))


def pr_area(scores: Floats, positive: Bools) -> float:
    """The area under the precision-recall curve from recall 0.5 up.

    Within a tie, false positives accrue in step with true ones (Davis and Goadrich 2006), so
    that breaking ties at random gains nothing.
    """
    (hits, false), total = _counts_from_the_top(scores, positive), int(positive.sum())
    found = np.arange(total // 2 + 1, total + 1)
    end = np.searchsorted(hits, found)
    along = (found - hits[end - 1]) / (hits[end] - hits[end - 1])
    false_by_then = false[end - 1] + along * (false[end] - false[end - 1])
    return float(np.mean(found / (found + false_by_then)) / 2)


def _counts_from_the_top(scores: Floats, positive: Bools) -> tuple[Floats, Floats]:
    """The positives and the negatives at or above each distinct score, from none to all."""
    rank = np.unique(-scores, return_inverse=True)[1] + 1
    return np.bincount(rank, positive).cumsum(), np.bincount(rank, ~positive).cumsum()


def patient_draws(count: int) -> Iterator[Ints]:
    """How often each patient is in each bootstrap sample. Every call gives the same samples."""
    generator = np.random.default_rng(0)
    for _ in range(_DRAWS):
        yield np.bincount(generator.integers(count, size=count), minlength=count)


def resampled(measure: Measure, scores: Floats, positive: Bools, patients: Ints) -> Floats:
    """The measure in each bootstrap sample that has both classes."""
    order = np.argsort(-scores)  # sorted once, each sample sorts quickly
    samples = (
        np.repeat(order, times[patients[order]]) for times in patient_draws(patients.max() + 1)
    )
    return np.array(
        [measure(scores[rows], positive[rows]) for rows in samples if 0 < positive[rows].mean() < 1]
    )


def interval(values: Floats) -> Interval:
    low, high = np.nanquantile(values, (0.025, 0.975))
    return float(low), float(high)


def curve_points(x: Floats, y: Floats, *, along: Floats | None = None) -> Points:
    """At most 300 of a curve's points, evenly spread when x is drawn as `along`."""
    length = np.r_[
        0, np.cumsum(np.abs(np.diff(x if along is None else along)) + np.abs(np.diff(y)))
    ]
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], _MOST_POINTS)))
    return tuple(zip(x[kept].round(5).tolist(), y[kept].round(5).tolist(), strict=True))
