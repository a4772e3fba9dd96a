"""A report's words as plain sections, which the page and an HL7 message both print.

They are for whoever receives the report, so none of them advises the software's user.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto

from xcyt.archive.keys import patient_key
from xcyt.archive.report import Report, Stamp
from xcyt.archive.signature import Addendum, disagrees
from xcyt.assessment import Assessment, Diagnosis
from xcyt.case import (
    Adequacy,
    BiRads,
    Case,
    Category,
    Confirmation,
    Details,
    Examination,
    Findings,
    Narrative,
    Specimen,
)
from xcyt.diagnosis.reason_wording import SYNTHETIC, caution_for_recipient, for_recipient
from xcyt.tables.dates import day, moment
from xcyt.tables.numbers import percent, percent_range
from xcyt.workflows.reporting.triple_test import discordance

CATEGORIES = {category: category.capitalize() for category in Category} | {
    Category.SUSPICIOUS: "Suspicious of malignancy"
}
SPECIMENS = {Specimen.BREAST: "Breast", Specimen.AXILLARY_NODE: "Axillary lymph node"}
EXAMINATIONS = {each: each.capitalize() for each in Examination}
IMAGING = {each: f"BI-RADS {each}, {each.name.lower().replace('_', ' ')}" for each in BiRads}
CONFIRMATIONS = {
    Confirmation.NOTHING: "Not confirmed",
    Confirmation.IN_SITU: "In situ",
    Confirmation.INVASIVE: "Invasive, no distant spread",
    Confirmation.SPREAD: "Spread to other organs",
    Confirmation.CANCER: "Confirmed",
}
WITHDRAWN = {
    Stamp.VOID: "This report has been voided. Do not act on it.",
    Stamp.SUPERSEDED: "A later, amended report replaces this one. Do not act on it.",
}
_CATEGORY = "Category"


class Part(StrEnum):
    """What a section is, in the order of a report. Only `ADDENDUM` can come more than once."""

    SYNTHETIC = auto()
    WITHDRAWN = auto()
    AMENDMENT = auto()
    SPECIMEN = auto()
    TAKEN = auto()
    RECEIVED = auto()
    REQUESTER = auto()
    ORDER = auto()
    PREPARATION = auto()
    EXAMINATION = auto()
    IMAGING = auto()
    HISTORY = auto()
    CATEGORY = auto()
    TRIPLE_TEST = auto()
    ADEQUACY = auto()
    DESCRIPTION = auto()
    ANCILLARY_TESTS = auto()
    CONCLUSION = auto()
    RECOMMENDATION = auto()
    NOTES = auto()
    SURGICAL_FINDINGS = auto()
    SIGNATURE = auto()
    ADDENDUM = auto()
    IMAGE_ANALYSIS = auto()
    VISUAL_GRADING = auto()


@dataclass(frozen=True)
class Section:
    """`text` is plain, may have several lines, and is never empty."""

    part: Part
    heading: str
    text: str


def report_sections(report: Report) -> list[Section]:
    """All that a report says below the patient's name, in order. Blank sections are left out."""
    case = report.case
    sections = [
        Section(Part.SYNTHETIC, "Synthetic", SYNTHETIC * case.synthetic),
        Section(Part.WITHDRAWN, "Withdrawn", WITHDRAWN.get(report.stamp, "")),
        Section(Part.AMENDMENT, "Amended report", _amendment(report)),
        *_clinicians(case.details, case.narrative, case.findings, case.category),
        Section(Part.TRIPLE_TEST, "Triple test", discordance(case.details, case.category)),
        Section(Part.SIGNATURE, "Signature", _signature(report)),
        *addendum_sections(report.addenda),
        Section(Part.IMAGE_ANALYSIS, "Image analysis", "\n".join(_image_analysis(report))),
        Section(Part.VISUAL_GRADING, "Visual grading", "\n".join(_visual_grading(report))),
    ]
    order = list(Part)
    return sorted((each for each in sections if each.text), key=lambda each: order.index(each.part))


def written_sections(case: Case) -> list[Section]:
    """A report's own words, from its adequacy to its notes. Blank sections are left out."""
    return [each for each in _written(case.details, case.narrative, case.category) if each.text]


def addendum_sections(addenda: Iterable[Addendum]) -> list[Section]:
    """Each one's last line says who signed it, and when."""
    return [
        Section(
            Part.ADDENDUM,
            f"Addendum {number}",
            f"{each.text}\nSigned by {each.author}, {moment(each.time)}",
        )
        for number, each in enumerate(addenda, 1)
    ]


def finding_rows(findings: Findings) -> list[tuple[str, str]]:
    """Labels and values: what is confirmed, size and nodes, and whichever others are known."""
    size, nodes, age = findings.tumour_size_cm, findings.positive_nodes, findings.age_years
    receptors = [
        f"{name} {'positive' if positive else 'negative'}"
        for name, positive in (("ER", findings.er), ("PR", findings.pr))
        if positive is not None
    ]
    rows = [
        ("Cancer", CONFIRMATIONS[findings.confirmed]),
        ("Tumour size", "Not known" if size is None else f"{size:g} cm"),
        ("Positive nodes", "Not known" if nodes is None else str(nodes)),
        ("Grade", str(findings.grade or "")),
        ("Receptors", ", ".join(receptors)),
        ("Age", f"{age:g} years" if age else ""),
    ]
    return [(label, value) for label, value in rows if value]


def _clinicians(
    details: Details, narrative: Narrative, findings: Findings, category: Category | None
) -> list[Section]:
    """The sections that people have filled in, with the blank ones."""
    organ = f"{details.side.strip()} {SPECIMENS[details.specimen].lower()}".strip()
    specimen = (f"{organ[0].upper()}{organ[1:]} fine-needle aspirate", details.site)
    surgical = [row for row in finding_rows(findings) if row not in finding_rows(Findings())]
    return [
        Section(Part.SPECIMEN, "Specimen", _joined(*specimen)),
        Section(Part.TAKEN, "Taken", day(details.taken_on)),
        Section(Part.RECEIVED, "Received", day(details.received_on)),
        Section(Part.REQUESTER, "Requested by", details.requester),
        Section(Part.ORDER, "Order number", details.order_number),
        Section(Part.PREPARATION, "Preparation", _joined(details.stain, details.fixation)),
        Section(Part.EXAMINATION, "Examination", (details.examination or "").capitalize()),
        Section(Part.IMAGING, "Imaging", IMAGING[details.imaging] if details.imaging else ""),
        Section(Part.HISTORY, "Clinical history", details.history.strip()),
        Section(Part.CATEGORY, _CATEGORY, CATEGORIES[category] if category else "Not chosen"),
        *_written(details, narrative, category),
        Section(Part.SURGICAL_FINDINGS, "Surgical findings", "; ".join(map(": ".join, surgical))),
    ]


def _written(details: Details, narrative: Narrative, category: Category | None) -> list[Section]:
    implied = Adequacy.INADEQUATE if category is Category.INSUFFICIENT else ""
    adequacy = (narrative.adequacy or implied).capitalize()
    return [
        Section(
            Part.ADEQUACY, "Adequacy", _joined(adequacy, narrative.adequacy_reason, between=": ")
        ),
        Section(Part.DESCRIPTION, "Description", narrative.description.strip()),
        Section(Part.ANCILLARY_TESTS, "Ancillary tests", narrative.ancillary_tests.strip()),
        Section(Part.CONCLUSION, "Conclusion", narrative.conclusion.strip()),
        Section(Part.RECOMMENDATION, "Recommendation", narrative.recommendation.strip()),
        Section(Part.NOTES, "Notes", details.notes.strip()),
    ]


def _joined(*parts: str, between: str = ", ") -> str:
    return between.join(filter(None, map(str.strip, parts)))


def _signature(report: Report) -> str:
    if (signature := report.signature) is None:
        return "Not signed"
    drafted = f"Drafted by {signature.drafted_by}" if signature.drafted_by else ""
    return _joined(f"Signed by {signature.signer}", moment(signature.time), drafted, between="\n")


def _amendment(report: Report) -> str:
    signature = report.signature
    if signature is None or signature.version == 1:
        return ""
    signed = f", signed on {day(report.earlier.signature.time)}" if report.earlier else ""
    replaces = f"This replaces version {signature.version - 1}{signed}. Reason: {signature.reason}"
    return "\n".join([replaces, *changes(report)])


def changes(report: Report) -> list[str]:
    """A line for each thing in which an amended report differs from the one before it."""
    if report.earlier is None:
        return []
    case, then, signed = report.case, report.earlier.content, report.earlier.signature
    old = _clinicians(then.details, then.narrative, then.findings, signed.category)
    new = _clinicians(case.details, case.narrative, case.findings, case.category)
    pairs = [(was.heading, was.text, now.text) for was, now in zip(old, new, strict=True)]
    pairs.sort(key=lambda pair: pair[0] != _CATEGORY)
    pairs += [
        ("Accession", then.details.accession, case.details.accession),
        ("Image analysis", _brief(signed.assessment), _brief(report.assessment)),
    ]
    # What was filed under another patient, and any earlier name, must not reach this one's report.
    misfiled = patient_key(then.details.patient_id) != patient_key(case.details.patient_id)
    lines = []
    for heading, was, now in pairs:
        if was != now:
            hidden = misfiled and heading != _CATEGORY
            words = was if heading == _CATEGORY else f"“{' '.join(was.split())}”"
            how = "changed" if hidden else f"previously {words}"
            lines.append(f"{heading}: {how if was else 'added'}")
    who = {"patient_name": "name", "patient_id": "ID", "birth_date": "date of birth", "sex": "sex"}
    if corrected := [
        words
        for name, words in who.items()
        if getattr(then.details, name) != getattr(case.details, name)
    ]:
        lines.append(f"Patient’s {', '.join(corrected)}: corrected")
    return lines


def _brief(assessment: Assessment) -> str:
    if diagnosis := assessment.diagnosis:
        return f"{diagnosis.call}, {percent(diagnosis.probability)}"
    return "no probability" if assessment.fields else ""


def _image_analysis(report: Report) -> Iterator[str]:
    """The first line is the call, or that there is none."""
    assessment, diagnosis = report.assessment, report.diagnosis
    if not report.case.fields:
        return
    if diagnosis is None:
        yield "No probability"
        withheld = assessment.diagnosis is not None
        yield "The smear is insufficient." if withheld else for_recipient(assessment.why)
    else:
        yield from _verdict(diagnosis, report, f" from {assessment.nuclei_in_statistics:,} nuclei")
        if discordance(report.case.details, report.case.category):
            yield "It takes no account of the examination or the imaging."
    if sizes := assessment.sizes:
        about = "about " * sizes.approximate
        yield f"Mean nuclear diameter: {about}{sizes.mean_um:.1f} µm (SD {sizes.sd_um:.1f})."
        yield f"Largest nucleus: {about}{sizes.largest_um:.1f} µm."
    yield from dict.fromkeys(map(caution_for_recipient, assessment.concerns))
    if not (report.signature or report.case.reviewed):
        yield "The outlines have not been reviewed."


def _visual_grading(report: Report) -> Iterator[str]:
    if visual := report.assessment.visual:
        yield from _verdict(visual, report, " from nine features graded by eye")
        if report.assessment.disagreement:
            yield "The measured nuclei give the opposite call."


def _verdict(diagnosis: Diagnosis, report: Report, basis: str) -> Iterator[str]:
    yield diagnosis.call.capitalize()
    yield f"Probability of malignancy {percent(diagnosis.probability)}"
    yield f"90% interval {percent_range(diagnosis.interval)},{basis}, with equal priors."
    if diagnosis.why:
        yield for_recipient(diagnosis.why)
    elif diagnosis.straddles:
        yield "The interval reaches both sides of 50%."
    if adjusted := diagnosis.adjusted:
        yield (
            f"With a pre-test probability of {100 * adjusted.prior:.4g}%, it is "
            f"{percent(adjusted.probability)} (interval {percent_range(adjusted.interval)})."
        )
    category = report.case.category
    if category is Category.INSUFFICIENT:
        yield "The smear was judged insufficient, so these figures should not be relied on."
    elif category and disagrees(category, diagnosis.call):
        yield f"This differs from the category, {category}, which is the result of this report."
