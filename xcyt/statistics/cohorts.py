"""The three Wisconsin cohorts that ship with the program. `resources/CREDITS.md` credits them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.statistics.columns import FEATURES, STATISTICS

_IDENTIFYING = [
    STATISTICS.index(f"{each}_{name}") for each in ("mean", "worst") for name in FEATURES[:4]
]
"""Eight columns that identify a case, and are large enough to survive rounding."""
_ROUNDING = 0.008
"""In the logarithm: what one decimal loses of the smallest radius."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DiagnosticCohort:
    """Aspirates with a confirmed diagnosis: (n, 30) statistics in cohort units."""

    statistics: Floats
    malignant: Bools


@dataclass(frozen=True, kw_only=True, eq=False)
class PrognosticCohort:
    """Invasive cancers with follow-up.

    Attributes:
        statistics: (n, 30), in cohort units.
        tumour_size_cm: NaN where not known, as is `positive_nodes`.
        months: To the recurrence, or to when the patient was last known to be disease-free.
    """

    statistics: Floats
    tumour_size_cm: Floats
    positive_nodes: Floats
    months: Floats
    recurred: Bools


@dataclass(frozen=True, kw_only=True, eq=False)
class VisualCohort:
    """Aspirates graded by eye: (n, 9) grades, NaN where missing. A sample number can recur."""

    grades: Floats
    malignant: Bools
    samples: Ints

    def training_cases(self) -> Self:
        """The 682 that the published plane was fitted on: the complete ones, less one outlier."""
        outlier = (self.grades == (8, 4, 4, 5, 4, 7, 7, 8, 2)).all(axis=1)
        kept = ~np.isnan(self.grades).any(axis=1) & ~outlier
        return type(self)(
            grades=self.grades[kept], malignant=self.malignant[kept], samples=self.samples[kept]
        )


def with_largest_area(statistics: Floats) -> Floats:
    """(n, 30) statistics as (n, 31) `VALUES`. Of the cohort's 16 nuclei, the worst are the tail."""
    return np.column_stack([statistics, statistics[:, STATISTICS.index("worst_area")]])


@cache
def diagnostic_cohort() -> DiagnosticCohort:
    """The 569 cases of the Wisconsin Diagnostic Breast Cancer table (WDBC)."""
    table = _numbers("diagnostic.csv")
    return DiagnosticCohort(statistics=table[:, 1:], malignant=table[:, 0] == 1)


@cache
def prognostic_cohort() -> PrognosticCohort:
    """The 198 cases of the Wisconsin Prognostic Breast Cancer table (WPBC)."""
    table = _numbers("prognostic.csv")
    return PrognosticCohort(
        recurred=table[:, 0] == 1,
        months=table[:, 1],
        statistics=table[:, 2:32],
        tumour_size_cm=table[:, 32],
        positive_nodes=table[:, 33],
    )


@cache
def visual_cohort() -> VisualCohort:
    """The 699 cases of the nine-feature Wisconsin Breast Cancer Database (WBCD)."""
    table = _numbers("visual.csv")
    return VisualCohort(
        samples=table[:, 0].astype(np.intp), malignant=table[:, 1] == 1, grades=table[:, 2:]
    )


def in_wisconsin_tables(statistics: Floats) -> Bools:
    """Which of (n, 30) rows are cases of the diagnostic or prognostic table, perhaps rounded."""
    known = np.r_[diagnostic_cohort().statistics, prognostic_cohort().statistics]
    order = statistics[:, _IDENTIFYING[0]].argsort()
    columns = np.log(statistics[order].T[_IDENTIFYING])
    found = np.zeros(len(order), bool)
    for case in np.log(known[:, _IDENTIFYING]):
        near = slice(*columns[0].searchsorted([case[0] - _ROUNDING, case[0] + _ROUNDING]))
        found[order[near]] |= (np.abs(columns[:, near] - case[:, None]) < _ROUNDING).all(axis=0)
    return found


def _numbers(name: str) -> Floats:
    with (files("xcyt.resources") / name).open(encoding="utf-8") as file:
        table = np.loadtxt(file, delimiter=",", skiprows=1)
    table.flags.writeable = False  # One copy serves every caller.
    return table
