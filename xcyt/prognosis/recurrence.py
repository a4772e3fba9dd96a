"""A patient's disease-free curve: that of the earlier patients with similar predicted times."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats
from xcyt.errors import InputError
from xcyt.prognosis.kaplan_meier import Curve, kaplan_meier, life_table
from xcyt.statistics.columns import LENGTH_POWER, STATISTICS

TUMOUR_SIZE, NODES = "tumour_size_cm", "positive_nodes"
FACTORS = (*STATISTICS, TUMOUR_SIZE, NODES)

_IS_SIZE = np.array([name.split("_", 1)[1] in LENGTH_POWER for name in STATISTICS])
_SMALLEST_SIZE = 1e-3  # The standard error of identical nuclei is zero, which has no logarithm.


class Origin(StrEnum):
    """Whose patients a prognosis model was fitted on."""

    WISCONSIN = "wisconsin"
    LABORATORY = "laboratory"
    BOTH = "both"


@dataclass(frozen=True, kw_only=True)
class Prognosis:
    """A patient's curve beside the whole cohort's.

    Attributes:
        inputs: The names, from `FACTORS`, of what it rests on.
        neighbours: How many earlier patients make the patient's curve.
    """

    patient: Curve
    cohort: Curve
    inputs: tuple[str, ...]
    neighbours: int
    origin: Origin = Origin.WISCONSIN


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
    """A surface for cytology alone, then those that add tumour size, nodes or both."""

    surfaces: tuple[RecurrenceSurface, ...]
    origin: Origin = Origin.WISCONSIN

    def predict(
        self,
        statistics: ArrayLike,
        *,
        tumour_size_cm: float | None = None,
        positive_nodes: int | None = None,
        draws: Floats | None = None,
    ) -> Prognosis:
        """The prognosis from all that is known. None is "not known", never zero.

        Args:
            statistics: (30,), in cohort units.
            draws: (k, 30), what the statistics might as well have been. They widen the band.
        """
        if tumour_size_cm is not None and not 0 < tumour_size_cm < np.inf:
            raise InputError(
                "the tumour size must be above 0 cm; leave it blank if it is not known"
            )
        if positive_nodes is not None and not 0 <= positive_nodes < np.inf:
            raise InputError("positive nodes cannot be fewer than 0; leave it blank if not known")
        surgical = np.array([tumour_size_cm, positive_nodes], float)
        factors = prognostic_factors(np.asarray(statistics, float), *surgical)
        surface = self.surface_for(list(compress((TUMOUR_SIZE, NODES), np.isfinite(surgical))))

        months, recurred = np.array(surface.months), np.array(surface.recurred)
        alternatives = None
        if draws is not None:
            groups = surface.similar(prognostic_factors(draws, *surgical))
            alternatives = life_table(months, recurred, groups).disease_free
        similar = surface.similar(factors)
        return Prognosis(
            patient=kaplan_meier(months[similar], recurred[similar], alternatives=alternatives),
            cohort=self.cohort_curve,
            inputs=surface.inputs,
            neighbours=int(similar.sum()),
            origin=self.origin,
        )

    def surface_for(self, surgical: Sequence[str]) -> RecurrenceSurface:
        """The surface that makes most use of those surgical findings, and needs no other."""
        known = {*STATISTICS, *surgical}
        usable = (surface for surface in self.surfaces if known.issuperset(surface.inputs))
        return max(usable, key=lambda surface: len(surface.inputs))

    @cached_property
    def cohort_curve(self) -> Curve:
        everyone = self.surfaces[0]
        return kaplan_meier(np.array(everyone.months), np.array(everyone.recurred))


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
