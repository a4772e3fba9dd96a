"""Burns a patient's details into a picture, in a typeface that the detector was not trained on."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from xcyt.arrays import Pixels


@dataclass(frozen=True, kw_only=True)
class Caption:
    text: str = "TEST, Patient QX-4471"
    size_px: int = 20
    ink: tuple[int, int, int] = (0, 0, 0)
    plate: tuple[int, int, int] | None = None
    degrees: float = 0


def captioned(pixels: Pixels, caption: Caption, seed: int = 0) -> tuple[Pixels, Pixels]:
    """A JPEG's copy with the caption at a random place, and each pixel's letter, counted from 1."""
    font, text = ImageFont.load_default(caption.size_px), caption.text
    size = round(font.getlength(text)) + 8, round(1.3 * caption.size_px)
    ink, numbers = Image.new("L", size), Image.new("L", size)
    for index, letter in enumerate(text):
        one = Image.new("L", size)
        ImageDraw.Draw(one).text((4 + font.getlength(text[:index]), 0), letter, 255, font)
        ink.paste(255, mask=one)
        numbers.paste(index + 1, mask=one.point(lambda cover: 255 * (cover > 63)))
    plate = Image.new("L", size, 255).rotate(caption.degrees, expand=True)
    ink = ink.rotate(caption.degrees, Image.Resampling.BICUBIC, expand=True)
    picture = Image.fromarray(pixels)
    room = np.subtract(picture.size, ink.size).clip(0)
    x, y = np.random.default_rng(seed).integers(room + 1).tolist()
    if caption.plate:
        picture.paste(caption.plate, (x, y), plate)
    picture.paste(caption.ink, (x, y), ink)
    letters = Image.new("L", picture.size)
    letters.paste(numbers.rotate(caption.degrees, expand=True), (x, y))
    picture.save(saved := io.BytesIO(), "JPEG", quality=90)
    return np.array(Image.open(saved)), np.array(letters)


def letters_left(letters: Pixels, before: Pixels, after: Pixels) -> float:
    """The share of the letters of which over a third is as it was."""
    same = (before == after).all(axis=2)
    return float(np.mean([same[letters == n].mean() > 1 / 3 for n in np.unique(letters)[1:]]))
