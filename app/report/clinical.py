"""The clinician's report."""

from collections import Counter

from xcyt.assessment import Assessment, Diagnosis, FieldScore
from xcyt.case import Case, Findings, OutlinedField
from xcyt.models.diagnosis import Classifier
from xcyt.models.prognosis import Prognosis
from xcyt.models.visual import GRADES
from xcyt.nuclei.names import in_words
from xcyt.signing import Letterhead, Signature

from . import wording
from .blocks import (
    Block,
    columns,
    facts,
    figure,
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
from .field_figure import field_figure
from .pen import elided
from .stationery import Issue
from .survival_chart import survival
from .wording import counted, headline, percent, percent_range

_FINE = 11
_DENSITIES_HEIGHT = 140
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
        *_specimen(case),
        *_conclusion(issue),
        *_results(case, assessment),
        *_fields(case, assessment),
        *_statistics(assessment),
        *_prognosis(case.findings, assessment.prognosis),
        *_method(assessment),
    ]
    return issue.document("Cytology report", blocks)


def _specimen(case: Case) -> list[Block]:
    details = case.details
    pairs = [
        ("Specimen", "Breast fine-needle aspirate"),
        ("Taken", wording.day(details.taken_on)),
        ("Side", details.side),
        ("Site", details.site),
        ("Stain", details.stain),
        ("Fixation", details.fixation),
    ]
    # The head of each page has room for only so much of these.
    identity = (
        ("Patient", details.patient_name),
        ("ID", details.patient_id),
        ("Accession", details.accession),
    )
    long = any(len(value) > 16 for _, value in identity[1:]) or len(details.patient_name) > 22
    return [space(2), facts([*identity, *pairs] if long else pairs, across=2), space(8)]


def _conclusion(issue: Issue) -> list[Block]:
    case, signature = issue.case, issue.signature
    blocks = []
    if issue.voided:
        blocks.append(notice("This report has been voided. Do not act on it."))
    elif issue.superseded:
        blocks.append(notice("A later, amended report replaces this one. Do not act on it."))
    category = [
        text("Clinician’s category (Yokohama system)", size=_FINE, muted=True),
        text(headline(case.category) if case.category else "Not chosen", size=22, bold=True),
    ]
    if signature is None:
        reviewed = "have been reviewed" if case.reviewed else "have not been reviewed"
        signing = [text("Not signed", bold=True), text(f"The outlines {reviewed}.", muted=True)]
    else:
        signing = [
            text(f"Signed by {signature.signer}", bold=True),
            text(wording.moment(signature.time), size=_FINE, muted=True),
            text(
                f"Account {signature.account} · version {signature.version}", size=_FINE, muted=True
            ),
        ]
    blocks.append(panel(columns(category, signing)))
    if signature is not None and signature.version > 1:
        blocks.append(
            notice(
                f"Amended report, replacing version {signature.version - 1}. Reason: {signature.reason}"
            )
        )
    if case.details.notes.strip():
        blocks += [heading("Notes"), paragraph(case.details.notes.strip())]
    return blocks


def _results(case: Case, assessment: Assessment) -> list[Block]:
    model, diagnosis, visual = assessment.model, assessment.diagnosis, assessment.visual
    image = [heading("Image analysis")]
    if diagnosis is None:
        image += [text("No probability", size=18, bold=True), paragraph(assessment.withheld or "")]
    else:
        image += _verdict(diagnosis)
    by_eye = [heading("Visual grading"), *_verdict(visual)] if visual else []

    if visual is not None:
        charts = _densities(model.diagnosis, diagnosis), _densities(model.visual, visual)
        results = together(space(12), columns(image, by_eye), space(6), columns(*charts))
    elif diagnosis is not None:
        results = stack([image[0], columns(image[1:], _densities(model.diagnosis, diagnosis))])
    else:
        results = together(*image)
    blocks = [results, space(8)]
    if assessment.disagreement:
        blocks.append(notice(assessment.disagreement))
    return [*blocks, *_grades(case.findings)]


def _verdict(diagnosis: Diagnosis) -> list[Block]:
    blocks = [
        text(headline(diagnosis.call), size=18, bold=True, call=diagnosis.call),
        space(2),
        text(f"Probability of malignancy {percent(diagnosis.probability)}", size=13, bold=True),
        text(f"90% interval {percent_range(diagnosis.interval)}, with equal priors", muted=True),
        space(8),
        figure(probability_bar(diagnosis), BAR_HEIGHT),
        space(6),
    ]
    if diagnosis.reason:
        blocks.append(paragraph(diagnosis.reason))
    if diagnosis.adjusted:
        blocks.append(
            paragraph(f"{wording.adjusted(diagnosis.adjusted)} This does not change the call.")
        )
    return blocks


def _densities(classifier: Classifier, diagnosis: Diagnosis | None) -> list[Block]:
    return [figure(densities(classifier, diagnosis), _DENSITIES_HEIGHT)] if diagnosis else []


def _grades(findings: Findings) -> list[Block]:
    if not any(findings.grades):
        return []
    given = zip(GRADES, findings.grades, strict=True)
    words = ", ".join(f"{grade.label.lower()}\xa0{value or 'not graded'}" for grade, value in given)
    return [paragraph(f"Visual grades, 1 to 10: {words}.", size=_FINE, muted=True)]


def _fields(case: Case, assessment: Assessment) -> list[Block]:
    if not case.fields:
        return []
    scores = {score.field_id: score for score in assessment.fields}
    key = "Nuclei that count are outlined with a solid line, and any others with a dashed one."
    if len(case.fields) == 1:
        only = case.fields[0]
        about = [*_caption(only, "", None), space(6), text(key, size=_FINE, muted=True)]
        picture = [field_figure(only, tallest=300)]
        return [heading("Field"), columns(picture, about, shares=(7, 3), gutter=18), space(4)]
    cards = [
        [
            field_figure(outlined, tallest=240),
            space(5),
            *_caption(outlined, f"{number}. ", scores.get(outlined.id)),
        ]
        for number, outlined in enumerate(case.fields, 1)
    ]
    blocks = [heading(f"Fields ({len(cards)})")]
    for start in range(0, len(cards), 2):
        blocks += [columns(*[*cards[start : start + 2], []][:2], gutter=18), space(10)]
    return [*blocks, text(key, size=_FINE, muted=True)]


def _caption(outlined: OutlinedField, number: str, alone: FieldScore | None) -> list[Block]:
    field = outlined.field
    nuclei = f"{counted(sum(nucleus.counts for nucleus in outlined.nuclei), 'nucleus', 'nuclei')} counted"
    excluded = Counter(nucleus.excluded for nucleus in outlined.nuclei if nucleus.excluded)
    if excluded:
        nuclei += "; not counted: " + ", ".join(
            f"{why} ({n:,})" for why, n in excluded.most_common()
        )
    scale = f"{field.um_per_px:.4g} µm a pixel" if field.um_per_px else "microns not known"
    source = f" ({field.scale_source})" if field.um_per_px and field.scale_source else ""
    lines = [nuclei, f"{field.width:,} × {field.height:,} pixels, {scale}{source}"]
    if field.region:
        lines.append(f"From {field.region.slide} at x {field.region.x:,}, y {field.region.y:,}")
    name = elided(number + field.name + (" (synthetic)" if field.synthetic else ""), 900, _FINE)
    blocks = [text(name, size=_FINE, bold=True)]
    if alone is not None and alone.call is not None and alone.score is not None:
        verdict = f"By itself: {alone.call}, score {wording.score(alone.score)}"
        blocks.append(text(verdict, size=_FINE, call=alone.call))
    return blocks + [text(line, size=_FINE, muted=True) for line in lines]


def _statistics(assessment: Assessment) -> list[Block]:
    if assessment.statistics is None:
        return []
    note = (
        f"From {counted(assessment.nuclei, 'nucleus', 'nuclei')}. Standard error and worst are what "
        "16 would give, as in the cohort; raw worst is the mean of the three largest measured. "
        "The score uses those in bold."
    )
    if assessment.cohort_units:
        note += (
            " Lengths are in the cohort camera’s pixels. Bars span the middle half of the "
            "Wisconsin cases, and whiskers 90% of them."
        )
    grid = figure(statistic_grid(assessment), GRID_HEIGHT)
    return [heading("Nuclear statistics"), together(grid, text(note, size=_FINE, muted=True))]


def _prognosis(findings: Findings, prognosis: Prognosis | None) -> list[Block]:
    size, nodes = findings.tumour_size_cm, findings.positive_nodes
    confirmed = "Invasive, non-metastatic" if findings.invasive_non_metastatic else "Yes"
    known = facts(
        [
            (
                "Cancer confirmed",
                confirmed
                if findings.cancer_confirmed or findings.invasive_non_metastatic
                else "No",
            ),
            ("Tumour size", "Not known" if size is None else f"{size:g} cm"),
            ("Positive nodes", "Not known" if nodes is None else str(nodes)),
        ]
    )
    if prognosis is None:
        entered = (
            findings.cancer_confirmed
            or findings.invasive_non_metastatic
            or size is not None
            or nodes is not None
        )
        return [heading("Surgical findings"), known] if entered else []
    rows = []
    for years in _OUTLOOK_YEARS:
        if similar := wording.reading(prognosis.patient, years):
            cohort = wording.reading(prognosis.cohort, years)
            rows.append(
                (
                    counted(years, "year"),
                    f"{percent(similar.probability)} ({percent_range(similar.interval)})",
                    percent(cohort.probability) if cohort else "–",
                )
            )
    inputs = ", ".join(in_words(name).lower() for name in prognosis.inputs)
    note = (
        f"The Kaplan–Meier curve of the {prognosis.neighbours} cases nearest in predicted time to "
        f"recurrence, from {inputs}. It stops where fewer than ten remain. It applies only to "
        "invasive cancer without distant metastases, which an aspirate cannot establish. The "
        f"cohort was treated from {wording.COHORT_YEARS}, and the curve does not replace node staging."
    )
    beside = [table(("Disease-free", "Similar cases", "Cohort"), rows), known]
    chart = [figure(survival(prognosis), 250)]
    return [
        heading("Prognosis"),
        together(
            columns(chart, beside, shares=(4, 3)), space(8), text(note, size=_FINE, muted=True)
        ),
    ]


def _method(assessment: Assessment) -> list[Block]:
    limits = (
        "The call is benign below 30% and malignant above 70%, and indeterminate between them or "
        "where the evidence does not settle it. Read it with the whole smear, the examination and "
        "imaging. Small-celled cancers (lobular, tubular, low grade) are the known misses of a "
        "method led by nuclear size. Reference cohorts: W. H. Wolberg, W. N. Street and "
        "O. L. Mangasarian, University of Wisconsin."
    )
    versions = facts([("Model", assessment.model.version), ("Profile", assessment.profile)])
    return [heading("Method"), together(versions, space(3), text(limits, size=_FINE, muted=True))]
