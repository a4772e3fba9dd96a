"""Shared by the image readers: the size limit, transparency, and errors that name a file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from xcyt.arrays import Pixels
from xcyt.errors import InputError

MOST_PIXELS = 120_000_000
"""The largest field. Microscope cameras reach about 50 megapixels, with pixel shifting."""

_LONGEST_SIDE = 32_000
"""OpenCV samples pictures with 16-bit coordinates."""

TOO_LARGE = (
    f"a field may have at most {MOST_PIXELS // 10**6} megapixels, and {_LONGEST_SIDE:,} on a side"
)


def fits_a_field(width: int, height: int) -> bool:
    return width * height <= MOST_PIXELS and max(width, height) <= _LONGEST_SIDE


def check_size(width: int, height: int) -> None:
    """Refuse a picture from its header, before any memory is spent on it."""
    if not fits_a_field(width, height):
        raise InputError(f"it is {width:,} × {height:,} pixels, and {TOO_LARGE}")


def first_bytes(path: Path, count: int) -> bytes:
    """The start of an ordinary file; empty for anything else, or if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(count)
    return b""


def on_white(image: Image.Image) -> Pixels:
    """RGB pixels, with any transparency laid on white."""
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn whatever goes wrong while a file is decoded into one line that names it.

    Decoders meet damaged bytes with exceptions of nearly every type, hence the breadth.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"{name}: {' '.join(cause.split())}") from error
