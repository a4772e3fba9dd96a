"""What an assessment holds: plain values that the screen, the page and the archive all share."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment.model import Model
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.profile_classifier import ProfileClassifier
from xcyt.diagnosis.reason_wording import explain
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.imaging.field import SlideRegion
from xcyt.prognosis.predict import NoPrognosis
from xcyt.prognosis.recurrence import Prognosis
from xcyt.statistics.columns import STATISTICS


class Units(StrEnum):
    """What statistics are in, as a table's `units` column says it."""

    COHORT = "cohort"
    NOMINAL = "nominal"
    """The cohort's, as far as microns or a profile's first references place its pixel."""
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
        why: Why the call is indeterminate.
        reason: That in words, with what would settle it. A signature keeps these words.
    """

    score: float
    score_interval: tuple[float, float]
    probability: float
    interval: tuple[float, float]
    call: Call
    why: Reason | None = None
    reason: str | None = None
    adjusted: Adjusted | None = None

    @property
    def straddles(self) -> bool:
        """Whether the interval reaches both sides of one half."""
        low, high = self.interval
        return low < 0.5 < high


@dataclass(frozen=True, kw_only=True)
class FieldScore:
    """One field on its own; it has no score or call where it could not have one as a case.

    Attributes:
        profile: The name of its own, where the case has fields of several.
    """

    field_id: str
    name: str
    nuclei: int
    score: float | None = None
    call: Call | None = None
    um_per_px: float | None = None
    region: SlideRegion | None = None
    profile: str | None = None


@dataclass(frozen=True, kw_only=True)
class NuclearSizes:
    """The diameters, in microns, of circles as large as the nuclei that count.

    Attributes:
        approximate: Whether the scale was estimated from red cells.
        credible: Whether breast nuclei can be of the size that each of the fields' scales gives.
    """

    mean_um: float
    sd_um: float
    largest_um: float
    approximate: bool
    credible: bool


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """All that is computed from a case.

    Attributes:
        nuclei: How many count toward the statistics.
        statistics: The 30, as 16 nuclei would give them; None with fewer than two nuclei.
        raw_worst: By feature, the mean of the three largest values actually measured.
        cohort_units: Whether those two are in the cohort's units, or in the picture's pixels.
        why: Why there is no diagnosis.
        withheld: That in words, with what to do about it. A signature keeps these words.
        no_prognosis: Why there is none.
        visual: From the nine visual grades, once all are given.
        disagreement: Set when the picture and the grades get opposite calls.
        profile: Its name and version, or what stands in for one, in words.
        nominal: Whether those units are only about the cohort's, as any but its camera's are.
        largest_area: The upper tail of size, in the statistics' units; None with too few nuclei.
        sizes: None where a scale is unknown.
        by_type: How many nuclei of each cell type were seen, counted or not.
        concerns: What must be said whatever the call.
        profile_classifier: The profile's own, if it has one and that is what judged the case.
        leading: Where fields have different profiles, the one whose result is the worse. The
            diagnosis and the statistics are of its fields.
        nuclei_aside: How many of the `nuclei` are in the other profiles' fields.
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
    no_prognosis: NoPrognosis | None = None
    why: Reason | None = None
    synthetic: bool = False
    largest_area: float | None = None
    sizes: NuclearSizes | None = None
    by_type: dict[str, int] = field(default_factory=dict)
    concerns: tuple[Reason, ...] = ()
    profile_classifier: ProfileClassifier | None = None
    leading: str | None = None
    nuclei_aside: int = 0

    @property
    def cautions(self) -> tuple[str, ...]:
        """The `concerns` in the clinician's words."""
        return tuple(map(explain, self.concerns))

    @property
    def classifier(self) -> Classifier:
        """The plane and densities that judge the pictures."""
        return self.profile_classifier or self.model.diagnosis

    @property
    def comparable(self) -> bool:
        """Whether its statistics may be set beside those of the classifier's cases."""
        own = self.diagnosis or self.profile_classifier or not self.nominal
        apart = self.why is not None and self.why.cause in (Cause.LYMPH_NODE, Cause.BLIND_READ)
        return self.cohort_units and bool(own) and not apart

    @property
    def nuclei_in_statistics(self) -> int:
        """Fewer than `nuclei` where some fields are under a profile that does not lead."""
        return self.nuclei - self.nuclei_aside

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

    @property
    def values(self) -> Floats:
        """The 31 `VALUES` that the classifier takes."""
        return np.append(self.row, self.largest_area or np.nan)

    def summary(self) -> dict[str, Any]:
        """What `xcyt analyze --json` prints."""
        why = self.diagnosis.why if self.diagnosis else self.why
        return {
            "nuclei": self.nuclei,
            "features": self.statistics,
            "units": self.units,
            "raw_worst": self.raw_worst,
            "largest_area": self.largest_area,
            "sizes": self.sizes and asdict(self.sizes),
            "by_type": self.by_type,
            "diagnosis": self.diagnosis and _plain(self.diagnosis, "why"),
            "withheld": self.withheld,
            "cause": why and why.cause,
            "cautions": list(self.cautions),
            "prognosis": self.prognosis and _curves(self.prognosis),
            "no_prognosis": self.no_prognosis and str(self.no_prognosis),
            "visual": self.visual and _plain(self.visual, "why"),
            "disagreement": self.disagreement,
            "fields": [_plain(each, "field_id") for each in self.fields],
            "profile": self.profile,
            "model": self.model.version,
            "synthetic": self.synthetic,
        }


def _plain(value: Diagnosis | FieldScore, without: str) -> dict[str, Any]:
    return {name: member for name, member in asdict(value).items() if name != without}


def _curves(prognosis: Prognosis) -> dict[str, Any]:
    """The patient's curve, and the cohort's at the same times."""
    return asdict(prognosis.patient) | {
        "cohort": prognosis.cohort.disease_free[: len(prognosis.patient.years)],
        "inputs": prognosis.inputs,
        "neighbours": prognosis.neighbours,
        "origin": prognosis.origin,
        "knows_stage": prognosis.knows_stage,
        "cohorts": [asdict(cohort) for cohort in prognosis.cohorts],
        "local_patients": prognosis.local_patients,
        "version": prognosis.version,
    }
