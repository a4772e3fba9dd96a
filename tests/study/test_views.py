import json

import numpy as np
import pytest

from tools.evidence.tan import cbis_cases
from tools.testing.mammography import COLUMNS, PLANTED, write_findings
from xcyt.errors import InputError
from xcyt.study.bayesian_network import LABEL, Network
from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import patient_folds, read_cases
from xcyt.study.performance import roc_area
from xcyt.study.views import learn_views, rules
from xcyt.study.views.network_file import read_network
from xcyt.study.views.relations import Relation, relate, with_aggregates


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(rules, "SEEDS", 4)


@pytest.fixture
def history(table):
    """The source's example: a mass that grows, and another beside it. Then ten other patients."""

    def read(dates=("2002-05-01", "2004/05/01", "2004-05-01 09:30")):
        columns = {
            "patient": ["P1"] * 3 + list(range(10)),
            "date": [*dates, *[dates[0]] * 10],
            "place": ["RU4", "RU4", "LL3"] + ["RL2"] * 10,
            "size": [0.03, 0.05, 0.04] + [0.02] * 10,
            "diagnosis": ["B", "M", "B"] + ["B", "M"] * 5,
        }
        return read_cases([table(columns)], COLUMNS)

    return read


@pytest.mark.parametrize(
    "dates",
    [
        ("2002-05", "2004/05/01", "2004-05-01 09:30"),
        (2002, 2004, 2004),
        ("1 May 2002", "25/5/2004", "May 25, 2004"),
    ],
)
def test_aggregates_are_the_source_s_and_never_look_ahead(dates, history):
    cases = history(dates)
    extended = with_aggregates(cases.features, relate(cases))
    column = dict(zip(extended.names, extended.values[:3].T, strict=True))
    assert column["examination's mean size"] == pytest.approx([0.03, 0.045, 0.045])
    assert column["patient's mean size"] == pytest.approx([0.03, 0.04, 0.04])
    assert column["patient's findings"].tolist() == [1, 3, 3]
    assert "examination's commonest place" not in column  # it would only repeat `place`


def test_a_rule_needs_one_finding_to_meet_all_its_conditions(history):
    cases = history()
    smaller = rules.Condition(feature=1, of_other=True, test=rules.Test.SMALLER, value=None)
    here = rules.Condition(feature=0, of_other=True, test=rules.Test.SAME, value=None)
    large = rules.Condition(feature=1, of_other=False, test=rules.Test.AT_LEAST, value=0.04)

    def covered(relation, *conditions):
        rule = rules.Rule(relation=relation, conditions=frozenset(conditions))
        return np.flatnonzero(rule.covers(cases.features, relate(cases))).tolist()

    assert covered(Relation.EARLIER, smaller) == [1, 2]
    assert covered(Relation.EARLIER, smaller, here) == [1]
    assert covered(Relation.SAME_EXAMINATION, smaller) == [1]
    rule = rules.Rule(relation=Relation.EARLIER, conditions=frozenset([smaller, large]))
    assert rule.words(cases.features) == (
        "size is at least 0.04, and an earlier examination has a finding whose size is smaller"
    )


def test_a_date_that_could_be_read_two_ways_is_refused(history):
    with pytest.raises(InputError, match='line 2: date is "03/04/2002"; write dates as'):
        relate(history(("03/04/2002", "2004-05-01", "2004-05-01")))


def test_a_network_is_read_from_its_arcs(history, table):
    path = table(
        {"parent": ["Place", "diagnosis", "place"], "child": ["diagnosis", "size", "size"]},
        "net.csv",
    )
    assert read_network(path, history()) == {0: (), LABEL: (0,), 1: (LABEL, 0)}


@pytest.mark.parametrize(
    ("parents", "children", "message"),
    [
        (["diagnosis"], ["age"], 'line 2: "age" is neither'),
        (["diagnosis", "size"], ["size", "diagnosis"], "circle"),
        (["place"], ["size"], "no arc leads to or from the label"),
    ],
)
def test_a_faulty_network_is_refused(parents, children, message, history, table):
    with pytest.raises(InputError, match=message):
        read_network(table({"parent": parents, "child": children}, "net.csv"), history())


@pytest.mark.usefixtures("quick", "qapp")
def test_the_planted_rule_is_found_and_helps_on_held_out_patients(cli, tmp_path):
    write_findings(tmp_path / "findings.csv", patients=300, planted=True)
    options = ["--label", "diagnosis", "--date", "date", "--score", "density", "-o", tmp_path]
    run = cli("study", "views", tmp_path / "findings.csv", *options)
    assert PLANTED in run.out
    results = json.loads((tmp_path / "results.json").read_text())
    assert list(results["levels"]) == ["score", "parameters", "structure", "aggregates", "views"]
    assert results["levels"]["views"]["auc_gain"]["interval"][0] > 0.03
    assert all(view["lift"] >= 0.02 for view in results["rules"])


@pytest.mark.usefixtures("quick")
def test_with_none_planted_nothing_is_gained(tmp_path):
    write_findings(tmp_path / "findings.csv", patients=300, planted=False)
    views = learn_views(read_cases([tmp_path / "findings.csv"], COLUMNS))
    assert views.levels["views"].auc_gain.value < 0.01
    assert not views.rules


def test_a_rule_that_fails_on_the_tuning_set_is_not_kept(tmp_path, generator):
    write_findings(tmp_path / "findings.csv", patients=400, planted=True)
    cases = read_cases([tmp_path / "findings.csv"], COLUMNS)
    training, tuning = patient_folds(cases.positive, cases.patients, count=2)[0]
    network, related = Network.of(cases.features, cases.positive, training), relate(cases)

    def learned(truth):
        return rules.learn_rules(network, tuning, truth, cases.features, related, 0)

    (rule, *_) = learned(cases.positive[tuning])
    assert rule not in learned(
        cases.positive[tuning] & ~rule.covers(cases.features, related)[tuning]
    )


@pytest.mark.usefixtures("quick")
def test_the_order_of_the_columns_changes_nothing(tmp_path):
    path, turned = tmp_path / "findings.csv", tmp_path / "turned.csv"
    write_findings(path, patients=40, planted=True)
    lines = path.read_text("utf-8-sig").splitlines()
    turned.write_text("\n".join(",".join(line.split(",")[::-1]) for line in lines))
    (tmp_path / "arcs.csv").write_text("parent,child\ndiagnosis,size\nsize,shape\ndiagnosis,shape")
    one, other = (
        learn_views(cases, given=read_network(tmp_path / "arcs.csv", cases))
        for cases in (read_cases([each], COLUMNS) for each in (path, turned))
    )
    assert (one.levels, one.tree, one.rules) == (other.levels, other.tree, other.rules)


def test_it_needs_to_know_the_patients(table):
    path = table({"label": [0, 1] * 10, "size": np.linspace(0.1, 2, 20)})
    with pytest.raises(InputError, match="--patient"):
        learn_views(read_cases([path], Columns(label="label")))


def test_tan_beats_the_assessment_on_cbis_ddsm(reference_data):
    cases = cbis_cases(reference_data / "studies")
    scores = np.zeros(len(cases.positive))
    for training, test in patient_folds(cases.positive, cases.patients):
        scores[test] = Network.of(cases.features, cases.positive, training).log_odds(test)
    assert (cases.source.rows, cases.source.patients) == (3568, 1566)
    assessment = cases.features.values[:, cases.features.names.index("assessment")]
    assert roc_area(scores, cases.positive) > max(0.87, roc_area(assessment, cases.positive))
