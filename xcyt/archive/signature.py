"""What a signature fixes, so that a report printed years later says the same."""

from dataclasses import dataclass
from datetime import datetime

from xcyt.assessment.result import Assessment
from xcyt.case import Category
from xcyt.diagnosis.classifier import Call

LAYOUT = 2
"""How a report that is signed today is worded and set out. Release 0.1.0 signed with 1."""

_AGREEING = {
    Call.BENIGN: {Category.BENIGN},
    Call.INDETERMINATE: {Category.ATYPICAL, Category.SUSPICIOUS},
    Call.MALIGNANT: {Category.SUSPICIOUS, Category.MALIGNANT},
}


@dataclass(frozen=True, kw_only=True)
class Letterhead:
    """The head of a laboratory's reports. Every part may be blank.

    Attributes:
        address: One or more lines.
        contact: Telephone, e-mail or accreditation, on one line.
        logo: A PNG file's bytes.
    """

    laboratory: str = ""
    address: str = ""
    contact: str = ""
    logo: bytes | None = None


@dataclass(frozen=True, kw_only=True)
class Signature:
    """One sign-off of a case.

    Attributes:
        signer: The printed name of `account`.
        account: The server's login, or the operating system's account.
        time: With the offset from UTC of the place of signing.
        version: 1 for the first report; each amendment adds one.
        reason: Why the report was amended; empty for the first.
        drafted_by: The printed name of whoever proposed it for countersignature, if anyone did.
        layout: The `LAYOUT` that it was signed with, and is always printed in.
    """

    signer: str
    account: str
    time: datetime
    category: Category
    assessment: Assessment
    version: int = 1
    reason: str = ""
    letterhead: Letterhead = Letterhead()
    drafted_by: str = ""
    layout: int = LAYOUT


@dataclass(frozen=True, kw_only=True)
class Addendum:
    """A later finding, signed and added to a report that it leaves standing.

    Attributes:
        author: The printed name of `account`.
        version: The report that it was added to. Later amendments carry it too.
    """

    author: str
    account: str
    time: datetime
    text: str
    version: int


@dataclass(frozen=True, kw_only=True)
class BlindRead:
    """A category that was chosen while the image analysis was hidden, and what that then said.

    Attributes:
        counts: False if the case had a picture or grades before its reader began to read blind.
    """

    account: str
    time: datetime
    category: Category
    call: Call | None
    probability: float | None
    counts: bool = True


@dataclass(frozen=True, kw_only=True)
class Opinion:
    """A second opinion on a case. It is no part of the report.

    Attributes:
        author: The printed name of whoever gave it.
        account: Who attached it: the author, unless it came `from_file`.
    """

    author: str
    account: str
    time: datetime
    category: Category
    comment: str = ""
    from_file: bool = False


def agrees(category: Category, call: Call) -> bool:
    return category in _AGREEING[call]


def disagrees(category: Category, call: Call) -> bool:
    """An indeterminate call says nothing against any category."""
    return call is not Call.INDETERMINATE and not agrees(category, call)


def disagreements(category: Category, assessment: Assessment) -> list[str]:
    """What a clinician must be shown before signing this category."""
    sources = (("the image analysis", assessment.diagnosis), ("your grading", assessment.visual))
    return [
        f"Your category is {category}, but the call of {source} is {diagnosis.call}."
        for source, diagnosis in sources
        if diagnosis and disagrees(category, diagnosis.call)
    ]
