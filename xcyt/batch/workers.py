"""Runs one function over many items, in this machine's processes or on Dask's workers.

Either way each item comes back exactly once, with its result or the exception that it caused, and
only a few are under way at a time, so that memory does not grow with their number.
"""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from threading import Thread
from typing import TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from xcyt.errors import XcytError

Item = TypeVar("Item")
Result = TypeVar("Result")
Results = Generator[tuple[Item, Result | Exception], None, None]

_MOST_ON_WINDOWS = 61
"""The most processes that a pool can wait for there."""
_CONNECT_S = 5
_FIRST_WORKER_S = 30


def on_this_machine(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Results[Item, Result]:
    """When a process dies, what was under way is tried again alone, to find what killed it."""
    waiting = deque(items)
    jobs = jobs or _cores()
    while waiting:
        suspects: deque[Item] = deque()
        with _processes(min(jobs, len(waiting))) as pool:
            for item, result in _results(pool, work, waiting, at_once=2 * jobs):
                if isinstance(result, BrokenProcessPool):
                    suspects.append(item)
                else:
                    yield item, result
        yield from _one_at_a_time(work, suspects)


def on_cluster(
    work: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Results[Item, Result]:
    """The scheduler itself gives a dead worker's items to another."""
    try:
        from distributed import Client
    except ImportError as error:
        raise XcytError('--scheduler needs Dask: pip install "xcyt[cluster]"') from error
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise XcytError(f"{address}: no Dask scheduler answers there") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise XcytError(f"{address}: it has no worker; start one with `dask worker`") from error
        # Beyond two for each thread, leave room for workers that join later.
        at_once = 2 * sum(client.nthreads().values()) + 64
        pool = client.get_executor(pure=False)
        try:
            yield from _results(pool, work, deque(items), at_once=at_once)
        except CancelledError as error:
            raise XcytError(f"{address}: the scheduler was lost; run again to resume") from error


def _one_at_a_time(work: Callable[[Item], Result], items: deque[Item]) -> Results[Item, Result]:
    while items:
        with _processes(1) as pool:
            yield from _results(pool, work, items, at_once=1)


def _results(
    pool: Executor, work: Callable[[Item], Result], waiting: deque[Item], *, at_once: int
) -> Results[Item, Result]:
    """Take items from `waiting` until it is empty, or the pool has broken."""
    running: dict[Future[Result], Item] = {}
    try:
        while True:
            with suppress(BrokenProcessPool):
                while waiting and len(running) < at_once:
                    future = pool.submit(work, waiting[0])
                    running[future] = waiting.popleft()
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                fault = future.exception()
                yield (
                    running.pop(future),
                    fault if isinstance(fault, Exception) else future.result(),
                )
    finally:
        for future in running:
            future.cancel()


def _processes(count: int) -> ProcessPoolExecutor:
    if sys.platform == "win32":
        count = min(count, _MOST_ON_WINDOWS)
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin_working)


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def _begin_working() -> None:
    """Keep to one core, and end quietly with the batch however that ends."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # glibc then keeps this much for reuse, and does not fault each field's arrays in anew.
    np.empty(30_000_000, np.uint8)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
