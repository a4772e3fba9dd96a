"""Brings deep samples to the eight bits that the cohort was measured in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from xcyt.arrays import Pixels
from xcyt.errors import InputError

_CAMERA_DEPTHS = (8, 10, 12, 14, 16)
_DIMMEST_BACKGROUND = 0.4
"""As a share of the full range. Below it a picture is too dark to show how deep it is."""
_OVERLAY_WHITE = 255 << 8
"""Software draws its scale bars and captions at the top of all 16 bits, whatever the camera's."""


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
