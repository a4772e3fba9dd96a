import json

from pypdf import PdfReader

from tests.workflows.laboratory.photographs import folder_of


def test_a_laboratory_goes_from_folders_to_a_call_and_a_validation(cli, qapp, tmp_path):
    benign = folder_of(tmp_path / "benign", "benign", range(5))
    cancers = folder_of(tmp_path / "cancers", "malignant", [0])
    made = cli("profiles", "create", "Room 2", "--benign", benign, "--cancers", cancers)
    assert "Room 2, version 3: calibrated on 5 references" in made.out

    (image,) = folder_of(tmp_path / "new", "malignant", [1]).iterdir()
    result = json.loads(cli("analyze", image, "--profile", "room 2", "--json").out)
    assert (result["diagnosis"]["call"], result["units"]) == ("malignant", "cohort")

    shown = cli("profiles", "show", "Room 2").out
    first = next(line.split()[0] for line in shown.splitlines() if "In use" in line)
    assert "version 4: calibrated on 4" in cli("profiles", "remove", "Room 2", first).out
    assert "version 5: calibrated on 5" in cli("profiles", "add", "Room 2", "--case", first).out
    assert "version 5" in cli("profiles", "refresh", "Room 2").out
    assert "any size" in cli("profiles", "edit", "Room 2", "--any-size").out

    validated = cli("profiles", "validate", "Room 2", "--report", tmp_path / "page.pdf")
    assert "5 benign and 1 malignant" in " ".join(validated.out.split())
    assert "Zo" not in PdfReader(tmp_path / "page.pdf").pages[0].extract_text()
    assert cli("profiles", "delete", "Room 2").code == 0
    assert "Room 2" not in cli("profiles", "list").out


def test_microns_alone_show_the_way_forward(cli):
    made = " ".join(cli("profiles", "create", "40×", "--um-per-px", "0,25").out.split())
    assert "microns only" in made
    assert "Add consecutive confirmed-benign cases: 3" in made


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
