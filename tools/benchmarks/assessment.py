"""Times the assessment of a case, `xcyt analyze` from cold, and `xcyt predict`.

python -m tools.benchmarks.assessment
"""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tools.benchmarks.timing import XCYT, Timing, milliseconds, show, with_archive_in
from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from xcyt.assessment import assess
from xcyt.assessment.references import basis_of
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS


def timings() -> Iterator[Timing]:
    cohort, generator = diagnostic_cohort(), np.random.default_rng(0)
    cancer = np.median(cohort.statistics[cohort.malignant], axis=0)
    for count in (20, 5000):
        case = case_of(nuclei_like(cancer, count, generator))
        work = f"Assess {count:,} measured nuclei, with prognosis"
        yield Timing(work=work, value=milliseconds(partial(assess, case), repeats=21), target=10)
        case = replace(case, profile=laboratory(100, 100))
        work = f"Assess {count:,} measured nuclei by 200 references"
        yield Timing(work=work, value=milliseconds(partial(assess, case), repeats=21), target=20)
    refit = partial(basis_of.__wrapped__, laboratory(100, 100).references, "Room 2")
    yield Timing(work="Fit a profile to 200 references", value=milliseconds(refit), target=2000)

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def seconds(*arguments: object) -> float:
            command = [XCYT, *map(str, arguments)]
            environment = with_archive_in(folder / "home")
            run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
            return milliseconds(run, repeats=3) / 1000

        def table(name: str, rows: int) -> Path:
            labelled = np.c_[cohort.statistics, cohort.malignant]
            header = ",".join([*STATISTICS, "malignant"])
            np.savetxt(
                folder / name,
                generator.choice(labelled, rows),
                "%.6g",
                ",",
                header=header,
                comments="",
            )
            return folder / name

        sample = files("xcyt.sample_images") / "malignant.png"
        cold = seconds("analyze", sample, "--json")
        yield Timing(work="`xcyt analyze` of one field, cold", value=cold, unit="s", target=0.8)
        small, large = table("small.csv", 10_000), table("large.csv", 100_000)
        references = ("--reference", table("references.csv", 200))
        for work, arguments, target in (
            ("10,000 rows", (small,), None),
            ("100,000 rows", (large,), 3),
            ("100,000 rows with 200 references", (large, *references), 3),
        ):
            value = seconds("predict", *arguments)
            yield Timing(work=f"`xcyt predict` on {work}", value=value, unit="s", target=target)


if __name__ == "__main__":
    show(timings())
