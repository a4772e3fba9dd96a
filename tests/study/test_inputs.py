import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcyt.errors import InputError
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import patient_folds, read_cases
from xcyt.workflows.export_archive import COLUMNS

LABEL = Columns(label="label")
BASE = {"label": ["benign", "malignant"] * 10, "size": np.linspace(1.05, 9.7, 20).round(2)}


def test_a_table_as_a_spreadsheet_saves_it_reads_as_the_clean_one(table):
    clean = read_cases([table(BASE)], LABEL)
    saved = {
        "Size": [str(size).replace(".", ",") for size in BASE["size"]],
        "Label ": [" Benign", "MALIGNANT", "benign", "Malignant "] * 5,
    }
    other = read_cases([table(saved, delimiter=";")], LABEL)
    assert np.array_equal(other.features.values, clean.features.values)
    assert np.array_equal(other.positive, clean.positive)


def test_a_header_of_masses_is_not_taken_for_a_row(table):
    cases = read_cases([table({"label": BASE["label"], "244.9": BASE["size"]})], LABEL)
    assert (cases.features.names, cases.source.rows) == (("244.9",), 20)


def test_tables_are_joined_by_name_however_it_is_spelt(table):
    masses = table({**BASE, "breast_density": [1, 2] * 10, "shape": ["oval", "None"] * 10}, "a.csv")
    others = table({"Breast density": [3] * 20, **BASE}, "b.csv")
    features = read_cases([masses, others], LABEL).features
    assert features.names == ("size", "breast_density", "shape")
    assert features.values[[0, 20], 1].tolist() == [1, 3]
    assert features.categories[2] == ("oval", "None", "blank")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", np.repeat(range(10), 2)),
        ("SampleID", [7, 9] * 10),
        ("image file path", ["a", "b"] * 10),
        ("accession", [1.5, 2.5] * 10),
        ("n", range(20)),
        ("code", [f"x{n}" for n in range(20)]),
    ],
)
def test_an_identifier_is_never_a_feature(name, values, table):
    source = (cases := read_cases([table({**BASE, name: values})], LABEL)).source
    assert cases.features.names == ("size",)
    assert name in [*source.not_features, *source.split_by]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Entnahme", [45000, 45310, 44120, 45002] * 5),
        ("received", [45000.5, 45310.25, 44120.75, 45002.1] * 5),
        ("born", [18000, 25310, 31120, 12002] * 5),
        ("visit", ["2024-03-01", "2024-04-01"] * 10),
        ("visit", ["1/3/2024", "25.04.24"] * 10),
    ],
)
def test_a_date_is_no_feature_unless_it_is_asked_for(name, values, table):
    path = table({**BASE, name: values, "area": [900, 21000, 33000, 450] * 5})
    cases = read_cases([path], LABEL)
    assert (cases.features.names, cases.source.not_features) == (("size", "area"), {name: "a date"})
    assert read_cases([path], Columns(label="label", features=[name])).features.names == (name,)


@pytest.mark.parametrize(("event", "time"), [("recurred", "months"), ("Recurrence", "Time")])
def test_follow_up_is_no_feature_unless_it_is_asked_for(event, time, table):
    months = {time: [60.5, 12, 71, 9.5] * 5}
    path = table(BASE | months | {event: [0, 1] * 10})
    by_event, by_label = (read_cases([path], Columns(label=each)) for each in (event, "label"))
    assert by_event.source.not_features == {time: "follow-up"}
    assert by_label.features.names == ("size",)
    assert read_cases([path], Columns(label=event, features=[time])).features.names == (time,)
    assert read_cases([table(BASE | months)], LABEL).features.names == ("size", time)


@pytest.mark.parametrize(
    ("label", "words"), [("histology", "malignant benign"), ("malignant", "1 0")]
)
def test_diagnoses_that_look_reversed_are_refused(label, words, table):
    cohort = diagnostic_cohort()
    measured = dict(zip(STATISTICS, cohort.statistics[::10].T, strict=True))
    path = table(measured | {label: np.array(words.split())[cohort.malignant[::10] * 1]})
    with pytest.raises(InputError, match="labels look reversed"):
        read_cases([path], Columns(label=label))


def test_a_measurement_that_looks_like_an_identifier_can_be_asked_for(table):
    path = table({**BASE, "path length": BASE["size"], "mitotic index": BASE["size"]})
    assert read_cases([path], LABEL).features.names == ("size", "mitotic index")
    asked = Columns(label="label", features=["path_length", "s*", "label"])
    assert read_cases([path], asked).features.names == ("size", "path length")


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (["control", "cancer", "cancer", "cancer"], {"cancer"}),
        (["0", "1.0", "1", "1"], {"1", "1.0"}),
        (["2", "4", "4", "4"], {"4"}),
        (["BENIGN", "BENIGN_WITHOUT_CALLBACK", "MALIGNANT", "BENIGN"], {"MALIGNANT"}),
        (["red", "red", "red", "blue"], {"blue"}),
    ],
)
def test_the_positive_class(values, positive, table):
    cases = read_cases([table({**BASE, "label": values * 5})], LABEL)
    assert cases.positive.tolist() == [value in positive for value in values * 5]


@pytest.mark.parametrize(
    ("changes", "columns", "message"),
    [
        ({}, Columns(label="lable"), r'table\.csv: there is no column "lable" \(it has "label"'),
        ({}, Columns(label="label", group="site"), 'no column "site"'),
        ({}, Columns(label="label", exclude=["size"]), "no column is left"),
        ({"label": ["benign"] * 20}, LABEL, 'column "label" has only one class, "benign"'),
        ({"label": ["benign", "atypical", "malignant", ""] * 5}, LABEL, "--positive"),
        ({}, Columns(label="label", positive=["cancer"]), '"benign", "malignant"'),
        ({"patient": [1, 2, 3, 4] * 5}, LABEL, "too few patients: 2 positive and 2 negative"),
        ({"size": [*BASE["size"][:-1], "<5"]}, LABEL, 'line 21: size is "<5"'),
    ],
)
def test_a_fault_is_named(changes, columns, message, table):
    with pytest.raises(InputError, match=message):
        read_cases([table(BASE | changes)], columns)


def test_patients_stay_whole_even_when_another_group_is_named(table):
    columns = {name: list(values) * 2 for name, values in BASE.items()}
    columns["Patient ID"] = ["ab 1", "AB1", "", "", *range(36)]
    columns["visit"] = [0, 1, 2, 3, 1, *range(4, 39)]
    patients = read_cases([table(columns)], Columns(label="label", group="visit")).patients
    assert patients[0] == patients[1] == patients[4]
    assert len(set(patients)) == 38


def test_an_export_is_studied_on_its_real_comparable_measurements_alone(table, generator):
    export = {name: generator.random(24).round(3) for name in COLUMNS}
    export |= {
        "diagnosis": ["benign", "malignant"] * 11 + ["", ""],
        "patient": range(24),
        "units": ["pixels", *["cohort"] * 23],
        "synthetic": ["no", "yes", *["no"] * 22],
        "oestrogen": ["high", "low", "low"] * 8,
    }
    cases = read_cases([table(export)], Columns(label="diagnosis"))
    assert cases.features.names == (*STATISTICS, "oestrogen")
    assert cases.source.left_out == {
        "with no label": 2,
        "that are synthetic": 1,
        'in units other than "cohort"': 1,
    }


def test_the_headerless_wisconsin_table(reference_data):
    path = reference_data / "wisconsin" / "tables" / "wdbc.data"
    for label in ("diagnosis", "2"):
        cases = read_cases([path], Columns(label=label))
        assert (cases.features.names, cases.source.positives) == (STATISTICS, 212)


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=2))
def test_folds_test_each_row_once_and_never_part_a_patient(rows):
    rows = [(31, True), (32, True), *rows]
    patients, positive = map(np.array, zip(*rows, strict=True))
    folds = patient_folds(positive, patients)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(rows)))
    assert not any(set(patients[training]) & set(patients[test]) for training, test in folds)
