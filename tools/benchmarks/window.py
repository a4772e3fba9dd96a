"""Times the window: launch, an edit, pan and zoom, and opening a case.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.benchmarks.window
"""

import gc
import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from tools.benchmarks.timing import XCYT, Timing, milliseconds, show, with_archive_in
from tools.smear import Microscope, Specimen, render
from tools.testing.clinician import Clinician, at_the_window
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.case import Case
from xcyt.imaging.field import Field
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows.analyze import with_field

SAMPLE = Path(__file__).parents[2] / "sample_images" / "malignant.png"
_IDLE_MS = 0.3

# Runs the real command, and leaves once the last case is on screen with its result. It loads
# nothing ahead of the command, and steps in where the command freezes what it has loaded.
_LAUNCH = """
import gc, os
from xcyt.app.cli.main import main
def watch(freeze=gc.freeze):
    from xcyt.app.desktop.canvas.view import Canvas
    def paint_and_leave(canvas, event, paint=Canvas.paintEvent):
        paint(canvas, event)
        if canvas.window().workspace.assessment.diagnosis:
            os._exit(0)
    Canvas.paintEvent = paint_and_leave
    freeze()
gc.freeze = watch
main([])
"""


def timings() -> Iterator[Timing]:
    application = QApplication.instance() or QApplication([])
    apply_theme(application, dark=False)
    gc.freeze()  # As the launch does.
    with TemporaryDirectory() as scratch:
        yield from _starting(Path(scratch))
        with at_the_window(Path(scratch) / "day") as user:
            yield from _a_day(user)
        with at_the_window(Path(scratch) / "edits") as user:
            user.window.detection.automatic = False
            for count, across, down in ((20, 1, 1), (500, 3, 2), (5000, 8, 6)):
                yield from editing(user, smear(count, across, down))


def _starting(scratch: Path) -> Iterator[Timing]:
    def seconds(*arguments: str, home: str, repeats: int) -> float:
        def run() -> None:
            folder = scratch / home.format(time.monotonic_ns())
            environment = with_archive_in(folder)
            subprocess.run(arguments, check=True, capture_output=True, env=environment, cwd=scratch)

        return milliseconds(run, repeats=repeats) / 1000

    launch = (sys.executable, "-c", _LAUNCH)
    for work, home in (
        ("Launch to the last case and its result", "again"),
        ("First launch, to the sample detected and called", "first-{}"),
    ):
        yield Timing(work=work, value=seconds(*launch, home=home, repeats=3), unit="s", target=1.5)
    command = str(XCYT)
    value = seconds(command, "--help", home="again", repeats=5)
    yield Timing(work="`xcyt --help`", value=value, unit="s", target=0.3)


def _a_day(user: Clinician) -> Iterator[Timing]:
    times = [until_painted(partial(user.open, SAMPLE)) for _ in range(30)]
    yield Timing(work="File to detected nuclei and result on screen", value=float(np.median(times)))
    turns = [until_painted(user.window.worklist.next_case) for _ in range(20)]
    yield Timing(work="Next case on screen", value=float(np.median(turns)), target=200)


def smear(count: int, across: int, down: int) -> Case:
    """A case of `count` nuclei on one rendered field laid `across` by `down` times."""
    specimen = Specimen(radius_um=5.2, nuclei=math.ceil(1.35 * count / (across * down)))
    pixels, outlines = render(specimen, Microscope(), seed=count)
    height, width = pixels.shape[:2]
    inner = [o for o in outlines if o.min() > 8 and (o.max(axis=0) < (width - 8, height - 8)).all()]
    corners = [(width * x, height * y) for x in range(across) for y in range(down)]
    nuclei = [Nucleus(outline=outline + corner) for outline in inner for corner in corners]
    field = Field(pixels=np.tile(pixels, (down, across, 1)), name="smear", synthetic=True)
    return with_field(Case(), field, nuclei[:count])


def editing(user: Clinician, case: Case) -> Iterator[Timing]:
    (outlined,) = case.fields
    megapixels = outlined.field.width * outlined.field.height / 1e6
    size = f"{len(outlined.nuclei):,} nuclei, {megapixels:.2g} megapixels"
    user.workspace.archive.save(None, case)
    opening = until_painted(partial(user.workspace.open, case.id))
    yield Timing(work=f"Open a case: {size}", value=opening)

    canvas = user.window.canvas
    generator, times, charted = np.random.default_rng(0), [], []
    for row in generator.integers(len(outlined.nuclei), size=60):
        outline = outlined.nuclei[row].outline
        before = user.workspace.assessment
        user.wait_for_charts()
        canvas.look(replace(canvas.camera, zoom=1).centred(tuple(outline.mean(axis=0))))
        _frames_until_settled()
        let_go = user.hold(outline + generator.normal(0, 1.5, 2))
        QApplication.processEvents()
        times.append(until_painted(let_go))
        assert user.workspace.assessment is not before
        charted.append(times[-1] + until_painted(user.wait_for_charts))
    work = f"Mouse release to new probability, 95th percentile: {size}"
    yield Timing(work=work, value=float(np.percentile(times, 95)), target=50)
    yield Timing(work=f"And to its charts, median: {size}", value=float(np.median(charted)))

    canvas.fit()
    frames = _frames_until_settled()
    for step_number, notches in enumerate([0.5] * 25 + [-0.5] * 25):
        frames.append(until_painted(partial(user.wheel, QPointF(300, 200), notches)))
        x, y = canvas.camera.centre
        step = [(x, y), (x + 10 * notches / canvas.camera.zoom, y)]
        frames.append(until_painted(partial(user.drag, step, button=Qt.MouseButton.MiddleButton)))
        if step_number % 5 == 0:
            frames += _frames_until_settled()
    frames += _frames_until_settled()
    work = f"Pan and zoom, a frame, 95th percentile: {size}"
    yield Timing(work=work, value=float(np.percentile(frames, 95)), target=16)


def _frames_until_settled() -> list[float]:
    """The times of the frames in which the outlines catch up once the camera has stopped."""
    time.sleep(0.1)
    frames = []
    while True:
        start = time.perf_counter()
        QApplication.processEvents()
        frames.append(1000 * (time.perf_counter() - start))
        if len(frames) > 3 and max(frames[-3:]) < _IDLE_MS:
            return [frame for frame in frames if frame >= _IDLE_MS]


def until_painted(act: Callable[[], object]) -> float:
    """Milliseconds from an act until the window has been laid out and painted again."""
    start = time.perf_counter()
    act()
    QApplication.processEvents()
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    show(timings())
