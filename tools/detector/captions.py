"""What a caption, a scale bar and arrows do to detection, drawn otherwise than in training."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import draw

from tools.detector.examples import label_image
from tools.detector.scoring import best_matches
from xcyt.arrays import Bools, Floats, Pixels
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.detector import detect

_INKS = ((0, 0, 0), (0, 0, 0), (255, 255, 255), (220, 0, 0), (255, 255, 0), (0, 0, 160))


class Effect(NamedTuple):
    """Numbers of counted nuclei.

    Attributes:
        clear: Those of the bare picture that no mark touches.
        kept: Those of them that still count.
        inked: Those of the captioned picture that are over a tenth ink.
    """

    clear: int
    kept: int
    inked: int


def captioned(pixels: Pixels, seed: int) -> tuple[Pixels, Bools]:
    """A copy with a label, a scale bar and two arrows burnt in, and where the ink lies."""
    rng = np.random.default_rng(seed)
    height, width = pixels.shape[:2]
    size = round(width * rng.uniform(0.025, 0.06))
    mask = Image.new("L", (width, height))
    pen, font = ImageDraw.Draw(mask), ImageFont.load_default(size)
    pen.text((10, 8), "OBOE 0089 06/08/2026", 255, font, stroke_width=seed % 2)
    pen.text((width - 20, height - size), "80 um", 255, font, anchor="rd")
    pen.rectangle((width - 5 * size, height - 0.9 * size, width - 20, height - 0.6 * size), 255)
    cover = np.array(mask)
    for tip in rng.uniform(0.2, 0.8, (2, 2)) * (width, height):
        tail = tip + 1.6 * size * rng.choice([-1, 1], 2)
        start, end = tail.astype(int).tolist(), tip.astype(int).tolist()
        cv2.arrowedLine(cover, start, end, 255, max(2, size // 6), cv2.LINE_AA, tipLength=0.35)
    picture = Image.fromarray(pixels)
    picture.paste(_INKS[seed % len(_INKS)], mask=Image.fromarray(cover))
    return np.array(picture), cover > 127


def effect(pixels: Pixels, seed: int) -> Effect:
    """Detect in a picture with and without marks, and compare."""
    marked, ink = captioned(pixels, seed)
    before, after = _counted(pixels), _counted(marked)
    clear = [outline for outline in before if _inked(outline, ink) == 0]
    matches = best_matches(clear, label_image(after, ink.shape))
    return Effect(
        clear=len(clear),
        kept=sum(overlap > 0.5 for _, overlap in matches),
        inked=sum(_inked(outline, ink) > 0.1 for outline in after),
    )


def _counted(pixels: Pixels) -> list[Floats]:
    return [nucleus.outline for nucleus in detect(Field(pixels=pixels)) if not nucleus.excluded]


def _inked(outline: Floats, ink: Bools) -> float:
    return float(ink[draw.polygon(outline[:, 1] - 0.5, outline[:, 0] - 0.5, ink.shape)].mean())
