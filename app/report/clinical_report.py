"""The clinician's report."""

from collections.abc import Iterator

from xcyt import charts
from xcyt.archive.report import Report, Stamp
from xcyt.archive.signature import Signature, agrees
from xcyt.assessment import Assessment, Diagnosis
from xcyt.case import Case, Category, Findings
from xcyt.charts.prognosis import curve_name
from xcyt.statistics.grades import GRADES
from xcyt.tables.dates import day
from xcyt.tables.numbers import number
from xcyt.workflows.report_text import finding_rows

from . import prognosis_wording, wording
from .blocks import (
    HALF,
    chart,
    columns,
    facts,
    fine_print,
    heading,
    notice,
    panel,
    paragraph,
    table,
    text,
)
from .document import Document
from .field_figure import fields_section
from .page_header import case_document
from .wording import counted, headline, percent, percent_range

_WITHDRAWN = {
    Stamp.VOID: "This report has been voided. Do not act on it.",
    Stamp.SUPERSEDED: "A later, amended report replaces this one. Do not act on it.",
}


def clinical_report(report: Report) -> Document:
    return case_document("Cytology report", report, lambda: _blocks(report))


def _blocks(report: Report) -> Iterator[str]:
    case, assessment, signature = report.case, report.assessment, report.signature
    details = case.details
    specimen = {
        "Specimen": "Breast fine-needle aspirate",
        "Taken": day(details.taken_on),
        "Side": details.side,
        "Site": details.site,
        "Stain": details.stain,
        "Fixation": details.fixation,
    }
    yield facts(specimen.items(), across=2, label_width=72)
    if report.withdrawn:
        yield notice(_WITHDRAWN[report.stamp])
    category = fine_print("Clinician’s category (Yokohama system)")
    category += text(_category(case.category), size=22, bold=True)
    yield panel(columns(category, _signing(case, signature), widths=[311]))
    if signature is not None and signature.version > 1:
        replacing = f"Amended report, replacing version {signature.version - 1}."
        yield notice(f"{replacing} Reason: {signature.reason}")
    if details.notes.strip():
        yield heading("Notes") + paragraph(details.notes.strip())
    yield _results(case, assessment)
    if assessment.sizes:
        yield facts(wording.sizes(assessment.sizes), across=2, label_width=108)
    if seen := wording.types_seen(assessment):
        yield fine_print(f"Nuclei seen: {seen}.")
    cautions = (
        *assessment.cautions,
        assessment.disagreement,
        _against_category(case.category, assessment.diagnosis),
    )
    yield from map(notice, filter(None, cautions))
    if any(case.findings.grades):
        given = zip(GRADES, case.findings.grades, strict=True)
        grades = (f"{grade.label.lower()} {value or 'not graded'}" for grade, value in given)
        yield fine_print(f"Visual grades, 1 to 10: {', '.join(grades)}.")
    yield from fields_section(case, assessment)
    if assessment.statistics is not None:
        yield _statistics(assessment)
    if report.shows_prognosis:
        yield _prognosis(case.findings, assessment)
    elif (surgical := finding_rows(case.findings)) != finding_rows(Findings()):
        yield heading("Surgical findings") + facts(surgical)
        if assessment.no_prognosis and case.findings.cancer_known:
            yield fine_print(f"There is no disease-free curve. {assessment.no_prognosis}")
    yield _method(assessment)


def _category(category: Category | None) -> str:
    if category is Category.SUSPICIOUS:
        return "Suspicious of malignancy"
    return headline(category) if category else "Not chosen"


def _signing(case: Case, signature: Signature | None) -> str:
    if signature is None:
        reviewed = "have been reviewed" if case.reviewed else "have not been reviewed"
        outlines = f"The outlines {reviewed}." if case.fields else ""
        return text("Not signed", bold=True) + fine_print(outlines)
    account = f"Account {signature.account} · version {signature.version}"
    signer = text(f"Signed by {signature.signer}", bold=True, longest=170)
    if signature.drafted_by:
        account += f"\nDrafted by {signature.drafted_by}"
    return signer + fine_print(f"{wording.moment(signature.time)}\n{account}")


def _results(case: Case, assessment: Assessment) -> str:
    """The image's result, with the visual one beside it where there is one."""
    named, size = heading("Image analysis"), (HALF, 150)
    if assessment.diagnosis is None:
        why = assessment.withheld if case.fields else wording.NO_PICTURE
        image, curves = text("No probability", size=18, bold=True) + paragraph(why or ""), ""
    else:
        image, curves = (
            _verdict(assessment.diagnosis, halves=bool(assessment.profile_classifier)),
            chart(charts.densities(assessment, size=size)),
        )
    if assessment.visual is None:
        return named + (columns(image, curves, below=8) if curves else image)
    visual = heading("Visual grading") + _verdict(assessment.visual)
    visual_curves = chart(charts.densities(assessment, visual=True, size=size))
    return columns(named + image, visual) + columns(curves, visual_curves, below=8)


def _verdict(diagnosis: Diagnosis, *, halves: bool = False) -> str:
    interval = f"90% interval {percent_range(diagnosis.interval)}, with equal priors"
    adjusted = (
        diagnosis.adjusted and f"{wording.adjusted(diagnosis.adjusted)} It never moves the call."
    )
    return (
        text(headline(diagnosis.call), size=18, bold=True, tone=diagnosis.call, below=2)
        + text(f"Probability of malignancy {percent(diagnosis.probability)}", size=13, bold=True)
        + text(interval, tone="muted", below=10)
        + chart(charts.probability_bar(diagnosis, halves=halves))
        + paragraph(wording.caveat(diagnosis) or "")
        + paragraph(adjusted or "")
    )


def _against_category(category: Category | None, diagnosis: Diagnosis | None) -> str | None:
    if category is None or diagnosis is None:
        return None
    if category is Category.INSUFFICIENT:
        return "The smear was judged insufficient, so these figures should not be relied on."
    if not agrees(category, diagnosis.call):
        return (
            f"The image analysis ({diagnosis.call}) differs from the clinician’s category "
            f"({category}). The category is the result of this report."
        )
    return None


def _statistics(assessment: Assessment) -> str:
    whose = f", those of the fields under {assessment.leading}" if assessment.leading else ""
    note = (
        f"From {assessment.nuclei_in_statistics:,} nuclei{whose}. Standard error and worst are "
        "what 16 would give, as in the cohort; raw worst is the mean of the three largest measured."
    )
    note += " The score uses those in bold." * assessment.comparable
    if assessment.profile_classifier and assessment.largest_area:
        note += (
            f" It also uses the largest area, {number(assessment.largest_area)}. Lengths are "
            "in pixels of about the cohort camera’s size. Bars span the middle half of the "
            "profile’s references, and whiskers 90% of them; an arrow marks a value off the scale."
        )
    elif assessment.comparable:
        note += (
            " Lengths are in the cohort camera’s pixels. Bars span the middle half of the "
            "Wisconsin cases, and whiskers 90% of them; an arrow marks a value off the scale."
        )
    return heading("Nuclear statistics") + chart(charts.statistics(assessment)) + fine_print(note)


def _prognosis(findings: Findings, assessment: Assessment) -> str:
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
    return heading("Prognosis") + columns(curve, figures, widths=[371], below=4) + fine_print(notes)


def _method(assessment: Assessment) -> str:
    limits = (
        "Read the image analysis with the whole smear, the examination and imaging. Small-celled "
        "cancers (lobular, tubular, low grade) are the known misses of a method led by nuclear "
        "size. Cohorts: Wolberg, Street and Mangasarian, Wisconsin."
    )
    versions = [("Model", assessment.model.version), ("Profile", assessment.profile)]
    return heading("Method") + facts(versions, across=2, label_width=52) + fine_print(limits)
