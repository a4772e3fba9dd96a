"""The patient's result as blocks, for the screen, and as a one-page sheet to keep."""

from collections.abc import Iterator
from dataclasses import replace

from xcyt import charts
from xcyt.archive.report import Report
from xcyt.charts.style import LIGHT, Palette
from xcyt.tables.dates import day

from .blocks import cell, chart, columns, grid, heading, notice, panel, paragraph, text
from .document import Document
from .page_header import case_document
from .patient_wording import Chance, PatientText, patient_text

_CHART_KEY = (
    "The solid line shows how many out of 100 had no return of cancer as the years went by. "
    "The shading shows how sure that is. It stops where too few people were followed."
)


def patient_sheet(report: Report) -> Document:
    """One page in plain words; XcytError until the outlines are reviewed."""
    told, signature = patient_text(report.case, report.assessment), report.signature

    def blocks() -> Iterator[str]:
        if report.withdrawn:
            yield notice("This sheet has been withdrawn. Please ask your doctor for your result.")
        yield result_block(report, told) + prognosis_block(report, told)
        if told.disease_free is None:
            lines = [cell(kind="grid-line blank")] * 7
            yield heading("Your questions and notes") + grid(*lines, below=12)
        signed = f"Signed by {signature.signer} on {day(signature.time)}. " if signature else ""
        yield text(f"{signed}Your doctor can go through this page with you.", tone="muted")

    return replace(case_document("Your test result", report, blocks), one_page=True)


def result_block(report: Report, told: PatientText, palette: Palette = LIGHT) -> str:
    """The clinician's finding, then the computer's estimate."""
    taken = f", taken on {day(when)}" if (when := report.case.details.taken_on) else ""
    finding = panel(
        text(f"The needle sample from your breast{taken}", tone="muted", below=2),
        text(told.headline, size=24, bold=True, below=5),
        text(told.explanation, size=14, below=4),
    )
    measured = _in_dots(told.chance, palette) if told.chance else paragraph(told.no_chance, size=14)
    return finding + (measured and heading("What the computer measured") + measured)


def prognosis_block(report: Report, told: PatientText, palette: Palette = LIGHT) -> str:
    """The chance of staying free of cancer; nothing where it may not be shown."""
    if told.disease_free is None:
        return ""
    curve = chart(charts.survival(report.assessment, plain=True, size=(494, 220), palette=palette))
    explained = columns(text(_CHART_KEY, tone="muted"), curve, widths=[156])
    return heading("Looking ahead") + _in_dots(told.disease_free, palette) + explained


def _in_dots(chance: Chance, palette: Palette) -> str:
    words = text(chance.amount, size=22, bold=True) + paragraph(chance.meaning, size=14)
    words += paragraph(chance.caution, size=13, bold=True)
    words += "".join(paragraph(remark, size=13) for remark in chance.remarks)
    return columns(
        chart(charts.dots(chance.count, chance.key, palette=palette)), words, widths=[156]
    )
