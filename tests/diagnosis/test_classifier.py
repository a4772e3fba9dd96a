import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import gaussian_kde

from xcyt.assessment.model import shipped_model
from xcyt.diagnosis.classifier import CohortClassifier
from xcyt.diagnosis.densities import fit_parzen
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.training.folds import LabelledCases, wisconsin_cases
from xcyt.training.planes import XCYT_PLANE, Growth
from xcyt.training.wisconsin_model import fit_diagnosis

COHORT = diagnostic_cohort()
SCORES = np.r_[-np.inf, -1e300, np.linspace(-200, 200, 4001), 1e300, np.inf]


@pytest.mark.parametrize("part", ["diagnosis", "visual"])
def test_the_probability_rises_and_never_reaches_certainty(part):
    probability = getattr(shipped_model(), part).probability(SCORES)
    assert (np.diff(probability) >= 0).all()
    assert 0.001 < probability[0] < 0.01
    assert 0.99 < probability[-1] < 0.999


@given(
    benign=st.lists(st.floats(-50, 50), min_size=2, max_size=12),
    malignant=st.lists(st.floats(-50, 5000), min_size=2, max_size=12),
)
def test_no_scores_can_make_the_probability_fall(benign, malignant):
    scores = np.array(benign + malignant)
    probability = fit_parzen(scores, np.arange(len(scores)) >= len(benign)).probability(SCORES)
    assert (np.diff(probability) >= -1e-12).all()
    assert 0 < probability[0] <= probability[-1] < 1


def test_the_densities_are_parzens_and_the_probability_is_their_ratio():
    classifier, at = shipped_model().diagnosis, np.linspace(-4, 4, 17)
    benign, malignant = classifier.densities(at)
    scores = np.array(classifier.benign_scores)
    assert benign == pytest.approx(
        gaussian_kde(scores, classifier.parzen.width / scores.std(ddof=1))(at)
    )
    assert classifier.probability(at) == pytest.approx(malignant / (benign + malignant), abs=0.005)


def test_the_middle_band_includes_its_ends(monkeypatch):
    monkeypatch.setattr(CohortClassifier, "probability", lambda _, score: score)
    definite = shipped_model().diagnosis.definite(np.array([0.29, 0.3, 0.7, 0.71]))
    assert definite.tolist() == [True, False, False, True]


@pytest.mark.parametrize("design", [XCYT_PLANE, XCYT_PLANE.grown(Growth.PARALLEL)], ids=str)
def test_the_shares_and_the_deciding_plane_give_back_the_score(design):
    classifier = fit_diagnosis(wisconsin_cases(), design, resamples=0)
    for values in COHORT.statistics[::12]:
        score, plane = classifier.score(values), classifier.plane_at(values)
        assert sum(classifier.shares(values).values()) == pytest.approx(score)
        assert values[list(design.columns)] @ plane.weights + plane.offset == pytest.approx(score)


def test_a_fit_on_fewer_cases_is_less_sure():
    few = fit_diagnosis(wisconsin_cases().take(np.s_[::8]), class_gap=13)
    shipped = shipped_model().diagnosis
    assert (
        np.median(few.fit_sd(COHORT.statistics))
        > 1.5 * np.median(shipped.fit_sd(COHORT.statistics))
        > 0
    )


def test_planes_that_memorise_noise_do_not_give_confident_probabilities():
    values, noise = COHORT.statistics[:60], np.random.default_rng(0).random(60) < 0.5
    design = XCYT_PLANE.grown(Growth.PARALLEL)

    def share_confident(**options):
        classifier = fit_diagnosis(LabelledCases.of(values, noise), design, resamples=0, **options)
        return np.mean(abs(classifier.probability(classifier.score(values)) - 0.5) > 0.2)

    assert share_confident(by_patient=True) < share_confident() / 2
