import csv
from dataclasses import replace

import numpy as np
import pytest

from tests.outputs import csv_rows
from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from xcyt.assessment import assess
from xcyt.assessment.model import shipped_model
from xcyt.diagnosis.profile import WISCONSIN
from xcyt.statistics.cohorts import diagnostic_cohort, prognostic_cohort
from xcyt.statistics.columns import LENGTH_POWERS, STATISTICS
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


def test_the_cohort_is_called_as_well_as_promised_and_by_the_shipped_plane(cli, table):
    rows = rows_of(cli("predict", table(COHORT.statistics)))
    assert list(rows[0])[:5] == ["probability", "low", "high", "call", "reason"]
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
    assert cli("predict", table(rows), "--units", "cohort", "-o", tmp_path / "out.csv").out == ""
    found = csv_rows(tmp_path / "out.csv")
    assert list(column(found, "call")) == ["benign", "", "", "", "malignant"]
    for row, words in zip(found[1:4], ("missing", "Unlike any case", "do not fit"), strict=True):
        assert words in row.pop("reason")
        assert not any(row[name] for name in ("probability", "low", "high", "call"))


def labelled(table, benign, cancers, scale=1.0, name="known.csv"):
    rows = np.vstack([benign, cancers]) * scale**LENGTH_POWERS
    return table(rows, name, diagnosis=["B"] * len(benign) + ["M"] * len(cancers))


@pytest.mark.parametrize("scale", [0.31, 0.85, 0.98])
def test_rows_of_no_stated_units_are_not_taken_for_the_cohorts(cli, table, scale):
    scaled = COHORT.statistics * scale**LENGTH_POWERS
    refused = cli("predict", table(scaled))
    assert (refused.code, refused.out) == (2, "")
    assert "rows.csv: its units are not stated" in refused.err
    assert not any(column(rows_of(cli("predict", table(scaled, units=["µm"] * 569))), "call"))

    reference = labelled(table, BENIGN[::18], CANCERS[::11], scale)
    calls = column(rows_of(cli("predict", table(scaled), "--reference", reference)), "call")
    assert np.mean(calls == np.where(COHORT.malignant, "malignant", "benign")) > 0.8
    assert np.mean(calls == np.where(COHORT.malignant, "benign", "malignant")) < 0.02


def test_wisconsins_own_rows_are_known_even_rounded_and_others_beside_them_are_not(cli, table):
    rows = np.vstack(
        [CANCERS[:2], prognostic_cohort().statistics[:1], CANCERS[0] * 1.1**LENGTH_POWERS]
    )
    rows[1, :4], rows[1, 20:24] = rows[1, :4].round(1), rows[1, 20:24].round(1)
    found = rows_of(cli("predict", table(rows)))
    assert list(column(found, "call")) == ["malignant"] * 3 + [""]
    assert "--units cohort" in found[3]["reason"]
    assert rows_of(cli("predict", table(rows), "--units", "cohort"))[3]["call"] == "malignant"


def test_rows_in_pixels_get_a_reason_beside_rows_in_cohort_units(cli, table):
    rows = rows_of(cli("predict", table(CANCERS[:2], units=["cohort", "pixels"])))
    assert list(column(rows, "call")) == ["malignant", ""]
    assert "--reference" in rows[1]["reason"]


def test_a_reference_is_scored_held_out_and_a_repeat_counts_once(cli, table):
    def first_row(benign, nudge=1.0):
        reference = labelled(table, benign, CANCERS[:10])
        return rows_of(cli("predict", table(BENIGN[:1] * nudge), "--reference", reference))[0]

    assert first_row(BENIGN[:10]) == first_row([*BENIGN[:10]] * 3)
    held_out, fitted = (float(first_row(BENIGN[:10], by)["probability"]) for by in (1, 1 + 1e-7))
    assert held_out > fitted


def test_benign_references_alone_give_no_call(cli, table):
    for reference in (table(BENIGN[:40], "benign.csv"), labelled(table, BENIGN[:40], CANCERS[:5])):
        run = cli("predict", table(COHORT.statistics), "--reference", reference)
        assert not any(column(rows_of(run), "call"))
        assert reference.name in run.err


def test_reversed_references_and_overwriting_the_table_are_refused(cli, table):
    path = table(BENIGN[:5])
    run = cli("predict", path, "--reference", labelled(table, CANCERS[:10], BENIGN[:10]))
    assert (run.code, "look reversed" in run.err) == (2, True)
    assert cli("predict", path, "-o", path).code == 2


def test_a_reference_with_no_diagnosis_is_set_aside_by_its_line(cli, table):
    rows = np.vstack([BENIGN[:10], CANCERS[:11]])
    reference = table(rows, "known.csv", diagnosis=["B"] * 10 + ["M"] * 10 + [""])
    run = cli("predict", table(CANCERS[20:23]), "--reference", reference)
    assert "known.csv, line 22 is set aside: it has no diagnosis" in run.err


def test_a_reference_under_both_labels_or_a_synthetic_one_teaches_nothing(cli, table):
    rows = np.vstack([CANCERS[[10]], BENIGN[:10], CANCERS[:12]])
    reference = table(
        rows, "odd.csv", diagnosis=["B"] * 11 + ["M"] * 12, synthetic=["no"] * 22 + ["yes"]
    )
    cases = table(CANCERS[20:40])
    run = cli("predict", cases, "--reference", reference)
    assert [line.split()[3] for line in run.err.splitlines()] == ["2", "23", "24"]
    clean = labelled(table, BENIGN[:10], CANCERS[:10])
    assert run.out == cli("predict", cases, "--reference", clean).out


@pytest.mark.parametrize("cause", ["too_few_nuclei", "few_groups", "groups_skipped"])
def test_an_exported_case_that_was_not_fully_sampled_is_no_reference(cli, table, cause):
    rows = np.vstack([BENIGN[:10], CANCERS[:11]])
    columns = {"units": ["cohort"] * 21, "reason": [""] * 21, "cause": [""] * 20 + [cause]}
    reference = table(rows, "known.csv", diagnosis=["B"] * 10 + ["M"] * 11, **columns)
    run = cli("predict", table(CANCERS[20:23]), "--reference", reference)
    assert f"line 22 is set aside: its picture could not be judged ({cause})" in run.err


def test_a_reference_patient_counts_once_however_her_id_is_spaced(cli, table):
    patients = ["ab 12", "AB12", *(f"P{number}" for number in range(14))]
    rows = np.vstack([BENIGN[:8], CANCERS[:8]])
    reference = table(rows, "known.csv", diagnosis=["B"] * 8 + ["M"] * 8, patient=patients)
    run = cli("predict", table(CANCERS[20:23]), "--reference", reference)
    assert "has 7 benign and 8 malignant patients" in run.err


def test_exported_rows_of_two_profiles_are_never_pooled_or_judged_by_each_other(cli, tmp_path):
    def export(name, *profiles):
        generator, rows = np.random.default_rng(0), []
        for profile in profiles:
            own = replace(laboratory(0, 0), name=profile, version=len(rows) + 1)
            for label, like in (("B", BENIGN[::36]), ("M", CANCERS[::22])):
                cases = [case_of(nuclei_like(each, 20, generator), profile=own) for each in like]
                rows += [[label, *case_row(case, assess(case))] for case in cases]
        save_table(tmp_path / name, ("diagnosis", *CASE_COLUMNS), rows)
        return tmp_path / name

    pap, both = export("pap.csv", "Pap"), export("both.csv", "Pap", "Giemsa", "Pap")
    rows = rows_of(cli("predict", both, "--reference", pap))
    assert [bool(row["call"]) for row in rows[:40]] == [True] * 20 + [False] * 20
    assert ('"Giemsa"' in rows[20]["reason"], bool(rows[40]["call"])) == (True, True)
    assert "profiles Giemsa and Pap" in cli("predict", pap, "--reference", both).err
    assert cli("train", both).out.count("The model of") == 2


def test_grades_are_scored_and_zero_is_missing(cli, table):
    rows = rows_of(cli("predict", table([[1] * 9, [9] * 9, [0] + [1] * 8], header=GRADE_NAMES)))
    assert list(column(rows, "call")) == ["benign", "malignant", ""]


def test_an_exported_case_never_comes_back_more_confident(cli, table, tmp_path):
    generator = np.random.default_rng(0)
    benign, cancer = (np.median(rows, axis=0) for rows in (BENIGN, CANCERS))
    plain = case_of(nuclei_like(cancer, 20, generator) * 1.1 ** LENGTH_POWERS[:10])
    cases = [
        plain,
        case_of(nuclei_like(benign, 3, generator)),
        case_of(nuclei_like(benign, 400, generator), nuclei_like(cancer, 8, generator)),
        replace(plain, profile=None),
    ]
    path = tmp_path / "export.csv"
    save_table(path, CASE_COLUMNS, [case_row(case, assess(case)) for case in cases])
    assert list(column(rows_of(cli("predict", path)), "call")) == ["malignant", "", "", ""]
    by_references = rows_of(
        cli("predict", path, "--reference", labelled(table, BENIGN[:20], CANCERS[:20]))
    )
    assert list(column(by_references, "call")) == ["malignant", "", "", "malignant"]


def test_an_exported_case_is_judged_as_its_picture_was(cli, tmp_path):
    generator = np.random.default_rng(0)
    cases = [
        case_of(nuclei_like(row, 40, generator), profile=WISCONSIN)
        for row in COHORT.statistics[::20]
    ]
    results = [assess(case) for case in cases]
    save_table(tmp_path / "export.csv", CASE_COLUMNS, map(case_row, cases, results))
    for row, result in zip(rows_of(cli("predict", tmp_path / "export.csv")), results, strict=True):
        diagnosis = result.diagnosis
        assert row["call"] == (diagnosis.call if diagnosis else "")
        if diagnosis:
            assert float(row["probability"]) == pytest.approx(diagnosis.probability, abs=1e-4)


@pytest.mark.parametrize("length", [0.31, 0.6, 0.7, 2])
def test_references_in_other_units_than_the_table_are_refused(cli, table, length):
    scaled = table(COHORT.statistics * length**LENGTH_POWERS)
    run = cli("predict", scaled, "--reference", labelled(table, BENIGN[::18], CANCERS[::11]))
    assert (run.code, "rows.csv is not in the units of known.csv" in run.err) == (2, True)


@pytest.mark.parametrize("feature", ["texture", "smoothness"])
def test_a_table_that_another_program_measured_is_refused(cli, table, feature):
    halved = COHORT.statistics * [0.5 if feature in name else 1 for name in STATISTICS]
    run = cli("predict", table(halved * 0.8), "--units", "cohort")
    assert (run.code, feature in run.err) == (2, True)


def test_a_row_and_a_case_with_the_same_statistics_meet_the_same_checks(cli, table):
    features = nuclei_like(BENIGN[0], 60, np.random.default_rng(0)) * 0.3 ** LENGTH_POWERS[:10]
    assessment = assess(case_of(features))
    (row,) = rows_of(cli("predict", table([assessment.row], units=["cohort"])))
    assert assessment.why.cause == "unlike_cohort"
    assert row["reason"] == assessment.withheld
