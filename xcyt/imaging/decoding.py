"""Shared by the image readers: the size limit, transparency, depth, and errors that name a file.

Deep samples are brought to the eight bits that the cohort was measured in.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from xcyt.arrays import Pixels
from xcyt.errors import InputError

MOST_PIXELS = 120_000_000
"""The largest field. Microscope cameras reach about 50 megapixels, with pixel shifting."""

_LONGEST_SIDE = 32_000
"""OpenCV samples pictures with 16-bit coordinates."""

TOO_LARGE = (
    f"a field may have at most {MOST_PIXELS // 10**6} megapixels, and {_LONGEST_SIDE:,} on a side"
)

_CAMERA_DEPTHS = (8, 10, 12, 14, 16)
_DIMMEST_BACKGROUND = 0.4
"""As a share of the full range. Below it a picture is too dark to show how deep it is."""
_OVERLAY_WHITE = 255 << 8
"""Software draws its scale bars and captions at the top of all 16 bits, whatever the camera's."""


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


def eight_bit_image(
    samples: NDArray[Any],
    *,
    bit_depth: int | None,
    orientation: int = 1,
    premultiplied: bool = False,
) -> Image.Image:
    """(height, width, channels) as Pillow would hold them, their orientation not yet applied.

    Two or four channels end in opacity, which has its own range.
    """
    colours = 1 if samples.shape[2] < 3 else 3
    colour, opacity = samples[..., :colours], samples[..., colours:]
    pixels = to_eight_bits(colour, true_depth(colour, bit_depth))
    if opacity.size:
        opacity = to_eight_bits(opacity, _least_depth(opacity.max()))
        on_white = np.minimum(pixels, opacity) + (255 - opacity)
        pixels = on_white if premultiplied else np.dstack([pixels, opacity])
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return image


def to_eight_bits(samples: NDArray[Any], bit_depth: int) -> Pixels:
    """Drop the low bits, and stretch nothing. What exceeds the depth is white."""
    if samples.dtype == np.uint8:
        return samples
    return np.asarray(np.minimum(samples >> (bit_depth - 8), 255), np.uint8)


def true_depth(colour: NDArray[Any], stated: int | None) -> int:
    """How many bits the camera fills: those stated, unless the samples exceed them.

    Raises:
        InputError: The samples are not whole numbers of 8 or 16 bits, or are too dark to tell.
    """
    if colour.dtype == np.uint8:
        return 8
    if colour.dtype != np.uint16:
        raise InputError(
            f"its samples are {colour.dtype.name}, which has no set white level; "
            "save it with 8 or 16 bits"
        )
    brightest, some = colour.max(), colour[::4, ::4]
    # White around a scan, a mark drawn on a picture or a hot pixel is far above its background.
    rest = some[some < _OVERLAY_WHITE]
    if rest.size and 0 < (level := np.percentile(rest, 98)) < (int(brightest) + 1) / 4:
        brightest, some = level, rest
    depth = _least_depth(brightest)
    if stated and stated >= depth:
        return stated
    background = float(np.percentile(some, 99))
    if depth < 16 and background < _DIMMEST_BACKGROUND * 2**depth:
        raise InputError(
            f"it is stored in 16 bits but has no bright background (level {background:.0f}), so "
            "its true depth is unclear; give the camera's bit depth in the profile"
        )
    return depth


def _least_depth(brightest: float) -> int:
    return next(depth for depth in _CAMERA_DEPTHS if depth >= int(brightest).bit_length())
