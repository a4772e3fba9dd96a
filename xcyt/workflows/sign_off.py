"""What a clinician must confirm before a case is signed."""

from enum import Enum

from xcyt.archive.signature import disagreements
from xcyt.assessment.result import Assessment
from xcyt.case import Category


class Missing(Enum):
    """A step of the sign-off that has not been taken."""

    CATEGORY = "category"
    DISAGREEMENT_SEEN = "disagreement seen"
    REVIEW = "review"


def missing_step(
    assessment: Assessment, category: Category | None, *, disagreement_seen: bool, reviewed: bool
) -> Missing | None:
    """The first step that stands in the way of signing, or None if the case may be signed."""
    if category is None:
        return Missing.CATEGORY
    if disagreements(category, assessment) and not disagreement_seen:
        return Missing.DISAGREEMENT_SEEN
    return Missing.REVIEW if assessment.fields and not reviewed else None
