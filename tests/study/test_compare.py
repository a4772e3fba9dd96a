import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_curve

from xcyt.study import performance
from xcyt.study.compare import compare
from xcyt.study.compare.feature_selection import Ranking, select
from xcyt.study.compare.learners import LEARNERS, Split
from xcyt.study.inputs.features import Columns, Features
from xcyt.study.inputs.labelled_rows import read_cases
from xcyt.study.performance import roc_area


def test_the_difference_is_the_source_s_and_sees_only_the_rows_given(generator):
    values, positive = generator.normal(1e6, 1, (50, 3)), generator.random(50) < 0.4
    values[::7, 1] = np.nan
    values[:, 2] = generator.integers(0, 3, 50)
    features = Features(names=("a", "b", "c"), values=values, categories=((), (), tuple("xyz")))
    columns = np.c_[values[:, :2], values[:, 2:] == range(3)][:40]
    one, other = columns[positive[:40]], columns[~positive[:40]]
    gap = np.abs(np.nanmean(one, 0) - np.nanmean(other, 0))
    expected = gap / np.sqrt(np.nanvar(one, 0) + np.nanvar(other, 0))
    found = Ranking(features, positive).differences(np.arange(40))
    assert found == pytest.approx([*expected[:2], expected[2:].max()])


@given(st.lists(st.floats(0, 9), min_size=1, max_size=60), st.integers(1, 9), st.integers(1, 20))
def test_selected_features_are_the_best_that_keep_their_distance(differences, count, window):
    chosen = select(np.array(differences), count, window)
    for rank, column in enumerate(chosen):
        free = [
            c for c in range(len(differences)) if all(abs(c - b) >= window for b in chosen[:rank])
        ]
        assert column in free
        assert differences[column] == max(differences[c] for c in free)
    assert 1 <= len(chosen) <= count


def test_the_pr_area_agrees_with_scikit_learn_and_gains_nothing_from_broken_ties(generator):
    positive = np.arange(4000) < 800
    scores = generator.normal(size=4000) + positive
    precision, recall, _ = precision_recall_curve(positive, scores)
    expected = -np.diff(recall.clip(0.5)) @ precision[:-1]
    assert performance.pr_area(scores, positive) == pytest.approx(expected)
    tied = np.sign(scores - 1)
    broken = performance.pr_area(tied + generator.random(4000) / 9, positive)
    assert performance.pr_area(tied, positive) == pytest.approx(broken, rel=0.03)


def test_copies_of_a_patient_s_row_do_not_narrow_an_interval(generator):
    positive = np.arange(60) < 30
    scores, patients = generator.normal(size=60) + positive, np.arange(60)
    once = performance.resampled(roc_area, scores, positive, patients)
    copied = (np.repeat(each, 5) for each in (scores, positive, patients))
    assert performance.resampled(roc_area, *copied) == pytest.approx(once)
    assert 0.04 < once.std() < 0.08


def test_a_perfect_score_on_few_patients_is_not_certain():
    positive = np.arange(30) < 15
    found = performance.performance("", positive - 0.5, positive, np.arange(30))
    assert found.accuracy_interval == found.auc_interval == (0.9, 1)


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_learns_from_categories_and_numbers_with_gaps(name, generator):
    positive = generator.random(400) < 0.5
    size = generator.normal(size=400) * 1e3 + 2e3 * positive
    size[::9] = np.nan
    shape = np.where(generator.random(400) < 0.7, 1 * positive, 2)
    features = Features(
        names=("size", "shape", "same"),
        values=np.c_[size, shape, np.r_[np.ones(300), np.zeros(100)]],
        categories=((), ("oval", "spiky", "other"), ()),
    )
    learner = LEARNERS[name]
    scores = learner.score(Split(features=features, positive=positive[:300]), learner.settings[-1])
    assert performance.accuracy(scores, positive[300:]) > 0.87


def test_neither_selection_nor_a_patient_s_other_rows_leak_into_the_test(table, generator):
    """Labels are random, but among 600 features some fit them, and each row has a twin."""
    columns = {f"f{n}": np.repeat(generator.normal(size=60).round(3), 2) for n in range(600)}
    columns |= {"label": np.repeat([0, 1], 60), "patient": np.repeat(range(60), 2)}
    result = compare(read_cases([table(columns)], Columns(label="label")), counts=[12])
    assert all(each.auc < 0.7 for each in result.learners.values())


@pytest.mark.usefixtures("qapp")
def test_a_sweep_chooses_inside_the_folds_and_writes_its_results(cli, table, tmp_path, generator):
    """The best peak has a useless echo beside it, so only a window reaches the second."""
    first, second = generator.normal(size=(2, 120)).round(2)
    label = np.where(1.6 * first + second > 0, "cancer", "control")
    path = table({"label": label, "a": first, "echo": first, "b": second})
    out = tmp_path / "out"
    run = cli(
        "study",
        "compare",
        path,
        "--label",
        "label",
        "--select",
        "2",
        "--window",
        "1,2",
        "--json",
        "-o",
        out,
    )
    results = json.loads(run.out)
    assert results == json.loads((out / "results.json").read_text())
    assert results["learners"].keys() == LEARNERS.keys()
    svm = results["learners"]["svm"]
    assert svm["accuracy"] > 0.93
    assert svm["auc"] > 0.98
    assert [(each["window"], each["chosen"]) for each in svm["sweep"]] == [(1, 0), (2, 10)]
    assert [each["rows"] for each in svm["learning_curve"]] == [14, 27, 54, 108]
    written = {path.name for path in out.iterdir()}
    assert {"learners.csv", "sweep.csv", "roc.svg", "learning.png", "sweep_window.png"} <= written


@pytest.mark.parametrize("option", [("--select", "0"), ("--select", "999"), ("--window", "1.5")])
def test_a_bad_selection_is_refused(option, cli, table):
    path = table({"label": [0, 1] * 10, "size": np.linspace(0.1, 2, 20)})
    run = cli("study", "compare", path, "--label", "label", *option)
    assert (run.code, run.err.count("\n")) == (2, 1)


def test_ovarian_set_3_is_told_apart_as_published(reference_data):
    path = reference_data / "studies" / "ovarian" / "ovarian_8-7-02.csv.gz"
    result = compare(read_cases([path], Columns(label="label")))
    assert result.learners["svm"].accuracy > 0.98
