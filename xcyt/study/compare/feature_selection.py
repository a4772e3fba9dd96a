"""Picks the features whose class means differ most, no two of them close together.

The method is from Hong Tang's "Diagnosis of Ovarian Cancer Based on Mass Spectrum of Blood
Samples", where neighbouring columns are neighbouring masses and say nearly the same.
"""

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.inputs.features import Features


class Ranking:
    """Ranks features on a subset of the rows, using no other row's label."""

    def __init__(self, features: Features, positive: Bools) -> None:
        widths = [max(1, len(categories)) for categories in features.categories]
        self._starts = np.cumsum([0, *widths[:-1]])
        values = np.repeat(features.values, widths, axis=1)
        for start, categories in zip(self._starts, features.categories, strict=True):
            if categories:
                block = values[:, start : start + len(categories)]
                block[:] = block == np.arange(len(categories))
        self._known = (~np.isnan(values)).astype(float)
        # A shift changes no difference, and keeps the sums of squares accurate.
        self._values = np.nan_to_num(values - np.fmin.reduce(values, axis=0))
        self._squares = self._values**2
        self._positive = positive

    def differences(self, rows: Ints) -> Floats:
        """|difference of the class means| / sqrt(sum of their variances), for each feature.

        A feature of categories has that of its most telling category.
        """
        members = np.zeros((2, len(self._positive)))
        members[self._positive[rows].astype(int), rows] = 1
        counts = members @ self._known
        means = members @ self._values / np.maximum(counts, 1)
        variances = members @ self._squares / np.maximum(counts, 1) - means**2
        gap = np.abs(means[1] - means[0]) * (counts > 0).all(axis=0)
        spread = np.sqrt(variances.clip(0).sum(axis=0))
        ratio = np.divide(
            gap, np.maximum(spread, 1e-9 * gap), out=np.zeros_like(gap), where=gap > 0
        )
        return np.maximum.reduceat(ratio, self._starts)


def select(differences: Floats, count: int, window: int) -> list[int]:
    """Up to `count` features, best first, each at least `window` columns from every other."""
    free = differences.copy()
    chosen: list[int] = []
    while len(chosen) < count and free.max() >= 0:
        chosen.append(best := int(free.argmax()))
        free[max(0, best - window + 1) : best + window] = -1
    return chosen
