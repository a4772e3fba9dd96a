"""Compares the calls with a laboratory's own confirmed diagnoses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.archive.stored_case import StoredCase
from xcyt.assessment import Assessment, Diagnosis, assess
from xcyt.assessment.model import shipped_model
from xcyt.assessment.pictures import scored_by
from xcyt.assessment.result import Units
from xcyt.case import Case, Details, Specimen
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
        part = _fields_under(profile_name, case)
        breast = case.details.specimen is Specimen.BREAST
        if case.synthetic or not breast or (profile_name and not part.fields):
            continue
        signature = stored.signed_as_is
        if signature is None:
            yield stored, assess(up_to_date(archive, part), stored.model)
        elif part is case:
            yield stored, signature.assessment
        else:
            yield stored, assess(part, stored.model)


def _fields_under(profile_name: str | None, case: Case) -> Case:
    own = tuple(
        each
        for each in case.fields
        if profile_name in (None, (profile := case.profile_of(each)) and profile.name)
    )
    # The details of a case with two stains may name the other.
    return case if own == case.fields else replace(case, fields=own, details=Details())


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One confirmed case, with nothing that names it.

    Attributes:
        diagnosis: None where it was withheld.
        prospective: Whether it was signed, so that its call was fixed before this validation.
        refit_set_aside: Whether the shipped plane judged it, in place of the laboratory's refit.
        reviewed: Whether a clinician had confirmed its outlines.
        score_today: By the latest version of the profile `scored_by`, whatever was signed. Each
            version has its own scale, so only these can be compared from case to case.
    """

    day: date
    cancer: bool
    diagnosis: Diagnosis | None
    prospective: bool = False
    refit_set_aside: bool = False
    reviewed: bool = True
    score_today: float | None = None
    scored_by: str = ""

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

    def series(self) -> dict[str, list[Outcome]]:
        """For each profile, the cases that it scores today; those from a scan are apart."""
        scored = [each for each in self.outcomes if each.score_today is not None]
        names = sorted({each.scored_by for each in scored})
        return {name: [each for each in scored if each.scored_by == name] for name in names}


def drift(series: Sequence[Outcome]) -> Drift | None:
    """Benign cases show a change of lamp, stain or camera, since they should not change."""
    scores = np.array([each.score_today for each in series if not each.cancer], float)
    if len(scores) < 2 * RECENT:
        return None
    earlier, recent = scores[:-RECENT], scores[-RECENT:]
    change = float(recent.mean() - earlier.mean())
    variance = (len(earlier) * earlier.var() + RECENT * recent.var()) / (len(scores) - 2)
    error = math.sqrt(variance * (1 / len(earlier) + 1 / RECENT))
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
    outcomes, model = [], archive.models.current()
    for stored, assessment in confirmed_results(archive, profile_name, progress):
        if not stored.case.fields:
            continue
        signed = stored.signed_as_is is not None
        case = up_to_date(archive, _fields_under(profile_name, stored.case))
        today = assess(case, model) if signed else assessment
        # A refit may have been fitted on any confirmed draft, and would flatter itself there.
        refit_set_aside = (
            not signed
            and assessment.units is Units.COHORT
            and stored.model.diagnosis != shipped_model().diagnosis
        )
        outcome = Outcome(
            day=archive.entries([stored.case.id])[0].day,
            cancer=stored.follow_up.diagnosis is Confirmed.MALIGNANT,
            diagnosis=(assess(case) if refit_set_aside else assessment).diagnosis,
            prospective=signed,
            refit_set_aside=refit_set_aside,
            reviewed=stored.case.reviewed,
            score_today=today.diagnosis.score if today.diagnosis else None,
            scored_by=scored_by(case, today) if today.diagnosis else "",
        )
        outcomes.append(outcome)
    in_order = sorted(outcomes, key=lambda outcome: outcome.day)
    return Validation(outcomes=tuple(in_order), profile_name=profile_name)
