"""The patient's result as blocks, for the screen, and as a one-page sheet to keep."""

from xcyt.archive.signature import Letterhead, Signature
from xcyt.assessment import Assessment
from xcyt.case import Case

from .blocks import Block, beside, divider, figure, heading, notice, panel, paragraph, space, text
from .diagnosis_charts import dots
from .document import Document
from .page_header import Issue
from .patient_wording import Disclosure, Figure, disclose
from .survival_chart import survival
from .wording import day

_TYPE = 14
_DOTS = 156
_CHART_KEY = (
    "The solid line shows how many out of 100 had no return of cancer as the years went by. "
    "The shading shows how sure that is. It stops where too few people were followed."
)


def patient_sheet(
    case: Case,
    assessment: Assessment,
    *,
    signature: Signature | None = None,
    letterhead: Letterhead | None = None,
    voided: bool = False,
    superseded: bool = False,
) -> Document:
    """One page in plain words; XcytError until the outlines are reviewed."""
    issue = Issue.of(case, assessment, signature, letterhead, voided=voided, superseded=superseded)
    told = disclose(issue.case, issue.assessment)
    blocks = [space(6)]
    if voided or superseded:
        blocks.append(
            notice("This sheet has been withdrawn. Please ask your doctor for your result.")
        )
    blocks += [*result_blocks(issue.case, told), *outlook_blocks(told)]
    if told.outlook is None:
        blocks += _room_for_questions()
    closing = "Your doctor can go through this page with you."
    if signature is not None:
        closing = f"Signed by {signature.signer} on {day(signature.time)}. {closing}"
    blocks += [space(10), text(closing, tone="muted")]
    return issue.document("Your test result", blocks, one_page=True)


def result_blocks(case: Case, told: Disclosure) -> list[Block]:
    """The clinician's finding, then the computer's estimate."""
    taken = f", taken on {day(case.details.taken_on)}" if case.details.taken_on else ""
    blocks = [
        panel(
            space(4),
            text(f"The needle sample from your breast{taken}", tone="muted"),
            space(2),
            text(told.headline, size=24, bold=True),
            space(5),
            text(told.explanation, size=_TYPE),
            space(5),
        )
    ]
    if told.chance:
        blocks += [heading("What the computer measured"), _in_dots(told.chance)]
    elif told.no_chance:
        blocks += [heading("What the computer measured"), paragraph(told.no_chance, size=_TYPE)]
    return blocks


def outlook_blocks(told: Disclosure) -> list[Block]:
    """The chance of staying free of cancer; nothing where it may not be shown."""
    if told.outlook is None or told.prognosis is None:
        return []
    chart = figure(survival(told.prognosis, plain=True), 220)
    return [
        heading("Looking ahead"),
        _in_dots(told.outlook),
        space(10),
        beside([space(20), text(_CHART_KEY, tone="muted")], _DOTS, [chart]),
    ]


def _in_dots(chance: Figure) -> Block:
    words = [text(chance.amount, size=22, bold=True), paragraph(chance.meaning, size=_TYPE)]
    if chance.caution:
        words.append(paragraph(chance.caution, size=13, bold=True))
    words += [paragraph(remark, size=13) for remark in chance.remarks]
    picture = figure(dots(chance.count, key=chance.key), _DOTS + 22)
    return beside([space(3), picture], _DOTS, words)


def _room_for_questions() -> list[Block]:
    return [space(10), heading("Your questions and notes"), *[divider(above=32)] * 7, space(6)]
