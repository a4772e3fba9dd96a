"""Holds RSA's concordance against a Cox model's (lifelines), on the same inputs and folds.

python -m tools.evidence.cox

This is for the Wisconsin cohort; `tools.evidence.prognosis` has the larger ones.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas
from lifelines import CoxPHFitter

from tools.evidence.markdown import print_table
from xcyt.arrays import Bools, Floats
from xcyt.prognosis.recurrence import columns
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.training.folds import folds
from xcyt.training.linear_programs import recurrence_surface, solve
from xcyt.training.metrics import concordance
from xcyt.training.recurrence_surface import SurvivalData


class Study(NamedTuple):
    name: str
    points: Floats
    months: Floats
    recurred: Bools


def wisconsin(name: str, inputs: Sequence[str]) -> Study:
    cases = SurvivalData.of(prognostic_cohort()).knowing(inputs)
    return Study(name, columns(cases.factors, inputs), cases.months, cases.recurred)


def concordances(study: Study, *, repeats: int = 10) -> tuple[float, float, float]:
    """Of plain RSA, pooled RSA and Cox: the mean over repeats of five folds."""
    _, points, months, recurred = study
    found = []
    for training, test in folds(recurred, count=5, repeats=repeats):
        known = points[training], months[training], recurred[training]
        fits = solve(recurrence_surface(*known, pooled=pooled) for pooled in (False, True))
        frame = pandas.DataFrame(known[0]).assign(months=known[1], recurred=known[2])
        log_hazard = CoxPHFitter().fit(frame, "months", "recurred").params_.to_numpy()
        directions = [*(weights for weights, _ in fits), -log_hazard]
        found.append(
            [concordance(points[test] @ d, months[test], recurred[test]) for d in directions]
        )
    plain, pooled, cox = np.mean(found, axis=0).tolist()
    return plain, pooled, cox


def _studies() -> Iterator[Study]:
    yield wisconsin("WPBC: worst area", ["worst_area"])
    yield wisconsin("WPBC: worst area, size", ["worst_area", "tumour_size_cm"])
    yield wisconsin("WPBC: worst area, nodes", ["worst_area", "positive_nodes"])
    yield wisconsin(
        "WPBC: worst area, size, nodes", ["worst_area", "tumour_size_cm", "positive_nodes"]
    )


def main() -> None:
    rows = (
        [study.name, f"{len(study.months):,}", *(f"{each:.3f}" for each in concordances(study))]
        for study in _studies()
    )
    print_table(["Cohort and inputs", "Patients", "RSA, plain", "RSA, pooled", "Cox"], rows)


if __name__ == "__main__":
    main()
