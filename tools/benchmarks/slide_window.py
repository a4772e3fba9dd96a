"""Times a whole slide in the window: first results, pan and zoom over 200,000 nuclei, review.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.slide_window

With QT_SCALE_FACTOR=2 and a screen twice as large, it times a fine display.
"""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from tools.benchmarks.timing import Timing, show, with_archive_in
from tools.build.samples import SAMPLES
from tools.smear import Microscope, render
from tools.testing.clinician import Clinician, at_the_window
from tools.testing.slides import PATCH_PX, UM_PER_PX, write_slide
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.archive.slides import keep_scan
from xcyt.case import Case
from xcyt.imaging.field import Field
from xcyt.imaging.slide import Slide
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.measurement.measure import measured
from xcyt.workflows.scan import Scan, SlideNuclei, encode_scan
from xcyt.workflows.slide_review import with_slide

NUCLEI = 200_000
_FRAME_S = 1 / 60

# In a window that has opened nothing yet, prints the seconds to the slide and to its first groups.
_FIRST = """
import os, sys, time
from pathlib import Path
from PySide6.QtCore import QTimer
from xcyt.app.cli.main import main
from xcyt.app.desktop.jobs import Jobs
from xcyt.app.desktop.shell.window import Window
def resume(window):
    def begin():
        start, waits = time.perf_counter(), [slide_shown, groups_shown]
        window.files.open([Path(sys.argv[1])], join=False)
        def look():
            if window.slide and waits[0](window.slide.controller):
                window.repaint()
                print(time.perf_counter() - start, flush=True)
                waits.pop(0)
                waits or os._exit(0)
        timer = QTimer(window, interval=10)
        timer.timeout.connect(look)
        timer.start()
    QTimer.singleShot(1500, begin)
def slide_shown(parts):
    return parts.view.tiles and parts.view.tiles.best(parts.view.tiles.top)
def groups_shown(parts):
    gallery = parts.page.gallery
    gallery.viewport().repaint()
    return gallery.model().rowCount() and not gallery.findChild(Jobs).busy
Window.resume = resume
main([])
"""


def timings() -> Iterator[Timing]:
    application = QApplication.instance() or QApplication([])
    apply_theme(application, dark=False)
    with TemporaryDirectory() as name:
        folder = Path(name)
        scan = _crowded_slide(path := folder / "slide.tif")
        real = Path(os.environ.get("XCYT_REFERENCE_DATA", name), "slides", "csf_pap.tif")
        slides = {f"{scan.whole.width:,} pixels square": path}
        for words, each in (slides | {real.name: real} if real.exists() else slides).items():
            yield from _first_results(each, words, folder)
        with at_the_window(folder / "home") as user:
            slide, archive = Slide(path), user.workspace.archive
            archive.save(None, case := with_slide(Case(), slide))
            keep_scan(archive, case.id, slide.key, encode_scan(scan))
            size = f"{len(scan.nuclei):,} nuclei"
            del scan
            gc.freeze()  # As the launch does.
            seconds = _settled(user, partial(user.workspace.open, case.id)) / 1000
            yield Timing(work=f"Reopen a case, to its kept scan: {size}", value=seconds, unit="s")
            yield from _browsing(user, size)
            yield from _reviewing(user)
            memory = psutil.Process().memory_info().rss / 1e6
            yield Timing(work="Memory after all of that", value=memory, unit="MB", target=1000)
            user.window.commands["slide.scan"].trigger()
            frames = _frames(user, 0.25, seconds=6)
            work = "Pan and zoom while it is being scanned, a frame, 95th percentile"
            yield Timing(work=work, value=float(np.percentile(frames, 95)))


def _crowded_slide(path: Path) -> Scan:
    """Write a slide of a few rendered patches, and put its scan together from theirs."""
    side_um, sharp = PATCH_PX * UM_PER_PX, Microscope(um_per_px=UM_PER_PX)
    benign, malignant = (
        replace(SAMPLES[name][0], width_um=side_um, height_um=side_um)
        for name in ("benign", "malignant")
    )
    specimens = [replace(benign, nuclei=count, cluster_size=30) for count in (40, 80, 120)]
    patches = [render(each, sharp, seed)[0] for seed, each in enumerate([*specimens, malignant])]
    fields = [Field(pixels=each, um_per_px=UM_PER_PX) for each in patches]
    found = [SlideNuclei.of(measured(each, detect(each))) for each in fields]
    shares = np.array([0.33, 0.33, 0.33, 0.01])
    count = int(np.sqrt(1.02 * NUCLEI / (shares @ [len(each) for each in found]))) + 1
    layout = np.random.default_rng(0).choice(len(patches), (count, count), p=shares)
    write_slide(path, patches, layout, side=count * PATCH_PX, um_per_px=UM_PER_PX)
    parts = [
        replace(found[at], centres=found[at].centres + PATCH_PX * np.array([column, row]))
        for (row, column), at in np.ndenumerate(layout)
    ]
    whole = Slide(path).region(0, 0, count * PATCH_PX, count * PATCH_PX)
    return Scan(whole=whole, um_per_px=UM_PER_PX, nuclei=SlideNuclei.pooled(parts))


def _first_results(path: Path, words: str, folder: Path) -> Iterator[Timing]:
    def run() -> list[float]:
        environment = with_archive_in(folder / str(time.monotonic_ns()))
        command = [sys.executable, "-c", _FIRST, str(path)]
        done = subprocess.run(command, env=environment, check=True, capture_output=True, cwd=folder)
        return [float(each) for each in done.stdout.split()]

    slide, groups = np.median([run() for _ in range(3)], axis=0).tolist()
    yield Timing(work=f"File to the slide on screen: {words}", value=slide, unit="s", target=1)
    yield Timing(work="And to its first groups in the gallery", value=groups, unit="s", target=2)


def _browsing(user: Clinician, size: str) -> Iterator[Timing]:
    view = user.window.slide.controller.view
    user.press("N")
    zooms = 2.0 ** np.arange(np.log2(view.camera.fitting_zoom), 5)
    by_zoom = [_frames(user, zoom, seconds=1.2) for zoom in zooms]
    work = f"Pan and zoom with outlines and a map, a frame, 95th percentile: {size}"
    yield Timing(work=work, value=float(np.percentile(np.concatenate(by_zoom), 95)), target=16)
    worst = max(float(np.percentile(frames, 95)) for frames in by_zoom)
    yield Timing(work=f"The same at the slowest of {len(zooms)} zooms", value=worst, target=16)
    sharp = [
        _settled(user, partial(view.look, replace(view.camera, zoom=zoom).centred((9000, 30_000))))
        for zoom in zooms[:8]
    ]
    yield Timing(work="A jump to a new place, until it is sharp, at worst", value=max(sharp))


def _frames(user: Clinician, zoom: float, *, seconds: float) -> list[float]:
    """Drag and turn the wheel sixty times a second, into parts that have not been read.

    A frame's time includes taking in whatever tiles have arrived since the last.
    """
    view, frames = user.window.slide.controller.view, list[float]()
    view.look(replace(view.camera.fitted(), zoom=zoom))
    for step in range(round(seconds / _FRAME_S)):
        start, (x, y) = time.perf_counter(), view.camera.centre
        if step % 2:
            user.wheel(QPointF(300, 200), 0.5 if step // 12 % 2 else -0.5)
        else:
            reach = (25 if zoom > 0.1 or step // 16 % 2 else -25) / view.camera.zoom
            user.drag([(x, y), (x + reach, y + reach / 3)])
        QApplication.processEvents()
        frames.append(1000 * (time.perf_counter() - start))
        time.sleep(max(start + _FRAME_S - time.perf_counter(), 0))
    return frames


def _reviewing(user: Clinician) -> Iterator[Timing]:
    for key, work in (("X", "Reject"), ("Y", "Accept")):
        times = [_settled(user, partial(user.press, key)) for _ in range(6)]
        work += " a group, until it is stored and the next is sharp"
        yield Timing(work=work, value=float(np.median(times)))
    assert len(user.workspace.case.fields) == 6


def _settled(user: Clinician, act: Callable[[], object]) -> float:
    """Milliseconds from an act until all that it began has been painted."""
    start = time.perf_counter()
    act()
    user.wait()
    user.wait()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    show(timings())
