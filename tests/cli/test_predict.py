import csv
from dataclasses import replace

import numpy as np
import pytest

from tools.evidence.laboratory_simulation import case_of, nuclei_like
from xcyt.assessment import assess
from xcyt.assessment.model import shipped_model
from xcyt.diagnosis.link import LENGTH_POWERS
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.tables.writing import save_table
from xcyt.workflows.export import CASE_COLUMNS, case_row

COHORT = diagnostic_cohort()
BENIGN, CANCERS = COHORT.statistics[~COHORT.malignant], COHORT.statistics[COHORT.malignant]


@pytest.fixture
def table(tmp_path):
    def write(rows, name="rows.csv", header=STATISTICS, **columns):
        extra = zip(*columns.values(), strict=True) if columns else [()] * len(rows)
        body = [[*row, *more] for row, more in zip(np.asarray(rows).tolist(), extra, strict=True)]
        save_table(tmp_path / name, [*header, *columns], body)
        return tmp_path / name

    return write


def rows_of(run):
    assert run.code == 0, run.err
    return list(csv.DictReader(run.out.splitlines()))


def column(rows, name):
    return np.array([row[name] for row in rows])


def test_the_cohort_is_called_as_well_as_promised_with_no_protocol_error(cli, table):
    rows = rows_of(cli("predict", table(COHORT.statistics)))
    assert list(rows[0]) == ["probability", "low", "high", "call", "reason"]
    calls = column(rows, "call")
    assert np.mean(calls == np.where(COHORT.malignant, "benign", "malignant")) <= 0.016
    assert np.mean(calls == "indeterminate") <= 0.08
    probability, low, high = (column(rows, name).astype(float) for name in list(rows[0])[:3])
    classifier = shipped_model().diagnosis
    exact = classifier.probability(classifier.score(COHORT.statistics))
    assert probability == pytest.approx(exact, abs=1e-5)
    assert ((low > 0) & (low <= probability) & (probability <= high) & (high < 1)).all()


def test_faulty_rows_get_only_a_reason_and_keep_their_place(cli, table, tmp_path):
    rows = np.array([BENIGN[0]] * 4 + [CANCERS[0] * 1.8**LENGTH_POWERS])
    rows[1, 4] = np.nan
    rows[2] *= 0.3**LENGTH_POWERS
    rows[3, STATISTICS.index("worst_area")] *= 10
    assert cli("predict", table(rows), "-o", tmp_path / "out.csv").out == ""
    found = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert list(column(found, "call")) == ["benign", "", "", "", "malignant"]
    for row, words in zip(found[1:4], ("missing", "Unlike any case", "do not fit"), strict=True):
        assert words in row.pop("reason")
        assert not any(row.values())


def test_a_table_in_other_units_is_refused_until_they_are_named_or_referenced(cli, table):
    microns = COHORT.statistics * 0.31**LENGTH_POWERS
    refused = cli("predict", table(microns))
    assert (refused.code, refused.out) == (2, "")
    assert "rows.csv is not in the cohort's units" in refused.err

    named = column(rows_of(cli("predict", table(microns, units=["µm"] * 569))), "call")
    assert 0.2 < np.mean(named != "indeterminate") < 0.6
    assert not (named[COHORT.malignant] == "benign").any()

    reference = table(microns[~COHORT.malignant][::9], "benign.csv")
    linked = column(rows_of(cli("predict", table(microns), "--reference", reference)), "call")
    assert np.mean(linked == np.where(COHORT.malignant, "malignant", "benign")) > 0.9


def test_rows_in_pixels_get_a_reason_beside_rows_in_cohort_units(cli, table):
    rows = rows_of(cli("predict", table(CANCERS[:2], units=["cohort", "pixels"])))
    assert list(column(rows, "call")) == ["malignant", ""]
    assert "--reference" in rows[1]["reason"]


def test_a_row_is_never_its_own_reference_and_a_repeat_counts_once(cli, table):
    def first_row(references):
        path = table(references, "benign.csv")
        return rows_of(cli("predict", table(BENIGN[:1]), "--reference", path))[0]

    assert first_row(BENIGN[:6]) == first_row(BENIGN[1:6]) == first_row([*BENIGN[1:6]] * 3)
    assert first_row(BENIGN[1:7]) != first_row(BENIGN[1:6])


def test_a_malignant_reference_is_set_aside_by_its_line(cli, table):
    reference = table([*BENIGN[:10], np.median(CANCERS, axis=0)], "benign.csv")
    run = cli("predict", table(CANCERS[:3]), "--reference", reference)
    assert "benign.csv, line 12 is set aside: Looks malignant" in run.err


def test_labelled_cancers_among_the_references_check_the_link(cli, table):
    missed = np.median(BENIGN, axis=0)
    reference = table([*BENIGN[:20], missed], "known.csv", diagnosis=["B"] * 20 + ["M"])
    rows = rows_of(cli("predict", table([BENIGN[30], CANCERS[0]]), "--reference", reference))
    assert list(column(rows, "call")) == ["", "malignant"]
    assert "no benign calls" in rows[0]["reason"]


def test_too_few_references_and_overwriting_the_table_are_refused(cli, table):
    path = table(BENIGN[:5])
    run = cli("predict", path, "--reference", table(BENIGN[:2], "two.csv"))
    assert (run.code, "two.csv: a link needs at least 3" in run.err) == (2, True)
    assert cli("predict", path, "-o", path).code == 2


def test_grades_are_scored_and_zero_is_missing(cli, table):
    rows = rows_of(cli("predict", table([[1] * 9, [9] * 9, [0] + [1] * 8], header=GRADE_NAMES)))
    assert list(column(rows, "call")) == ["benign", "malignant", ""]


def test_an_exported_case_never_comes_back_more_confident(cli, table, tmp_path):
    generator = np.random.default_rng(0)
    benign, cancer = (np.median(rows, axis=0) for rows in (BENIGN, CANCERS))
    plain = case_of(nuclei_like(cancer, 20, generator))
    cases = [
        plain,
        case_of(nuclei_like(benign, 3, generator)),
        case_of(nuclei_like(benign, 400, generator), nuclei_like(cancer, 8, generator)),
        replace(plain, profile=None),
    ]
    path = tmp_path / "export.csv"
    save_table(path, CASE_COLUMNS, [case_row(case, assess(case)) for case in cases])
    assert list(column(rows_of(cli("predict", path)), "call")) == ["malignant", "", "", ""]
    linked = rows_of(cli("predict", path, "--reference", table(BENIGN[:20])))
    assert list(column(linked, "call")) == ["malignant", "", "", "malignant"]


def test_an_exported_case_keeps_the_errors_of_its_picture_and_its_link(cli, tmp_path):
    cancer = CANCERS[np.abs(shipped_model().diagnosis.score(CANCERS) - 4).argmin()]
    case = case_of(nuclei_like(cancer, 16, np.random.default_rng(0)))
    assessment = assess(case)
    diagnosis = replace(assessment.diagnosis, interval=(0.25, 0.999))  # As a link widens it.
    exported = case_row(case, replace(assessment, diagnosis=diagnosis))
    save_table(tmp_path / "export.csv", CASE_COLUMNS, [exported])
    (row,) = rows_of(cli("predict", tmp_path / "export.csv"))
    assert float(row["probability"]) == pytest.approx(diagnosis.probability, abs=1e-4)
    assert float(row["low"]) <= 0.25 < 0.999 <= float(row["high"])


@pytest.mark.parametrize("length", [0.31, 0.7, 1.5])
def test_references_in_other_units_than_the_table_are_refused(cli, table, length):
    scaled = table(COHORT.statistics * length**LENGTH_POWERS)
    run = cli("predict", scaled, "--reference", table(BENIGN[::18], "benign.csv"))
    assert (run.code, "rows.csv is not in the units of benign.csv" in run.err) == (2, True)


@pytest.mark.parametrize("feature", ["texture", "smoothness"])
def test_a_table_that_another_program_measured_is_refused(cli, table, feature):
    halved = COHORT.statistics * [0.5 if feature in name else 1 for name in STATISTICS]
    run = cli("predict", table(halved))
    assert (run.code, feature in run.err) == (2, True)


def test_a_row_and_a_case_with_the_same_statistics_meet_the_same_checks(cli, table):
    varied = np.median(CANCERS, axis=0)
    varied[20:24] *= [1.1, 1, 1.1, 1.2]
    features = nuclei_like(varied, 60, np.random.default_rng(0)) * 0.5 ** LENGTH_POWERS[:10]
    assessment = assess(case_of(features * [1, 0.8, 1, 1, 0.8, 1, 1, 1, 1, 1]))
    (row,) = rows_of(cli("predict", table([assessment.row], units=["cohort"], reason=[""])))
    assert assessment.why.cause == "unlike_known_cases"
    assert row["reason"] == assessment.withheld
