"""Follows the window's resident memory while 1,000 pictures are opened as cases.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.memory
"""

import gc
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication

from tools.benchmarks.timing import Timing, show
from tools.benchmarks.window import SAMPLE
from tools.testing.clinician import at_the_window

CASES = 1000


def timings() -> Iterator[Timing]:
    application = QApplication.instance() or QApplication([])
    memory = []
    with TemporaryDirectory() as home, at_the_window(Path(home)) as user:
        gc.freeze()  # As the launch does.
        for _ in range(CASES):
            user.open(SAMPLE)
            application.processEvents()
            memory.append(psutil.Process().memory_info().rss / 1e6)
    for first in range(0, CASES, CASES // 4):
        last = first + CASES // 4
        median = float(np.median(memory[first:last]))
        yield Timing(work=f"Cases {first + 1:,} to {last:,}", value=median, unit="MB", target=400)


if __name__ == "__main__":
    show(timings())
