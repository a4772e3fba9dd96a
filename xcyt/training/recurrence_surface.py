"""Fits recurrence surfaces on cytology, choosing form and neighbours by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints
from xcyt.prognosis.kaplan_meier import FEWEST_AT_RISK, life_table, survival_brier
from xcyt.prognosis.recurrence import (
    PrognosisModel,
    RecurrenceSurface,
    columns,
    nearest,
    prognostic_factors,
)
from xcyt.prognosis.stage import FINDINGS
from xcyt.statistics.cohorts import PrognosticCohort, prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.training.folds import PatientRows, folds
from xcyt.training.linear_programs import Program, recurrence_surface, solve
from xcyt.training.metrics import concordance

PROGNOSTIC_INPUTS = ("worst_area",)
HORIZONS = (24, 60)
"""The months at which curves are judged."""
FEWEST_PATIENTS, FEWEST_RECURRENCES = 40, 10

# With under 30% of the Wisconsin cohort, most curves would run out of patients before five years.
_NEIGHBOUR_SHARES = (1.0, 0.8, 0.65, 0.5, 0.4, 0.3)
_FEWEST_NEIGHBOURS = 30
_MOST_SELECTED = 3
_WORTHWHILE_GAIN = 0.01  # In concordance, for one more input.


@dataclass(frozen=True, kw_only=True, eq=False)
class SurvivalData(PatientRows):
    """Patients' (n, 32) `FACTORS`, their (n, 6) `FINDINGS`, and what became of them."""

    factors: Floats
    findings: Floats
    months: Floats
    recurred: Bools

    @classmethod
    def of(cls, cohort: PrognosticCohort) -> Self:
        """Each case is a patient, of whose findings only the size and the nodes are known."""
        others = np.full((len(cohort.months), len(FINDINGS) - 2), np.nan)
        return cls(
            findings=np.c_[cohort.tumour_size_cm, cohort.positive_nodes, others],
            factors=prognostic_factors(
                cohort.statistics, cohort.tumour_size_cm, cohort.positive_nodes
            ),
            months=cohort.months,
            recurred=cohort.recurred,
            patients=np.arange(len(cohort.months)),
        )

    def knowing(self, inputs: Sequence[str]) -> Self:
        """Those for whom none of these inputs is missing."""
        return self.take(np.flatnonzero(np.isfinite(columns(self.factors, inputs)).all(axis=1)))

    @property
    def enough(self) -> bool:
        """Whether a surface can be fitted and checked on them."""
        return (
            self._count(self.months >= 0) >= FEWEST_PATIENTS
            and self._count(self.recurred) >= FEWEST_RECURRENCES
            and self._reaches(HORIZONS[0])
        )

    def folds(self, repeats: int) -> list[tuple[Ints, Ints]]:
        return folds(self.recurred, groups=self.patients, count=5, repeats=repeats)

    def program(self, inputs: Sequence[str], *, pooled: bool) -> Program:
        points = columns(self.factors, inputs)
        return recurrence_surface(points, self.months, self.recurred, pooled=pooled)

    def concordance(self, predicted_months: Floats) -> float:
        return concordance(predicted_months, self.months, self.recurred)

    def mean_error_months(self, predicted_months: Floats) -> float:
        """The published measure: months predicted past a recurrence, or short of follow-up."""
        late = predicted_months - self.months
        return float(np.maximum(np.where(self.recurred, late, -late), 0).mean())

    def brier(self, disease_free: Floats) -> Floats:
        """Of (n, horizons) predicted chances; NaN at a horizon that too few were followed to."""
        return np.array(
            [
                survival_brier(chances, self.months, self.recurred, month=month)
                if self._reaches(month)
                else np.nan
                for chances, month in zip(disease_free.T, HORIZONS, strict=True)
            ]
        )

    def _reaches(self, month: int) -> bool:
        return self._count(self.months > month) >= FEWEST_AT_RISK

    def _count(self, rows: Bools) -> int:
        return len(np.unique(self.patients[rows]))


@dataclass(frozen=True, kw_only=True)
class PrognosisMetrics:
    """Of recurrence surfaces and the curves that they give.

    Attributes:
        concordance: The mean within folds; pooling would compare different surfaces' times.
        brier: Of the patients' curves at two and five years.
        cohort_brier: The same, had everyone been given the whole cohort's curve.
    """

    concordance: float
    mean_error_months: float
    brier: tuple[float, ...]
    cohort_brier: tuple[float, ...]


def chances_at_horizons(months: ArrayLike, recurred: ArrayLike, groups: Bools) -> Floats:
    """(..., horizons): the share still disease-free, in each group of these patients."""
    return life_table(np.asarray(months), np.asarray(recurred), groups).disease_free[..., HORIZONS]


class _Fold(NamedTuple):
    training: Ints
    test: Ints
    predicted_months: Floats  # Of every patient, by the surface of the training ones.


def fit_surface(
    cases: SurvivalData, inputs: Sequence[str], *, pooled: bool, share: float
) -> RecurrenceSurface:
    """The surface of a given form, whose curves each take in `share` of the cases."""
    ((weights, offset),) = solve([cases.program(inputs, pooled=pooled)])
    return RecurrenceSurface(
        inputs=tuple(inputs),
        weights=tuple(weights.tolist()),
        offset=offset,
        pooled=pooled,
        neighbours=_neighbours(share, len(cases.months)),
        predicted_months=tuple(
            (columns(cases.factors, inputs) @ weights + offset).round(5).tolist()
        ),
        months=tuple(cases.months.tolist()),
        recurred=tuple(cases.recurred.tolist()),
    )


def tuned_surface(cases: SurvivalData, inputs: Sequence[str]) -> RecurrenceSurface:
    """The surface whose form ranks held-out patients best, with the best size of neighbourhood.

    A neighbourhood must do no worse than the whole cohort's curve at every horizon. Where the
    inputs say nothing it therefore grows until the patient's curve is the cohort's.
    """
    forms = {pooled: _fitted_folds(cases, inputs, pooled, repeats=3) for pooled in (False, True)}
    pooled = max(forms, key=lambda pooled: _merit(cases, forms[pooled]))
    briers = {share: _held_out_brier(cases, forms[pooled], share) for share in _NEIGHBOUR_SHARES}
    no_worse = [share for share, brier in briers.items() if not (brier > briers[1.0]).any()]
    share = min(no_worse, key=lambda share: np.nansum(briers[share]))
    return fit_surface(cases, inputs, pooled=pooled, share=share)


def wisconsin_prognosis() -> PrognosisModel:
    """The shipped surface, with the form and the share that cross-validation chose for it."""
    cases = SurvivalData.of(prognostic_cohort())
    return PrognosisModel(surfaces=(fit_surface(cases, PROGNOSTIC_INPUTS, pooled=True, share=0.4),))


def cross_validate_prognosis(
    cases: SurvivalData, fit: Callable[[SurvivalData], RecurrenceSurface], *, repeats: int = 10
) -> PrognosisMetrics:
    """The metrics of the surfaces that `fit` returns, by repeated five-fold cross-validation."""
    concordances, predicted, chances, cohort_chances, tested = [], [], [], [], []
    for training, test in cases.folds(repeats):
        surface, held_out = fit(cases.take(training)), cases.take(test)
        predicted.append(surface.predict(held_out.factors))
        concordances.append(held_out.concordance(predicted[-1]))
        similar = surface.similar(held_out.factors)
        chances.append(chances_at_horizons(surface.months, surface.recurred, similar))
        everyone = np.ones_like(similar)
        cohort_chances.append(chances_at_horizons(surface.months, surface.recurred, everyone))
        tested.append(test)
    held_out = cases.take(np.concatenate(tested))
    return PrognosisMetrics(
        concordance=float(np.nanmean(concordances)),
        mean_error_months=held_out.mean_error_months(np.concatenate(predicted)),
        brier=tuple(held_out.brier(np.concatenate(chances)).tolist()),
        cohort_brier=tuple(held_out.brier(np.concatenate(cohort_chances)).tolist()),
    )


def select_inputs(cases: SurvivalData) -> tuple[str, ...]:
    """One to three statistics, each the one that adds most to the held-out concordance."""
    chosen: tuple[str, ...] = ()
    best = -np.inf
    while len(chosen) < _MOST_SELECTED:
        merits = {
            name: _merit(cases, _fitted_folds(cases, (*chosen, name), False, repeats=1))[0]
            for name in STATISTICS
            if name not in chosen
        }
        name = max(merits, key=merits.__getitem__)
        if merits[name] < best + _WORTHWHILE_GAIN:
            break
        chosen, best = (*chosen, name), merits[name]
    return chosen


def _neighbours(share: float, cases: int) -> int:
    return min(max(round(share * cases), _FEWEST_NEIGHBOURS), cases)


def _fitted_folds(
    cases: SurvivalData, inputs: Sequence[str], pooled: bool, *, repeats: int
) -> list[_Fold]:
    splits = cases.folds(repeats)
    fits = solve(cases.take(training).program(inputs, pooled=pooled) for training, _ in splits)
    points = columns(cases.factors, inputs)
    return [
        _Fold(training, test, points @ weights + offset)
        for (training, test), (weights, offset) in zip(splits, fits, strict=True)
    ]


def _merit(cases: SurvivalData, fitted: list[_Fold]) -> tuple[float, float]:
    """Held-out concordance and then, since one input ranks alike in both forms, less error."""
    tested = [(cases.take(fold.test), fold.predicted_months[fold.test]) for fold in fitted]
    ranking = np.nan_to_num([test.concordance(predicted) for test, predicted in tested], nan=0.5)
    error = np.mean([test.mean_error_months(predicted) for test, predicted in tested])
    return float(ranking.mean()), -float(error)


def _held_out_brier(cases: SurvivalData, fitted: list[_Fold], share: float) -> Floats:
    chances = [
        chances_at_horizons(
            cases.months[training],
            cases.recurred[training],
            nearest(predicted[test], predicted[training], _neighbours(share, len(training))),
        )
        for training, test, predicted in fitted
    ]
    tested = cases.take(np.concatenate([fold.test for fold in fitted]))
    return tested.brier(np.concatenate(chances))
