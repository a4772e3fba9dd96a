import pytest

from xcyt.archive.in_use import current_model
from xcyt.assessment.model import shipped_model
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import LENGTH_POWERS, STATISTICS
from xcyt.tables.writing import write_csv


@pytest.fixture
def table(tmp_path):
    def write(scale=1.0, **columns):
        cohort, path = diagnostic_cohort(), tmp_path / "ours.csv"
        cases = zip(cohort.statistics[::6], cohort.malignant[::6], strict=True)
        rows = (
            ["M" if malignant else "B", *columns.values(), *values * scale**LENGTH_POWERS]
            for values, malignant in cases
        )
        with path.open("w", newline="") as file:
            write_csv(file, ["diagnosis", *columns, *STATISTICS], rows)
        return path

    return write


def test_a_refit_is_used_only_once_adopted_and_can_be_undone(cli, table, home):
    run = cli("train", table(1.01), "--units", "cohort")
    assert "Refitted" in run.out
    assert "Add --adopt" in run.out
    assert not home.exists()

    assert cli("train", table(1.01), "--units", "cohort", "--adopt").code == 0
    assert current_model().version.startswith("laboratory-")
    assert current_model().version in run.out
    assert len(current_model().diagnosis.benign_scores) > 357

    cli("train", "--restore")
    assert current_model() == shipped_model()


@pytest.mark.parametrize(("scale", "columns"), [(1.2, {}), (0.31, {}), (0.31, {"units": "um"})])
def test_a_table_in_its_own_units_gets_its_own_model_and_nothing_is_adopted(
    cli, table, scale, columns
):
    plain, scaled = (
        cli("train", table(by, **columns), "--alone", "--adopt") for by in (1.1, scale)
    )
    assert (scaled.code, "95 not in the cohort’s units" in scaled.out) == (1, True)
    assert "The model of ours.csv" in scaled.out
    assert scaled.out == plain.out
    assert current_model() == shipped_model()


@pytest.mark.parametrize("scale", [1, 0.31])
def test_reversed_labels_are_refused(cli, table, scale):
    path = table(scale)
    path.write_text(
        path.read_text().replace("\nB,", "\nX,").replace("\nM,", "\nB,").replace("\nX,", "\nM,")
    )
    run = cli("train", path, "--alone", "--adopt")
    assert (run.code, "look reversed" in run.err) == (2, True)


def test_synthetic_cases_and_one_patients_many_cases_are_not_enough(cli, table):
    assert "95 synthetic" in cli("train", table(synthetic="yes")).out
    assert "there are 1 and 1" in cli("train", table(patient="H-1")).err


def test_with_no_archive_it_asks_for_a_table(cli, home):
    run = cli("train")
    assert (run.code, home.exists()) == (2, False)
    assert "name a table" in run.err
