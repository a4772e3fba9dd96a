"""Times `xcyt batch` from launch to exit, with a laboratory's own profile judging every field.

python -m tools.benchmarks.batch
"""

import csv
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from PIL import Image

from tools.benchmarks.timing import XCYT, Timing, show, with_archive_in
from tools.build.samples import SAMPLES
from tools.smear import COHORT_UM_PER_PX, Microscope, render
from tools.testing.measured_cases import laboratory
from xcyt.archive.store import Archive
from xcyt.assessment.references import DETECTED, appearances
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.analyze import open_fields, outlined_case

_WIDTH_UM, _HEIGHT_UM = 640 * COHORT_UM_PER_PX, 480 * COHORT_UM_PER_PX


def timings() -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        originals = [folder / f"{name}.png" for name in SAMPLES]
        for path, (specimen, seed) in zip(originals, SAMPLES.values(), strict=True):
            sized = replace(specimen, width_um=_WIDTH_UM, height_um=_HEIGHT_UM)
            Image.fromarray(render(sized, Microscope(), seed)[0]).save(path)
        with Archive(folder / "home") as archive:
            archive.profiles.put(profile := profile_for(originals))
        reports = ("--reports", str(folder / "reports"))
        for count, options in ((1000, ()), (100, ()), (50, reports)):
            cases = folder / str(count)
            cases.mkdir()
            for number, original in zip(range(count), cycle(originals)):
                shutil.copy(original, cases / f"{number}.png")
            seconds, memory = _batch(cases, folder / "home", "--profile", profile.name, *options)
            work = f"{count:,} fields of 640×480 on two cores{', with reports' * bool(options)}"
            target = 1000 / 30 if count == 1000 else None
            yield Timing(work=f"{work}: a field", value=1000 * seconds / count, target=target)
            yield Timing(work=f"{work}: peak memory", value=memory / 1e6, unit="MB")


def profile_for(pictures: list[Path]) -> Profile:
    """One of 40 references that look as these pictures do."""
    profile = laboratory(20, 20)
    looks = appearances(outlined_case(open_fields(pictures), profile=profile).fields).values()
    references = (
        replace(each, appearance=look, selection=DETECTED)
        for each, look in zip(profile.references, cycle(looks))
    )
    return replace(profile, references=tuple(references))


def _batch(cases: Path, home: Path, *options: str) -> tuple[float, int]:
    """The command's seconds, and the most that all its processes held."""
    table = cases.with_suffix(".csv")
    command = [XCYT, "batch", cases, "-o", table, "--jobs", "2", *options]
    environment = with_archive_in(home)
    start, memory = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment) as batch:
        while True:
            with suppress(psutil.TimeoutExpired):
                batch.wait(0.25)
                break
            with suppress(psutil.NoSuchProcess):
                held = sum(each.memory_info().rss for each in (batch, *batch.children()))
                memory = max(memory, held)
    seconds = time.perf_counter() - start
    with table.open(encoding="utf-8-sig") as file:
        if withheld := [row["reason"] for row in csv.DictReader(file) if not row["call"]]:
            raise RuntimeError(f"a field has no diagnosis: {withheld[0]}")
    return seconds, memory


if __name__ == "__main__":
    show(timings())
