"""Ten-year disease-free curves from tumour size, nodes, grade, receptors and age.

A recurrence surface turns the known findings into a predicted time, and the hazard of recurrence in
each period falls as that time grows. No weight is above zero and no slope below it, so a worse
finding cannot raise a curve at any month.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import TypeAdapter

from xcyt.arrays import Floats, Ints
from xcyt.prognosis.kaplan_meier import Curve
from xcyt.statistics.intervals import Z_95

TUMOUR_SIZE, NODES, GRADE = "tumour_size_cm", "positive_nodes", "grade"
FINDINGS = (TUMOUR_SIZE, NODES, GRADE, "er", "pr", "age_years")
"""The columns of an (n, 6) array of findings. NaN is "not known"; a positive receptor is 1."""
PERIODS = np.array([0, 6, 12, 18, 24, 36, 48, 60, 72, 84, 96, 108, 120])
"""The months between which the hazard is constant."""


@dataclass(frozen=True, kw_only=True)
class Cohort:
    """Patients that a curve rests on: where and when they were treated, and how many were used."""

    name: str
    place: str
    first_year: int
    last_year: int
    patients: int


@dataclass(frozen=True, kw_only=True)
class StageSurface:
    """The recurrence surface for one set of known findings, with its curves.

    Attributes:
        weights: Months of predicted time for one unit of each input's `risk_terms`.
        log_hazards: A month, in each of the `PERIODS`, at a predicted time of zero.
        slopes: How far each of those falls with a month of predicted time.
        log_hazard_sd: Between cohorts, together with the fit's own error.
        patients: How many of each cohort it was fitted on.
        at_risk: How many of them all were followed and disease-free as each month began.
    """

    inputs: tuple[str, ...]
    weights: tuple[float, ...]
    offset: float
    log_hazards: tuple[float, ...]
    slopes: tuple[float, ...]
    log_hazard_sd: float
    patients: tuple[int, ...]
    at_risk: tuple[int, ...]

    def hazards(self, findings: Floats) -> Floats:
        """(n, periods): the hazard of recurrence a month, for (n, 6) findings."""
        terms = risk_terms(findings)[:, [FINDINGS.index(name) for name in self.inputs]]
        predicted_months = terms @ np.array(self.weights) + self.offset
        hazards: Floats = np.exp(self.log_hazards - np.outer(predicted_months, self.slopes))
        return hazards


@dataclass(frozen=True, kw_only=True)
class NuclearSize:
    """How worst area, in cohort units, multiplies the hazard where the grade is not known.

    Attributes:
        estimate: The log hazard ratio for one unit of log area, beside tumour size and nodes.
        slope: The part of that estimate which is applied.
        neutral_area: The area that changes nothing.
        areas: The ends of the cohort's middle 95%. An area beyond them counts as the nearer.
    """

    estimate: float
    standard_error: float
    slope: float
    neutral_area: float
    areas: tuple[float, float]
    cohort: Cohort

    def log_ratio(self, worst_area: Floats, area_sd: float = 0) -> tuple[Floats, Floats]:
        """(n,) log hazard ratios and their variances; `area_sd` is that of the log of an area."""
        larger = np.log(worst_area.clip(*self.areas) / self.neutral_area)
        variance = (self.standard_error * larger) ** 2 + (self.slope * area_sd) ** 2
        return self.slope * larger, variance


@dataclass(frozen=True, kw_only=True)
class StageModel:
    """A surface for each of the 64 sets of known findings, in the order of `surface_numbers`.

    Attributes:
        ranges: The least and the most of each finding among the patients.
        everyone: The Kaplan-Meier curve of all the patients.
    """

    version: str
    cohorts: tuple[Cohort, ...]
    ranges: tuple[tuple[float, float], ...]
    nuclear_size: NuclearSize
    everyone: Curve
    surfaces: tuple[StageSurface, ...]


def risk_terms(findings: Floats) -> Floats:
    """(n, 6): the findings as a surface takes them, each larger where the prognosis is worse."""
    size_cm, nodes, grade, er, pr, age_years = findings.T
    years_under_50 = (50 - age_years).clip(0)
    return np.column_stack(
        [np.log(size_cm), np.log1p(nodes), grade, 1 - er, 1 - pr, years_under_50]
    )


def surface_numbers(findings: Floats) -> Ints:
    """(n,): each row's surface, as a number with one bit for each finding that is known."""
    numbers: Ints = ~np.isnan(findings) @ (1 << np.arange(len(FINDINGS)))
    return numbers


def hazards(
    surfaces: Sequence[StageSurface] | Mapping[int, StageSurface], findings: Floats
) -> tuple[Floats, Floats]:
    """For (n, 6) findings, each row's (n, periods) hazards and the (n,) variance of their logs."""
    numbers = surface_numbers(findings)
    monthly, variance = np.empty((len(findings), len(PERIODS) - 1)), np.empty(len(findings))
    for number in np.unique(numbers).tolist():
        rows, surface = numbers == number, surfaces[number]
        monthly[rows], variance[rows] = surface.hazards(findings[rows]), surface.log_hazard_sd**2
    return monthly, variance


def chances(monthly: Floats, variance: Floats, months: Ints) -> Floats:
    """(3, n, months): from `hazards`, the chance of no recurrence and the ends of its 95% band."""
    ratios = np.exp(np.outer((0, Z_95, -Z_95), np.sqrt(variance)))
    free: Floats = np.exp(-ratios[..., None] * (monthly @ exposure(months).T))
    return free


def exposure(months: Floats | Ints) -> Floats:
    """(n, periods): how many of the months up to each of (n,) times lie in each period."""
    spent: Floats = (months[:, None] - PERIODS[:-1]).clip(0, np.diff(PERIODS)).astype(float)
    return spent


@cache
def stage_model() -> StageModel:
    """The model of Rotterdam, GBSG2 and METABRIC, as `tools.build.prognosis` wrote it."""
    text = (files("xcyt.resources") / "prognosis.json").read_bytes()
    return TypeAdapter(StageModel).validate_json(text)
