"""Times the reading and writing of pictures and outlines.

python -m tools.benchmarks.files
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from PIL import Image

from tools.benchmarks.timing import Timing, milliseconds, show
from tools.build.samples import FOLDER
from xcyt.errors import InputError
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines, write_outlines
from xcyt.nuclei.nucleus import Nucleus
from xcyt.tables.reading import read_table


def timings() -> Iterator[Timing]:
    with TemporaryDirectory() as name:
        yield from _pictures_and_outlines(Path(name))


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


if __name__ == "__main__":
    show(timings())
