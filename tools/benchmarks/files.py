"""Times pictures, outlines and a batch.

python -m tools.benchmarks.files
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import tifffile
from PIL import Image

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.build.samples import FOLDER, SAMPLES
from tools.smear import COHORT_UM_PER_PX, Microscope, render
from xcyt.errors import InputError
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines, write_outlines
from xcyt.nuclei.nucleus import Nucleus
from xcyt.tables.reading import read_table


def timings() -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield from _pictures_and_outlines(folder)
        yield from _batches(folder)


def _pictures_and_outlines(folder: Path) -> Iterator[Timing]:
    sample = read_field(FOLDER / "malignant.png")
    large = replace(sample, pixels=np.tile(sample.pixels, (7, 7, 1))[:4000, :5000])
    Image.fromarray(large.pixels).save(folder / "large.jpg", quality=92)
    tifffile.imwrite(folder / "large.tif", large.pixels.astype(np.uint16) << 4)
    stack = np.stack([large.pixels[:1536, :2048]] * 9)
    tifffile.imwrite(folder / "stack.ome.tif", stack, metadata={"axes": "ZYXS"})
    for work, path in (
        ("Find the sharpest of nine 3-megapixel planes", folder / "stack.ome.tif"),
        (f"Read a {sample.width}×{sample.height} PNG", FOLDER / "malignant.png"),
        ("Read a 20-megapixel JPEG", folder / "large.jpg"),
        ("Read a 20-megapixel 12-bit TIFF", folder / "large.tif"),
    ):
        yield Timing(work=work, value=milliseconds(partial(read_field, path), repeats=3))

    outline = read_outlines(FOLDER / "malignant.geojson").nuclei[0].outline
    centred = outline - outline.min(axis=0)
    for count in (500, 5000):
        places = 50 * np.column_stack(np.divmod(np.arange(count), 75))
        nuclei = [Nucleus(outline=centred + place) for place in places]
        path = folder / "outlines.geojson"
        write = partial(write_outlines, path, nuclei, large)
        read = partial(read_outlines, path, large)
        for verb, run, target in (("Write", write, 600 / 3), ("Read", read, 1000 / 3)):
            took, held_to = milliseconds(run, repeats=3), target if count == 5000 else None
            yield Timing(work=f"{verb} {count:,} outlines", value=took, target=held_to)

    write_outlines(path, [Nucleus(outline=centred + at / 1000) for at in range(4000)], large)
    nested = [Nucleus(outline=centred * (1 + at / 500) - at / 25) for at in range(20_000)]
    write_outlines(folder / "nested.geojson", nested, large)
    (folder / "lists.geojson").write_bytes(b"[]," * 80_000_000)
    (folder / "column.csv").write_bytes(b"1\n" * 60_000_000)
    for work, refuse in (
        ("4,000 overlapping outlines", partial(read_outlines, path)),
        ("20,000 nested outlines", partial(read_outlines, folder / "nested.geojson")),
        ("240 MB of empty lists as GeoJSON", partial(read_outlines, folder / "lists.geojson")),
        ("a 120 MB table of one column", partial(read_table, folder / "column.csv")),
    ):
        took = milliseconds(partial(_refused, refuse), repeats=1)
        yield Timing(work=f"Refuse {work}", value=took, target=1000)


def _refused(read: Callable[[], object]) -> None:
    with suppress(InputError):
        read()
        raise AssertionError("it was accepted")


def _batches(folder: Path) -> Iterator[Timing]:
    originals = [folder / f"{name}.png" for name in SAMPLES]
    for path, (specimen, seed) in zip(originals, SAMPLES.values(), strict=True):
        sized = replace(specimen, width_um=640 * COHORT_UM_PER_PX, height_um=480 * COHORT_UM_PER_PX)
        Image.fromarray(render(sized, Microscope(), seed)[0]).save(path)
    for count in (100, 1000):
        cases = folder / str(count)
        cases.mkdir()
        for number in range(count):
            shutil.copy(originals[number % len(originals)], cases / f"{number}.png")
        seconds, memory = _batch(cases)
        work = f"Batch of {count:,} fields of 640×480 on two cores"
        yield Timing(work=f"{work}, a field", value=1000 * seconds / count, target=1000 / 30)
        yield Timing(work=f"{work}, peak memory", value=memory / 1e6, unit="MB")


def _batch(cases: Path) -> tuple[float, int]:
    """The command's seconds from launch to exit, and the most that all its processes held."""
    command = [sys.executable, "-c", "from xcyt.app.cli.main import main; main()", "batch"]
    command += [str(cases), "-o", f"{cases}.csv", "--profile", "wisconsin", "--jobs", "2"]
    start, memory = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as batch:
        while batch.poll() is None:
            with suppress(psutil.NoSuchProcess):
                held = sum(each.memory_info().rss for each in (batch, *batch.children()))
                memory = max(memory, held)
            time.sleep(0.1)
        if batch.returncode or "could not" in batch.stdout.read():
            raise RuntimeError("the batch failed")
    return time.perf_counter() - start, memory


if __name__ == "__main__":
    show(timings())
