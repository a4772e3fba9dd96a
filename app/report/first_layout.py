"""The report as release 0.1.0 printed it. What it signed must reprint in the same words."""

from collections.abc import Iterable, Iterator

from xcyt import charts
from xcyt.archive.report import Report
from xcyt.archive.signature import Signature, agrees
from xcyt.assessment import Assessment, Diagnosis
from xcyt.case import Case, Category, Findings
from xcyt.tables.dates import day
from xcyt.workflows.reporting.report_text import CATEGORIES, WITHDRAWN, finding_rows

from . import wording
from .blocks import HALF, chart, columns, facts, fine_print, heading, notice, panel, paragraph, text
from .field_figure import fields_section
from .further_pages import grades_note, prognosis_section
from .wording import percent, percent_range


def blocks(report: Report, addenda: Iterable[str]) -> Iterator[str]:
    """A signed report, with the blocks of any later addenda below the clinician's own words."""
    case, assessment, signature = report.case, report.assessment, report.signature
    assert signature is not None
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
        yield notice(WITHDRAWN[report.stamp])
    category = fine_print("Clinician’s category (Yokohama system)")
    category += text(CATEGORIES[signature.category], size=22, bold=True)
    yield panel(columns(category, _signing(signature), widths=[311]))
    if signature.version > 1:
        replacing = f"Amended report, replacing version {signature.version - 1}."
        yield notice(f"{replacing} Reason: {signature.reason}")
    if details.notes.strip():
        yield heading("Notes") + paragraph(details.notes.strip())
    yield from addenda
    yield _results(case, assessment)
    cautions = assessment.disagreement, _against_category(signature.category, assessment.diagnosis)
    yield from map(notice, filter(None, cautions))
    yield grades_note(report)
    yield from fields_section(case, assessment)
    if assessment.statistics is not None:
        yield _statistics(assessment)
    if report.shows_prognosis:
        yield prognosis_section(case.findings, assessment)
    elif (surgical := finding_rows(case.findings)) != finding_rows(Findings()):
        yield heading("Surgical findings") + facts(surgical)
    yield _method(assessment)


def _signing(signature: Signature) -> str:
    account = f"Account {signature.account} · version {signature.version}"
    signer = text(f"Signed by {signature.signer}", bold=True, longest=170)
    return signer + fine_print(f"{wording.moment(signature.time)}\n{account}")


def _results(case: Case, assessment: Assessment) -> str:
    """The image's result, with the visual one beside it where there is one."""
    named, size = heading("Image analysis"), (HALF, 150)
    if assessment.diagnosis is None:
        why = assessment.withheld if case.fields else wording.NO_PICTURE
        image, curves = text("No probability", size=18, bold=True) + paragraph(why or ""), ""
    else:
        image, curves = (
            _verdict(assessment.diagnosis),
            chart(charts.densities(assessment, size=size)),
        )
    if assessment.visual is None:
        return named + (columns(image, curves, below=8) if curves else image)
    visual = heading("Visual grading") + _verdict(assessment.visual)
    visual_curves = chart(charts.densities(assessment, visual=True, size=size))
    return columns(named + image, visual) + columns(curves, visual_curves, below=8)


def _verdict(diagnosis: Diagnosis) -> str:
    interval = f"90% interval {percent_range(diagnosis.interval)}, with equal priors"
    adjusted = (
        diagnosis.adjusted and f"{wording.adjusted(diagnosis.adjusted)} It never moves the call."
    )
    return (
        text(diagnosis.call.capitalize(), size=18, bold=True, tone=diagnosis.call, below=2)
        + text(f"Probability of malignancy {percent(diagnosis.probability)}", size=13, bold=True)
        + text(interval, tone="muted", below=10)
        + chart(charts.probability_bar(diagnosis))
        + paragraph(wording.caveat(diagnosis) or "")
        + paragraph(adjusted or "")
    )


def _against_category(category: Category, diagnosis: Diagnosis | None) -> str | None:
    if diagnosis is None:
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
    note = (
        f"From {assessment.nuclei:,} nuclei. Standard error and worst are "
        "what 16 would give, as in the cohort; raw worst is the mean of the three largest measured."
    )
    note += " The score uses those in bold." * assessment.comparable
    if assessment.comparable:
        note += (
            " Lengths are in the cohort camera’s pixels. Bars span the middle half of the "
            "Wisconsin cases, and whiskers 90% of them; an arrow marks a value off the scale."
        )
    return heading("Nuclear statistics") + chart(charts.statistics(assessment)) + fine_print(note)


def _method(assessment: Assessment) -> str:
    limits = (
        "Read the image analysis with the whole smear, the examination and imaging. Small-celled "
        "cancers (lobular, tubular, low grade) are the known misses of a method led by nuclear "
        "size. Cohorts: Wolberg, Street and Mangasarian, Wisconsin."
    )
    versions = [("Model", assessment.model.version), ("Profile", assessment.profile)]
    return heading("Method") + facts(versions, across=2, label_width=52) + fine_print(limits)
