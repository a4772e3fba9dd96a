"""Generates mammography findings in which growth does, or does not, mean cancer.

`python -m tools.testing.mammography` runs `xcyt study views` on ten databases of each kind.
"""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import read_cases
from xcyt.study.views import learn_views
from xcyt.tables.writing import save_table

HEADER = ("patient", "date", "location", "size", "shape", "density", "diagnosis")
COLUMNS = Columns(label="diagnosis", date="date")
PLANTED = (
    "an earlier examination has a finding whose location is the same and whose size is smaller"
)
_LOCATIONS = ("left upper", "left lower", "right upper", "right lower")
_SHAPES = {"round": 0.0, "oval": 0.2, "irregular": 1.4}


def write_findings(path: Path, *, patients: int, planted: bool, seed: int = 0) -> None:
    """Each patient has one to three masses, seen at one to three examinations.

    An irregular shape and a high density raise the risk. If `planted`, so does being larger than
    at an earlier examination, which a mass's size by itself hardly shows.
    """
    generator = np.random.default_rng(seed)
    rows = []
    for patient in range(patients):
        visits = generator.integers(1, 4)
        for location in generator.choice(_LOCATIONS, generator.integers(1, 4), replace=False):
            size = smallest = round(generator.uniform(8, 40))
            for visit in range(visits):
                if visit:
                    size += generator.choice((-1, 0, 2), p=(0.35, 0.4, 0.25))
                grown, smallest = size > smallest, min(size, smallest)
                shape, density = generator.choice(list(_SHAPES)), generator.integers(1, 5)
                log_odds = _SHAPES[shape] + 0.4 * density + (3.5 * grown - 4.4 if planted else -3.4)
                diagnosis = "malignant" if generator.logistic() < log_odds else "benign"
                when = f"{2020 + visit}-05-01"
                rows.append((f"P{patient}", when, location, size, shape, density, diagnosis))
    save_table(path, HEADER, rows)


def main() -> None:
    print("| Planted | Seed | Rules | The planted rule | ROC area, level 3 | Gain at level 4 |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "findings.csv"
        for planted, seed in product((True, False), range(10)):
            write_findings(path, patients=600, planted=planted, seed=seed)
            views = learn_views(read_cases([path], COLUMNS))
            found = any(view.rule == PLANTED for view in views.rules)
            gain = views.levels["views"].auc_gain
            assert gain is not None
            print(
                f"| {planted} | {seed} | {len(views.rules)} | {found} "
                f"| {views.levels['aggregates'].auc:.3f} "
                f"| {gain.value:+.3f} ({gain.interval[0]:+.3f} to {gain.interval[1]:+.3f}) |",
                flush=True,
            )


if __name__ == "__main__":
    main()
