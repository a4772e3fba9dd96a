"""Compares the calls with a laboratory's own confirmed diagnoses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.archive.stored import StoredCase
from xcyt.assessment import Assessment, Diagnosis, assess
from xcyt.assessment.model import shipped_model
from xcyt.assessment.result import Units
from xcyt.case import Details, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.progress import Progress
from xcyt.statistics.intervals import Z_95, Share
from xcyt.workflows.laboratory.profiles import up_to_date

RECENT = 10
"""How many of the latest benign cases are compared with the earlier ones."""
_DRIFT_SDS = 2.58


def confirmed_results(
    archive: Archive,
    profile_name: str | None = None,
    progress: Progress | None = None,
) -> Iterator[tuple[StoredCase, Assessment]]:
    """Each real, confirmed breast case of one profile or of all, oldest first and one at a time.

    A signed case has the assessment that was signed. A draft is assessed under the latest
    version of its profile, with its patient left out of the references. Of a case with two
    stains, a named profile answers only for its own fields.

    Args:
        progress: Is given the number done, and 0 for the total, which is not known ahead.
    """
    for done, stored in enumerate(archive.confirmed_cases()):
        if progress:
            progress(done, 0)
        case = stored.case
        own = tuple(
            each
            for each in case.fields
            if profile_name in (None, (profile := case.profile_of(each)) and profile.name)
        )
        breast = case.details.specimen is Specimen.BREAST
        if case.synthetic or not breast or (profile_name and not own):
            continue
        # The details of a case with two stains may name the other.
        part = case if own == case.fields else replace(case, fields=own, details=Details())
        signature = stored.signed_as_is
        if signature is None:
            yield stored, assess(up_to_date(archive, part), stored.model)
        elif part is case:
            yield stored, signature.assessment
        else:
            yield stored, assess(part, stored.model)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One confirmed case, with nothing that names it.

    Attributes:
        diagnosis: None where it was withheld.
        prospective: Whether it was signed, so that its call was fixed before this validation.
        refitted: Whether it was judged by the cohort's plane as the laboratory refitted it.
        reviewed: Whether a clinician had confirmed its outlines.
    """

    day: date
    cancer: bool
    diagnosis: Diagnosis | None
    prospective: bool = False
    refitted: bool = False
    reviewed: bool = True

    @property
    def call(self) -> Call | None:
        return self.diagnosis.call if self.diagnosis else None


@dataclass(frozen=True, kw_only=True)
class Drift:
    """The latest benign cases' mean score less that of the earlier ones, with a 95% interval."""

    change: float
    interval: tuple[float, float]
    plain: bool


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The outcomes in order of date, and the figures that they give."""

    outcomes: tuple[Outcome, ...]
    profile_name: str | None = None

    def calls(self, *, cancer: bool) -> list[Call | None]:
        return [each.call for each in self.outcomes if each.cancer == cancer]

    def shares(self) -> dict[str, Share]:
        """Each figure by its name, which says what it is a share of."""
        cancers, benign = self.calls(cancer=True), self.calls(cancer=False)
        found, missed = cancers.count(Call.MALIGNANT), cancers.count(Call.BENIGN)
        cleared, alarms = benign.count(Call.BENIGN), benign.count(Call.MALIGNANT)
        everyone = cancers + benign
        return {
            "Sensitivity, of cancers with a definite call": Share(found, found + missed),
            "Specificity, of benign cases with a definite call": Share(cleared, cleared + alarms),
            "Called malignant, of all cancers": Share(found, len(cancers)),
            "Called benign, of all cancers": Share(missed, len(cancers)),
            "Indeterminate, of all cases": Share(everyone.count(Call.INDETERMINATE), len(everyone)),
            "No diagnosis given, of all cases": Share(everyone.count(None), len(everyone)),
        }

    def diagnosed(self) -> list[tuple[Outcome, Diagnosis]]:
        return [(each, each.diagnosis) for each in self.outcomes if each.diagnosis]

    def drift(self) -> Drift | None:
        """Benign cases show a change of lamp, stain or camera, since they should not change."""
        scores = [found.score for each, found in self.diagnosed() if not each.cancer]
        if len(scores) < 2 * RECENT:
            return None
        earlier, recent = scores[:-RECENT], scores[-RECENT:]
        change = float(np.mean(recent) - np.mean(earlier))
        error = _pooled_sd(earlier, recent) * math.sqrt(1 / len(earlier) + 1 / RECENT)
        return Drift(
            change=change,
            interval=(change - Z_95 * error, change + Z_95 * error),
            plain=abs(change) > _DRIFT_SDS * error,
        )


def validate(
    archive: Archive,
    profile_name: str | None = None,
    progress: Progress | None = None,
) -> Validation:
    """Gather the confirmed cases of one profile, or of all. One with no picture tests nothing."""
    outcomes = [
        Outcome(
            day=entry.day,
            cancer=stored.follow_up.diagnosis is Confirmed.MALIGNANT,
            diagnosis=assessment.diagnosis,
            prospective=stored.signed_as_is is not None,
            refitted=assessment.units is Units.COHORT
            and assessment.classifier != shipped_model().diagnosis,
            reviewed=stored.case.reviewed,
        )
        for stored, assessment in confirmed_results(archive, profile_name, progress)
        if stored.case.fields
        for entry in archive.entries([stored.case.id])
    ]
    in_order = sorted(outcomes, key=lambda outcome: outcome.day)
    return Validation(outcomes=tuple(in_order), profile_name=profile_name)


def _pooled_sd(*groups: Sequence[float]) -> float:
    squares = sum(len(group) * float(np.var(group)) for group in groups)
    return math.sqrt(squares / (sum(map(len, groups)) - len(groups)))
