import pytest

from xcyt.archive.in_use import current_model
from xcyt.assessment.model import shipped_model
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import LENGTH_POWER, STATISTICS
from xcyt.statistics.from_table import read_rows
from xcyt.tables.writing import write_csv
from xcyt.workflows.laboratory.training_cases import training_from_rows

POWERS = [LENGTH_POWER.get(name.split("_", 1)[1], 0) for name in STATISTICS]


@pytest.fixture
def table(tmp_path):
    def write(scale=1.0, **columns):
        cohort, path = diagnostic_cohort(), tmp_path / "ours.csv"
        cases = zip(cohort.statistics[::6], cohort.malignant[::6], strict=True)
        rows = (
            ["M" if malignant else "B", *columns.values(), *values * [scale**p for p in POWERS]]
            for values, malignant in cases
        )
        with path.open("w", newline="") as file:
            write_csv(file, ["diagnosis", *columns, *STATISTICS], rows)
        return path

    return write


def test_a_refit_is_used_only_once_adopted_and_can_be_undone(cli, table, home):
    run = cli("train", table(1.01))
    assert "Refitted" in run.out
    assert "Add --adopt" in run.out
    assert not home.exists()

    assert cli("train", table(1.01), "--adopt").code == 0
    assert current_model().version.startswith("laboratory-")
    assert current_model().version in run.out
    assert len(current_model().diagnosis.benign_scores) > 357

    cli("train", "--restore")
    assert current_model() == shipped_model()


@pytest.mark.parametrize(("scale", "columns"), [(1.2, {}), (0.31, {}), (0.31, {"units": "um"})])
def test_a_table_in_its_own_units_is_linked_before_it_is_fitted_on(table, scale, columns):
    clean = training_from_rows(read_rows(table()))
    scaled = training_from_rows(read_rows(table(scale, **columns)))
    assert (clean.references, "benign rows link it" in str(scaled)) == (0, True)
    assert scaled.diagnosed.values[:, 0] == pytest.approx(clean.diagnosed.values[:, 0], rel=0.04)


def test_rows_that_cannot_be_linked_are_never_fitted_on(cli, table):
    run = cli("train", table(0.5, units="pixels"), "--alone", "--adopt")
    assert (run.code, "95 not linked" in run.out) == (2, True)

    path = table(0.31)
    path.write_text(path.read_text().replace("\nB,", "\nM,"))
    assert "ours.csv is not in the cohort's units" in cli("train", path).err


def test_synthetic_cases_and_one_patients_many_cases_are_not_enough(cli, table):
    assert "95 synthetic" in cli("train", table(synthetic="yes")).out
    assert "there are 1 and 1" in cli("train", table(patient="H-1")).err


def test_with_no_archive_it_asks_for_a_table(cli, home):
    run = cli("train")
    assert (run.code, home.exists()) == (2, False)
    assert "name a table" in run.err
