"""Runs every command of the window's menus on a large case, and lists those that pause it longest.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.menus
"""

import gc
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog

from tools.benchmarks.timing import Timing, show
from tools.benchmarks.window import smear
from tools.testing.clinician import Clinician, at_the_window
from tools.testing.signed_cases import made_up, store
from xcyt.case import Case, Details

_LISTED = 6
_SELECTED = 100


def timings() -> Iterator[Timing]:
    _application = QApplication.instance() or QApplication([])
    with TemporaryDirectory() as home, at_the_window(Path(home)) as user:
        store(user.workspace.archive, made_up(2000))
        gc.freeze()  # As the launch does.
        for count, across, down in ((20, 1, 1), (5000, 8, 6)):
            pauses = longest_pauses(user, smear(count, across, down))
            work = f"{count:,} nuclei: the median of {len(pauses)} commands"
            yield Timing(work=work, value=median(pauses.values()))
            for command in sorted(pauses, key=pauses.__getitem__, reverse=True)[:_LISTED]:
                yield Timing(work=f"{count:,} nuclei: `{command}`", value=pauses[command])


def longest_pauses(user: Clinician, case: Case) -> dict[str, float]:
    """By id, the most milliseconds for which each enabled command kept the window from events."""
    workspace, unchanged, pauses = user.workspace, None, {}
    for command, action in list(user.window.commands.actions.items()):
        if workspace.case is not unchanged:
            details = Details(patient_id="P1", accession=f"{command} {case.id}")
            workspace.archive.add(copy := replace(case, id=Case().id, details=details))
            workspace.open(copy.id)
            unchanged = workspace.case
        workspace.select(each.id for each in workspace.shown.nuclei[:_SELECTED])
        user.wait()
        user.wait_for_charts()
        if action.isEnabled() and command != "file.quit":
            pauses[command] = _longest_pause(user, command)
    return pauses


def _longest_pause(user: Clinician, command: str) -> float:
    ticks = [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        for dialog in QApplication.topLevelWidgets():
            if isinstance(dialog, QDialog) and dialog.isVisible() and len(ticks) % 10 == 0:
                dialog.reject()

    timer = QTimer(interval=2)
    timer.timeout.connect(tick)
    timer.start()
    user.window.commands[command].trigger()
    while len(ticks) < 20 or QApplication.activeModalWidget():
        user.wait()
    timer.stop()
    return 1000 * max(map(float.__sub__, ticks[1:], ticks))


if __name__ == "__main__":
    show(timings())
