import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from unittest.mock import patch

import psutil
import pytest
from PIL import Image

from tests.outputs import csv_rows, pdf_pages
from tests.samples import SAMPLES
from xcyt.app.cli.output import write_report
from xcyt.batch import Reports, Settings, run_batch
from xcyt.batch.workers import on_this_machine
from xcyt.diagnosis.profile import WISCONSIN
from xcyt.errors import InputError, XcytError
from xcyt.imaging.folder import cases_in
from xcyt.imaging.reader import read_field
from xcyt.workflows.analyze import analyze

SETTINGS = Settings(profile=WISCONSIN)
COUNT = 10


@cache
def smear():
    return read_field(SAMPLES / "malignant.png").pixels


def crop(path, shift=0):
    """A small real-looking field, different for each shift."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(smear()[120:440, 150 + shift : 550 + shift]).save(path, compress_level=0)
    return path


def in_this_process():
    """Saves starting a worker process where the test is not about them."""
    return patch("xcyt.batch.workers._processes", ThreadPoolExecutor)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A folder of cases, and the table that an undisturbed batch makes of it."""
    folder = tmp_path_factory.mktemp("many")
    for shift in range(COUNT):
        crop(folder / "cases" / f"{shift:02}.png", 12 * shift)
    with in_this_process():
        run_batch(folder / "cases", folder / "out.csv", SETTINGS, jobs=1)
    rows = csv_rows(folder / "out.csv")
    assert len({row["mean_area"] for row in rows}) > COUNT / 2
    return folder / "cases", (folder / "out.csv").read_bytes()


def test_each_case_gets_a_row_and_a_bad_file_only_a_reason(tmp_path, cli):
    folder = tmp_path / "cases"
    crop(folder / "=1+1.PNG")
    two = [crop(folder / "Müller 细胞/a.png"), crop(folder / "Müller 细胞/more/b.png", 90)]
    crop(folder / "half read/a.png")
    (folder / "half read/b.png").write_bytes(two[0].read_bytes()[:900])
    for other in ("notes.txt", "._resource.png"):
        (folder / other).write_text("no picture")

    arguments = ("batch", folder, "-o", folder / "out.csv", "--profile", "wisconsin", "--jobs", 1)
    run = cli(*arguments, "--reports", folder / "reports")
    assert (run.code, run.err) == (0, "")
    assert "1 could not be analysed" in run.out
    assert "Passed over: notes.txt (not a picture)" in run.out
    formula, both, failed = csv_rows(folder / "out.csv")
    assert (formula["case"], both["case"], both["fields"]) == ("'=1+1.PNG", "Müller 细胞", "2")
    _, expected = analyze([read_field(path) for path in two], profile=WISCONSIN)
    assert (both["reason"], both["cause"]) == (expected.withheld, "other_camera")
    assert float(both["worst_area"]) == pytest.approx(expected.statistics["worst_area"])
    assert failed["reason"].startswith("b.png: it is damaged or cut short")
    assert failed["call"] == failed["mean_area"] == ""
    reports = sorted((folder / "reports").iterdir())
    assert [path.name for path in reports] == ["=1+1.PNG.pdf", "Müller 细胞.pdf"]
    assert "=1+1.PNG" in pdf_pages(reports[0])[0]

    shutil.copy(two[1], folder / "half read/b.png")
    with in_this_process():
        assert "2 kept from an earlier run" in cli(*arguments).out
    assert csv_rows(folder / "out.csv")[2]["worst_area"] == both["worst_area"]


@in_this_process()
def test_only_rows_that_are_torn_edited_or_out_of_date_are_done_again(many, tmp_path):
    folder, table = shutil.copytree(many[0], tmp_path / "cases"), many[1]
    output = tmp_path / "out.csv"
    output.write_bytes(table.replace(b"01.png,1,", b"01.png,7,")[:-9])
    (folder / "05.png").touch()
    assert run_batch(folder, output, SETTINGS, jobs=1).kept == COUNT - 3
    (tmp_path / "whole.csv").write_bytes(table)
    assert [row | {"check": ""} for row in csv_rows(output)] == [
        row | {"check": ""} for row in csv_rows(tmp_path / "whole.csv")
    ]

    for path in sorted(folder.iterdir())[1:]:
        path.unlink()
    assert run_batch(folder, output, Settings(), jobs=1).kept == 0
    assert [row["units"] for row in csv_rows(output)] == ["pixels"]
    assert [len(csv_rows(tmp_path / f"out.previous-{n}.csv")) for n in (1, 2)] == [COUNT, COUNT]


@in_this_process()
def test_a_report_is_never_left_from_other_settings(tmp_path):
    crop(tmp_path / "cases/a.png")
    reports = Reports(
        folder=tmp_path, write=lambda case, assessment, path: path.write_text(assessment.profile)
    )

    def batch(**settings):
        return run_batch(tmp_path / "cases", tmp_path / "out.csv", Settings(**settings))

    batch(reports=reports)
    batch(profile=WISCONSIN)
    assert batch(profile=WISCONSIN, reports=reports).previous is None
    assert reports.path("a.png").read_text() == "wisconsin"
    assert batch(profile=WISCONSIN, reports=reports).kept == 1
    reports.path("a.png").unlink()
    assert batch(profile=WISCONSIN, reports=reports).kept == 0


def test_a_file_that_is_not_this_folders_table_is_not_overwritten(many, tmp_path):
    crop(tmp_path / "cases/other.png")
    for content in (b"patient,outcome\n1,benign\n", many[1]):
        (tmp_path / "out.csv").write_bytes(content)
        with pytest.raises(InputError, match=r"out\.csv: it exists"):
            run_batch(tmp_path / "cases", tmp_path / "out.csv", SETTINGS)
        assert (tmp_path / "out.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("nowhere", "-o", "out.csv"), "nowhere: there is no such folder"),
        (("empty", "-o", "out.csv"), "empty: it holds no picture"),
        (("cases", "-o", "nowhere/out.csv"), "out.csv: cannot be written"),
        (("cases", "-o", "out.csv", "--jobs", "0"), "--jobs is 1 or more"),
    ],
)
def test_a_mistake_is_refused_before_any_work(arguments, cause, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    crop(tmp_path / "cases/a.png")
    (tmp_path / "empty").mkdir()
    run = cli("batch", *arguments)
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert cause in run.err


def test_the_files_of_one_dicom_slide_count_once(reference_data, tmp_path):
    (tmp_path / "case").mkdir()
    for name in ("a.dcm", "b.dcm"):
        shutil.copy(reference_data / "formats/dicom/sm_image.dcm", tmp_path / "case" / name)
    [entry], _ = cases_in(tmp_path)
    assert (len(entry.paths), "part of the slide" in entry.passed_over[0]) == (1, True)


def test_killing_a_worker_loses_and_repeats_no_row(many, tmp_path):
    others, counts = set(multiprocessing.active_children()), []

    def progress(done, total):
        counts.append(done)
        if done == 3:
            (set(multiprocessing.active_children()) - others).pop().kill()

    run_batch(many[0], tmp_path / "out.csv", SETTINGS, jobs=1, progress=progress)
    assert counts == list(range(1, COUNT + 1))
    assert (tmp_path / "out.csv").read_bytes() == many[1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_item_that_kills_its_worker_fails_alone():
    items = [signal.SIGCONT] * 3 + [signal.SIGKILL] + [signal.SIGCONT]
    results = list(on_this_machine(signal.raise_signal, items, jobs=1))
    assert len(results) == len(items)
    assert [item for item, result in results if result is not None] == [signal.SIGKILL]


@contextmanager
def running(*arguments):
    with subprocess.Popen([sys.executable, *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_killing_the_batch_loses_and_repeats_no_row_and_leaves_no_worker(many, tmp_path):
    output = tmp_path / "out.csv"
    command = ("batch", many[0], "-o", output, "--profile", "wisconsin", "--jobs", 1)
    with running("-c", "from xcyt.app.cli.main import main; main()", *command) as batch:
        until(lambda: output.exists() and output.read_bytes().count(b"\n") > 3)
        workers = psutil.Process(batch.pid).children()
    written = output.read_bytes().count(b"\n") - 1

    def gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert workers
    until(lambda: all(map(gone, workers)))
    with in_this_process():
        assert run_batch(many[0], output, SETTINGS, jobs=1).kept == written >= 3
    assert output.read_bytes() == many[1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_dask_gives_the_same_table_though_a_worker_is_killed(many, tmp_path):
    from distributed import Client

    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    loopback += ("--scheduler-file", tmp_path / "scheduler.json")
    worker = ("-m", "dask", "worker", *loopback, "--no-nanny", "--nthreads", 2)
    worker += ("--local-directory", tmp_path)
    with ExitStack() as cluster:
        scheduler = cluster.enter_context(
            running("-m", "dask", "scheduler", "--port", 0, *loopback)
        )
        doomed, _ = (cluster.enter_context(running(*worker)) for _ in range(2))
        with Client(scheduler_file=tmp_path / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]

        def batch(folder, output, settings, victim):
            def progress(done, total):
                if done == 2:
                    victim.kill()

            return run_batch(folder, output, settings, scheduler=address, progress=progress)

        assert batch(many[0], tmp_path / "out.csv", SETTINGS, doomed).failed == 0
        assert (tmp_path / "out.csv").read_bytes() == many[1]

        for name in "ab":
            crop(tmp_path / f"two/{name}.png")
        reports = Reports(folder=tmp_path / "reports", write=write_report)
        batch(tmp_path / "two", tmp_path / "two.csv", Settings(reports=reports), doomed)
        assert "b.png" in pdf_pages(reports.path("b.png"))[0]

        os.mkfifo(tmp_path / "two/never finishes.png")
        with pytest.raises(XcytError, match="scheduler was lost"):
            batch(tmp_path / "two", tmp_path / "cut.csv", SETTINGS, scheduler)
        assert [row["case"] for row in csv_rows(tmp_path / "cut.csv")] == ["a.png", "b.png"]


def test_a_scheduler_that_does_not_answer_is_named(many, tmp_path, monkeypatch, cli):
    monkeypatch.setattr("xcyt.batch.workers._CONNECT_S", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        run = cli("batch", many[0], "-o", tmp_path / "out.csv", "--scheduler", address)
    assert (run.code, run.err) == (2, f"xcyt: {address}: no Dask scheduler answers there\n")
