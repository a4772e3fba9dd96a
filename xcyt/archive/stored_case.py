"""A case as the archive holds it, and the states that it passes through."""

from dataclasses import dataclass, replace
from enum import StrEnum
from operator import attrgetter

from xcyt.archive.encoding import pack_nucleus
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.signature import Signature
from xcyt.assessment import Assessment, assess
from xcyt.assessment.model import Model
from xcyt.assessment.prognosis import outdated_curve, with_prognosis
from xcyt.case import Case, OutlinedField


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
        assignee, proposed_by: Logins, or empty. A proposed case awaits countersignature.
        before_amendment: During an amendment, the case as it was last signed.
    """

    case: Case
    status: Status
    signature: Signature | None
    follow_up: FollowUp
    model: Model
    reason: str = ""
    assignee: str = ""
    proposed_by: str = ""
    before_amendment: Case | None = None

    @property
    def signed_as_is(self) -> Signature | None:
        """The signature to print: None while the case can be edited, which makes it a draft."""
        return None if self.status.editable else self.signature

    def assessment(self, case: Case | None = None) -> Assessment:
        """The assessment of the stored case, or of an edit of it.

        It is the signed one for as long as the `same_evidence` stands, so that correcting a name
        moves no number. Only an `outdated_curve` is never signed again.
        """
        case = case or self.case
        signed = self.case if self.signed_as_is else self.before_amendment
        if not (self.signature and signed and same_evidence(signed, case)):
            return assess(case, self.model)
        kept = self.signature.assessment
        if self.status.editable and outdated_curve(case, kept):
            return with_prognosis(replace(kept, prognosis=None), case)
        return kept


def same_evidence(one: Case, other: Case) -> bool:
    """Whether two versions have the same fields, outlines, findings, profiles and specimen,
    and the same groups rejected.
    """
    return (
        (one.known_findings, one.profile) == (other.known_findings, other.profile)
        and one.details.specimen is other.details.specimen
        and [each.rejected for each in one.slides if each.rejected]
        == [each.rejected for each in other.slides if each.rejected]
        and len(one.fields) == len(other.fields)
        and all(map(_same_field, one.fields, other.fields))
    )


def _same_field(one: OutlinedField, other: OutlinedField) -> bool:
    facts = attrgetter("id", "profile", "field.um_per_px", "field.cohort_px_per_px")
    return facts(one) == facts(other) and same_nuclei(one, other)


def same_nuclei(one: OutlinedField, other: OutlinedField) -> bool:
    return len(one.nuclei) == len(other.nuclei) and all(
        a is b or pack_nucleus(a) == pack_nucleus(b)
        for a, b in zip(one.nuclei, other.nuclei, strict=True)
    )
