"""Splits cases into folds for cross-validation, keeping each patient's together."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class PatientRows:
    """Arrays with one row a case, among them the number of each case's patient."""

    patients: Ints

    def take(self, rows: Bools | Ints) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    def beside(self, others: Self) -> Self:
        """Both sets as one. No patient is in both."""
        theirs = vars(others) | {"patients": others.patients + self.patients.max() + 1}
        return type(self)(**{name: np.r_[own, theirs[name]] for name, own in vars(self).items()})


def not_among(rows: Floats, others: Floats) -> Ints:
    """The indices of the rows that equal none of the others."""
    seen = {row.tobytes() for row in others}
    return np.flatnonzero([row.tobytes() not in seen for row in rows])


def folds(
    classes: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    count: int = 10,
    repeats: int = 1,
    seed: int = 0,
) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold of a repeated, stratified cross-validation.

    Rows of one group (a patient) stay together, under the highest class among them. There are
    `count` folds in a repeat, or as many as the largest class has groups if that is fewer.
    """
    from sklearn.model_selection import RepeatedStratifiedKFold

    kind = np.unique(np.asarray(classes), return_inverse=True)[1]
    group = np.unique(np.arange(len(kind)) if groups is None else groups, return_inverse=True)[1]
    group_kind = np.zeros(group.max() + 1, int)
    np.maximum.at(group_kind, group, kind)
    count = min(count, int(np.bincount(group_kind).max()))
    splitter = RepeatedStratifiedKFold(n_splits=count, n_repeats=repeats, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        tested = [np.isin(group, test) for _, test in splitter.split(group_kind, group_kind)]
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]
