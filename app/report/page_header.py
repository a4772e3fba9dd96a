"""What heads every page about a patient: the laboratory, whose page it is, and its stamp."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import QImage

from xcyt.archive.report import Report, Stamp
from xcyt.archive.signature import Letterhead
from xcyt.tables.dates import day

from .blocks import WIDTH, cell, columns, data_url, drawing, grid, notice, text
from .document import Document
from .wording import SYNTHETIC

_LOGO = QSizeF(140, 52)
_GAP, _LETTER, _WIDEST = 10, 9, 180
_LEAST_WIDTHS = {"Patient ID": 120, "Date of birth": 100, "Sex": 54, "Accession": 110}


def case_document(title: str, report: Report, compose: Callable[[], Iterable[str]]) -> Document:
    """The blocks under a header that names the laboratory and the patient."""
    details = report.case.details
    known = {
        "Patient": details.patient_name,
        "Patient ID": details.patient_id,
        "Date of birth": day(details.birth_date),
        **({"Sex": details.sex.capitalize()} if details.sex else {}),
        "Accession": details.accession,
    }
    entries = (
        text(label, size=10, tone="muted")
        + text(value or "–", size=13, bold=label == "Patient", longest=130)
        for label, value in known.items()
    )
    # A number that wrapped could be misread, so each column is as wide as its own needs.
    others = [
        min(max(_LEAST_WIDTHS[label], _LETTER * len(value)), _WIDEST)
        for label, value in known.items()
        if label in _LEAST_WIDTHS
    ]
    name_width = WIDTH - sum(others) - _GAP * len(others)
    patient = columns(*entries, widths=(name_width, *others), gap=_GAP, below=3)
    header = letterhead_block(report.letterhead, title, report.stamp)
    header += grid(cell(patient, kind="grid-line"), below=8)
    return Document(
        title=title,
        compose=compose,
        accession=details.accession,
        header=header + (notice(SYNTHETIC) if report.case.synthetic else ""),
        watermark=Stamp.VOID if report.stamp is Stamp.VOID else "",
    )


def letterhead_block(letterhead: Letterhead, title: str, stamp: Stamp | None = None) -> str:
    """The laboratory on the left; on the right, the title over any stamp."""
    name = letterhead.laboratory or "Breast fine-needle aspirate"
    lines = (line.strip(" ,") for line in letterhead.address.splitlines())
    laboratory = text(name, size=16, bold=True, tone="accent", longest=100)
    for line in (", ".join(filter(None, lines)), letterhead.contact):
        laboratory += text(line, size=10, tone="muted", longest=270)
    kind = text(title, size=16, bold=True, align="right", below=4)
    if stamp:
        # Quiet for a report that stands, and solid for one that does not.
        stands = stamp in (Stamp.SIGNED, Stamp.AMENDED)
        word = text(stamp, bold=True, tone="accent" if stands else "paper", align="center")
        box = "stamp accent-box" if stands else "stamp text-bar"
        kind += grid(cell() + cell(word, kind=box, width=8 * len(stamp) + 24), above=3)
    parts, widths = [laboratory, kind], [474.0]
    if not (logo := QImage.fromData(letterhead.logo or b"")).isNull():
        size = logo.size().toSizeF().scaled(_LOGO, Qt.AspectRatioMode.KeepAspectRatio)
        source = f'<image width="1" height="1" href="{data_url("png", letterhead.logo or b"")}"/>'
        parts.insert(
            0, drawing(f'<svg viewBox="0 0 1 1">{source}</svg>', size.width(), size.height())
        )
        widths = [size.width(), 462 - size.width()]
    return grid(cell(columns(*parts, widths=widths, gap=12, below=9), kind="accent-line"), below=4)
