"""The patient's result as blocks, for the screen, and as a one-page sheet to keep.

A mark has one meaning on the page: a dot is a person, and the pointer is the patient's sample.
"""

from collections.abc import Iterator
from dataclasses import replace

from xcyt import charts
from xcyt.case import Confirmation
from xcyt.charts.style import LIGHT, Palette
from xcyt.prognosis.kaplan_meier import Curve
from xcyt.tables.dates import day
from xcyt.workflows.reporting.patient_result import PatientResult

from . import patient_wording as wording
from .blocks import cell, chart, columns, grid, heading, notice, panel, paragraph, text
from .document import Document
from .page_header import case_document
from .patient_wording import out_of_100, range_of_100
from .wording import point_at

_CHART = 420
_DOTS = 116


def patient_sheet(result: PatientResult) -> Document:
    def blocks() -> Iterator[str]:
        yield result_block(result) + prognosis_block(result)
        if not (result.prognosis and result.estimate):
            lines = [cell(kind="grid-line blank")] * 7
            yield heading("Your questions and notes") + grid(*lines, below=12)
        if signature := result.report.signature:
            signed = f"Signed by {signature.signer} on {day(signature.time)}."
            signed += " Later findings have been added." * bool(result.report.follow_up.diagnosis)
            signed += " The full report has a later note." * bool(result.report.addenda)
            yield text(f"{signed} Your doctor can go through this page with you.", tone="muted")

    return replace(case_document("Your test result", result.report, blocks), least_zoom=0.5)


def result_block(result: PatientResult, palette: Palette = LIGHT) -> str:
    """What is now known, then what the computer measured."""
    headline, explanation = wording.finding(result)
    taken = f", taken on {day(when)}" if (when := result.report.case.details.taken_on) else ""
    later = result.cleared or result.cancer is not Confirmation.NOTHING
    source = wording.source(result)
    subject = (
        f"What is known now about {source}" if later else f"The needle sample from {source}{taken}"
    )
    block = panel(
        text(subject, tone="muted", below=2),
        text(headline, size=24, bold=True, below=5),
        text(explanation, size=14),
    )
    if result.estimate is None:
        return block
    block += heading(f"What the computer measured in your needle sample{taken * later}")
    assessment, no_figure = result.report.assessment, wording.NO_FIGURE.get(result.estimate)
    if (diagnosis := assessment.diagnosis) is None:
        return block + paragraph(f"{no_figure} {wording.RESULT_COUNTS}", size=14)

    if no_figure:
        words = paragraph(no_figure, size=15, bold=True)
    else:
        meaning = "is the computer’s estimate of the chance that cells like these are cancer."
        words = text(out_of_100(diagnosis.probability).capitalize(), size=17, bold=True)
        spread = range_of_100(diagnosis.probability, *diagnosis.interval)
        words += paragraph(f"{meaning} {spread}", size=13)
        remark = "Your age and scans played no part in it."
        if adjusted := diagnosis.adjusted:
            remark = (
                f"Before this test your doctor put the chance at {out_of_100(adjusted.prior)}. "
                f"Allowing for that, it is {out_of_100(adjusted.probability)}."
            )
        if result.cancer is not Confirmation.NOTHING:
            remark = f"{remark} " * bool(adjusted) + "It casts no doubt on what has been confirmed."
        words += paragraph(remark, size=13)
    words += text(wording.RESULT_COUNTS, size=13, bold=not no_figure)
    size = (_CHART, 160 if result.prognosis else 200)
    curves = chart(charts.densities(assessment, plain=True, size=size, palette=palette))
    key = text(wording.densities_key(assessment), size=13)
    return block + columns(curves, words, widths=[_CHART], gap=18, below=4) + key


def prognosis_block(result: PatientResult, palette: Palette = LIGHT) -> str:
    """The chance of staying free of cancer at five and ten years, and its curve."""
    if (prognosis := result.prognosis) is None:
        return ""
    assessment, caution = result.report.assessment, wording.stage_caution(prognosis)
    people = "people with results like yours" if prognosis.inputs else "people with breast cancer"
    size = (_CHART, 180 if result.estimate else 230)
    curve = charts.survival(assessment, plain=True, captioned=False, size=size, palette=palette)
    key = paragraph(wording.CURVE_KEY, size=13)
    return (
        heading(f"Looking ahead: {people}")
        + (caution and notice(caution))
        + columns(*(_at_year(prognosis.patient, years, palette) for years in (5, 10)), below=6)
        + columns(chart(curve), key, widths=[_CHART], gap=18, below=2)
        + paragraph(wording.curve_source(prognosis), size=13)
    )


def _at_year(curve: Curve, years: int, palette: Palette) -> str:
    when = text(f"{years} years after surgery", size=13, tone="muted")
    if (point := point_at(curve, years)) is None:
        return when + text("Too few people were followed for this long to give a figure.", size=13)
    free, interval = point
    words = when + text(out_of_100(free).capitalize(), size=17, bold=True)
    words += paragraph(f"had no return of their cancer. {range_of_100(free, *interval)}", size=13)
    words += text("● No return    ○ It returned", size=12, tone="accent")
    dots = charts.dots(wording.count_of_100(free), size=(_DOTS, _DOTS), palette=palette)
    return columns(chart(dots), words, widths=[_DOTS], gap=12)
