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


def eight_bit_image(
    samples: NDArray[Any], *, bit_depth: int | None, orientation: int
) -> Image.Image:
    """The samples as Pillow would hold them, with their EXIF orientation not yet applied."""
    pixels = _to_eight_bits(samples, bit_depth=bit_depth)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return image


def _to_eight_bits(samples: NDArray[Any], *, bit_depth: int | None) -> Pixels:
    """Drop the low bits of (height, width, channels) samples, and stretch nothing.

    Two or four channels end in opacity, which has its own range. `bit_depth` is how many of the
    16 bits the camera fills; where it is None, or the samples exceed it, they decide.
    """
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype != np.uint16:
        raise InputError(
            f"its samples are {samples.dtype.name}, which has no set white level; "
            "save it with 8 or 16 bits"
        )
    colours = 1 if samples.shape[2] < 3 else 3
    colour, opacity = samples[..., :colours], samples[..., colours:]
    if bit_depth is None or bit_depth < max(8, int(colour.max()).bit_length()):
        bit_depth = _depth_from_background(colour)
    pixels = np.empty(samples.shape, np.uint8)
    pixels[..., :colours] = colour >> (bit_depth - 8)
    if opacity.size:
        pixels[..., colours:] = opacity >> (_least_depth(opacity) - 8)
    return pixels


def _depth_from_background(colour: NDArray[np.uint16]) -> int:
    depth = _least_depth(colour)
    background = float(np.percentile(colour[::4, ::4], 99))
    if depth < 16 and background < _DIMMEST_BACKGROUND * 2**depth:
        raise InputError(
            f"it is stored in 16 bits but has no bright background (level {background:.0f}), so "
            "its true depth is unclear; give the camera's bit depth in the profile"
        )
    return depth


def _least_depth(samples: NDArray[np.uint16]) -> int:
    used = int(samples.max()).bit_length()
    return next(depth for depth in _CAMERA_DEPTHS if depth >= used)
