"""What an assessment holds: plain values that the screen, the page and the archive all share."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment.model import Model
from xcyt.diagnosis.classifier import Call
from xcyt.prognosis.recurrence import Prognosis
from xcyt.statistics.columns import STATISTICS


class Units(StrEnum):
    """What statistics are in, as a table's `units` column says it."""

    COHORT = "cohort"
    NOMINAL = "nominal"
    """The cohort's, as far as microns alone or a doubtful link can say."""
    MICRONS = "um"
    PIXELS = "pixels"


@dataclass(frozen=True, kw_only=True)
class Adjusted:
    """The probability for a pre-test probability other than one half. It never moves the call."""

    prior: float
    probability: float
    interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """A probability of malignancy with equal priors, its 90% interval, and the call.

    Attributes:
        reason: Why the call is indeterminate, and what would settle it.
    """

    score: float
    score_interval: tuple[float, float]
    probability: float
    interval: tuple[float, float]
    call: Call
    reason: str | None = None
    adjusted: Adjusted | None = None

    @property
    def straddles(self) -> bool:
        """Whether the interval reaches both sides of one half."""
        low, high = self.interval
        return low < 0.5 < high


@dataclass(frozen=True, kw_only=True)
class FieldScore:
    """One field on its own; it has no score or call where it could not have one as a case."""

    field_id: str
    name: str
    nuclei: int
    score: float | None = None
    call: Call | None = None


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that is computed from a case.

    Attributes:
        nuclei: How many count toward the statistics.
        statistics: The 30, as 16 nuclei would give them; None with fewer than two nuclei.
        raw_worst: By feature, the mean of the three largest values actually measured.
        cohort_units: Whether those two are in the cohort's units, or in the picture's pixels.
        withheld: Why there is no diagnosis, and what to do about it.
        visual: From the nine visual grades, once all are given.
        disagreement: Set when the picture and the grades get opposite calls.
        profile: Its name and version, or what stands in for one, in words.
        nominal: Whether its cohort units rest on microns alone, or on a link that failed a check.
    """

    nuclei: int
    statistics: dict[str, float] | None
    raw_worst: dict[str, float] | None
    cohort_units: bool
    diagnosis: Diagnosis | None
    withheld: str | None
    prognosis: Prognosis | None
    visual: Diagnosis | None
    disagreement: str | None
    fields: tuple[FieldScore, ...]
    model: Model
    profile: str
    nominal: bool = False

    @property
    def units(self) -> Units:
        if not self.cohort_units:
            return Units.PIXELS
        return Units.NOMINAL if self.nominal else Units.COHORT

    @property
    def row(self) -> Floats:
        """The 30 statistics in the cohort's order, for an assessment that has them."""
        assert self.statistics is not None
        return np.array([self.statistics[name] for name in STATISTICS])

    def summary(self) -> dict[str, Any]:
        """What `xcyt analyze --json` prints."""
        return {
            "nuclei": self.nuclei,
            "features": self.statistics,
            "units": self.units,
            "raw_worst": self.raw_worst,
            "diagnosis": self.diagnosis and asdict(self.diagnosis),
            "withheld": self.withheld,
            "prognosis": self.prognosis and _curves(self.prognosis),
            "visual": self.visual and asdict(self.visual),
            "disagreement": self.disagreement,
            "fields": [
                {"name": each.name, "nuclei": each.nuclei, "score": each.score, "call": each.call}
                for each in self.fields
            ],
            "profile": self.profile,
            "model": self.model.version,
        }


def _curves(prognosis: Prognosis) -> dict[str, Any]:
    """The patient's curve, and the cohort's at the same times."""
    return asdict(prognosis.patient) | {
        "cohort": prognosis.cohort.disease_free[: len(prognosis.patient.years)],
        "inputs": prognosis.inputs,
        "neighbours": prognosis.neighbours,
    }
