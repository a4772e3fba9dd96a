"""Times one patient's prognosis, and `xcyt prognosis` from start to exit."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from tools.benchmarks.timing import XCYT, Timing, milliseconds, show, with_archive_in
from xcyt.assessment.model import shipped_model
from xcyt.prognosis.predict import INPUTS, prognosis
from xcyt.tables.writing import save_table


def write_patients(path: Path, count: int) -> None:
    """Patients with an identifier, ER in words, and a fifth of their findings blank."""
    draw = np.random.default_rng(0)
    columns = [
        draw.lognormal(0.9, 0.5, count).round(1),
        draw.geometric(0.3, count) - 1,
        draw.integers(1, 4, count),
        draw.choice(["positive", "negative"], count),
        draw.integers(0, 2, count),
        draw.integers(25, 90, count),
        draw.lognormal(7.2, 0.4, count).round(1),
    ]
    cells = np.where(draw.random((len(columns), count)) < 0.2, "", np.array(columns, str))
    save_table(path, ("id", *INPUTS), np.c_[np.arange(count).astype(str), cells.T].tolist())


def timings() -> Iterator[Timing]:
    model = shipped_model().prognosis
    for basis, known in (("cytology", {}), ("stage", {"tumour_size_cm": 2, "positive_nodes": 1})):
        one = partial(prognosis, {**known, "worst_area": 1200}, model, area_sd=0.1)
        yield Timing(work=f"A patient's curve and band, from {basis}", value=milliseconds(one))
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "patients.csv"), Path(folder, "figures.csv")
        command = [XCYT, "prognosis", table, "-o", output]
        environment = with_archive_in(Path(folder, "home"))
        for count, target in ((10, None), (100_000, 3000)):
            write_patients(table, count)
            run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
            yield Timing(
                work=f"`xcyt prognosis` of {count:,} rows",
                value=milliseconds(run, repeats=3),
                target=target,
            )


if __name__ == "__main__":
    show(timings())
