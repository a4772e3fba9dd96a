"""Times the charts and the pages: `python -m tools.benchmarks.report`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

from tools.benchmarks.timing import Timing, milliseconds, show
from xcyt import charts
from xcyt.app.qt import headless_qt
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import Document, save_pdf
from xcyt.app.report.patient_sheet import patient_sheet
from xcyt.archive.report import Report, report_of
from xcyt.archive.signature import Signature
from xcyt.case import Category, Confirmation, Findings, OutlinedField
from xcyt.charts.canvas import svg
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.workflows.analyze import analyze
from xcyt.workflows.patient_result import patient_result


def timings() -> Iterator[Timing]:
    headless_qt()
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
    with TemporaryDirectory() as folder:
        path = Path(folder) / "report.pdf"
        for name, compose, fields in (
            ("Patient's sheet to PDF", lambda each: patient_sheet(patient_result(each)), (one,)),
            ("Report to PDF, one field", clinical_report, (one,)),
            ("Report to PDF, 12 fields", clinical_report, (one,) * 12),
            ("Report to PDF, 20 megapixels and 5,000 nuclei", clinical_report, (_tiled(one),)),
        ):
            work = partial(
                _print,
                compose,
                report_of(replace(case, fields=fields), result, signature=signed),
                path,
            )
            yield Timing(work=name, value=milliseconds(work, repeats=3), target=1000)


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
