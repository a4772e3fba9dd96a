"""Fits the stage model: a recurrence surface and its curves for each set of known findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np
from pydantic import TypeAdapter

from xcyt.arrays import Bools, Floats, Ints
from xcyt.prognosis.kaplan_meier import LAST_MONTH, kaplan_meier, life_table
from xcyt.prognosis.recurrence import WISCONSIN
from xcyt.prognosis.stage import (
    FINDINGS,
    NODES,
    PERIODS,
    Cohort,
    NuclearSize,
    StageModel,
    StageSurface,
    exposure,
    hazards,
    risk_terms,
    surface_numbers,
)
from xcyt.statistics.intervals import Z_95
from xcyt.training.folds import PatientRows
from xcyt.training.linear_programs import recurrence_surface, solve

_SHARED_MONTHS = 60  # Cohorts are compared over the time that all of them were followed for.


@dataclass(frozen=True, kw_only=True, eq=False)
class FollowedPatients(PatientRows):
    """Patients' (n, 6) `FINDINGS`, what became of them, and the number of each one's cohort."""

    findings: Floats
    months: Floats
    recurred: Bools
    cohort: Ints


def fit_stage_model(
    cases: FollowedPatients, cohorts: Sequence[Cohort], wisconsin: FollowedPatients, areas: Floats
) -> StageModel:
    """Fit all 64 surfaces on `cases`, then nuclear size on the Wisconsin patients' worst areas."""
    surfaces = tuple(fit_stage_surface(cases, number) for number in range(1 << len(FINDINGS)))
    expected = expected_recurrences(surfaces, wisconsin.findings, wisconsin.months)
    least, most = np.nanmin(cases.findings, axis=0), np.nanmax(cases.findings, axis=0)
    model = StageModel(
        version="",
        cohorts=tuple(cohorts),
        ranges=tuple(zip(least.tolist(), most.tolist(), strict=True)),
        nuclear_size=fit_nuclear_size(expected, wisconsin.recurred, areas),
        everyone=kaplan_meier(cases.months, cases.recurred),
        surfaces=surfaces,
    )
    digest = sha256(TypeAdapter(StageModel).dump_json(model)).hexdigest()
    return replace(model, version=f"stage-{digest[:8]}")


def fit_stage_surface(everyone: FollowedPatients, number: int) -> StageSurface:
    """The surface of that `surface_numbers` number, from the patients who have all its inputs."""
    columns = [column for column in range(len(FINDINGS)) if number >> column & 1]
    inputs = tuple(FINDINGS[column] for column in columns)
    usable = surface_numbers(everyone.findings) & number == number
    if NODES not in inputs:
        # A cohort that was chosen for its positive nodes is no guide where they are not known.
        node_negative = everyone.findings[:, FINDINGS.index(NODES)] == 0
        usable &= np.isin(everyone.cohort, everyone.cohort[node_negative])
    cases = everyone.take(usable)
    months, recurred = cases.months.clip(max=LAST_MONTH), _recurred_by(cases, LAST_MONTH)

    # Each cohort has an offset of its own, so that what sets cohorts apart is put on no finding.
    terms = risk_terms(cases.findings)[:, columns]
    members = cases.cohort[:, None] == np.unique(cases.cohort)
    program = recurrence_surface(np.c_[terms, members[:, 1:]], months, recurred, pooled=False)
    ((fitted, offset),) = solve([replace(program, never_positive=len(inputs))])
    weights = fitted[: len(inputs)].clip(max=0).round(4)
    offset = round(offset + float(members[:, 1:].mean(axis=0) @ fitted[len(inputs) :]), 4)

    spent = exposure(months.clip(min=1))
    last_period = (spent > 0).sum(axis=1) - 1
    log_hazards, slopes = zip(
        *(
            _falling_hazard(terms @ weights + offset, recurred & (last_period == k), spent[:, k])
            for k in range(len(PERIODS) - 1)
        ),
        strict=True,
    )
    surface = StageSurface(
        inputs=inputs,
        weights=tuple(weights.tolist()),
        offset=offset,
        log_hazards=log_hazards,
        slopes=slopes,
        log_hazard_sd=0,
        patients=tuple(np.bincount(cases.cohort, minlength=everyone.cohort.max() + 1).tolist()),
        at_risk=tuple(life_table(months, recurred).at_risk.tolist()),
    )
    expected = surface.hazards(cases.findings) * exposure(months.clip(1, _SHARED_MONTHS))
    observed = _recurred_by(cases, _SHARED_MONTHS)
    log_ratios = np.log(observed @ members.astype(float) / (expected.sum(axis=1) @ members))
    between = log_ratios.var(ddof=1) if len(log_ratios) > 1 else 0
    sd = np.sqrt(between + (len(inputs) + 1) / observed.sum())
    return replace(surface, log_hazard_sd=round(float(sd), 4))


def fit_nuclear_size(expected: Floats, recurred: Bools, worst_area: Floats) -> NuclearSize:
    """The effect of (n,) worst areas, beside each patient's cumulative hazard from her stage.

    Worst area was picked from 30 statistics with this cohort in view, which inflates the estimate.
    Only the lower end of its 95% interval is applied, and only over the middle 95% of the areas.
    """
    log_area = np.log(worst_area)
    intercept, estimate = _poisson_line(log_area, recurred, expected)
    fitted = expected * np.exp(intercept + estimate * log_area)
    error = float(fitted @ (log_area - np.average(log_area, weights=fitted)) ** 2) ** -0.5
    slope = max(estimate - Z_95 * error, 0)
    ends = np.quantile(worst_area, (0.025, 0.975))
    # Where the mean hazard ratio is 1, so that nuclear size leaves the average patient as she was.
    neutral = np.mean(worst_area.clip(*ends) ** slope) ** (1 / slope) if slope else ends.mean()
    return NuclearSize(
        estimate=round(estimate, 4),
        standard_error=round(error, 4),
        slope=round(slope, 4),
        neutral_area=round(float(neutral), 1),
        areas=tuple(ends.round(1).tolist()),
        cohort=WISCONSIN,
    )


def expected_recurrences(
    surfaces: Sequence[StageSurface], findings: Floats, months: Floats
) -> Floats:
    """(n,): each patient's cumulative hazard over her follow-up, as far as ten years."""
    monthly, _ = hazards(surfaces, findings)
    expected: Floats = (monthly * exposure(months.clip(min=1))).sum(axis=1)
    return expected


def _recurred_by(cases: FollowedPatients, month: int) -> Bools:
    return cases.recurred & (cases.months <= month)


def _falling_hazard(
    predicted_months: Floats, recurred: Bools, spent: Floats
) -> tuple[float, float]:
    """One period's log hazard at a predicted time of zero, and its slope, which is 0 or more."""
    at_risk = spent > 0
    _, rise = _poisson_line(predicted_months[at_risk], recurred[at_risk], spent[at_risk])
    slope = round(max(-rise, 0.0), 6)
    log_hazard = np.log(recurred.sum() / (spent @ np.exp(-slope * predicted_months)))
    return round(float(log_hazard), 4), slope


def _poisson_line(x: Floats, events: Bools, exposed: Floats) -> tuple[float, float]:
    """The intercept and slope of the log of the rate of events, by maximum likelihood."""
    from sklearn.linear_model import PoissonRegressor

    if not np.ptp(x):
        return float(np.log(events.sum() / exposed.sum())), 0
    fit = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10)
    fit.fit(x[:, None], events / exposed, sample_weight=exposed)
    return float(fit.intercept_), float(fit.coef_[0])
