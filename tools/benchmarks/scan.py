"""Times `xcyt scan` beside OpenSlide's plain read and CellProfiler, on real and rendered slides.

python -m tools.benchmarks.scan [SLIDE...]

With no slide it takes those of XCYT_REFERENCE_DATA, and then rendered ones of growing size.
`tools.benchmarks.detect` says how to install CellProfiler and name its Python.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openslide
import psutil

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.evidence.rendered_slides import benign_patches
from tools.testing.slides import PATCH_PX, UM_PER_PX, placed_scan, write_slide
from xcyt.imaging.slide import Slide
from xcyt.workflows.scan import Scan, encode_scan

_REAL = ("slides/csf_pap.tif", "formats/CMU-1-Small-Region.svs")
_FIELD_PX = 1024
_ROUNDS = 3
_FIRST_RESULTS = """
import os, sys, xcyt
xcyt.scan(sys.argv[1], jobs=2, so_far=lambda scan: (scan.groups, scan.maps, os._exit(0)))
"""


def timings(paths: Sequence[Path] = ()) -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        for path in paths or [Path(os.environ["XCYT_REFERENCE_DATA"], each) for each in _REAL]:
            yield from _real(path, Path(name))
        if not paths:
            yield from _growing(Path(name))


def _real(path: Path, folder: Path) -> Iterator[Timing]:
    """Reads and scans take turns, so that both meet the same load."""
    rounds = [(_plain_read(path), *_scan(path)) for _ in range(_ROUNDS)]
    read, seconds, megabytes, nuclei = map(statistics.median, zip(*rounds, strict=True))
    work = f"Scan {path.name} ({nuclei:,.0f} nuclei)"
    yield Timing(
        work=work, value=seconds, unit="s", target=1.5 * read, peer="OpenSlide", peer_value=read
    )
    yield Timing(work="The same, with -o", value=_scan(path, "-o", folder / "a.json")[0], unit="s")
    yield Timing(work="Its peak memory", value=megabytes, unit="MB", target=1000)
    command = [sys.executable, "-c", _FIRST_RESULTS, str(path)]
    first = milliseconds(lambda: subprocess.run(command, check=True), repeats=_ROUNDS) / 1000
    yield Timing(work="From starting Python to the first groups", value=first, unit="s", target=2)
    if python := os.environ.get("XCYT_CELLPROFILER_PYTHON"):
        theirs = _cellprofiler(python, path)
        yield Timing(
            work=work,
            value=seconds,
            unit="s",
            target=theirs / 8,
            peer="CellProfiler",
            peer_value=theirs,
        )


def _fields(width: int, height: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    for y, x in product(range(0, height, _FIELD_PX), range(0, width, _FIELD_PX)):
        yield (x, y), (min(_FIELD_PX, width - x), min(_FIELD_PX, height - y))


def _plain_read(path: Path) -> float:
    """Seconds for `read_region` alone, with no start-up and no conversion to an array."""
    with openslide.OpenSlide(path) as slide:
        start = time.perf_counter()
        for corner, size in _fields(*slide.dimensions):
            slide.read_region(corner, 0, size)
        return time.perf_counter() - start


def _scan(path: Path, *options: object) -> tuple[float, float, int]:
    """The command's seconds from launch to exit, the most megabytes that it held, and its count."""
    command = [sys.executable, "-c", "from xcyt.app.cli.main import main; main()", "scan"]
    command += map(str, (path, "--json", "--jobs", 2, *options))
    start, memory = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while True:
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                printed, _ = process.communicate(timeout=0.05)
                return time.perf_counter() - start, memory / 1e6, json.loads(printed)["nuclei"]


def _cellprofiler(python: str, path: Path) -> float:
    """Half its processor time to outline every field: no reading, typing or measuring."""
    slide = Slide(path)
    diameter_px = round(5 / (slide.um_per_px or UM_PER_PX))
    command = [python, "-m", "tools.detector.peers", "--stream", str(diameter_px)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        assert peer.stdin is not None
        for corner, size in _fields(slide.width, slide.height):
            peer.stdin.write(np.array(size, np.int64).tobytes())
            peer.stdin.write(slide.read(slide.region(*corner, *size)).tobytes())
        return float(peer.communicate()[0]) / 2


def _growing(folder: Path) -> Iterator[Timing]:
    patches, before = benign_patches(1000, seed=0), None
    for count in (3, 10, 32):
        layout = np.random.default_rng(0).integers(len(patches), size=(count, count))
        side = count * PATCH_PX
        write_slide(folder / "a.tif", patches, layout, side=side, um_per_px=UM_PER_PX)
        seconds, megabytes, nuclei = _scan(folder / "a.tif")
        work = f"Scan a rendered slide of {side**2 / 1e6:,.0f} megapixels ({nuclei:,} nuclei)"
        yield Timing(work=work, value=seconds, unit="s", target=before and 10 * before)
        yield Timing(work="Its peak memory", value=megabytes, unit="MB", target=1000)
        before = seconds

    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 60 * math.sqrt(2 * 200_000), (200_000, 2))
    scan = placed_scan(centres, 30 * rng.lognormal(0, 0.1, len(centres)))

    def derived() -> object:
        anew = Scan(whole=scan.whole, um_per_px=scan.um_per_px, nuclei=scan.nuclei)
        return anew.groups, anew.maps, anew.adequacy

    yield Timing(work="Group, rank and map 200,000 nuclei", value=milliseconds(derived, repeats=3))
    yield Timing(work="Their scan, as it is kept", value=len(encode_scan(scan)) / 1e6, unit="MB")


if __name__ == "__main__":
    show(timings([Path(each) for each in sys.argv[1:]]))
