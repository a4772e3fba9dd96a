"""Times the assessment of a case, `xcyt analyze` from cold, and `xcyt predict`.

python -m tools.benchmarks.assessment
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.evidence.laboratory_simulation import case_of, nuclei_like
from xcyt.assessment import assess
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS


def timings() -> Iterator[Timing]:
    cohort, generator = diagnostic_cohort(), np.random.default_rng(0)
    cancer = np.median(cohort.statistics[cohort.malignant], axis=0)
    for count in (20, 5000):
        case = case_of(nuclei_like(cancer, count, generator))
        work = f"Assess {count:,} measured nuclei, with prognosis"
        yield Timing(work=work, value=milliseconds(partial(assess, case), repeats=21), target=10)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def seconds(*arguments: object) -> float:
            command = [Path(sys.executable).with_name("xcyt"), *map(str, arguments)]
            environment = os.environ | {"XCYT_HOME": str(folder / "home")}
            run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
            return milliseconds(run, repeats=3) / 1000

        def table(name: str, rows: int, *, benign: bool = False) -> Path:
            pool = cohort.statistics[~cohort.malignant] if benign else cohort.statistics
            values, header = generator.choice(pool, rows), ",".join(STATISTICS)
            np.savetxt(folder / name, values, "%.6g", ",", header=header, comments="")
            return folder / name

        sample = files("xcyt.sample_images") / "malignant.png"
        cold = seconds("analyze", sample, "--json")
        yield Timing(work="`xcyt analyze` of one field, cold", value=cold, unit="s", target=0.8)
        small, large = table("small.csv", 10_000), table("large.csv", 100_000)
        linked = ("--reference", table("benign.csv", 20, benign=True))
        for work, arguments, target in (
            ("10,000 rows", (small,), None),
            ("100,000 rows", (large,), 3),
            ("100,000 rows with 20 references", (large, *linked), 3),
        ):
            value = seconds("predict", *arguments)
            yield Timing(work=f"`xcyt predict` on {work}", value=value, unit="s", target=target)


if __name__ == "__main__":
    show(timings())
