"""A prognosis, and the curve from cytology: that of the patients with similar predicted times."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints
from xcyt.prognosis.kaplan_meier import LAST_MONTH, Curve, kaplan_meier, life_table
from xcyt.prognosis.stage import NODES, TUMOUR_SIZE, Cohort
from xcyt.statistics.columns import LENGTH_POWER, STATISTICS

WORST_AREA = "worst_area"
FACTORS = (*STATISTICS, TUMOUR_SIZE, NODES)
WISCONSIN = Cohort(
    name="Wisconsin", place="the United States", first_year=1984, last_year=1995, patients=198
)

_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / 128) for rank in range(128)])
_IS_SIZE = np.array([name.split("_", 1)[1] in LENGTH_POWER for name in STATISTICS])
_SMALLEST_SIZE = 1e-3  # The standard error of identical nuclei is zero, which has no logarithm.


class Origin(StrEnum):
    """Whose patients a curve rests on. The first three are those of a curve from cytology."""

    WISCONSIN = "wisconsin"
    LABORATORY = "laboratory"
    BOTH = "both"
    COHORTS = "cohorts"
    """The stage model's."""


@dataclass(frozen=True, kw_only=True)
class Prognosis:
    """A patient's curve beside the whole cohort's.

    Attributes:
        inputs: The names of the findings and statistics that it rests on.
        neighbours: How many earlier patients make the patient's curve.
        cohorts: The published ones that took part. Release 0.1.0 recorded none.
        local_patients: How many of the laboratory's own patients adjusted the stage model.
        version: Of the stage model then in use; empty if release 0.1.0, which had none, made it.
    """

    patient: Curve
    cohort: Curve
    inputs: tuple[str, ...]
    neighbours: int
    origin: Origin = Origin.WISCONSIN
    cohorts: tuple[Cohort, ...] = ()
    local_patients: int = 0
    version: str = ""

    @property
    def knows_stage(self) -> bool:
        """Whether tumour size or nodes took part."""
        return TUMOUR_SIZE in self.inputs or NODES in self.inputs


@dataclass(frozen=True, kw_only=True)
class RecurrenceSurface:
    """A fitted recurrence surface, with the predicted and the real course of its patients."""

    inputs: tuple[str, ...]
    weights: tuple[float, ...]
    offset: float
    pooled: bool
    neighbours: int
    predicted_months: tuple[float, ...]
    months: tuple[float, ...]
    recurred: tuple[bool, ...]

    def predict(self, factors: Floats) -> Floats:
        """A time in months, good for ranking patients and not to be quoted to one."""
        months: Floats = columns(factors, self.inputs) @ np.array(self.weights) + self.offset
        return months

    def similar(self, factors: Floats) -> Bools:
        """(..., n): which earlier patients make each curve."""
        return nearest(self.predict(factors), np.array(self.predicted_months), self.neighbours)


@dataclass(frozen=True, kw_only=True)
class PrognosisModel:
    """The part of the prognosis that a laboratory can refit on its own follow-up.

    Attributes:
        surfaces: The first gives the curve from cytology. A model of release 0.1.0 has others with
            size and nodes, which are never used.
        local_log_ratio: Added to the log of every hazard of the stage model.
        local_patients: How many patients that rests on.
    """

    surfaces: tuple[RecurrenceSurface, ...]
    origin: Origin = Origin.WISCONSIN
    local_log_ratio: float = 0
    local_patients: int = 0

    @property
    def has_cytology_curve(self) -> bool:
        """False for a refit of release 0.1.0 whose search chose other statistics."""
        return self.surfaces[0].inputs == (WORST_AREA,)

    def from_cytology(self, worst_area: float, area_sd: float = 0) -> Prognosis:
        """The curve of the patients nearest in predicted time; `area_sd` is that of the log."""
        surface = self.surfaces[0]
        months, recurred = np.array(surface.months), np.array(surface.recurred)
        similar = surface.similar(_area_factors(np.array(worst_area)))
        alternatives = None
        if area_sd:
            groups = surface.similar(
                _area_factors(worst_area * np.exp(area_sd * _NORMAL_QUANTILES))
            )
            alternatives = life_table(months, recurred, groups).disease_free
        return Prognosis(
            patient=kaplan_meier(months[similar], recurred[similar], alternatives=alternatives),
            cohort=self.cohort_curve,
            inputs=surface.inputs,
            neighbours=int(similar.sum()),
            origin=self.origin,
            cohorts=() if self.origin is Origin.LABORATORY else (WISCONSIN,),
        )

    def chances_from_cytology(self, worst_area: Floats, months: Ints) -> Floats:
        """(3, n, months): the curves of (n,) areas and their bands, with NaN past a curve's end."""
        # The neighbours change only where the predicted time passes midway between the first and
        # the last of them, or the next beyond, so a few hundred curves serve any number of rows.
        surface = self.surfaces[0]
        earlier, count = np.sort(surface.predicted_months), surface.neighbours
        changes = [(earlier[k:] + earlier[: len(earlier) - k]) / 2 for k in (count - 1, count)]
        predicted = surface.predict(_area_factors(worst_area))
        stretch = np.searchsorted(np.sort(np.concatenate(changes)), predicted)
        _, first, same = np.unique(stretch, return_index=True, return_inverse=True)
        chances = np.full((3, len(first), LAST_MONTH + 1), np.nan)
        for index, area in enumerate(worst_area[first]):
            curve = self.from_cytology(area).patient
            chances[:, index, : len(curve.years)] = curve.disease_free, curve.low, curve.high
        return chances[..., months][:, same]

    @cached_property
    def cohort_curve(self) -> Curve:
        everyone = self.surfaces[0]
        return kaplan_meier(np.array(everyone.months), np.array(everyone.recurred))


def _area_factors(worst_area: Floats) -> Floats:
    """(..., 32): the `FACTORS` of patients of whom only worst area is known."""
    return np.where(np.array(FACTORS) == WORST_AREA, np.log(worst_area)[..., None], np.nan)


def prognostic_factors(
    statistics: Floats, tumour_size_cm: ArrayLike, positive_nodes: ArrayLike
) -> Floats:
    """(..., 32): the `FACTORS` as surfaces take them, sizes and the node count in logarithms."""
    factors = np.empty((*statistics.shape[:-1], len(FACTORS)))
    factors[..., :-2] = np.where(_IS_SIZE, np.log(statistics.clip(_SMALLEST_SIZE)), statistics)
    factors[..., -2] = np.log(tumour_size_cm)
    factors[..., -1] = np.log1p(positive_nodes)
    return factors


def columns(factors: Floats, inputs: Sequence[str]) -> Floats:
    return factors[..., [FACTORS.index(name) for name in inputs]]


def nearest(predicted: Floats, earlier: Floats, count: int) -> Bools:
    """(..., n): the `count` earlier predictions nearest to each, and any that tie with the last."""
    distance = np.abs(predicted[..., None] - earlier)
    return distance <= np.partition(distance, count - 1, axis=-1)[..., count - 1, None]
