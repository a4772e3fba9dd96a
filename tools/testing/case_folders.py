"""A case's folder with any mix of good pictures, bad ones and other files."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from xcyt.imaging.reader import read_field

Writer = Callable[..., object]
"""Given a path, and a number that makes its picture unlike the others."""

SMEAR = read_field(str(files("xcyt.sample_images") / "benign.png")).pixels
NOISE = np.random.default_rng(0).bytes(3000)


def picture(kind: str) -> Writer:
    def write(path: Path, shift: int = 0) -> None:
        Image.fromarray(SMEAR[255:435, 180 + shift : 420 + shift]).save(path, kind)

    return write


def mask(path: Path, _: int = 0) -> None:
    labels = np.zeros((180, 240), np.uint16)
    labels[20:40, 30:50], labels[60:80, 90:115] = 1, 2
    Image.fromarray(labels).save(path, "PNG")


def content(data: bytes) -> Writer:
    return lambda path, _=0: path.write_bytes(data)


GOOD = {
    "{}.png": picture("PNG"),
    "{}.JPG": picture("JPEG"),
    "{}.webp": picture("WEBP"),
    "{}.HEIC": picture("JPEG"),
    "{}.ppm": picture("PPM"),
    "{}": picture("TIFF"),
    "{}.txt": picture("PNG"),
    "deeper/{}.bmp": picture("BMP"),
}
BAD = {
    "{}.jpeg": content(b"\xff\xd8\xff" + NOISE),
    "{}.tif": content(b""),
    "{}.heic": content(b"not what it says"),
    "{}.dng": content(NOISE),
    "{}.svs": content(NOISE),
    "{}.unknown": content(NOISE),
    ".{}.HEIC.icloud": content(b"bplist00" + NOISE),
}
OTHER = {
    "{}.csv": content(b"a,b\n"),
    "{}.pdf": content(b"%PDF" + NOISE),
    "{}.notes": content("Müller".encode("utf-16")),
    "{}_mask.png": mask,
    ".{}.png": picture("PNG"),
}
KINDS = GOOD | BAD | OTHER


def fill(case: Path, kinds: Sequence[str]) -> tuple[list[Path], list[str], list[str]]:
    """Write a file of each kind. Returns their paths, and the names of the good and the bad."""
    (case / "deeper").mkdir(parents=True)
    paths = [case / kind.format(f"file{'abcdefgh'[at]}") for at, kind in enumerate(kinds)]
    for at, (kind, path) in enumerate(zip(kinds, paths, strict=True)):
        KINDS[kind](path, 9 * at)
    good = sorted(path.name for path, kind in zip(paths, kinds, strict=True) if kind in GOOD)
    bad = [path.name for path, kind in zip(paths, kinds, strict=True) if kind in BAD]
    return paths, good, bad


def mixed(seed: int) -> list[str]:
    """A good kind, one that is no picture, and up to three of any sort."""
    random = np.random.default_rng(seed)
    pools = [GOOD, OTHER, *[KINDS] * (seed % 4)]
    return [str(random.choice(list(pool))) for pool in pools]
