import csv
import json
import shutil
from dataclasses import replace

import pytest

import xcyt
from tests.outputs import csv_rows, pdf_pages
from tests.samples import SAMPLES, sample
from xcyt.app.report.fonts import unprintable
from xcyt.archive.store import Archive
from xcyt.case import Category, Details
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.workflows.analyze import analyze


@pytest.fixture
def signed(home):
    field = xcyt.open_field(SAMPLES / "benign.png")
    case, result = analyze([field], [xcyt.read_outlines(SAMPLES / "benign.geojson")], as_drawn=True)
    case = replace(case, details=Details(accession="C1"))
    with Archive() as archive:
        archive.add(case)
        archive.sign(case, category=Category.BENIGN, model=result.model, signer="Tester")


def test_an_addendum_and_further_pages_reach_the_pdf(cli, qapp, signed, tmp_path):
    assert cli("cases", "addendum", "C1", "Culture: no growth").code == 0
    report = ("cases", "report", "C1", "-o", path := tmp_path / "report.pdf")
    cli(*report)
    (page,) = pdf_pages(path)
    assert "Culture: no growth" in page
    cli(*report, "--further-page", "all")
    assert "Area, µm²" in pdf_pages(path)[1]
    run = cli(*report, "--further-page", "stats")
    assert (run.code, "statistics, prognosis, fields or all" in run.err) == (2, True)


def test_a_report_says_which_letters_it_has_no_font_for(cli, qapp, signed, tmp_path, caplog):
    report = ("cases", "report", "C1", "-o", tmp_path / "report.pdf")
    cli("cases", "addendum", "C1", "Zoë")
    cli(*report)
    assert not caplog.text
    # Scripts that few computers have: Pau Cin Hau, Nyiakeng Puachue Hmong, Tangut.
    if not (lacking := unprintable("\U00011ac0\U0001e100\U00017000")):
        pytest.skip("this computer has a font for each of the rare scripts tried")
    cli("cases", "addendum", "C1", lacking[0])
    assert cli(*report).code == 0
    assert f"U+{ord(lacking[0]):X}" in caplog.text


def test_histology_flags_the_report_that_it_contradicts(cli, signed):
    run = cli("cases", "histology", "C1", "in-situ", "--type", "DCIS", "--on", "2026-05-06")
    assert "contradicted by its follow-up" in run.out
    assert len(json.loads(cli("cases", "list", "--contradicted", "--json").out)) == 1
    cli("cases", "histology", "C1", "benign")
    assert json.loads(cli("cases", "list", "--contradicted", "--json").out) == []
    assert cli("cases", "histology", "C1", "cancer").code == 2


def test_a_lymph_node_gets_no_call_through_any_interface(cli, tmp_path):
    node = ("--specimen", "axillary-node")
    result = json.loads(cli("analyze", *sample("malignant"), *node, "--json").out)
    assert (result["diagnosis"], result["prognosis"], result["cause"]) == (None, None, "lymph_node")
    assert result["features"]
    assert result["fields"][0]["call"] is None
    assert cli("analyze", *sample("malignant"), "--specimen", "thyroid").code == 2

    outlines = [xcyt.read_outlines(SAMPLES / "malignant.geojson")]
    found = xcyt.analyze(SAMPLES / "malignant.png", outlines=outlines, specimen="axillary-node")
    assert (found.diagnosis, found.comparable) == (None, False)

    (folder := tmp_path / "nodes").mkdir()
    shutil.copy(SAMPLES / "malignant.png", folder)
    cli("batch", folder, "-o", tmp_path / "out.csv", "--jobs", "1", *node)
    (row,) = csv_rows(tmp_path / "out.csv")
    assert (row["call"], row["cause"]) == ("", "lymph_node")
    assert "a lymph node" in cli("predict", tmp_path / "out.csv", "--units", "cohort").out


def test_a_tables_lymph_nodes_are_not_scored(cli, tmp_path):
    rows = [f"{specimen}{',2' * 9}" for specimen in ("breast", "Axillary lymph node")]
    (tmp_path / "in.csv").write_text("\n".join([",".join(["specimen", *GRADE_NAMES]), *rows]))
    found = csv.DictReader(cli("predict", tmp_path / "in.csv").out.splitlines())
    assert [row["call"] for row in found] == ["benign", ""]
