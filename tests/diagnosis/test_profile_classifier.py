import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from tools.evidence.reference_tables import in_other_units
from xcyt.assessment.model import shipped_model
from xcyt.diagnosis.checks import unlike_known_cases
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.diagnose import diagnose, from_references
from xcyt.diagnosis.profile_classifier import FEWEST_OF_EACH, fit_profile_classifier
from xcyt.diagnosis.reasons import Cause
from xcyt.statistics.cohorts import diagnostic_cohort, with_largest_area
from xcyt.statistics.columns import VALUES

COHORT = diagnostic_cohort()
ROWS, CANCER = with_largest_area(COHORT.statistics), COHORT.malignant
SMOOTHNESS = VALUES.index("worst_smoothness")


def sample(each, seed=0):
    generator = np.random.default_rng(seed)
    sides = (np.flatnonzero(side == CANCER) for side in (False, True))
    return np.concatenate([generator.choice(rows, each, replace=False) for rows in sides])


def fitted(values, malignant, patients=None):
    patients = np.arange(len(values)) if patients is None else patients
    return fit_profile_classifier(values, malignant, patients, source="ours")


def test_with_many_cases_the_plane_is_fishers():
    classifier = fitted(ROWS, CANCER)
    fisher = LinearDiscriminantAnalysis().fit(classifier.points(ROWS), CANCER).coef_[0]
    weights = np.array(classifier.surface.weights)
    assert weights / weights[0] == pytest.approx(fisher / fisher[0], rel=0.02)


def test_a_laboratorys_cases_outweigh_the_cohort_as_they_accumulate():
    smoother = ROWS.copy()
    smoother[CANCER, SMOOTHNESS] *= 0.7  # Its cancers are the smoother, unlike the cohort's.
    weights = [
        np.mean([fitted(smoother[at], CANCER[at]).surface.weights[1] for at in samples])
        for each in (3, 10, 100)
        for samples in [[sample(each, seed) for seed in range(20)]]
    ]
    assert weights == sorted(weights, reverse=True)
    assert weights[-1] < 0 < fitted(ROWS, CANCER).surface.weights[1]


def test_each_score_is_of_a_plane_that_never_saw_its_patient():
    at = sample(10)
    patients = np.arange(20) // 2
    classifier = fitted(ROWS[at], CANCER[at], patients)
    alone = [
        (rest := fitted(ROWS[at][patients != own], CANCER[at][patients != own]), row)
        for own, row in zip(patients, ROWS[at], strict=True)
    ]
    # Each plane has its own scale and centre, but the two cases of one patient share a plane.
    for first in range(0, 20, 2):
        (rest, one), (_, other) = alone[first : first + 2]
        expected = np.sign(rest.score(one) - rest.score(other))
        assert np.sign(classifier.scores[first] - classifier.scores[first + 1]) == expected
    assert classifier.scores != pytest.approx(classifier.score(ROWS[at]), abs=0.05)


def test_a_patients_copies_do_not_make_the_classes_look_further_apart():
    at = np.repeat(sample(10), 5)
    by_patient, by_row = (fitted(ROWS[at], CANCER[at], own) for own in (at, np.arange(100)))
    assert by_patient.separation < by_row.separation


@given(seed=st.integers(0, 999), each=st.integers(2, 30))
def test_no_unit_matters_and_the_probability_follows_the_densities(seed, each):
    at, factors = sample(each, seed), np.exp(np.random.default_rng(seed).uniform(-4, 4, 31))
    plain, scaled = fitted(ROWS[at], CANCER[at]), fitted(ROWS[at] * factors, CANCER[at])
    assert scaled.score(ROWS * factors) == pytest.approx(plain.score(ROWS), abs=1e-4)
    assert scaled.fit_sd(ROWS * factors) == pytest.approx(plain.fit_sd(ROWS), abs=1e-3)

    scores = np.linspace(-120, 120, 48001)
    benign, malignant = plain.densities(scores)
    assert trapezoid(benign, scores) == pytest.approx(1, abs=1e-3)
    probability = plain.probability(scores)
    assert (np.diff(probability) >= 0).all()
    assert 0 < probability[0] < probability[-1] < 1
    # With so few cases it is never surer than the densities alone.
    seen = benign + malignant > 1e-9
    bayes = malignant[seen] / (benign + malignant)[seen]
    assert (np.abs(probability[seen] - 0.5) <= np.abs(bayes - 0.5) + 1e-9).all()


def test_the_cohort_in_other_units_is_mostly_called_and_seldom_wrongly():
    found = in_other_units(10, laboratories=150)
    assert found.definite >= 0.8
    assert found.wrong <= 0.012
    assert in_other_units(10, laboratories=60, shuffled=True).wrong <= 0.01


@pytest.mark.parametrize(
    ("each", "labels", "cause"),
    [
        (FEWEST_OF_EACH - 1, lambda own: own, Cause.FEW_REFERENCES),
        (40, np.zeros_like, Cause.FEW_REFERENCES),
        (10, np.logical_not, Cause.CLASSES_REVERSED),
        (10, lambda own: np.arange(len(own)) % 2 == 0, Cause.CLASSES_OVERLAP),
    ],
)
def test_references_that_cannot_judge_give_no_call(each, labels, cause):
    at = sample(each)
    found = diagnose(from_references(ROWS[at], labels(CANCER[at]), at, source="ours"), ROWS)
    assert set(found.calls) == {None}
    assert found.reasons[0].cause is cause


def test_one_patients_many_cases_count_once():
    at = sample(20)
    basis = from_references(ROWS[at], CANCER[at], CANCER[at].astype(int), source="ours")
    assert (basis.refusal.facts["benign"], basis.refusal.facts["cancers"]) == (1, 1)


def test_from_pictures_a_definite_call_has_its_whole_interval_on_one_side():
    at = sample(10)
    basis = from_references(ROWS[at], CANCER[at], at, source="ours")
    rows, pictures = (diagnose(basis, ROWS, sampling_sd=2, pictures=p) for p in (False, True))
    low, high = pictures.probabilities.T[1:]
    calls = np.array(pictures.calls)
    assert (high[calls == Call.BENIGN] < 0.5).all()
    assert (low[calls == Call.MALIGNANT] > 0.5).all()
    assert 0 < pictures.calls.count(Call.BENIGN) < rows.calls.count(Call.BENIGN)


def test_no_case_of_the_cohort_is_unlike_it():
    assert not any(unlike_known_cases(shipped_model().diagnosis, ROWS))


def test_an_interval_at_the_limit_of_few_cases_stays_open_beyond_it():
    chosen = sample(10)
    basis = from_references(ROWS[chosen], CANCER[chosen], np.arange(20), source="ours")
    figure, low, high = diagnose(basis, ROWS).probabilities.T
    assert (figure.min(), figure.max()) == pytest.approx((1 / 22, 21 / 22))
    assert low[figure.argmin()] < 0.01
    assert high[figure.argmax()] > 0.99
    assert (low < high).all()
