"""The report for the requesting clinician: one page, and any further pages that are asked for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from xcyt import charts
from xcyt.archive.report import FurtherPage, Report
from xcyt.assessment import Diagnosis
from xcyt.case import Specimen
from xcyt.workflows.reporting.report_text import Part, Section, addendum_sections, report_sections

from . import first_layout
from .blocks import (
    chart,
    columns,
    facts,
    fine_print,
    heading,
    labelled,
    notice,
    panel,
    text,
)
from .document import Document, pdf_bytes
from .field_figure import leading_field
from .further_pages import further_blocks
from .page_header import case_document

_LEAST_ZOOM = 0.88
"""Text of 8 points. A report that does not fit one page at this size runs on at full size."""
_FIELD = (300, 225)
_CHART = (356, 138)
_FACTS = (
    (Part.REQUESTER, Part.ORDER),
    (Part.TAKEN, Part.RECEIVED, Part.PREPARATION),
    (Part.EXAMINATION, Part.IMAGING),
)
"""Short sections, set two to a row. Each group begins a row."""
_PLACED = (Part.SYNTHETIC, Part.SIGNATURE, *chain(*_FACTS))
"""Set in the header, or in another section's block."""


def clinical_report(report: Report, further: Collection[FurtherPage] = ()) -> Document:
    """A report that release 0.1.0 signed is always whole, as it was then."""
    if report.in_first_layout:
        return case_document("Cytology report", report, lambda: _as_first_signed(report))
    return replace(
        case_document("Cytology report", report, lambda: _blocks(report)),
        least_zoom=_LEAST_ZOOM,
        compose_further=lambda: further_blocks(report, further),
    )


def report_pdf(report: Report) -> bytes:
    """The report with no further pages, as an HL7 result carries it."""
    return pdf_bytes(clinical_report(report))


def _as_first_signed(report: Report) -> Iterator[str]:
    return first_layout.blocks(report, map(_addendum, addendum_sections(report.addenda)))


def _blocks(report: Report) -> Iterator[str]:
    sections = report_sections(report)
    by_part = {each.part: each for each in sections}

    def short(parts: Sequence[Part]) -> str:
        found = (by_part[part] for part in parts if part in by_part)
        return facts(((each.heading, each.text) for each in found), across=2, below=0)

    for section in sections:
        match section.part:
            case Part.WITHDRAWN:
                yield panel(text(section.text, bold=True), tone="malignant")
            case Part.AMENDMENT | Part.TRIPLE_TEST:
                yield notice(section.text, title=section.heading)
            case Part.SPECIMEN:
                specimen = labelled(section.heading, section.text, bold=True)
                yield specimen + "".join(map(short, _FACTS))
            case Part.CATEGORY:
                yield _category(section, by_part[Part.SIGNATURE], report.case.details.specimen)
            case Part.ADDENDUM:
                yield _addendum(section)
            case Part.IMAGE_ANALYSIS:
                yield _image_analysis(report, section)
            case Part.VISUAL_GRADING:
                yield _visual_grading(report, section)
            case part if part not in _PLACED:
                yield labelled(section.heading, section.text, bold=part is Part.CONCLUSION)


def _category(category: Section, signature: Section, specimen: Specimen) -> str:
    signer, _, when = signature.text.partition("\n")
    system = " (Yokohama system)" * (specimen is Specimen.BREAST)
    result = fine_print(category.heading + system) + text(category.text, size=22, bold=True)
    signed = text(signer, bold=True) + fine_print(when)
    return panel(columns(result, signed, widths=[330], gap=16), above=4, below=3)


def _addendum(section: Section) -> str:
    words, _, signed = section.text.rpartition("\n")
    title = text(section.heading, bold=True)
    return panel(title, text(words), fine_print(signed), above=3, below=2)


def _image_analysis(report: Report, section: Section) -> str:
    assessment = report.assessment
    result = _result(section, report.diagnosis)
    if report.diagnosis:
        result += chart(charts.densities(assessment, size=_CHART))
    field = leading_field(report.case, assessment, *_FIELD)
    block = heading(section.heading) + columns(field, result, widths=[_FIELD[0]], gap=20, below=2)
    if report.diagnosis is None:
        return block
    return block + fine_print(
        "Read this with the whole smear, the examination and imaging. Small-celled cancers "
        "(lobular, tubular, low grade) are the known misses of a method led by nuclear size. "
        f"Model {assessment.model.version}; microscope {assessment.profile}."
    )


def _visual_grading(report: Report, section: Section) -> str:
    if report.case.fields:
        call, probability, rest = section.text.split("\n", 2)
        return labelled(section.heading, f"{call}. {probability}. {' '.join(rest.splitlines())}")
    curves = chart(charts.densities(report.assessment, visual=True, size=_CHART))
    result = _result(section, report.assessment.visual)
    return heading(section.heading) + columns(result, curves, widths=[_FIELD[0]], gap=20)


def _result(section: Section, diagnosis: Diagnosis | None) -> str:
    """Quieter than the category, which is the result of the report."""
    call, *lines = section.text.splitlines()
    if diagnosis is None:
        return text(call, size=13, bold=True) + text("\n".join(lines))
    probability, *lines = lines
    return text(f"{call}. {probability}", size=13, bold=True, tone=diagnosis.call) + text(
        "\n".join(lines), size=11
    )
