import numpy as np
import pytest
from lifelines import CoxPHFitter
from pandas import DataFrame

from tools.build.prognosis import read_cohorts, wisconsin, with_band_sizes
from tools.evidence.prognosis import cohort_splits, held_out, observed, stage_bands
from xcyt.prognosis.stage import chances, hazards, stage_model
from xcyt.training.folds import folds
from xcyt.training.metrics import concordance
from xcyt.training.stage import FollowedPatients, fit_stage_surface


@pytest.fixture
def cases(reference_data):
    return read_cohorts(reference_data / "studies" / "survival")


def test_the_fit_recovers_known_curves_and_the_gap_between_cohorts():
    generator, count = np.random.default_rng(0), 4000
    findings = np.full((count, 6), np.nan)
    findings[:, 1], findings[:, 2] = (
        generator.geometric(0.3, count) - 1,
        generator.integers(1, 4, count),
    )
    cohort = np.arange(count) % 2
    # Grade helps here, which the fit may not believe; the cohorts' log hazards are 0.4 apart.
    rate = (
        0.004
        * (1 + findings[:, 1]) ** 0.7
        * np.exp(0.4 * (cohort - 0.5) - 0.2 * (findings[:, 2] - 2))
    )
    recurs, lost = generator.exponential(1 / rate), generator.uniform(20, 200, count)
    made = FollowedPatients(
        findings=findings,
        months=np.minimum(recurs, lost),
        recurred=recurs < lost,
        cohort=cohort,
        patients=np.arange(count),
    )
    surface = fit_stage_surface(made, 0b110)
    assert surface.weights[1] == 0
    assert surface.log_hazard_sd == pytest.approx(0.4 / np.sqrt(2), abs=0.06)
    free = chances(*hazards({0b110: surface}, findings), np.array([60, 120]))[0]
    for rows in (findings[:, 1] == 0, findings[:, 1] > 5):
        truth = np.exp(-np.outer(rate[rows], (60, 120))).mean(axis=0)
        assert free[rows].mean(axis=0) == pytest.approx(truth, abs=0.03)


def test_the_effect_of_nuclear_size_is_near_coxs():
    patients, areas = wisconsin()
    size_cm, nodes = patients.findings[:, :2].T
    frame = DataFrame({"area": np.log(areas), "size": np.log(size_cm), "nodes": np.log1p(nodes)})
    frame = frame.assign(months=patients.months, recurred=patients.recurred).dropna()
    cox, ours = CoxPHFitter().fit(frame, "months", "recurred"), stage_model().nuclear_size
    assert ours.estimate == pytest.approx(cox.params_["area"], abs=0.2)
    assert ours.standard_error == pytest.approx(cox.standard_errors_["area"], abs=0.03)


def test_a_refit_gives_the_shipped_surface(cases):
    refitted, shipped = (
        fit_stage_surface(with_band_sizes(cases, cases), 63),
        stage_model().surfaces[63],
    )
    assert refitted.weights == pytest.approx(shipped.weights, abs=0.01)
    assert refitted.log_hazards == pytest.approx(shipped.log_hazards, abs=0.01)


def test_every_stage_band_is_within_6_in_100_of_kaplan_meier(cases):
    found = held_out(cases, folds(2 * cases.cohort + cases.recurred, count=3))[0]
    for rows in stage_bands(cases).values():
        assert found[rows].mean(axis=0) == pytest.approx(observed(cases.take(rows)), abs=0.06)


def test_a_cohort_left_out_is_ranked_as_well_as_by_predict_breast(cases):
    splits = cohort_splits(cases)
    free = held_out(cases, splits)[0, :, 0]
    for (_, test), predict_breast in zip(splits, (0.673, 0.675, 0.636), strict=True):
        assert concordance(free[test], cases.months[test], cases.recurred[test]) >= predict_breast
