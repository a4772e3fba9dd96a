"""The measures of a model's predictions that scikit-learn lacks."""

from typing import NamedTuple

import numpy as np

from xcyt.arrays import Bools, Floats, Ints


class Calibration(NamedTuple):
    """For each occupied band of probability: its mean, the share that were positive, how many."""

    predicted: Floats
    observed: Floats
    cases: Ints


def calibration(probability: Floats, positive: Bools) -> Calibration:
    """Group (n,) probabilities into five bands, parted at 0.1, 0.3, 0.7 and 0.9."""
    cases, predicted, observed = (
        np.histogram(probability, (0, 0.1, 0.3, 0.7, 0.9, 1), weights=weights)[0]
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
