"""Measures of a model's predictions, and the folds on which they are taken."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints


class Roc(NamedTuple):
    """From (0, 0) to (1, 1), calling positive what scores at or above each threshold."""

    false_positive_rate: Floats
    sensitivity: Floats
    thresholds: Floats


class PrecisionRecall(NamedTuple):
    recall: Floats
    precision: Floats
    thresholds: Floats


class Calibration(NamedTuple):
    """For each occupied band of probability: its mean, the share that were positive, how many."""

    predicted: Floats
    observed: Floats
    cases: Ints


def roc_curve(scores: ArrayLike, positive: ArrayLike) -> Roc:
    """Needs cases of both classes."""
    hits, false_alarms, thresholds = _counts_from_the_top(scores, positive)
    return Roc(
        np.r_[0, false_alarms / false_alarms[-1]],
        np.r_[0, hits / hits[-1]],
        np.r_[np.inf, thresholds],
    )


def roc_area(scores: ArrayLike, positive: ArrayLike) -> float:
    """The chance that a positive case outscores a negative one; a tie counts half."""
    curve = roc_curve(scores, positive)
    return float(np.trapezoid(curve.sensitivity, curve.false_positive_rate))


def precision_recall(scores: ArrayLike, positive: ArrayLike) -> PrecisionRecall:
    hits, false_alarms, thresholds = _counts_from_the_top(scores, positive)
    return PrecisionRecall(hits / hits[-1], hits / (hits + false_alarms), thresholds)


def brier(probability: ArrayLike, positive: ArrayLike) -> float:
    """The mean squared difference between the probability and what happened."""
    return float(np.mean((np.asarray(probability) - np.asarray(positive, float)) ** 2))


def calibration(
    probability: ArrayLike, positive: ArrayLike, edges: ArrayLike = (0, 0.1, 0.3, 0.7, 0.9, 1)
) -> Calibration:
    bins = np.asarray(edges, float)
    cases, predicted, observed = (
        np.histogram(probability, bins, weights=weights)[0]
        for weights in (None, np.asarray(probability), np.asarray(positive, float))
    )
    used = cases > 0
    return Calibration(predicted[used] / cases[used], observed[used] / cases[used], cases[used])


def concordance(predicted_months: Floats, months: Floats, recurred: Bools) -> float:
    """Harrell's C: how often the patient who recurred first was predicted to. NaN with no pair."""
    agreeing = pairs = 0.0
    for time in np.unique(months[recurred]):
        first = predicted_months[recurred & (months == time)]
        later = np.sort(predicted_months[(months > time) | ((months == time) & ~recurred)])
        not_above = np.searchsorted(later, first, "left") + np.searchsorted(later, first, "right")
        pairs += len(first) * len(later)
        agreeing += len(first) * len(later) - not_above.sum() / 2
    return float(agreeing / pairs) if pairs else np.nan


def folds(
    classes: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    count: int = 10,
    repeats: int = 1,
    seed: int = 0,
) -> Iterator[tuple[Ints, Ints]]:
    """The training and test rows of each fold, with the classes spread evenly.

    Rows of one group (a patient) stay together. Each repeat tests every row once, in `count` folds
    or, with fewer groups than that, in one fold for each.
    """
    kind = np.unique(np.asarray(classes), return_inverse=True)[1]
    group = np.unique(np.arange(len(kind)) if groups is None else groups, return_inverse=True)[1]
    group_kind = np.zeros(group.max() + 1, int)
    np.maximum.at(group_kind, group, kind)
    generator = np.random.default_rng(seed)
    for _ in range(repeats):
        dealt = np.lexsort((generator.random(len(group_kind)), group_kind))
        fold = (np.argsort(dealt) % count)[group]
        for tested in np.unique(fold):
            yield np.flatnonzero(fold != tested), np.flatnonzero(fold == tested)


def _counts_from_the_top(scores: ArrayLike, positive: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The positives and negatives at or above each distinct score, the highest first."""
    negated, rank = np.unique(-np.asarray(scores, float), return_inverse=True)
    is_positive = np.asarray(positive, float)
    hits, false_alarms = (np.bincount(rank, w).cumsum() for w in (is_positive, 1 - is_positive))
    return hits.astype(float), false_alarms.astype(float), -negated
