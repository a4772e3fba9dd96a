"""What every benchmark reports, and how it is printed."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tools.evidence.markdown import print_table

XCYT = Path(sys.executable).with_name("xcyt")


@dataclass(frozen=True, kw_only=True)
class Timing:
    """One measured figure, for which less is better.

    Attributes:
        target: The most that it should be, in the same unit.
        peer: Another program that did the same work in the same run, taking `peer_value`.
    """

    work: str
    value: float
    unit: str = "ms"
    target: float | None = None
    peer: str = ""
    peer_value: float | None = None


def with_archive_in(home: Path) -> dict[str, str]:
    """An environment for a timed command, which keeps it out of the user's archive and server."""
    return os.environ | {"XCYT_HOME": str(home), "XCYT_DATABASE": ""}


def milliseconds(work: Callable[[], object], *, repeats: int = 5) -> float:
    """The median wall-clock time of `work`, after one run that warms it up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def show(timings: Iterable[Timing]) -> None:
    print_table(["Work", "Measured", "Target", "Peer"], map(_cells, timings))


def _cells(timing: Timing) -> list[str]:
    target = peer = ""
    if timing.target is not None:
        missed = ", **missed**" if timing.value > timing.target else ""
        target = _amount(timing.target, timing.unit) + missed
    if timing.peer_value is not None:
        ratio = timing.peer_value / timing.value
        peer = f"{timing.peer}: {_amount(timing.peer_value, timing.unit)} ({ratio:.1f}×)"
    return [timing.work, _amount(timing.value, timing.unit), target, peer]


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"
