"""Times the charts, the pages and the report's editor.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.report
"""

import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tools.benchmarks.timing import XCYT, Timing, milliseconds, show, with_archive_in
from tools.benchmarks.window import smear, until_painted
from tools.testing.clinician import Clinician, at_the_window
from xcyt import charts
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import Document, save_pdf
from xcyt.app.report.patient_sheet import patient_sheet
from xcyt.archive.report import FurtherPage, Report, report_of
from xcyt.archive.signature import Signature
from xcyt.case import LONGEST_TEXT, Case, Category, Confirmation, Findings, Narrative, OutlinedField
from xcyt.charts.canvas import svg
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.workflows.analyze import analyze
from xcyt.workflows.reporting.patient_result import patient_result

_SENTENCE = "Cohesive sheets of duct cells, with bare nuclei. "
_KEY_S = 0.06
"""Between the keys of a typist of 200 words a minute."""


def timings() -> Iterator[Timing]:
    application = QApplication.instance() or QApplication([])
    apply_theme(application, dark=False)
    yield from _pages()
    with TemporaryDirectory() as scratch, at_the_window(Path(scratch) / "home") as user:
        user.window.detection.automatic = False
        for count, across, down in ((20, 1, 1), (5000, 8, 6)):
            yield from _writing(user, smear(count, across, down))
        yield from _signed(user, Path(scratch))


def _pages() -> Iterator[Timing]:
    sample = Path(str(files("xcyt.sample_images") / "malignant.png"))
    field = read_field(sample)
    nuclei = read_outlines(sample.with_suffix(".geojson"), field).nuclei
    findings = Findings(confirmed=Confirmation.INVASIVE)
    case, result = analyze([field], [nuclei], as_drawn=True, findings=findings)

    drawn: list[tuple[str, Callable[..., Figure], int]] = [
        ("densities", charts.densities, 170),
        ("survival curve", charts.survival, 250),
        ("30 statistics", charts.statistics, 814),
        ("plane in 3-D", charts.plane_3d, 280),
    ]
    for name, chart, height in drawn:
        value = milliseconds(partial(_draw, partial(chart, result, size=(380, height))))
        yield Timing(work=f"Draw the {name}, off the window's thread", value=value, target=100)

    (one,) = case.fields
    signed = Signature(
        signer="(signer)",
        account="",
        time=datetime.now(),
        category=Category.MALIGNANT,
        assessment=result,
    )
    whole = partial(clinical_report, further=list(FurtherPage))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "report.pdf"
        for name, compose, fields in (
            ("Patient's sheet to PDF", lambda each: patient_sheet(patient_result(each)), (one,)),
            ("Report to PDF, its one page", clinical_report, (one,)),
            ("Report to PDF, every further page, one field", whole, (one,)),
            ("Report to PDF, every further page, 12 fields", whole, (one,) * 12),
            ("Report to PDF, four sections of 20,000 characters", _at_length, (one,)),
            ("Report to PDF, 20 megapixels and 5,000 nuclei", clinical_report, (_tiled(one),)),
        ):
            work = partial(
                _print,
                compose,
                report_of(replace(case, fields=fields), result, signature=signed),
                path,
            )
            yield Timing(work=name, value=milliseconds(work, repeats=3), target=1000)


def _writing(user: Clinician, case: Case) -> Iterator[Timing]:
    size = f"{len(case.fields[0].nuclei):,} nuclei"
    user.workspace.archive.add(case)
    user.workspace.open(case.id)
    user.press("Ctrl+5")
    user.wait_for_charts()
    choices = [until_painted(partial(user.press, f"Alt+{1 + n % 5}")) for n in range(10)]
    work = f"Choose a category, to its phrase on screen: {size}"
    yield Timing(work=work, value=float(np.median(choices)), target=100)

    box, keys, stalls = user.window.editor.boxes["description"], [], []
    for letter in _SENTENCE * 3:
        keys.append(until_painted(partial(QTest.keyClicks, box, letter)))
        next_key = time.perf_counter() + _KEY_S
        while time.perf_counter() < next_key:  # The saves fall here.
            stalls.append(until_painted(lambda: None))
            time.sleep(0.002)
    assert _SENTENCE * 2 in user.workspace.archive.load(case.id).case.narrative.description
    work = f"A key in the report to its letter on screen, 95th percentile: {size}"
    yield Timing(work=work, value=float(np.percentile(keys, 95)), target=16)
    work = f"Longest pause while typing, saves included: {size}"
    yield Timing(work=work, value=max(keys + stalls), target=50)


def _signed(user: Clinician, scratch: Path) -> Iterator[Timing]:
    """The open case, which is the largest."""
    user.workspace.leaving.emit()
    archive, case = user.workspace.archive, user.workspace.case
    archive.sign(case, category=Category.BENIGN, model=user.workspace.model, signer="(signer)")
    value = milliseconds(partial(archive.add_addendum, case.id, _SENTENCE))
    yield Timing(work="Sign an addendum", value=value, target=50)
    command = [str(XCYT), "cases", "report", case.id]
    run = partial(
        subprocess.run,
        [*command, "-o", str(scratch / "report.pdf")],
        check=True,
        env=with_archive_in(archive.home.folder),
    )
    value = milliseconds(run, repeats=1) / 1000
    yield Timing(work="`xcyt cases report`, 5,000 nuclei", value=value, unit="s")


def _at_length(report: Report) -> Document:
    text = (_SENTENCE * 500)[:LONGEST_TEXT]
    names = ("description", "conclusion", "ancillary_tests", "recommendation")
    narrative = Narrative().with_texts(dict.fromkeys(names, text))
    return clinical_report(replace(report, case=replace(report.case, narrative=narrative)))


def _draw(chart: Callable[[], Figure]) -> None:
    svg(chart())


def _print(compose: Callable[[Report], Document], report: Report, path: Path) -> None:
    save_pdf(compose(report), path)


def _tiled(outlined: OutlinedField) -> OutlinedField:
    """The field repeated to 20 megapixels, with 5,000 copies of its nuclei scattered over it."""
    field = outlined.field
    pixels = np.tile(field.pixels, (-(-3648 // field.height), -(-5472 // field.width), 1))
    places = np.random.default_rng(0).uniform((0, 0), (5472, 3648), (5000, 2))
    nuclei = []
    for index, place in enumerate(places):
        nucleus = outlined.nuclei[index % len(outlined.nuclei)]
        nuclei.append(replace(nucleus, outline=nucleus.outline - nucleus.outline[0] + place))
    large = replace(field, pixels=pixels[:3648, :5472].copy())
    return OutlinedField(field=large, nuclei=tuple(nuclei))


if __name__ == "__main__":
    show(timings())
