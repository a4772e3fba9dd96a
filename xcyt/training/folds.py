"""Cases to train on, and folds for cross-validation that keep each patient's together."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints
from xcyt.statistics.cohorts import diagnostic_cohort, visual_cohort
from xcyt.statistics.grades import GRADES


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


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledCases(PatientRows):
    """Cases with a confirmed diagnosis: (n, 30) statistics in cohort units, or (n, 9) grades."""

    values: Floats
    malignant: Bools

    @property
    def visual(self) -> bool:
        return bool(self.values.shape[1] == len(GRADES))

    @classmethod
    def of(cls, values: Floats, malignant: Bools) -> Self:
        """Cases of one patient each."""
        return cls(values=values, malignant=malignant, patients=np.arange(len(values)))


def wisconsin_cases(*, visual: bool = False) -> LabelledCases:
    """The diagnostic cohort, or the graded cases that the published plane was fitted on."""
    if not visual:
        return LabelledCases.of(diagnostic_cohort().statistics, diagnostic_cohort().malignant)
    graded = visual_cohort().training_cases()
    return LabelledCases(values=graded.grades, malignant=graded.malignant, patients=graded.samples)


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
