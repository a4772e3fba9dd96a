"""Times the audit, orders and results, on SQLite and on PostgreSQL.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.exchange
"""

import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from PySide6.QtWidgets import QApplication

import xcyt
from tools.benchmarks.timing import XCYT, Timing, milliseconds, show
from tools.testing.clinician import Clinician, at_the_window
from tools.testing.orders import order
from tools.testing.server import Server
from tools.testing.signed_cases import made_up, store
from xcyt.app.desktop.dialogs.laboratory.audit import AuditDialog
from xcyt.app.report.clinical_report import report_pdf
from xcyt.archive.exchange.folders import Folders, save_folders
from xcyt.archive.store import Archive
from xcyt.case import Case, Category, Details, OutlinedField
from xcyt.nuclei.measurement.measure import measured
from xcyt.workflows.audit import Scope, audit, signed_reports
from xcyt.workflows.exchange.delivery import deliver, send_again
from xcyt.workflows.exchange.inbox import receive
from xcyt.workflows.exchange.watch import Watch

SAMPLES = Path(__file__).parents[2] / "sample_images"
CASES = 2000


def timings() -> Iterator[Timing]:
    _application = QApplication.instance() or QApplication([])
    with Server() as server:
        server.new_archive()
        for name, address in (("SQLite", ""), ("PostgreSQL", server.address())):
            with TemporaryDirectory() as folder:
                environment = {"XCYT_HOME": f"{folder}/home", "XCYT_DATABASE": address}
                with patch.dict(os.environ, environment), Archive() as archive:
                    for timing in (*_audit(archive), *_exchange(archive, Path(folder))):
                        yield replace(timing, work=f"{name}: {timing.work}")


def _audit(archive: Archive) -> Iterator[Timing]:
    def in_python() -> float:
        return milliseconds(lambda: audit(signed_reports(archive), Scope()), repeats=3)

    made = made_up(CASES)
    store(archive, made[:20])
    yield Timing(work="audit 20 cases, in Python", value=in_python())
    store(archive, made[20:], seed=1)
    yield Timing(work=f"audit {CASES:,} cases, in Python", value=in_python(), target=1000)
    command = [str(XCYT), "cases", "audit", "--json"]
    cold = milliseconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=3)
    yield Timing(work="`xcyt cases audit --json`, from a cold start", value=cold, target=1000)
    with at_the_window() as user:
        shown = milliseconds(lambda: _show_audit(user), repeats=3)
    yield Timing(work="from the menu to the audit's pages", value=shown, target=1000)


def _show_audit(user: Clinician) -> None:
    user.window.commands["laboratory.audit"].trigger()
    while not (
        isinstance(dialog := QApplication.activeModalWidget(), AuditDialog)
        and dialog.paper.isEnabled()
    ):
        time.sleep(0.005)
        QApplication.processEvents()
    dialog.repaint()
    dialog.reject()


def _exchange(archive: Archive, folder: Path) -> Iterator[Timing]:
    numbers = count()

    def take(many: int) -> None:
        fresh = (next(numbers) for _ in range(many))
        receive(archive, [order(f"C{n}", patient=f"H{n}").encode() for n in fresh], "")

    yield Timing(work="take one order", value=milliseconds(lambda: take(1)))
    yield Timing(work="take 200 orders", value=milliseconds(lambda: take(200), repeats=1))
    for name in ("orders", "results"):
        (folder / name).mkdir()
    folders = Folders(folder / "orders", folder / "results")
    save_folders(archive.home, archive.database, folders, sending=True)
    field = replace(xcyt.open_field(SAMPLES / "benign.png"), synthetic=False)
    nuclei = measured(field, xcyt.read_outlines(SAMPLES / "benign.geojson"))
    outlined = OutlinedField(field=field, nuclei=tuple(nuclei))
    archive.add(case := Case(fields=(outlined,), details=Details(patient_id="H")))
    archive.sign(case, category=Category.BENIGN, model=archive.models.current())

    def send() -> None:
        send_again(archive, case.id)
        assert deliver(archive, report_pdf).sent

    yield Timing(work="write one result with its PDF", value=milliseconds(send, repeats=3))
    size = max(each.stat().st_size for each in (folder / "results").iterdir())
    yield Timing(work="that result's size", value=size / 1000, unit="kB")
    idle = milliseconds(Watch(archive, report_pdf).round)
    yield Timing(work="look at both folders and find nothing", value=idle)


if __name__ == "__main__":
    show(timings())
