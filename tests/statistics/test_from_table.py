import numpy as np
import pytest

from xcyt.errors import InputError
from xcyt.statistics.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_table import read_rows
from xcyt.statistics.grades import GRADES

VALUES = diagnostic_cohort().statistics[:4]
PARTS = [(summary, f.replace("_", " ")) for summary in ("mean", "se", "worst") for f in FEATURES]


@pytest.fixture
def read(tmp_path):
    def write_and_read(*rows):
        path = tmp_path / "cases.csv"
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return read_rows(path)

    return write_and_read


@pytest.mark.parametrize(
    "header",
    [
        STATISTICS,
        [
            f"{feature} error" if summary == "se" else f"{summary} {feature}"
            for summary, feature in PARTS
        ],
        [f"{feature}_{summary}" for summary, feature in PARTS],
        [name.title() for name in STATISTICS],
        [f"{feature}{number}" for number in (1, 2, 3) for feature in FEATURES],
    ],
)
def test_columns_are_found_by_name_in_any_order(read, header):
    order = np.random.default_rng(0).permutation(30)
    rows = read(["id", *np.array(header)[order], ""], *(["x", *row[order]] for row in VALUES))
    assert np.array_equal(rows.values, VALUES)
    assert rows.reasons == [None] * 4


def test_the_uci_files_hold_the_shipped_cohorts(reference_data):
    folder = reference_data / "wisconsin" / "tables"
    wdbc, wpbc = read_rows(folder / "wdbc.data"), read_rows(folder / "wpbc.data")
    assert np.array_equal(wdbc.values, diagnostic_cohort().statistics)
    assert np.array_equal(wdbc.malignant(), diagnostic_cohort().malignant)

    cohort = prognostic_cohort()
    assert np.array_equal(wpbc.values, cohort.statistics)
    assert np.array_equal(wpbc.recurred(), cohort.recurred)
    for name in ("months", "tumour_size_cm", "positive_nodes"):
        assert np.array_equal(wpbc.amounts(name), getattr(cohort, name), equal_nan=True)

    for name in ("breast-cancer-wisconsin.data", "unformatted-data"):
        wbcd = read_rows(folder / name)
        assert (len(wbcd.values), wbcd.usable.sum()) == (699, 683)
        assert np.array_equal(wbcd.values[wbcd.usable], visual_cohort().grades[wbcd.usable])
        assert np.array_equal(wbcd.malignant(), visual_cohort().malignant)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("?", "is missing"),
        ("", "is missing"),
        (0, "no nuclei can give"),
        (-3, "no nuclei can give"),
    ],
)
def test_a_faulty_row_gets_a_reason_and_the_others_are_kept(read, cell, reason):
    rows = read(STATISTICS, VALUES[0], [*VALUES[1, :3], cell, *VALUES[1, 4:]], VALUES[2])
    assert rows.usable.tolist() == [True, False, True]
    assert rows.reasons[1].startswith("mean_area")
    assert reason in rows.reasons[1]
    assert np.isnan(rows.values[1]).all()


def test_zero_concavity_is_a_value(read):
    assert read(STATISTICS, *diagnostic_cohort().statistics).usable.all()


def test_grades_read_alike_in_each_layout(read):
    grades = [[5, 1, 1, 1, 2, 1, 3, 1, 1], [8, 10, 10, 8, 7, 10, 9, 7, 1]]
    uci = read([11, *grades[0], 2], [12, *grades[1], 4])
    grouped = read(["##### Group 1"], [11, 2, *grades[0]], [], ["##### 2"], [12, 4, *grades[1]])
    named = read([grade.label for grade in GRADES], *grades)
    for rows in (uci, grouped, named):
        assert rows.visual
        assert rows.values.tolist() == grades
    assert uci.malignant().tolist() == grouped.malignant().tolist() == [0, 1]


def test_zero_is_never_a_grade(read):
    rows = read(*([5, 1, 1, 1, 2, grade, 3, 1, 1] for grade in (0, 11, 2.5, 10)))
    assert rows.reasons[0] == "bare_nuclei is missing"
    assert rows.usable.tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([STATISTICS[1:], VALUES[0, 1:]], "no column for mean_radius"),
        ([[*STATISTICS, "radius_mean"], [*VALUES[0], 1]], "both mean_radius"),
        ([["a", "b"], [1, 2]], "names neither"),
        ([STATISTICS], "no rows"),
        ([[7, *VALUES[0]]], "add a header"),
        ([[11, 4, 1, 1, 1, 2, 1, 3, 1, 1, 2]], "second column or the last"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(read, rows, cause):
    with pytest.raises(InputError, match=rf"^cases\.csv: .*{cause}"):
        read(*rows)


def test_a_class_of_0_or_1_is_not_guessed_at(read):
    with pytest.raises(InputError, match='line 2: diagnosis is "0"'):
        read([*STATISTICS, "target"], [*VALUES[0], 0]).malignant()
    assert read([*STATISTICS, "malignant"], [*VALUES[0], 0]).malignant().tolist() == [0]


def test_a_row_of_units_keeps_its_place_and_is_named_as_one(read):
    rows = read(STATISTICS, ["-"] * 30, *VALUES)
    assert rows.reasons == ["line 2 has no numbers: is it a row of units or a note?", *[None] * 4]
