"""Draws what cameras and people burn into pictures: captions, scale bars, arrows and rings."""

import string
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from xcyt.arrays import Pixels

_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif-Bold", "DejaVuSansMono", "STIXGeneral")
_CHARACTERS = list(string.ascii_letters + 3 * string.digits + 4 * "0O8o " + "DBQ69µ%/:.*#@•")
_INKS = [(255, 0, 0), (255, 255, 0), (0, 255, 0), (0, 0, 255), (0, 255, 255), (255, 0, 255)]


def burn_in(pixels: Pixels, rng: Generator, *, size_px: float) -> tuple[Pixels, Pixels]:
    """A copy with one to three random marks, and how far out of 255 they cover each pixel.

    Args:
        size_px: The usual height of a letter.
    """
    picture = Image.fromarray(pixels)
    cover = Image.new("L", picture.size)
    for _ in range(rng.integers(1, 4)):
        mask = Image.new("L", picture.size)
        draw = (_caption, _caption, _caption, _bar, _arrow, _arrow, _ring)[rng.integers(7)]
        place = complex(*rng.uniform(0, picture.size))
        draw(ImageDraw.Draw(mask), place, size_px * rng.lognormal(0, 0.5), rng)
        ink = _ink(rng)
        if rng.random() < 0.25:
            backing = _backing(mask, rng)
            picture.paste((0, 0, 0) if sum(ink) > 380 else (255, 255, 255), mask=backing)
            cover.paste(255, mask=backing)
        picture.paste(ink, mask=mask)
        cover.paste(255, mask=mask)
    return np.array(picture), np.array(cover)


def _ink(rng: Generator) -> tuple[int, ...]:
    kind = rng.random()
    if kind < 0.45:
        return (int(60 * rng.random() ** 3),) * 3
    if kind < 0.6:
        return (255, 255, 255)
    pure = np.array(_INKS[rng.integers(len(_INKS))])
    return tuple((pure * rng.uniform(0.5, 1.3) + rng.uniform(0, 30, 3)).clip(0, 255).astype(int))


def _backing(mask: Image.Image, rng: Generator) -> Image.Image:
    """A plate behind a mark, or a border round it."""
    side = 1 + 2 * int(rng.integers(1, 4))
    grown = cv2.dilate(np.array(mask), np.ones((side, side), np.uint8))
    x, y, width, height = cv2.boundingRect(grown)
    if rng.random() < 0.5 and width * height < grown.size / 4:
        grown[y : y + height, x : x + width] = 255
    return Image.fromarray(grown)


def _caption(pen: ImageDraw.ImageDraw, place: complex, size: float, rng: Generator) -> None:
    text = "".join(rng.choice(_CHARACTERS, rng.choice([1, 2, 5, 9, 14])))
    font = _font(_FONTS[rng.integers(len(_FONTS))], 3 * max(3, round(1.3 * size / 3)))
    thickening = round(size / 24) if rng.random() < 0.3 else 0
    pen.text((place.real, place.imag), text, 255, font, anchor="mm", stroke_width=thickening)


def _bar(pen: ImageDraw.ImageDraw, place: complex, size: float, rng: Generator) -> None:
    half = size * rng.uniform(0.5, 5) * (1 if rng.random() < 0.85 else 1j)
    pen.line(_points(place - half, place + half), 255, max(1, round(size * rng.uniform(0.08, 0.7))))


def _arrow(pen: ImageDraw.ImageDraw, place: complex, size: float, rng: Generator) -> None:
    back = size * np.exp(2j * np.pi * rng.random())
    wing, notch = 1j * back * rng.uniform(0.3, 0.65), back * rng.choice([0.7, 1, 1])
    pen.polygon(_points(place, place + back + wing, place + notch, place + back - wing), 255)
    if rng.random() < 0.75:
        shaft = _points(place + 0.6 * back, place + rng.uniform(1.8, 4) * back)
        pen.line(shaft, 255, max(1, round(size * rng.uniform(0.1, 0.5))))


def _ring(pen: ImageDraw.ImageDraw, place: complex, size: float, rng: Generator) -> None:
    reach = size * rng.uniform(0.5, 3) * complex(1, rng.uniform(0.7, 1.3))
    shape = pen.ellipse if rng.random() < 0.6 else pen.rectangle
    shape(_points(place - reach, place + reach), outline=255, width=int(rng.integers(1, 6)))


def _points(*places: complex) -> list[tuple[float, float]]:
    return [(place.real, place.imag) for place in places]


@cache
def _font(name: str, size_px: int) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)
