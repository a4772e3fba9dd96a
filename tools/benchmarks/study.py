"""Times the studies, from file to result: `python -m tools.benchmarks.study`."""

import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.benchmarks.timing import Timing, show
from tools.evidence.tan import agreement, cbis_cases, studies
from tools.testing import mammography
from xcyt.study.compare import compare
from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import read_cases
from xcyt.study.screen import screen
from xcyt.study.screen.candidates import read_candidates
from xcyt.study.views import learn_views


def timings() -> Iterator[Timing]:
    folder = studies()
    spectra, luna = folder / "ovarian" / "ovarian_8-7-02.csv.gz", folder / "luna16"
    yield _once(
        "Compare seven learners on 253 spectra of 15,154 points",
        lambda: compare(read_cases([spectra], Columns(label="label"))),
        target=60,
    )
    columns = Columns(image=["scan_id"], lesion=["lesion_id"], score="score", ignored="ignored")
    listed = [luna / "lesions.csv", luna / "scans.csv"]
    yield _once(
        "Screen LUNA16's 55,677 scored candidates",
        lambda: screen(read_candidates([luna / "candidates.csv.gz"], columns, listed=listed)),
    )
    yield _once("Four levels on CBIS-DDSM", lambda: learn_views(cbis_cases(folder)), target=300)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "findings.csv"
        for patients in (500, 5000):
            mammography.write_findings(path, patients=patients, planted=True)
            yield _once(
                f"Four levels on {patients:,} generated patients",
                lambda: learn_views(read_cases([path], mammography.COLUMNS)),
            )
    if find_spec("pgmpy"):
        found = agreement(cbis_cases(folder))
        yield Timing(
            work="TAN on CBIS-DDSM, ten folds",
            value=1000 * found.seconds,
            peer="pgmpy",
            peer_value=1000 * found.pgmpy_seconds,
        )


def _once(work: str, run: Callable[[], object], target: float | None = None) -> Timing:
    start = time.perf_counter()
    run()
    return Timing(work=work, value=time.perf_counter() - start, unit="s", target=target)


if __name__ == "__main__":
    show(timings())
