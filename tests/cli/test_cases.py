import io
import json
import shutil
import subprocess
import sys

import pytest

from tests.outputs import pdf_pages
from tests.samples import SAMPLES
from tools.build.archive_fixture import FIXTURES
from xcyt.archive.people import Role
from xcyt.archive.store import Archive
from xcyt.case import Case, Details


@pytest.fixture
def cases(cli, home):
    shutil.copytree(FIXTURES / "1" / "home", home)
    return lambda *arguments: cli("cases", *arguments)


def listed(cases, *arguments):
    return json.loads(cases("list", "--json", *arguments).out)


def test_no_archive_is_made_by_looking_or_backing_up(cli, home, tmp_path):
    assert cli("cases", "list", "--json").out == "[]\n"
    run = cli("cases", "backup", tmp_path / "backup")
    assert (run.code, home.exists()) == (2, False)


def test_names_are_listed_as_typed_but_cannot_steer_the_terminal(cases):
    with Archive() as archive:
        archive.save(None, Case(details=Details(patient_name="Ann\x1b[2J\nLee")))
    lines = cases("list").out.splitlines()
    assert [line.split("  ")[-1].strip() for line in lines] == [
        "Ann [2J Lee",
        "=1+1",
        "<b>Zoë</b> 李娜",
    ]
    assert len(listed(cases, "zoe")) == 1


def test_a_backup_is_restored_into_another_home(cases, tmp_path, monkeypatch):
    before = listed(cases)
    assert cases("backup", tmp_path / "backup").code == 0
    monkeypatch.setenv("XCYT_HOME", str(tmp_path / "other"))
    assert cases("restore", tmp_path / "backup").out == "Cases restored: 2.\n"
    assert listed(cases) == before


def test_export_import_bin_and_empty(cases, tmp_path):
    cases("export", "C24-1", "-o", tmp_path / "sent")
    case_id = cases("import", tmp_path / "sent").out.strip()
    assert listed(cases)[0]["patient_name"] == ""
    for command in ("bin", "recover", "bin"):
        assert cases(command, case_id[:8]).code == 0
    assert [entry["case_id"] for entry in listed(cases, "--bin")] == [case_id]
    assert cases("empty-bin", "--yes").out.endswith("Cases deleted: 1.\n")
    assert "without identifiers" in cases("history", "C24-1").out


def test_a_voided_case_prints_as_void_and_leaves_the_table(qapp, cases, tmp_path):
    assert cases("void", "C24-1", "--reason", "Mislabelled").code == 0
    cases("report", "C24-1", "-o", tmp_path / "report.pdf")
    assert "VOID" in pdf_pages(tmp_path / "report.pdf")[0]
    cases("csv", "-o", tmp_path / "cases.csv")
    assert len((tmp_path / "cases.csv").read_text(encoding="utf-8").splitlines()) == 2


def test_the_patient_s_sheet_is_of_a_signed_case_as_it_now_stands(qapp, cases, tmp_path):
    path = tmp_path / "sheet.pdf"
    for options, chart in (([], True), (["--no-density-chart"], False)):
        assert cases("report", "C24-1", "-o", path, "--patient", *options).code == 0
        (page,) = pdf_pages(path)
        assert "The cancer has come back" in page
        assert ("Your sample" in page) == chart
    path.unlink()
    (draft,) = listed(cases, "=1+1")
    for arguments, cause in (
        ((draft["case_id"], "--patient"), "Sign the case"),
        (("C24-1", "--patient", "--version", 1), "replaced"),
        (("C24-1", "--no-curve"), "--patient"),
    ):
        run = cases("report", *arguments, "-o", path)
        assert (run.code, cause in run.err, path.exists()) == (2, True, False)


def test_erasing_asks_first(cases, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\ny\n"))
    assert (cases("erase", "TEST-1").code, len(listed(cases))) == (1, 2)
    assert (cases("erase", "TEST-1").code, len(listed(cases))) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("history", "C24"), "no case has"),
        (("bin", "C24-1"), "signed"),
        (("erase", "TEST-2", "--yes"), "no patient"),
        (("erase", "--yes"), "no patient"),
        (("erase", "--case", "C24-1", "--yes"), "another patient"),
        (("restore", "absent.xcytbackup"), "absent.xcytbackup: No such file"),
        (("import", __file__), "not an Xcyt case file"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(cases, arguments, cause):
    before = listed(cases)
    run = cases(*arguments)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert cause in run.err
    assert listed(cases) == before


def test_no_output_replaces_a_backup_or_a_case_file(qapp, cases, tmp_path):
    outputs = {"backup": (), "export": ("C24-1", "-o"), "report": ("C24-1", "-o"), "csv": ("-o",)}
    for first, arguments in outputs.items():
        path = tmp_path / f"{first}.out"
        assert cases(first, *arguments, path).code == 0
        before = path.read_bytes()
        for second in outputs.keys() - {first}:
            run = cases(second, *outputs[second], path)
            assert (run.code, "not replaced" in run.err, path.read_bytes()) == (2, True, before)
        assert cases(first, *arguments, path).code == 0


def test_damage_is_listed_and_exits_1(cases, home, tmp_path):
    assert cases("verify").out.endswith("Nothing is damaged.\n")
    next((home / "archive.images").iterdir()).unlink()
    run = cases("verify")
    assert (run.code, "an image is missing" in run.out, "backup: none" in run.out) == (
        1,
        True,
        True,
    )
    assert [cases("backup", tmp_path / "backup").code for _ in range(2)] == [1, 2]


def test_encrypted_daily_backups(cases, tmp_path):
    public = cases("new-key", tmp_path / "key").out.strip()
    assert cases("daily-backup").code == 2
    assert cases("daily-backup", tmp_path, "--keep", 3, "--encrypt-to", public).code == 0
    assert "already" in cases("daily-backup").out
    (backup,) = tmp_path.glob("*.xcytbackup")
    assert "--key" in cases("verify", backup).err
    assert cases("restore", backup, "--key", tmp_path / "key").out.startswith("Cases restored: 2.")


def test_from_an_empty_server_to_a_second_person(cli, cases, server, tmp_path, monkeypatch):
    before = listed(cases)
    cases("backup", tmp_path / "backup")
    assert "XCYT_DATABASE" in cases("init").err
    server.drop_database()
    server.new_database()
    monkeypatch.setenv("XCYT_DATABASE", server.address())
    assert "cases init" in cases("list").err
    assert cases("init", "--name", "First").code == 0
    assert cases("restore", tmp_path / "backup").out == "Cases restored: 2.\n"
    assert cli("users", "add", "trainee", "--role", "trainee", "--name", "Second").code == 0
    assert "already" in cli("users", "add", "trainee", "--role", "pathologist").err

    monkeypatch.setenv("XCYT_HOME", str(tmp_path / "second workstation"))
    monkeypatch.setenv("XCYT_DATABASE", server.address("trainee"))
    assert listed(cases) == before
    assert cli("users", "list").out.splitlines()[1].split() == ["*", "trainee", "trainee", "Second"]
    assert "Only a pathologist" in cases("void", "C24-1", "--reason", "No").err
    assert "Only an administrator" in cli("users", "set", "trainee", "--role", "pathologist").err
    assert (
        "Second  atypical  Few"
        in cases("opinion", "C24-1", "--category", "Atypical", "--comment", "Few").out
    )
    cases("assign", "C24-1", "administrator")
    assert [entry["accession"] for entry in listed(cases, "--assignee", "administrator")] == [
        "C24-1"
    ]

    monkeypatch.setenv("XCYT_DATABASE", server.address())
    assert cli("users", "remove", "trainee").code == 0
    assert [each["name"] for each in json.loads(cli("users", "list", "--json").out)] == ["First"]


def test_without_a_server_a_person_can_only_name_themselves(cli, cases):
    (me,) = json.loads(cli("users", "list", "--json").out)
    assert cli("users", "set", me["login"], "--name", "Tester").code == 0
    assert cli("users", "list").out.endswith("Tester\n")
    assert "server" in cli("users", "add", "another", "--role", "trainee").err
    assert all(role in cli("users", "add", "--help").out for role in Role)


def test_analyzing_reads_the_archive_without_importing_sqlalchemy(cases, tmp_path):
    sample = SAMPLES / "benign.png"
    script = f"""
import atexit, sys
atexit.register(lambda: print("sqlalchemy" in sys.modules))
from xcyt.app.cli.main import main
main(["analyze", {str(sample)!r}, "--json"])"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert '"model": "laboratory-' in run.stdout
    assert run.stdout.split()[-1] == "False"
