"""What a report of a case is printed from, and what it may show."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from xcyt.archive import versions
from xcyt.archive.case_as_json import Content
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.signature import Addendum, Letterhead, Signature
from xcyt.archive.stored_case import Status, StoredCase
from xcyt.assessment import Assessment, Diagnosis
from xcyt.assessment.blind_read import concealed
from xcyt.case import Case, Category
from xcyt.diagnosis.classifier import Call

if TYPE_CHECKING:
    from xcyt.archive.store import Archive


class Stamp(StrEnum):
    DRAFT = "DRAFT · not signed"
    SIGNED = "SIGNED"
    AMENDED = "AMENDED"
    SUPERSEDED = "SUPERSEDED"
    VOID = "VOID"


class FurtherPage(StrEnum):
    """What can be printed after a report's own page."""

    STATISTICS = "statistics"
    PROGNOSIS = "prognosis"
    FIELDS = "fields"


@dataclass(frozen=True, kw_only=True)
class EarlierReport:
    """The signed version that an amendment replaces, without its pictures and outlines."""

    content: Content
    signature: Signature


@dataclass(frozen=True, kw_only=True)
class Report:
    """A draft of a case, or what a signature fixed, with the addenda that follow it."""

    case: Case
    assessment: Assessment
    signature: Signature | None
    letterhead: Letterhead
    stamp: Stamp
    follow_up: FollowUp
    addenda: tuple[Addendum, ...] = ()
    earlier: EarlierReport | None = None

    @property
    def withdrawn(self) -> bool:
        return self.stamp in (Stamp.SUPERSEDED, Stamp.VOID)

    @property
    def diagnosis(self) -> Diagnosis | None:
        """That of the image analysis. Of an insufficient smear only a malignant call is reported,
        since any other would be read as reassurance."""
        found, insufficient = self.assessment.diagnosis, self.case.category is Category.INSUFFICIENT
        return None if found and insufficient and found.call is not Call.MALIGNANT else found

    @cached_property
    def now(self) -> Report:
        """With the findings and the prognosis that the follow-up's staging gives, if it has any."""
        case = self.follow_up.case_now(self.case)
        if case is self.case or self.signature is None or self.withdrawn:
            return self
        assessment = self.follow_up.assessment_now(self.case, self.assessment)
        return replace(self, case=case, assessment=assessment)

    @property
    def shows_prognosis(self) -> bool:
        """A survival curve has no place under a clinician's finding of less than suspicious."""
        grave = self.case.category in (None, Category.SUSPICIOUS, Category.MALIGNANT)
        return self.assessment.prognosis is not None and (grave or self.case.findings.cancer_known)

    @property
    def in_first_layout(self) -> bool:
        """Whether release 0.1.0 signed it, so that it reprints as that release printed it."""
        return self.signature is not None and self.signature.layout == 1

    @property
    def further_pages(self) -> frozenset[FurtherPage]:
        """Those that there is something to print on, and that it does not have already."""
        has = {
            FurtherPage.STATISTICS: self.assessment.statistics is not None,
            FurtherPage.PROGNOSIS: self.now.shows_prognosis
            and not self.follow_up.rules_out_curve(self.case),
            FurtherPage.FIELDS: bool(self.case.fields),
        }
        return frozenset(page for page in FurtherPage if has[page] and not self.in_first_layout)


def report_of(
    case: Case,
    assessment: Assessment,
    *,
    signature: Signature | None = None,
    letterhead: Letterhead | None = None,
    follow_up: FollowUp | None = None,
    voided: bool = False,
    superseded: bool = False,
) -> Report:
    """A signature's own category, numbers and letterhead take the place of those given."""
    stamp = Stamp.DRAFT
    if signature is not None:
        case = replace(case, category=signature.category)
        assessment, letterhead = signature.assessment, signature.letterhead
        stamp = Stamp.AMENDED if signature.version > 1 else Stamp.SIGNED
    return Report(
        case=case,
        assessment=assessment,
        signature=signature,
        letterhead=letterhead or Letterhead(),
        follow_up=follow_up or FollowUp(),
        stamp=Stamp.VOID if voided else Stamp.SUPERSEDED if superseded else stamp,
    )


def shown_assessment(archive: Archive, stored: StoredCase) -> Assessment:
    """The case's assessment as this person may see it, which in a blind read has no call."""
    assessment = stored.assessment()
    return concealed(assessment) if archive.is_blind(stored.case.id) else assessment


def archived_report(archive: Archive, case_id: str, version: int | None = None) -> Report:
    """A signed version, marked if it no longer stands; with None, the case as it is now."""
    return stored_report(archive, archive.load(case_id), version)


def stored_report(archive: Archive, stored: StoredCase, version: int | None = None) -> Report:
    """`archived_report` of a case that has been loaded."""
    case_id, case, signature = stored.case.id, stored.case, stored.signed_as_is
    if version is not None:
        case, signature = archive.signed_version(case_id, version)
    earlier = None
    if signature and (number := signature.version - 1):
        with archive.database.reading() as db:
            earlier = EarlierReport(
                content=versions.read_content(db, case_id, number),
                signature=versions.read_signature(db, case_id, number),
            )
    addenda = [each for each in archive.addenda(case_id) if each.version <= (version or inf)]
    report = report_of(
        case,
        signature.assessment if signature else shown_assessment(archive, stored),
        signature=signature,
        letterhead=archive.letterhead(),
        follow_up=stored.follow_up,
        voided=stored.status is Status.VOIDED,
        superseded=bool(version and stored.signature and version < stored.signature.version),
    )
    return replace(report, addenda=tuple(addenda), earlier=earlier)
