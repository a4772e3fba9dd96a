from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import KaplanMeierFitter
from scipy.optimize import minimize

from tools.evidence.cox import concordances, wisconsin
from xcyt.assessment.model import shipped_model
from xcyt.prognosis.kaplan_meier import kaplan_meier, survival_brier
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.training.linear_programs import recurrence_surface, solve
from xcyt.training.recurrence_surface import SurvivalData, select_inputs, tuned_surface

COHORT = prognostic_cohort()
MODEL = shipped_model().prognosis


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
    curve = MODEL.from_cytology(1000).cohort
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


def test_a_weight_that_may_not_be_positive_is_the_best_of_those_that_are_not():
    # Time grows with the first input, whose weight is held at zero, and falls with the second.
    points = np.random.default_rng(0).normal(size=(200, 2))
    months, recurred = 60 + points @ (10, -15), np.arange(200) % 2 == 0
    program = recurrence_surface(points, months, recurred, pooled=False)
    alone = recurrence_surface(points[:, 1:], months, recurred, pooled=False)
    (free, _), (held, _), (second, _) = solve([program, replace(program, never_positive=2), alone])
    assert free == pytest.approx([10, -15], abs=1e-4)
    assert held == pytest.approx([0, *second], abs=1e-4)


def test_larger_nuclei_give_a_worse_curve():
    small, large = (MODEL.from_cytology(area).patient.disease_free[24] for area in (510, 3900))
    assert large < small - 0.1


def test_an_uncertain_area_widens_the_band_and_leaves_the_curve():
    sure, unsure = (MODEL.from_cytology(1300, area_sd).patient for area_sd in (0, 0.4))
    assert unsure.disease_free == sure.disease_free
    assert unsure.high[48] - unsure.low[48] > 1.15 * (sure.high[48] - sure.low[48])


def test_many_areas_at_once_get_the_curves_that_each_gets_alone():
    areas = np.random.default_rng(0).lognormal(7.2, 0.5, 600)
    together = MODEL.chances_from_cytology(areas, np.array([36, 120]))
    for area, chances in zip(areas, together.transpose(1, 2, 0), strict=True):
        curve = MODEL.from_cytology(area).patient
        assert tuple(chances[0]) == (curve.disease_free[36], curve.low[36], curve.high[36])
        assert np.isnan(chances[1]).all()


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
    inputs = ("worst_area", "tumour_size_cm", "positive_nodes")
    plain, _, cox = concordances(wisconsin("all", inputs))
    assert plain > cox - 0.01
