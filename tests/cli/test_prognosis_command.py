import csv
import json

import pytest

import xcyt
from xcyt.assessment.model import shipped_model
from xcyt.prognosis.predict import prognosis

FIGURES = [f"{figure}_{years}y" for years in (5, 10) for figure in ("disease_free", "low", "high")]
KNOWN = {
    "tumour_size_cm": 2.5,
    "positive_nodes": 3,
    "grade": 2,
    "er": True,
    "pr": False,
    "age_years": 44,
}


def expected(**known):
    curve = prognosis(known, shipped_model().prognosis).patient
    ends = (curve.disease_free, curve.low, curve.high)
    return pytest.approx([each[month] for month in (60, 120) for each in ends], abs=1e-4)


def figures(row):
    return [float(row[name]) for name in FIGURES if row[name]]


@pytest.fixture
def run_on(cli, tmp_path):
    def run_on(text):
        (tmp_path / "patients.csv").write_text(text, encoding="utf-8")
        return cli("prognosis", tmp_path / "patients.csv")

    return run_on


@pytest.fixture
def rows_of(run_on):
    return lambda text: list(csv.DictReader(run_on(text).out.splitlines()))


@pytest.mark.parametrize(
    "text",
    [
        "tumour_size_cm,positive_nodes,grade,er,pr,age_years\n2.5,3,2,1,0,44\n",
        "Age;PgR;ER status;Grade;Nodes;Tumor size (cm)\n44;Negative;positive;II;3;2,5\n",
        "size_cm,nodes,grade,er,pr,age\n25 mm,3,2,1,0,44 years\n",
        "size_mm,nodes,grade,er,pr,age\n25,3.0,G2,1.0,FALSE,44\n",
        "size_mm,nodes,grade,er,pr,age\n25,3,2,+,-,44\n9,0,1,-,+,60\n",
        "size_mm,nodes,grade,er,pr,age\n25,3,2,+,-,44\n9,0,1,+,-,60\n",
    ],
)
def test_findings_as_people_write_them_give_one_result(rows_of, text):
    assert figures(rows_of(text)[0]) == expected(**KNOWN)


def test_each_row_keeps_its_place_and_gets_figures_or_a_reason(rows_of):
    rows = rows_of(
        "id,tumour_size_cm,positive_nodes,er,worst_area,confirmed\n"
        "a,3,,unknown,,\nb,3,0,,900,invasive\nc,,,,900,\n\n"
        "e,,,,,\nf,45,0,,,\ng,2,1.5,,,\nh,2,1,weak,,\ni,2,1,,,In situ\nj,big,1,,,\nk,2,5,1,,,,7\n"
    )
    assert [row["id"] for row in rows] == [*"abc", "", *"efghijk"]
    assert figures(rows[0]) == expected(tumour_size_cm=3)
    assert figures(rows[1]) == expected(tumour_size_cm=3, positive_nodes=0, worst_area=900)
    assert (rows[1]["reason"], rows[1]["rests_on"]) == (
        "",
        "tumour_size_cm positive_nodes worst_area",
    )
    assert len(figures(rows[2])) == 3
    assert "nothing of stage" in rows[2]["reason"]
    causes = (
        "blank",
        "No finding",
        "18.2 cm",
        "whole number",
        '"weak"',
        "in situ",
        '"big"',
        "more cells",
    )
    for row, cause in zip(rows[3:], causes, strict=True):
        assert (figures(row), cause in row["reason"]) == ([], True)


def test_an_exported_row_gets_no_curve_if_benign_and_no_nuclear_size_in_other_units(rows_of):
    benign, microns = rows_of(
        "diagnosis,nodes,worst_area,units\nbenign,,700,cohort\nmalignant,2,160,um\n"
    )
    assert figures(benign) == []
    assert figures(microns) == expected(positive_nodes=2)


def test_an_exported_row_follows_the_rules_for_a_case(rows_of):
    unconfirmed, called, missed, withheld = rows_of(
        "confirmed,call,nodes,worst_area\n"
        "nothing,indeterminate,,700\nnothing,malignant,2,900\ninvasive,benign,2,500\n"
        "invasive,,2,500\n"
    )
    assert (figures(unconfirmed), "confirmed cancer" in unconfirmed["reason"]) == ([], True)
    assert figures(called) == expected(positive_nodes=2, worst_area=900)
    assert figures(missed) == figures(withheld) == expected(positive_nodes=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("height,weight\n1,2\n", "none of tumour_size_cm"),
        ("tumour size,nodes\n12,2\n", "has no unit"),
        ("tumour_size_cm\n" + "12\n25\n" * 5, "millimetres"),
        ("er,nodes\n" + "1,0\n2,0\n" * 5, "positive or negative"),
        ("nodes,positive_nodes\n12,2\n", "are both"),
    ],
)
def test_a_table_in_doubt_is_refused_with_the_cause(run_on, text, cause):
    run = run_on(text)
    assert (run.code, run.out) == (2, "")
    assert cause in run.err


def test_it_names_the_cohorts_and_the_columns_that_it_passed_over(run_on):
    run = run_on("id,grade,axilla\n1,2,7\n")
    assert "columns not used: axilla" in run.err
    assert "Rotterdam (1978 to 1993)" in run.err


def test_it_writes_a_file_but_never_over_its_table(cli, tmp_path):
    table, output = tmp_path / "patients.csv", tmp_path / "figures.csv"
    table.write_text("grade\n2\n")
    assert cli("prognosis", table, "-o", output).code == 0
    assert output.read_text().startswith(",".join([*FIGURES, "reason"]))
    assert (cli("prognosis", table, "-o", table).code, table.read_text()) == (2, "grade\n2\n")


def test_the_command_and_python_give_a_confirmed_cancer_one_curve_with_no_picture(cli):
    options = "--tumour-size-cm 2,5 --positive-nodes 3 --grade 2 --er positive --pr negative"
    run = cli("analyze", "--confirmed", "invasive", *options.split(), "--age-years", "44", "--json")
    found = json.loads(run.out)["prognosis"]
    in_python = xcyt.analyze(cancer_confirmed=True, **KNOWN | {"pr": "negative"}).prognosis
    assert in_python == prognosis(KNOWN, shipped_model().prognosis)
    assert found["disease_free"] == list(in_python.patient.disease_free)
    assert {len(found[key]) for key in ("years", "low", "high", "at_risk", "cohort")} == {121}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--grade 2", "at least one image"),
        ("--confirmed yes", "in-situ, invasive or spread"),
        ("--cancer-confirmed --er weak", "positive or negative"),
        ("--cancer-confirmed --grade 4", "1, 2 or 3"),
    ],
)
def test_a_bad_finding_is_refused_in_one_line(cli, options, cause):
    run = cli("analyze", *options.split())
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert cause in run.err


def test_cancer_in_situ_gets_the_reason_in_place_of_a_curve(cli):
    words = " ".join(cli("analyze", "--confirmed", "in-situ").out.split())
    assert "do not apply to cancer in situ" in words
    assert "Disease-free" not in words


@pytest.mark.parametrize("heading", ["confirmed", "diagnosis"])
def test_in_situ_and_spread_get_no_figures_in_any_usual_words(rows_of, heading):
    words = {
        **dict.fromkeys(("DCIS", "ductal carcinoma in situ", "non-invasive"), "in situ"),
        **dict.fromkeys(("Metastatic", "invasive; stage IV"), "other organs"),
        **dict.fromkeys(("IDC with DCIS", "Invasive non-metastatic", "yes", ""), ""),
        "invasive with no distant spread": "",
        "pending": "pending" if heading == "confirmed" else "",
    }
    rows = rows_of(f"positive_nodes,{heading}\n" + "".join(f"2,{each}\n" for each in words))
    for row, why in zip(rows, words.values(), strict=True):
        assert (why in row["reason"], bool(figures(row))) == (True, not why)


@pytest.mark.parametrize(
    ("heading", "cells", "remedy"),
    [
        ("tumour_size_mm", "2.5 1.2 3 8 4.5", "call the column tumour_size_cm"),
        ("tumour_size_mm", "2mm 1mm 3mm 8mm 4mm", ""),
        ("lymph node status", "1 0 1 1 0", "call the column positive_nodes"),
        ("lymph node status", "1 0 1 1 4", ""),
        ("positive_nodes", "1 0 1 1 0", ""),
    ],
)
def test_a_coding_that_would_be_too_hopeful_is_refused(run_on, heading, cells, remedy):
    run = run_on(f"grade,{heading}\n" + "".join(f"2,{cell}\n" for cell in cells.split()))
    assert (run.code, remedy in run.err) == (2 if remedy else 0, True)
