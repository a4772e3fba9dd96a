"""The clinician's report."""

from xcyt.archive.signature import Letterhead, Signature, agrees
from xcyt.assessment import Assessment, Diagnosis
from xcyt.case import Case, Category, Details, Findings
from xcyt.diagnosis.classifier import Classifier
from xcyt.prognosis.recurrence import Prognosis
from xcyt.statistics.columns import in_words
from xcyt.statistics.grades import GRADES

from . import wording
from .blocks import (
    Block,
    columns,
    facts,
    figure,
    fine_print,
    heading,
    notice,
    panel,
    paragraph,
    space,
    stack,
    table,
    text,
    together,
)
from .diagnosis_charts import BAR_HEIGHT, densities, probability_bar
from .document import Document
from .feature_charts import GRID_HEIGHT, statistic_grid
from .field_figure import fields_section
from .page_header import Issue
from .survival_chart import survival
from .wording import counted, headline, percent, percent_range

_DENSITIES_HEIGHT = 150
_OUTLOOK_YEARS = (1, 2, 5)


def clinical_report(
    case: Case,
    assessment: Assessment,
    *,
    signature: Signature | None = None,
    letterhead: Letterhead | None = None,
    voided: bool = False,
    superseded: bool = False,
) -> Document:
    """A draft; or, given the signature of `case` as it stands, what that signature fixed."""
    issue = Issue.of(case, assessment, signature, letterhead, voided=voided, superseded=superseded)
    case, assessment = issue.case, issue.assessment
    blocks = [
        *_specimen(case.details),
        *_conclusion(issue),
        *_results(case, assessment),
        *fields_section(case, assessment),
        *_statistics(assessment),
        *_prognosis(case.findings, assessment.prognosis if _may_be_cancer(case) else None),
        *_method(assessment),
    ]
    return issue.document("Cytology report", blocks)


def _specimen(details: Details) -> list[Block]:
    pairs = [
        ("Specimen", "Breast fine-needle aspirate"),
        ("Taken", wording.day(details.taken_on)),
        ("Side", details.side),
        ("Site", details.site),
        ("Stain", details.stain),
        ("Fixation", details.fixation),
    ]
    return [space(2), facts(pairs, across=2), space(8)]


def _conclusion(issue: Issue) -> list[Block]:
    case, signature = issue.case, issue.signature
    blocks = []
    if issue.voided:
        blocks.append(notice("This report has been voided. Do not act on it."))
    elif issue.superseded:
        blocks.append(notice("A later, amended report replaces this one. Do not act on it."))
    category = [
        fine_print("Clinician’s category (Yokohama system)"),
        text(_category(case.category), size=22, bold=True),
    ]
    blocks.append(panel(columns(category, _signing(case, signature))))
    if signature is not None and signature.version > 1:
        replacing = f"Amended report, replacing version {signature.version - 1}."
        blocks.append(notice(f"{replacing} Reason: {signature.reason}"))
    if case.details.notes.strip():
        blocks += [heading("Notes"), paragraph(case.details.notes.strip())]
    return blocks


def _category(category: Category | None) -> str:
    if category is Category.SUSPICIOUS:
        return "Suspicious of malignancy"
    return headline(category) if category else "Not chosen"


def _signing(case: Case, signature: Signature | None) -> list[Block]:
    if signature is None:
        reviewed = "have been reviewed" if case.reviewed else "have not been reviewed"
        outlines = [fine_print(f"The outlines {reviewed}.")] if case.fields else []
        return [text("Not signed", bold=True), *outlines]
    return [
        text(f"Signed by {signature.signer}", bold=True, most_lines=4),
        fine_print(wording.moment(signature.time)),
        fine_print(f"Account {signature.account} · version {signature.version}"),
    ]


def _results(case: Case, assessment: Assessment) -> list[Block]:
    """The image's result, with the visual one beside it where there is one."""
    model, diagnosis, visual = assessment.model, assessment.diagnosis, assessment.visual
    named = heading("Image analysis")
    chart = _densities(model.diagnosis, diagnosis)
    if diagnosis is None:
        why = assessment.withheld if case.fields else wording.NO_PICTURE
        image = [text("No probability", size=18, bold=True), paragraph(why or "")]
    else:
        image = _verdict(diagnosis)
    if visual is None:
        results = [named, columns(image, chart) if chart else stack(image)]
    else:
        results = [
            columns([named, *image], [heading("Visual grading"), *_verdict(visual)]),
            columns(chart, _densities(model.visual, visual)),
        ]
    cautions = (assessment.disagreement, _against_category(case.category, diagnosis))
    return [
        together(*results),
        space(8),
        *(notice(caution) for caution in cautions if caution),
        *_grades(case.findings),
    ]


def _verdict(diagnosis: Diagnosis) -> list[Block]:
    blocks = [
        text(headline(diagnosis.call), size=18, bold=True, tone=diagnosis.call),
        space(2),
        text(f"Probability of malignancy {percent(diagnosis.probability)}", size=13, bold=True),
        text(f"90% interval {percent_range(diagnosis.interval)}, with equal priors", tone="muted"),
        space(10),
        figure(probability_bar(diagnosis), BAR_HEIGHT),
        space(8),
    ]
    if caveat := wording.caveat(diagnosis):
        blocks.append(paragraph(caveat))
    if diagnosis.adjusted:
        blocks.append(paragraph(f"{wording.adjusted(diagnosis.adjusted)} It never moves the call."))
    return blocks


def _densities(classifier: Classifier, diagnosis: Diagnosis | None) -> list[Block]:
    return [figure(densities(classifier, diagnosis), _DENSITIES_HEIGHT)] if diagnosis else []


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


def _grades(findings: Findings) -> list[Block]:
    if not any(findings.grades):
        return []
    given = zip(GRADES, findings.grades, strict=True)
    words = ", ".join(f"{grade.label.lower()} {value or 'not graded'}" for grade, value in given)
    return [fine_print(f"Visual grades, 1 to 10: {words}."), space(4)]


def _statistics(assessment: Assessment) -> list[Block]:
    if assessment.statistics is None:
        return []
    note = (
        f"From {assessment.nuclei:,} nuclei. Standard error and worst are what 16 would give, as "
        "in the cohort; raw worst is the mean of the three largest measured. The score uses those "
        "in bold."
    )
    if assessment.cohort_units:
        note += (
            " Lengths are in the cohort camera’s pixels. Bars span the middle half of the "
            "Wisconsin cases, and whiskers 90% of them; an arrow marks a value off the scale."
        )
    grid = figure(statistic_grid(assessment), GRID_HEIGHT)
    return [heading("Nuclear statistics"), together(grid, fine_print(note))]


def _may_be_cancer(case: Case) -> bool:
    """A survival curve has no place under a clinician's finding of something less."""
    graver = (None, Category.SUSPICIOUS, Category.MALIGNANT)
    return case.findings.cancer_known or case.category in graver


def _prognosis(findings: Findings, prognosis: Prognosis | None) -> list[Block]:
    surgical = _surgical(findings)
    if prognosis is None:
        entered = surgical != _surgical(Findings())
        return [heading("Surgical findings"), facts(surgical)] if entered else []
    rows = []
    for years in _OUTLOOK_YEARS:
        if similar := wording.reading(prognosis.patient, years):
            cohort = wording.reading(prognosis.cohort, years)
            banded = f"{percent(similar.probability)} ({percent_range(similar.interval)})"
            rows.append((counted(years, "year"), banded, percent(cohort[0]) if cohort else "–"))
    inputs = ", ".join(in_words(name.removesuffix("_cm")).lower() for name in prognosis.inputs)
    basis = (
        f"The Kaplan–Meier curve, with its 95% band, of the {prognosis.neighbours} cases nearest "
        f"in predicted time to recurrence, from {inputs}. It stops where fewer than ten remain."
    )
    limits = (
        "It applies only to invasive cancer without distant metastases, which an aspirate cannot "
        "establish, and does not replace node staging. The cohort was treated "
        f"{wording.treated(prognosis)}."
    )
    figures = [table(("Disease-free", "Similar cases", "Cohort"), rows), facts(surgical)]
    chart = [figure(survival(prognosis), 236)]
    return [
        heading("Prognosis"),
        together(
            columns(chart, [*figures, space(5), fine_print(basis)], shares=(4, 3)),
            space(6),
            fine_print(limits),
        ),
    ]


def _surgical(findings: Findings) -> list[tuple[str, str]]:
    size, nodes = findings.tumour_size_cm, findings.positive_nodes
    cancer = "Confirmed" if findings.cancer_known else "Not confirmed"
    return [
        ("Cancer", "Invasive, non-metastatic" if findings.invasive_non_metastatic else cancer),
        ("Tumour size", "Not known" if size is None else f"{size:g} cm"),
        ("Positive nodes", "Not known" if nodes is None else str(nodes)),
    ]


def _method(assessment: Assessment) -> list[Block]:
    limits = (
        "Read the image analysis with the whole smear, the examination and imaging. Small-celled "
        "cancers (lobular, tubular, low grade) are the known misses of a method led by nuclear "
        "size. Cohorts: Wolberg, Street and Mangasarian, Wisconsin."
    )
    versions = [("Model", assessment.model.version), ("Profile", assessment.profile)]
    return [heading("Method"), together(facts(versions, across=2), space(2), fine_print(limits))]
