"""Times the models: scoring, fitting, the search and the table reader."""

import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from itertools import combinations, cycle, islice
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from tools.benchmarks.timing import Timing, milliseconds, show
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import read_rows
from xcyt.training.evaluation import evaluate
from xcyt.training.folds import LabelledCases
from xcyt.training.planes import Design, Labelled, single_planes
from xcyt.training.search import training_errors


def primal_minimum(cases: Labelled) -> float:
    """The robust linear program as the paper states it, by SciPy: a slack for every case."""
    points, malignant = cases
    count, inputs = points.shape
    signed = np.c_[points, np.ones(count)] * np.where(malignant, 1, -1)[:, None]
    cost = np.where(malignant, 1 / malignant.sum(), 1 / (~malignant).sum())
    solution = linprog(
        np.r_[np.zeros(inputs + 1), cost],
        A_ub=-sparse.hstack([signed, sparse.eye(count)]),
        b_ub=-np.ones(count),
        bounds=[(None, None)] * (inputs + 1) + [(0, None)] * count,
    )
    return float(solution.fun)


def timings() -> Iterator[Timing]:
    cohort = diagnostic_cohort()
    cases = LabelledCases.of(cohort.statistics, cohort.malignant)
    triples = list(combinations(STATISTICS, 3))
    sets = [Design(inputs=inputs).labelled(cases) for inputs in triples[::64]]
    yield Timing(
        work="One robust plane on 569 cases, among many",
        value=milliseconds(lambda: single_planes(sets), repeats=3) / len(sets),
        peer="scipy.optimize.linprog",
        peer_value=milliseconds(lambda: list(map(primal_minimum, sets)), repeats=3) / len(sets),
    )
    start = time.perf_counter()
    training_errors(cases, triples)
    yield Timing(
        work="Search all 4,060 triples", value=time.perf_counter() - start, unit="s", target=60
    )
    yield Timing(
        work="Cross-validate every model", value=milliseconds(evaluate, repeats=1) / 1000, unit="s"
    )

    header, *rows = (files("xcyt.resources") / "diagnostic.csv").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        for count, target in ((1000, None), (100_000, 1500)):
            path.write_text("\n".join([header, *islice(cycle(rows), count)]))
            yield Timing(
                work=f"Read a table of {count:,} cases",
                value=milliseconds(lambda: read_rows(path), repeats=3),
                target=target,
            )


if __name__ == "__main__":
    show(timings())
