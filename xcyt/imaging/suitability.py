"""Tells a stained smear in bright field from pictures that must get no diagnosis.

A smear is seen by light that passes through it. So the light is even and shows between the cells,
nothing casts a shadow, and the small dark spots are nuclei, which every routine stain makes bluer
than whatever surrounds them, orange keratin included. A photograph breaks several of these at
once; an odd smear may break one.
"""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from xcyt.arrays import Floats32, Pixels
from xcyt.imaging.field import Field

_BLACK = 40
_DARKEST_GROUND = 65
_MOST_GLOW = 1.6
_LEAST_CONTRAST = 20
_FEWEST_MARKED_PIXELS = 12
_COARSEST_UM_PER_PX = 2.0
_STAINED = 0.8
"""Spots with less `_warmth_of_spots` than this are stained nuclei."""
_DARK = (
    "has a dark background, as fluorescence has. "
    "Use a well-lit, bright-field picture of a stained smear."
)

_judged: WeakKeyDictionary[Field, str | None] = WeakKeyDictionary()


def unsuitable(field: Field) -> str | None:
    """Why this picture can give no diagnosis, and what to do; None if it looks like a smear."""
    if field not in _judged:
        fault = _fault(field.pixels) or _too_coarse(field.um_per_px)
        _judged[field] = fault and f"{field.name or 'The picture'} {fault}"
    return _judged[field]


def unsuitable_slide(views: Iterable[Pixels], um_per_px: float | None) -> str | None:
    """Why a slide is not worth scanning, from a few views of it. The words follow its name."""
    return _too_coarse(um_per_px) or (_DARK if all(map(_is_dark_field, views)) else None)


def _too_coarse(um_per_px: float | None) -> str | None:
    if um_per_px is None or um_per_px <= _COARSEST_UM_PER_PX:
        return None
    return (
        f"has {um_per_px:.3g} µm a pixel, too coarse to measure a nucleus. "
        "Use a 20× or 40× objective, or correct the scale."
    )


def _fault(pixels: Pixels) -> str | None:
    small = shrunk(pixels, 512)
    middle = shrunk(_lit_middle(small), 170).astype(np.float32)
    if _is_dark_field(middle) and _is_dark_field(small):
        return _DARK
    if _is_blank(small):
        return "is blank. Use a field with cells in focus."
    if _is_photograph(middle):
        return (
            "does not look like a stained smear under a microscope. "
            "Use a bright-field picture of thinly spread cells."
        )
    return None


def shrunk(pixels: Pixels, longest: int) -> Pixels:
    """A copy at most `longest` pixels on its longer side, made quickly however large it was."""
    step = max(1, max(pixels.shape[:2]) // (2 * longest))
    pixels = pixels[::step, ::step]
    height, width = pixels.shape[:2]
    factor = min(1.0, longest / max(height, width))
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def _value(pixels: Pixels | Floats32) -> Floats32:
    """The brightest channel, in which even a deep stain lets some light through."""
    red, green, blue = np.moveaxis(pixels, 2, 0)
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.float32)


def _lit_middle(pixels: Pixels) -> Pixels:
    """The middle of what is lit, which leaves out the black surround of an eyepiece."""
    x, y, width, height = cv2.boundingRect((_value(pixels) > _BLACK).astype(np.uint8))
    if width == 0:
        return pixels
    return pixels[
        y + height // 6 : y + height - height // 6, x + width // 6 : x + width - width // 6
    ]


def _is_dark_field(pixels: Pixels | Floats32) -> bool:
    """Whether most of it is dark, or a little of it far outshines the rest."""
    median, ground, brightest = np.percentile(_value(pixels), [50, 85, 99.7])
    return bool(median < _DARKEST_GROUND or brightest > _MOST_GLOW * ground)


def _is_blank(pixels: Pixels) -> bool:
    grey = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (3, 3))
    darker_than_nearby = cv2.dilate(grey, np.ones((15, 15), np.uint8)) - grey
    return bool(np.count_nonzero(darker_than_nearby > _LEAST_CONTRAST) < _FEWEST_MARKED_PIXELS)


def _is_photograph(pixels: Floats32) -> bool:
    """Whether it shows two signs of a scene in reflected light, and no stained nuclei."""
    white = np.percentile(pixels.reshape(-1, 3), 98, axis=0)
    transmitted = ((pixels + 4) / (white + 4)).astype(np.float32)
    absorbed = -np.log(transmitted)
    warmth = _warmth_of_spots(absorbed)
    if warmth < _STAINED:
        return False
    red, green, blue = np.moveaxis(absorbed, 2, 0)
    light = _value(transmitted)
    nearby_light = cv2.dilate(light, np.ones((25, 25), np.uint8))
    # Keratin and red cells are orange too, but like glass they let nearly all the red through.
    opaque = np.median(light) < 0.88

    browns = opaque and np.mean(blue - np.maximum(red, green) > 0.15) > 0.02
    brown_spots = opaque and warmth > 1.05
    shadows = np.mean(light < 0.2) > 0.05
    dim = np.percentile(nearby_light, 10) < 0.7 or np.mean(light > 0.8) < 0.08
    return sum(map(bool, (browns, brown_spots, shadows, dim))) >= 2


def _warmth_of_spots(absorbed: Floats32) -> float:
    """The blue light that the darkest small spots absorb, over the red or green.

    Only what they add to their surroundings is counted. It is about 1 for shadows.
    """
    added = cv2.morphologyEx(absorbed, cv2.MORPH_TOPHAT, np.ones((11, 11), np.uint8))
    strength = added.sum(axis=2)
    red, green, blue = added[strength >= np.percentile(strength, 97)].mean(axis=0)
    return float(blue / max(red, green, 1e-6))
