"""Refits the prognosis on a laboratory's follow-up, and compares it with the one in use.

The curve from cytology is fitted afresh. The stage model keeps its surfaces, which rest on more
patients than a laboratory has, and gets one hazard ratio for the laboratory.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from xcyt.assessment.model import shipped_model
from xcyt.prognosis.kaplan_meier import LAST_MONTH
from xcyt.prognosis.recurrence import Origin, PrognosisModel, RecurrenceSurface
from xcyt.prognosis.stage import chances, hazards, stage_model, surface_numbers
from xcyt.progress import Progress
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.training.folds import not_among
from xcyt.training.recurrence_surface import (
    FEWEST_PATIENTS,
    FEWEST_RECURRENCES,
    HORIZONS,
    PROGNOSTIC_INPUTS,
    PrognosisMetrics,
    SurvivalData,
    chances_at_horizons,
    cross_validate_prognosis,
    tuned_surface,
)
from xcyt.training.stage import expected_recurrences

_TRIVIAL_BRIER = 0.01  # What a model gains from having been fitted on the cases.
_REPEATS = 2


@dataclass(frozen=True, kw_only=True)
class CurvesCompared:
    """The metrics of one kind of curve on the laboratory's patients, each held out of the refit."""

    current: PrognosisMetrics
    refitted: PrognosisMetrics

    @property
    def worse(self) -> bool:
        """Whether the refitted curves have a materially higher Brier score."""
        rise = np.nanmean(self.refitted.brier) - np.nanmean(self.current.brier)
        return bool(rise > _TRIVIAL_BRIER)


@dataclass(frozen=True, kw_only=True)
class PrognosisRefit:
    """The current model with each refitted part that did no worse, and the comparisons.

    Attributes:
        cytology: None where too few of the patients' nuclei were measured in the cohort's units.
        findings: None where too few of the patients have any.
    """

    model: PrognosisModel
    cytology: CurvesCompared | None
    findings: CurvesCompared | None

    @property
    def worse(self) -> bool:
        return all(part.worse for part in (self.cytology, self.findings) if part)


def refit_prognosis(
    cases: SurvivalData, current: PrognosisModel, progress: Progress, *, with_cohort: bool
) -> PrognosisRefit:
    """Refit each part for which the cases are `enough`, and compare by cross-validation."""
    cohort = SurvivalData.of(prognostic_cohort())
    cohort = cohort.take(not_among(cohort.factors[:, :-2], cases.factors[:, :-2]))

    def fit(training: SurvivalData) -> RecurrenceSurface:
        progress(0, 1)
        known = training.beside(cohort) if with_cohort else training
        return tuned_surface(known, PROGNOSTIC_INPUTS)

    in_use = (current if current.has_cytology_curve else shipped_model().prognosis).surfaces[0]
    measured, staged = _parts(cases)
    model, cytology, findings = current, None, None
    if measured.enough:
        cytology = CurvesCompared(
            current=cross_validate_prognosis(measured, lambda _: in_use, repeats=_REPEATS),
            refitted=cross_validate_prognosis(measured, fit, repeats=_REPEATS),
        )
        if not cytology.worse:
            origin = Origin.BOTH if with_cohort else Origin.LABORATORY
            model = replace(model, surfaces=(fit(measured),), origin=origin)

    if staged.enough:
        findings = CurvesCompared(
            current=_stage_metrics(staged, lambda _: current.local_log_ratio),
            refitted=_stage_metrics(staged, local_log_ratio),
        )
        if not findings.worse:
            patients = len(set(staged.patients))
            model = replace(model, local_log_ratio=local_log_ratio(staged), local_patients=patients)
    return PrognosisRefit(model=model, cytology=cytology, findings=findings)


def _parts(cases: SurvivalData) -> tuple[SurvivalData, SurvivalData]:
    """Those whose nuclear size is known in the cohort's units, and those with any finding."""
    return cases.knowing(PROGNOSTIC_INPUTS), cases.take(surface_numbers(cases.findings) > 0)


def local_log_ratio(cases: SurvivalData) -> float:
    """The log hazard ratio of these patients against the stage model.

    It is the most probable one if laboratories differ as the cohorts do, so few recurrences move it
    little. A patient with several cases counts once.
    """
    from scipy.optimize import brentq

    cases = cases.take(np.unique(cases.patients, return_index=True)[1])
    surfaces = stage_model().surfaces
    expected = expected_recurrences(surfaces, cases.findings, cases.months).sum()
    observed = (cases.recurred & (cases.months <= LAST_MONTH)).sum()
    variance = hazards(surfaces, cases.findings)[1].mean()
    most_probable = brentq(lambda b: observed - expected * np.exp(b) - b / variance, -20, 20)
    return round(float(most_probable), 4)


def _stage_metrics(cases: SurvivalData, fit: Callable[[SurvivalData], float]) -> PrognosisMetrics:
    """The stage model's, with the log hazard ratio that `fit` gives in each fold."""
    monthly, variance = hazards(stage_model().surfaces, cases.findings)
    horizons, splits = np.array(HORIZONS), cases.folds(_REPEATS)
    tested = cases.take(np.concatenate([test for _, test in splits]))
    free = [
        chances(monthly[test] * np.exp(fit(cases.take(training))), variance[test], horizons)[0]
        for training, test in splits
    ]
    everyone = chances_at_horizons(cases.months, cases.recurred, np.ones(len(monthly), bool))
    return PrognosisMetrics(
        concordance=cases.concordance(chances(monthly, variance, horizons)[0, :, -1]),
        mean_error_months=np.nan,
        brier=tuple(tested.brier(np.concatenate(free)).tolist()),
        cohort_brier=tuple(cases.brier(np.tile(everyone, (len(monthly), 1))).tolist()),
    )


def follow_up_shortfall(cases: SurvivalData) -> str:
    """Why the cases are too few for a refit, or an empty string."""
    if any(part.enough for part in _parts(cases)):
        return ""
    cases = max(_parts(cases), key=lambda part: len(part.months))
    return (
        f"Refitting the prognosis needs {FEWEST_PATIENTS} patients with follow-up and either "
        "surgical findings or nuclei in the cohort’s units, of whom "
        f"{FEWEST_RECURRENCES} recurred and as many were followed beyond two years; there "
        f"are {len(set(cases.patients))}, and {len(set(cases.patients[cases.recurred]))} recurred."
    )
