"""Work that runs off the window's thread, and reports back on it."""

import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from xcyt.progress import Progress

T = TypeVar("T")


class Cancelled(Exception):
    """Raised inside cancelled work when it next reports progress."""


class Job:
    """A handle on started work. Once cancelled, none of its callbacks is called."""

    def __init__(self) -> None:
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True


class Jobs(QObject):
    """Runs work in threads. Its callbacks run on the window's thread, while the parent lives."""

    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: dict[Job, Future[Callable[[], object]]] = {}
        self._threads = ThreadPoolExecutor(max_workers=2, thread_name_prefix="xcyt")
        self._relay = _relay()
        self.destroyed.connect(partial(_cancel, self._running))
        # A frame asks for Python's lock many times, and a busy thread would keep it 5 ms each time.
        sys.setswitchinterval(0.001)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = lambda _: None,
        *,
        failed: Callable[[Exception], object] | None = None,
        progress: Progress | None = None,
    ) -> Job:
        """Run `work(progress)`. With no `failed`, its error is raised on the window's thread."""
        job = Job()

        def advance(finished: int, total: int) -> None:
            if job.cancelled:
                raise Cancelled
            if progress is not None:
                self._post(job, partial(progress, finished, total), last=False)

        def run() -> Callable[[], object]:
            try:
                if job.cancelled:
                    raise Cancelled
                outcome = partial(done, work(advance))
            except Exception as error:
                outcome = partial(failed or _raise, error)
            self._post(job, outcome, last=True)
            return outcome

        self._running[job] = self._threads.submit(run)
        self.busy_changed.emit(True)
        return job

    def wait_for(self, job: Job, seconds: float) -> bool:
        """Whether a job ends within a moment. If so, its callback has been called."""
        try:
            outcome = self._running[job].result(seconds)
        except TimeoutError:
            return False
        try:
            self._deliver(job, outcome, last=True)
        finally:
            job.cancel()  # The same outcome is on its way through the event loop.
        return True

    def cancel_all(self) -> None:
        _cancel(self._running)

    def close(self) -> None:
        """Cancel everything, and wait for the threads to end."""
        self.cancel_all()
        self._threads.shutdown(cancel_futures=True)

    def _post(self, job: Job, callback: Callable[[], object], *, last: bool) -> None:
        self._relay.posted.emit(partial(self._deliver, job, callback, last))

    def _deliver(self, job: Job, callback: Callable[[], object], last: bool) -> None:
        try:
            if last:
                self._running.pop(job, None)
            if isValid(self) and not job.cancelled:
                callback()
        finally:
            if last and isValid(self):
                self.busy_changed.emit(self.busy)


def call_soon(owner: QObject, call: Callable[[], object]) -> None:
    """Call from the event loop, if `owner` is still there.

    `QTimer.singleShot` would lose the call's error in PySide6 6.9, instead of showing it.
    """
    _relay().posted.emit(lambda: isValid(owner) and call())


class _Relay(QObject):
    """Carries calls to the window's thread. A `Jobs` cannot: it may be deleted in mid-signal."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, call: Callable[[], object]) -> None:
        call()


_relay = cache(_Relay)


def _cancel(jobs: Iterable[Job], *_: object) -> None:
    for job in jobs:
        job.cancel()


def _raise(error: Exception) -> None:
    raise error
