"""What differs on Windows. `.ci/windows` runs these there; elsewhere they imitate it."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from tests.samples import SAMPLES
from xcyt.app.cli.main import expand_wildcards
from xcyt.archive.store import Archive
from xcyt.batch import workers
from xcyt.case import Case, Details

ROOT = Path(__file__).parents[2]


def xcyt(*arguments, cwd=None):
    """Run with its output in a pipe, which Windows encodes as cp1252."""
    command = [sys.executable, "-c", "from xcyt.app.cli.main import main; main()", *arguments]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, capture_output=True, env=environment, cwd=cwd, check=False)


def test_piped_output_and_errors_are_utf_8():
    with Archive() as archive:
        archive.save(None, Case(details=Details(patient_name="Łucja Żółć 李")))
    assert "Łucja Żółć 李" in xcyt("cases", "list").stdout.decode()
    assert "Łódź.png" in xcyt("analyze", "Łódź.png").stderr.decode()


def test_brackets_in_a_files_name_are_not_a_pattern(tmp_path):
    shutil.copy(SAMPLES / "benign.png", tmp_path / "smear[1].png")
    shutil.copy(SAMPLES / "malignant.png", tmp_path / "smear1.png")
    run = xcyt("analyze", "smear[1].png", cwd=tmp_path)
    assert "smear[1].png" in run.stdout.decode()
    assert "score −" in run.stdout.decode()


def test_only_stars_and_question_marks_are_wildcards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CASE", "other")
    for name in ("b[1].png", "a[1].png", "a1.png"):
        Path(name).touch()
    assert expand_wildcards(["?[1].png"]) == ["a[1].png", "b[1].png"]
    assert expand_wildcards(["a*", "-o"]) == ["a1.png", "a[1].png", "-o"]
    literal = ["a[1].png", "$CASE.png", "%CASE%.png", "none*", ""]
    assert expand_wildcards(literal) == literal


def test_a_batch_starts_no_more_processes_than_windows_can_wait_for(monkeypatch):
    """Python refuses a pool of over 61 there."""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        pool = workers._processes(128)
    pool.shutdown()
    assert pool._max_workers == 61


def test_the_launcher_opens_the_window_with_no_console(monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    launcher = EntryPoint("xcyt-gui", project["gui-scripts"]["xcyt-gui"], "gui_scripts").load()
    monkeypatch.setattr("xcyt.app.desktop.shell.launch.run", lambda: 7)
    for stream in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    with pytest.raises(SystemExit, match="7"):
        launcher()
