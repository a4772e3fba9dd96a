from itertools import combinations

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import expit
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB

from tools.evidence.tan import agreement, cbis_cases
from xcyt.study.bayesian_network import LABEL, Network, cut_points, discretise, naive
from xcyt.study.inputs.features import Features


def numbers(values):
    count = values.shape[1]
    return Features(names=tuple("abcdefgh"[:count]), values=values * 1.0, categories=((),) * count)


@pytest.fixture
def chain(generator):
    """Each feature leans on the label and on one before it."""
    positive = np.arange(600) % 2 == 0
    values = generator.integers(0, 3, (600, 6))
    for column, parent in enumerate([0, 1, 0, 3, 1], 1):
        copied = generator.random(600) < 0.5
        values[copied, column] = (values[copied, parent] + positive[copied]) % 3
    return values, positive


def test_naive_bayes_agrees_with_scikit_learn(chain):
    (values, positive), rows = chain, np.arange(600)
    ours = Network.of(numbers(values), positive, rows[:400]).log_odds(rows[400:], naive(6))
    theirs = CategoricalNB().fit(values[:400], positive[:400]).predict_proba(values[400:])
    assert expit(ours) == pytest.approx(theirs[:, 1])


def test_the_tree_is_the_heaviest_by_conditional_mutual_information(chain):
    values, positive = chain
    weights = np.zeros((6, 6))
    for a, b in combinations(range(6), 2):
        weights[a, b] = sum(
            mutual_info_score(*values[k][:, [a, b]].T) for k in (positive, ~positive)
        )
    heaviest = set(zip(*minimum_spanning_tree(-weights).nonzero(), strict=True))
    structure = Network.of(numbers(values), positive, np.arange(600)).structure
    arcs = {(parents[1], node) for node, parents in structure.items() if parents[1:]}
    assert arcs == heaviest == {(0, 1), (1, 2), (0, 3), (3, 4), (1, 5)}


def test_adding_a_rule_is_the_same_as_starting_with_it(chain):
    (values, positive), rows = chain, np.arange(600)
    flag = values[:, 2] > values[:, 4]
    grown = Network.of(numbers(values), positive, rows[:400]).with_rule(flag)
    whole = Network.of(numbers(np.c_[values, flag]), positive, rows[:400])
    assert grown.log_odds(rows) == pytest.approx(whole.log_odds(rows))


def test_a_given_network_may_have_causes_of_the_label(generator):
    values = generator.integers(0, 2, (40_000, 3))
    risk = np.array([[0.1, 0.8], [0.6, 0.3]])[values[:, 0], values[:, 1]]
    positive, rows = generator.random(40_000) < risk, np.arange(40_000)
    structure = {0: (), 1: (), LABEL: (0, 1), 2: (0,)}
    odds = Network.of(numbers(values), positive, rows).log_odds(rows, structure)
    assert np.abs(expit(odds) - risk).max() < 0.02


def test_bins_come_from_the_training_rows_and_missing_is_its_own_state():
    values = np.array([[1], [2], [2], [np.nan], [900], [-5]])
    assert discretise(numbers(values), np.arange(4)).codes[:, 0].tolist() == [0, 1, 1, 2, 1, 0]


def test_a_mostly_zero_feature_keeps_a_cut():
    assert cut_points(np.r_[np.zeros(500), np.arange(1, 21)]).tolist() == [1]


def test_tan_agrees_with_pgmpy_on_cbis_ddsm(reference_data):
    pytest.importorskip("pgmpy", reason="pgmpy is an optional oracle")
    found = agreement(cbis_cases(reference_data / "studies"))
    assert found.same_trees == 10
    assert found.largest_gap < 1e-9
