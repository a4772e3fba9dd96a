import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index
from scipy.stats import binomtest
from sklearn import metrics as oracle

from xcyt.statistics.intervals import wilson_interval
from xcyt.study.performance import roc_area
from xcyt.training import metrics
from xcyt.training.folds import folds


@given(seed=st.integers(0, 1000))
def test_the_studies_roc_area_agrees_with_scikit_learn_where_scores_tie(seed):
    generator = np.random.default_rng(seed)
    positive = np.arange(50) < 18
    scores = (generator.random(50) * 0.8 + 0.2 * positive).round(1)
    assert roc_area(scores, positive) == pytest.approx(oracle.roc_auc_score(positive, scores))


@given(seed=st.integers(0, 1000))
def test_concordance_agrees_with_lifelines_where_times_tie(seed):
    generator = np.random.default_rng(seed)
    predicted, months = generator.integers(1, 9, (2, 40)).astype(float)
    recurred = np.arange(40) < 15
    assert metrics.concordance(predicted, months, recurred) == pytest.approx(
        concordance_index(months, predicted, recurred)
    )


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (3, 10), (10, 10), (555, 569)])
def test_wilsons_interval_agrees_with_scipy(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson_interval(successes, trials) == pytest.approx(expected, abs=1e-6)


def test_no_trials_show_nothing():
    assert wilson_interval(0, 0) == pytest.approx((0, 1))


def test_calibration_gives_each_occupied_band():
    bands = metrics.calibration([0.02, 0.04, 0.95, 1.0], [False, True, True, True])
    assert np.array(bands) == pytest.approx(np.array([[0.03, 0.975], [0.5, 1], [2, 2]]))


@given(patients=st.lists(st.sampled_from("abcdefghijklmnop"), max_size=60))
def test_folds_test_each_row_once_and_never_part_a_patient(patients):
    patients = np.array([*"abc", *patients])
    splits = folds(np.arange(len(patients)) % 2, groups=patients, count=5)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(patients)))
    for training, test in splits:
        assert not set(patients[training]) & set(patients[test])
        assert len(training) + len(test) == len(patients)


def test_folds_share_a_rare_class_evenly():
    rare = np.arange(100) < 10
    assert {rare[test].sum() for _, test in folds(rare, repeats=3)} == {1}
