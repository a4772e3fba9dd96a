from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import KaplanMeierFitter
from scipy.optimize import minimize

from tools.evidence.cox import concordances, wisconsin
from xcyt.assessment.model import shipped_model
from xcyt.errors import InputError
from xcyt.prognosis.kaplan_meier import kaplan_meier, survival_brier
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.training.linear_programs import recurrence_surface, solve
from xcyt.training.rsa import SurvivalData, select_inputs, tuned_surface

COHORT = prognostic_cohort()
BY_AREA = COHORT.statistics[COHORT.statistics[:, STATISTICS.index("worst_area")].argsort()]
predict = shipped_model().prognosis.predict


@given(st.lists(st.tuples(st.integers(0, 140), st.booleans()), min_size=12, max_size=60))
def test_kaplan_meier_agrees_with_lifelines(patients):
    months, recurred = map(np.array, zip(*patients, strict=True))
    curve = kaplan_meier(months.astype(float), recurred)
    grid = np.round(np.array(curve.years) * 12)
    expected = KaplanMeierFitter().fit(months, recurred).survival_function_at_times(grid)
    assert curve.disease_free == pytest.approx(expected.to_numpy())
    assert list(curve.at_risk) == [(months >= month).sum() for month in grid]
    assert grid[-1] == min(np.sort(months)[-10], 120)
    assert (np.diff([curve.low, curve.disease_free, curve.high], axis=0) >= 0).all()


def test_the_cohorts_curve_has_its_known_course_and_stops_with_its_data():
    curve = predict(BY_AREA[0]).cohort
    assert (round(curve.disease_free[60], 2), curve.at_risk[60]) == (0.74, 71)
    assert curve.years[-1] < 10


def test_the_band_does_not_collapse_where_nobody_recurs():
    curve = kaplan_meier(np.arange(1.0, 41), np.zeros(40, bool))
    assert set(curve.disease_free) == {1}
    assert 0.6 < curve.low[-1] < curve.low[0] < 0.95


def test_the_band_covers_the_truth():
    generator, covered = np.random.default_rng(0), []
    for _ in range(300):
        recurs, lost = generator.exponential(120, 80), generator.uniform(1, 130, 80)
        curve = kaplan_meier(np.minimum(recurs, lost), recurs < lost)
        covered.append(curve.low[48] <= np.exp(-48 / 120) <= curve.high[48])
    assert 0.93 < np.mean(covered) < 1


def test_censoring_does_not_bias_the_brier_score():
    generator = np.random.default_rng(0)
    recurs, lost = np.ceil(generator.exponential(60, 8000)), generator.integers(1, 120, 8000)
    chance = np.full(8000, 0.8)
    censored = survival_brier(chance, np.minimum(recurs, lost), recurs <= lost, month=60)
    assert censored == pytest.approx(np.mean((chance - (recurs > 60)) ** 2), abs=0.01)


@pytest.mark.parametrize("pooled", [False, True])
def test_the_recurrence_surface_minimises_its_stated_error(pooled):
    points, months, recurred = np.log(COHORT.statistics[:, [23]]), COHORT.months, COHORT.recurred

    def error(line):
        late = points[:, 0] * line[0] + line[1] - months
        too_late, too_early = late[recurred].clip(0), (-late[~recurred]).clip(0)
        main = np.r_[too_late, too_early].mean() if pooled else too_late.mean() + too_early.mean()
        return main + 0.1 * (-late[recurred]).clip(0).mean()

    ((weights, offset),) = solve([recurrence_surface(points, months, recurred, pooled=pooled)])
    searched = minimize(error, [-10, 100], method="Nelder-Mead")
    assert searched.fun - 0.01 < error([weights[0], offset]) <= searched.fun + 1e-9


def test_larger_nuclei_tumours_and_node_counts_each_give_a_worse_curve():
    def at_two_years(statistics=BY_AREA[100], **findings):
        return predict(statistics, **findings).patient.disease_free[24]

    assert at_two_years(BY_AREA[-1]) < at_two_years(BY_AREA[0]) - 0.1
    assert at_two_years(tumour_size_cm=8) < at_two_years(tumour_size_cm=0.8) - 0.1
    assert at_two_years(positive_nodes=20) < at_two_years(positive_nodes=0) - 0.05


def test_each_surgical_finding_is_used_only_when_given():
    assert predict(BY_AREA[9]).inputs == ("worst_area",)
    assert predict(BY_AREA[9], positive_nodes=0).inputs == ("worst_area", "positive_nodes")
    assert predict(BY_AREA[9], tumour_size_cm=2).inputs == ("worst_area", "tumour_size_cm")
    assert len(predict(BY_AREA[9], tumour_size_cm=2, positive_nodes=0).inputs) == 3


@pytest.mark.parametrize(
    "finding", [{"tumour_size_cm": 0}, {"tumour_size_cm": np.nan}, {"positive_nodes": -1}]
)
def test_an_impossible_finding_is_refused(finding):
    with pytest.raises(InputError, match="leave it blank"):
        predict(BY_AREA[9], **finding)


def test_uncertain_statistics_widen_the_band_and_leave_the_curve():
    statistics = BY_AREA[100]
    draws = statistics * np.exp(np.random.default_rng(0).normal(0, 0.4, (200, 1)))
    sure, unsure = predict(statistics).patient, predict(statistics, draws=draws).patient
    assert unsure.disease_free == sure.disease_free
    assert unsure.high[48] - unsure.low[48] > 1.15 * (sure.high[48] - sure.low[48])


def test_inputs_that_say_nothing_leave_curves_near_the_cohorts():
    cases, generator = SurvivalData.of(COHORT), np.random.default_rng(0)
    shuffled = (replace(cases, factors=generator.permutation(cases.factors)) for _ in range(7))
    neighbours = [tuned_surface(each, ["worst_area"]).neighbours for each in shuffled]
    assert np.median(neighbours) >= 0.8 * 198 > tuned_surface(cases, ["worst_area"]).neighbours


def test_selection_finds_the_statistic_that_sets_the_time():
    cases = SurvivalData.of(COHORT).take(np.arange(80))
    texture = cases.factors[:, STATISTICS.index("mean_texture")]
    assert select_inputs(replace(cases, months=120 - 3 * texture)) == ("mean_texture",)


def test_rsa_ranks_patients_as_well_as_cox():
    surface = shipped_model().prognosis.surfaces[-1]
    plain, pooled, cox = concordances(wisconsin("all", surface.inputs))
    assert (pooled if surface.pooled else plain) > cox - 0.01
