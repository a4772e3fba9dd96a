import numpy as np
import pytest

from xcyt.errors import InputError
from xcyt.statistics.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_table import read_rows
from xcyt.statistics.grades import GRADES
from xcyt.statistics.labels import refuse_reversed

VALUES = diagnostic_cohort().statistics[:4]
PARTS = [(summary, f.replace("_", " ")) for summary in ("mean", "se", "worst") for f in FEATURES]


@pytest.fixture
def read(tmp_path):
    def write_and_read(*rows):
        path = tmp_path / "cases.csv"
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")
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


@pytest.mark.parametrize(
    "header",
    [
        [f"x.{name}" for name in STATISTICS],
        [f"x.{feature}_{summary}".replace(" ", ".") for summary, feature in PARTS],
        [f"V{number}" for number in range(1, 31)],
        range(30),
        range(1, 31),
    ],
)
def test_the_headers_that_r_and_pandas_make_up_are_understood(read, header):
    rows = read(header, *VALUES)
    assert np.array_equal(rows.values, VALUES)
    assert rows.table.lines == [2, 3, 4, 5]


def test_a_header_of_numbers_is_not_a_case_of_grades(read):
    assert read(range(1, 10), [1] * 9).values.tolist() == [[1] * 9]
    biopsy = read(["ID", *(f"V{n}" for n in range(1, 10)), "class"], [7, *[2] * 9, "benign"])
    assert (biopsy.values.tolist(), biopsy.malignant().tolist()) == ([[2] * 9], [0])


def labelled(read, heading, words, values, malignant):
    names = STATISTICS if values.shape[1] == 30 else [grade.name for grade in GRADES]
    body = ([*row, words[int(m)]] for row, m in zip(values, malignant, strict=True))
    return read([*names, heading], *body)


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("diagnosis", ("Benign", "MALIGNANT")),
        ("class", ("2.0", "4.0")),
        ("label", ("normal", "cancer")),
        ("target", ("B", "M")),
        ("diagnosis", ("Benign.", "\uff2dalignant")),
        ("malignant", ("FALSE", "TRUE")),
        ("malignant", ("benign", "malignant")),
        ("is_benign", ("yes", "no")),
    ],
)
@pytest.mark.parametrize("graded", [False, True])
def test_labels_in_any_words_are_read_and_refused_if_reversed(read, heading, words, graded):
    cohort = visual_cohort() if graded else diagnostic_cohort()
    values = cohort.grades[:20] if graded else cohort.statistics[::20] * 0.3
    truth = cohort.malignant[:20] if graded else cohort.malignant[::20]
    assert labelled(read, heading, words, values, truth).malignant().tolist() == truth.tolist()
    with pytest.raises(InputError, match=r"^cases\.csv: the labels look reversed"):
        labelled(read, heading, words, values, ~truth).malignant()


def test_labels_that_say_nothing_are_seldom_called_reversed():
    cohort, generator = diagnostic_cohort(), np.random.default_rng(0)
    refused = 0
    for _ in range(200):
        try:
            refuse_reversed(cohort.statistics[:20], generator.permutation(20) % 2, "a")
        except InputError:
            refused += 1
    assert refused <= 12


def test_two_columns_of_labels_must_agree(read):
    with pytest.raises(InputError, match="line 2: one column says benign"):
        read([*STATISTICS, "malignant", "diagnosis"], [*VALUES[0], 0, "M"]).malignant()


def test_follow_up_that_looks_reversed_is_refused(read):
    cohort = prognostic_cohort()
    body = np.column_stack([cohort.statistics, cohort.months, ~cohort.recurred])
    with pytest.raises(InputError, match="labels look reversed"):
        read([*STATISTICS, "months", "recurred"], *body).recurred()
