"""Scans a slide's blocks on several threads, joins them at their seams, and reports as it goes."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import product
from threading import Lock

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.overlap import same_nucleus
from xcyt.progress import Progress
from xcyt.workflows.scan.block import Found, scan_block
from xcyt.workflows.scan.nuclei import SlideNuclei
from xcyt.workflows.scan.plan import Block, Plan, plan_scan
from xcyt.workflows.scan.result import Scan

_MOST_THREADS = 6
"""Unless more are asked for. Each takes about 120 MB, and they share Python's lock."""
_STEPS = 1000
_LEAST_PAUSE_S = 0.5
_PAUSE_PER_COST = 15
"""Results so far cost more as they grow, so they are given ever less often."""


def scan_slide(
    slide: Slide,
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    so_far: Callable[[Scan], None] | None = None,
) -> Scan:
    """Find, type and measure every nucleus of a slide. The result does not depend on `jobs`.

    Args:
        jobs: How many cores to use; by default those that there are, up to six.
        progress: Called in this thread after each block; it may raise to cancel.
        so_far: Called in this thread, now and then, with the results so far.

    Raises:
        InputError: The slide is unreadable or unsuitable, or its scale contradicts the profile.
    """
    if jobs is not None and jobs < 1:
        raise InputError("a scan needs 1 or more jobs")
    whole = slide.region(0, 0, slide.width, slide.height)
    pixel = Field(
        pixels=np.zeros((1, 1, 3), np.uint8),
        name=whole.slide,
        um_per_px=slide.um_per_px,
        scale_source=slide.scale_source,
        region=whole,
    )
    scale = calibrated(pixel, profile, um_per_px=um_per_px)
    report = progress or (lambda *_: None)
    report(0, _STEPS)
    with ExitStack() as stack:
        cores = stack.enter_context(_one_core_each.held())
        threads = jobs or min(cores, _MOST_THREADS)
        pool = ThreadPoolExecutor(threads, "scan")
        stack.callback(pool.shutdown, cancel_futures=True)
        plan = plan_scan(slide, scale, pool)
        gathered = _Gathered(plan, whole, scale.um_per_px)
        work, done, due = sum(block.work for block in plan.blocks), 0.0, 0.0
        for block, found in _in_order(plan, pool, ahead=4 * threads):
            done += block.work
            report(min(int(_STEPS * done / work), _STEPS - 1), _STEPS)
            if found:
                gathered.add(block, found)
            if so_far and found and len(found.nuclei) and (start := time.monotonic()) > due:
                so_far(gathered.scan(complete=False))
                due = start + max(_PAUSE_PER_COST * (time.monotonic() - start), _LEAST_PAUSE_S)
    scan = gathered.scan(complete=True)
    if scan.unread and not len(scan.nuclei):
        raise InputError(f"{slide.path}: it is damaged, and no nucleus can be read from it")
    report(_STEPS, _STEPS)
    return scan


def _in_order(plan: Plan, pool: Executor, *, ahead: int) -> Iterator[tuple[Block, Found | None]]:
    """Each block with what it holds. Only a few are under way at a time."""
    running: deque[tuple[Block, Future[Found | None]]] = deque()
    for block in plan.blocks:
        running.append((block, pool.submit(scan_block, plan, block)))
        if len(running) > ahead:
            first, future = running.popleft()
            yield first, future.result()
    for block, future in running:
        yield block, future.result()


class _Gathered:
    """The blocks' nuclei, in which one that two blocks have seen is the earlier block's."""

    def __init__(self, plan: Plan, whole: SlideRegion, um_per_px: float | None) -> None:
        self._plan, self._whole, self._um_per_px = plan, whole, um_per_px
        self._parts: list[SlideNuclei] = []
        self._on_seams: dict[tuple[int, int], SlideNuclei] = {}
        self._unread: list[SlideRegion] = []

    def add(self, block: Block, found: Found) -> None:
        nuclei, core = found.nuclei, self._plan.region(block.core)
        inward = np.minimum(
            nuclei.centres - (core.x, core.y),
            (core.x + core.width, core.y + core.height) - nuclei.centres,
        )
        near = np.flatnonzero(inward.min(axis=1) < nuclei.diameters)
        around = product(*(range(at - 1, at + 2) for at in (block.row, block.column)))
        earlier = [self._on_seams[place] for place in around if place in self._on_seams]
        kept = np.ones(len(nuclei), bool)
        if len(near) and earlier:
            theirs = list(SlideNuclei.pooled(earlier).outlines())
            kept[near[same_nucleus(list(nuclei.outlines(near)), theirs)[0]]] = False
        if kept[near].any():
            self._on_seams[block.row, block.column] = nuclei[near[kept[near]]]
        self._parts.append(nuclei[kept])
        self._unread += found.unread

    def scan(self, *, complete: bool) -> Scan:
        self._parts = [SlideNuclei.pooled(self._parts)]
        return Scan(
            whole=self._whole,
            um_per_px=self._um_per_px,
            nuclei=self._parts[0],
            complete=complete,
            unread=tuple(sorted(self._unread, key=lambda region: (region.y, region.x))),
        )


class _OneCoreEach:
    """While any scan runs, OpenCV and BLAS start no threads, which would only fight the scan's."""

    def __init__(self) -> None:
        self._lock, self._scans, self._undo, self._cores = Lock(), 0, ExitStack(), 1

    @contextmanager
    def held(self) -> Iterator[int]:
        """Gives the cores that OpenCV would have used, which is 1 in a batch's process."""
        with self._lock:
            if not self._scans:
                self._cores = cv2.getNumThreads()
                self._undo.callback(cv2.setNumThreads, self._cores)
                self._undo.enter_context(threadpool_limits(1))
                cv2.setNumThreads(1)
            self._scans += 1
        try:
            yield self._cores
        finally:
            with self._lock:
                self._scans -= 1
                if not self._scans:
                    self._undo.close()


_one_core_each = _OneCoreEach()
