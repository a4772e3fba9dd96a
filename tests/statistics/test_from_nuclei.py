from itertools import combinations

import numpy as np
import pytest

from xcyt.nuclei.measurement.protocol import RUN_SCATTER
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_nuclei import case_values, raw_worst, resample, summarise

AREA, SMOOTHNESS = FEATURES.index("area"), FEATURES.index("smoothness")


def population(*shape):
    return np.random.default_rng(0).lognormal(np.log(600), 0.2, (*shape, len(FEATURES)))


def named(features):
    return dict(zip(STATISTICS, summarise(features), strict=True))


def test_sixteen_nuclei_give_the_published_definitions():
    features = population(16)
    areas, found = np.sort(features[:, AREA]), named(features)
    assert found["mean_area"] == pytest.approx(areas.mean())
    assert found["se_area"] == pytest.approx(areas.std(ddof=1) / 4)
    assert found["worst_area"] == pytest.approx(areas[-3:].mean())
    assert raw_worst(features)[AREA] == pytest.approx(areas[-3:].mean())


def test_more_nuclei_give_the_mean_over_every_choice_of_sixteen():
    features = population(19)
    choices = combinations(np.sort(features[:, AREA]), 16)
    expected = np.mean([chosen[-3:] for chosen in choices])
    assert named(features)["worst_area"] == pytest.approx(expected)


@pytest.mark.parametrize("count", [2, 5, 10, 400])
def test_worst_and_standard_error_do_not_depend_on_the_number_of_nuclei(count):
    found, usual = ([named(case) for case in population(400, n)] for n in (count, 16))
    for name, tolerance in (("worst_area", 0.04), ("se_area", 0.25 if count == 2 else 0.08)):
        expected = np.mean([case[name] for case in usual])
        assert np.mean([case[name] for case in found]) == pytest.approx(expected, rel=tolerance)


def test_the_scatter_of_single_runs_is_put_back():
    random = np.random.default_rng(0)
    averaged = random.normal(0.1, 0.012, (2000, len(FEATURES)))
    single = averaged[:, SMOOTHNESS] * random.normal(1, RUN_SCATTER["smoothness"], 2000)
    cases = np.sort(random.choice(single, (2000, 16)))
    assert named(averaged)["worst_smoothness"] == pytest.approx(cases[:, -3:].mean(), rel=0.02)
    assert named(averaged)["se_smoothness"] == pytest.approx(single.std() / 4, rel=0.04)


@pytest.mark.parametrize("count", [8, 16, 300])
def test_resampling_spreads_as_another_choice_of_nuclei_would(count):
    cases = population(300, count)
    true = np.std([case_values(case) for case in cases], axis=0)
    claimed = np.sqrt(np.mean([resample(case, 200).var(axis=0) for case in cases[:40]], axis=0))
    np.testing.assert_allclose(claimed, true, rtol=0.25)


@pytest.mark.parametrize("count", [8, 16, 100, 3000])
def test_the_largest_area_of_a_benign_smear_is_its_worst_of_16_at_any_count(count):
    cases = np.random.default_rng(0).lognormal(6, 0.2, (60, count, 10))
    *statistics, largest = np.mean([case_values(case) for case in cases], axis=0)
    assert largest == pytest.approx(statistics[23], rel=0.03)


def test_resampling_is_the_same_in_any_order_and_centred_on_the_case():
    features = population(50)
    draws = resample(features, 100)
    np.testing.assert_array_equal(draws, resample(features[::-1], 100))
    np.testing.assert_allclose(draws.mean(axis=0)[:30], summarise(features))
