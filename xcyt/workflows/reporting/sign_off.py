"""What a clinician must confirm before a case is signed."""

from enum import Enum

from xcyt.archive.reporting.phrases import Phrases
from xcyt.archive.signature import disagreements
from xcyt.assessment.result import Assessment
from xcyt.case import Adequacy, Case, Category
from xcyt.workflows.reporting.drafting import stray_words
from xcyt.workflows.reporting.report_text import triple_test
from xcyt.workflows.reporting.triple_test import discordance


class Missing(Enum):
    """A step of the sign-off that has not been taken."""

    CATEGORY = "category"
    REASON = "the reason that the smear is insufficient"
    ADEQUACY = "an adequacy that fits the category"
    CONFLICTS_SEEN = "conflicts seen"
    REVIEW = "review"


def conflicts(case: Case, assessment: Assessment, phrases: Phrases) -> list[str]:
    """What goes against the case's category, and so must be put before whoever signs it."""
    if case.category is None:
        return []
    triple = triple_test(discordance(case.details, case.category), case.details)
    found = (stray_words(case, phrases), triple and f"Triple test. {triple}")
    return [*filter(None, found), *disagreements(case.category, assessment)]


def missing_step(
    case: Case, assessment: Assessment, phrases: Phrases, *, conflicts_seen: bool, reviewed: bool
) -> Missing | None:
    """The first step that stands in the way of signing, or None if the case may be signed."""
    if case.category is None:
        return Missing.CATEGORY
    narrative, insufficient = case.narrative, case.category is Category.INSUFFICIENT
    if narrative.adequacy and (narrative.adequacy is Adequacy.INADEQUATE) != insufficient:
        return Missing.ADEQUACY
    if insufficient and not narrative.adequacy_reason.strip():
        return Missing.REASON
    if conflicts(case, assessment, phrases) and not conflicts_seen:
        return Missing.CONFLICTS_SEEN
    return Missing.REVIEW if assessment.fields and not reviewed else None
