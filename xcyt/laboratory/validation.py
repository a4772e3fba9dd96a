"""How the calls have fared against a laboratory's own confirmed diagnoses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.store import Archive
from xcyt.assessment import Diagnosis
from xcyt.laboratory.confirmed import confirmed_results
from xcyt.models.diagnosis import Call
from xcyt.models.metrics import Z_95, wilson_interval
from xcyt.models.model import shipped_model
from xcyt.progress import Progress

RECENT = 10
"""How many of the latest benign cases are compared with the earlier ones."""
_DRIFT_SDS = 2.58


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One confirmed case, with nothing that names it.

    Attributes:
        diagnosis: None where it was withheld.
        prospective: Whether it was signed, so that its call was fixed before this validation.
        refitted: Whether its model is one that the laboratory fitted.
    """

    day: date
    cancer: bool
    diagnosis: Diagnosis | None
    prospective: bool = False
    refitted: bool = False

    @property
    def call(self) -> Call | None:
        return self.diagnosis.call if self.diagnosis else None


@dataclass(frozen=True)
class Share:
    """So many out of so many."""

    count: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        low, high = wilson_interval(self.count, self.total)
        return float(low), float(high)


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
    """Gather the confirmed cases of one profile, or of all."""
    outcomes = [
        Outcome(
            day=entry.day,
            cancer=stored.follow_up.diagnosis is Confirmed.MALIGNANT,
            diagnosis=assessment.diagnosis,
            prospective=stored.signed_as_is is not None,
            refitted=assessment.model.version != shipped_model().version,
        )
        for stored, assessment in confirmed_results(archive, profile_name, progress)
        for entry in archive.entries([stored.case.id])
    ]
    in_order = sorted(outcomes, key=lambda outcome: outcome.day)
    return Validation(outcomes=tuple(in_order), profile_name=profile_name)


def _pooled_sd(*groups: Sequence[float]) -> float:
    squares = sum(len(group) * float(np.var(group)) for group in groups)
    return math.sqrt(squares / (sum(map(len, groups)) - len(groups)))
