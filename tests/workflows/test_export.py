from dataclasses import replace

import pytest

from tests.outputs import csv_rows
from tests.samples import SAMPLES
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.nuclei.nucleus import Exclusion
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.workflows.analyze import analyze
from xcyt.workflows.export import write_case_csv, write_nuclei_csv


def analysed(**changes):
    first, *others = read_outlines(SAMPLES / "malignant.geojson").nuclei
    field = replace(read_field(SAMPLES / "malignant.png"), **changes)
    return analyze([field], [[replace(first, excluded=Exclusion.LEFT_OUT), *others]])


def test_each_nucleus_has_a_row_that_says_whether_it_counts(tmp_path):
    case, assessment = analysed(name="=1+1 é.png")
    write_nuclei_csv(tmp_path / "a.csv", case)
    rows = csv_rows(tmp_path / "a.csv")
    assert len(rows) == len(case.fields[0].nuclei)
    assert rows[0]["field"] == "'=1+1 é.png"
    assert rows[0]["counted"] == "no"
    assert rows[0]["excluded"]
    counted = [row for row in rows if row["counted"] == "yes"]
    assert len(counted) == assessment.nuclei
    for feature in FEATURES:
        mean = sum(float(row[feature]) for row in counted) / len(counted)
        assert mean == pytest.approx(assessment.statistics[f"mean_{feature}"])


@pytest.mark.parametrize(
    ("changes", "units"),
    [
        ({}, "cohort"),
        ({"synthetic": False, "um_per_px": 0.31}, "nominal"),
        ({"synthetic": False}, "pixels"),
    ],
)
def test_a_cases_row_holds_its_statistics_and_says_their_units(changes, units, tmp_path):
    case, assessment = analysed(**changes)
    write_case_csv(tmp_path / "a.csv", case, assessment)
    [row] = csv_rows(tmp_path / "a.csv")
    assert row["units"] == units
    assert {name: float(row[name]) for name in STATISTICS} == assessment.statistics
    assert (row["call"] != "") == (units == "cohort")
    assert (units == "pixels") == ("unknown" in row["reason"])
