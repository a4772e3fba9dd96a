"""A case as the archive holds it, and the states that it passes through."""

from dataclasses import dataclass
from enum import StrEnum

from xcyt.archive.follow_up import FollowUp
from xcyt.archive.signature import Signature
from xcyt.assessment import Assessment, assess
from xcyt.assessment.model import Model
from xcyt.case import Case


class Status(StrEnum):
    DRAFT = "draft"
    SIGNED = "signed"
    AMENDING = "amending"
    VOIDED = "voided"
    BINNED = "binned"

    @property
    def editable(self) -> bool:
        return self in (Status.DRAFT, Status.AMENDING)

    @property
    def in_force(self) -> bool:
        return self not in (Status.VOIDED, Status.BINNED)


@dataclass(frozen=True, kw_only=True)
class StoredCase:
    """A case, with what the archive knows of it.

    Attributes:
        signature: The latest. During an amendment it belongs to the earlier report, not to `case`.
        model: What to assess it with: the one that it was signed or imported with, so that
            amending a name moves no number; otherwise the archive's current one.
        reason: Why it is being amended, or was voided.
    """

    case: Case
    status: Status
    signature: Signature | None
    follow_up: FollowUp
    model: Model
    reason: str = ""

    @property
    def signed_as_is(self) -> Signature | None:
        """The signature to print: None while the case can be edited, which makes it a draft."""
        return None if self.status.editable else self.signature

    def assessment(self) -> Assessment:
        """The frozen assessment of a signed case, and a fresh one of any other."""
        signature = self.signed_as_is
        return signature.assessment if signature else assess(self.case, self.model)
