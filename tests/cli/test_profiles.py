import json

from tests.outputs import pdf_pages
from tests.workflows.laboratory.photographs import folder_of


def test_a_laboratory_goes_from_folders_to_a_call_and_a_validation(cli, qapp, tmp_path):
    benign = folder_of(tmp_path / "benign", "benign", range(9))
    cancers = folder_of(tmp_path / "cancers", "malignant", range(9))
    made = cli(
        "profiles", "create", "Room 2", "--benign", benign, "--cancers", cancers, "--stain", "Pap"
    )
    assert "Room 2, version 3: fitted to 9 benign and 9 malignant patients" in made.out
    assert "Stain: Pap" in made.out

    (image,) = folder_of(tmp_path / "new", "malignant", [10]).iterdir()
    result = json.loads(cli("analyze", image, "--profile", "room 2", "--json").out)
    assert (result["diagnosis"]["call"], result["units"]) == ("malignant", "nominal")

    shown = cli("profiles", "show", "Room 2").out
    first = next(line.split()[0] for line in shown.splitlines() if "when held out" in line)
    assert "version 4: fitted to 8" in cli("profiles", "remove", "Room 2", first).out
    assert "version 5: fitted to 9" in cli("profiles", "add", "Room 2", "--case", first).out
    assert "version 5" in cli("profiles", "refresh", "Room 2").out
    assert "any size" in cli("profiles", "edit", "Room 2", "--any-size").out

    validated = cli("profiles", "validate", "Room 2", "--report", tmp_path / "page.pdf")
    assert "9 benign and 9 malignant" in " ".join(validated.out.split())
    assert "outlines of 18 have not been reviewed" in " ".join(validated.out.split())
    assert "The model of Room 2" in cli("train").out
    (page,) = pdf_pages(tmp_path / "page.pdf")
    assert "9 benign and 9 malignant" in page
    assert "Zoë" not in page
    assert cli("profiles", "delete", "Room 2").code == 0
    assert "Room 2" not in cli("profiles", "list").out


def test_microns_alone_show_the_way_forward(cli):
    made = " ".join(cli("profiles", "create", "40×", "--um-per-px", "0,25").out.split())
    assert "0 of 8 benign and 0 of 8 malignant patients" in made
    assert "Add folders of old cases" in made


def test_looking_and_mistakes_make_no_archive(cli, home, tmp_path):
    assert "wisconsin" in cli("profiles", "list").out
    for arguments, cause in (
        (("show", "Room 9"), "no profile"),
        (("edit", "wisconsin", "--um-per-px", "0.3"), "built in"),
        (("create", "Room 9", "--benign", tmp_path / "nowhere"), "no such folder"),
        (("validate",), "No case has a confirmed diagnosis"),
    ):
        run = cli("profiles", *arguments)
        assert (run.code, cause in run.err) == (2, True)
    assert not home.exists()
