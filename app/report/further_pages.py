"""The pages that may follow a report: every field, the 30 statistics, and the prognosis."""

from collections.abc import Collection, Iterator

from xcyt import charts
from xcyt.archive.report import FurtherPage, Report
from xcyt.assessment import Assessment
from xcyt.assessment.length_unit import length_unit
from xcyt.case import Findings
from xcyt.charts.prognosis import curve_name
from xcyt.statistics.grades import GRADES
from xcyt.tables.numbers import number
from xcyt.workflows.reporting.report_text import finding_rows

from . import prognosis_wording, wording
from .blocks import chart, columns, facts, fine_print, heading, notice, paragraph, table
from .field_figure import fields_section
from .wording import counted, percent, percent_range

_FROM_FOLLOW_UP = "This uses findings from the follow-up, and is no part of the signed report."


def further_blocks(report: Report, wanted: Collection[FurtherPage]) -> Iterator[str]:
    """Those of the wanted pages that the report has."""
    pages = report.further_pages.intersection(wanted)
    if FurtherPage.STATISTICS in pages:
        yield _statistics(report)
    if FurtherPage.PROGNOSIS in pages:
        now = report.now
        later = "" if now is report else notice(_FROM_FOLLOW_UP)
        yield prognosis_section(now.case.known_findings, now.assessment, later)
    if FurtherPage.FIELDS in pages:
        yield from fields_section(report.case, report.assessment)


def _statistics(report: Report) -> str:
    assessment = report.assessment
    size, unit = length_unit(report.case, assessment)
    whose = f", those of the fields under {assessment.leading}" if assessment.leading else ""
    note = (
        f"From {assessment.nuclei_in_statistics:,} nuclei{whose}. Standard error and worst are "
        "what 16 nuclei would give; raw worst is the mean of the three largest measured. Texture "
        "is in grey levels out of 255, and the features of shape have no unit."
    )
    if unit == "µm" and assessment.sizes and assessment.sizes.approximate:
        note += " The microns are estimated from red cells."
    if assessment.comparable:
        note += " The score uses those in bold"
        cases = "Wisconsin cases (Wolberg, Street and Mangasarian)"
        if assessment.profile_classifier and assessment.largest_area:
            note += f", and the largest area, {number(assessment.largest_area * size**2)} {unit}²"
            cases = "laboratory’s confirmed cases"
        note += (
            f". Bars span the middle half of the {cases}, and whiskers 90% of them; an arrow "
            "marks a value off the scale."
        )
    if seen := wording.types_seen(assessment):
        note += f" Nuclei seen: {seen}."
    figure = chart(charts.statistics(assessment, length=(size, unit)))
    return heading("Nuclear statistics") + figure + fine_print(note) + grades_note(report)


def grades_note(report: Report) -> str:
    """The nine visual grades; nothing if none is given."""
    if not any(given := report.case.findings.grades):
        return ""
    pairs = zip(GRADES, given, strict=True)
    grades = (f"{grade.label.lower()} {value or 'not graded'}" for grade, value in pairs)
    return fine_print(f"Visual grades, 1 to 10: {', '.join(grades)}.")


def prognosis_section(findings: Findings, assessment: Assessment, note: str = "") -> str:
    """The disease-free curve, with its figures and what it rests on."""
    prognosis = assessment.prognosis
    assert prognosis is not None
    rows = []
    for years in prognosis_wording.years_quoted(prognosis):
        if similar := wording.point_at(prognosis.patient, years):
            cohort = wording.point_at(prognosis.cohort, years)
            banded = f"{percent(similar.probability)} ({percent_range(similar.interval)})"
            rows.append((counted(years, "year"), banded, percent(cohort[0]) if cohort else "–"))
    figures = table(("Disease-free", curve_name(prognosis), "Cohort"), rows)
    figures += facts(finding_rows(findings))
    # A curve that release 0.1.0 signed has no version, and reprints as it was.
    if prognosis.version and (caution := prognosis_wording.stage_caution(prognosis)):
        figures += paragraph(caution, bold=True)
    curve = chart(charts.survival(assessment, captioned=False, size=(371, 236)))
    notes = f"{prognosis_wording.basis(prognosis)} {prognosis_wording.limits(prognosis)}"
    shown = columns(curve, figures, widths=[371], below=4)
    return heading("Prognosis") + note + shown + fine_print(notes)
