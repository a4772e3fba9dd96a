"""How a specimen is stained and photographed."""

from dataclasses import dataclass

import cv2
import numpy as np

from xcyt.arrays import Floats32, Pixels

COHORT_UM_PER_PX = 0.31
"""The nominal pixel of the cohort's camera."""

Colour = tuple[float, float, float]
"""The red, green and blue, out of 255, that a layer of ordinary thickness lets through."""


@dataclass(frozen=True, kw_only=True)
class Stain:
    """The colour that each part takes. Cells vary between the two colours of cytoplasm."""

    nucleus: Colour
    nucleolus: Colour
    cytoplasm: tuple[Colour, Colour]
    red_cell: Colour
    fluid: Colour


PAPANICOLAOU = Stain(
    nucleus=(132, 126, 174),
    nucleolus=(135, 70, 115),
    cytoplasm=((166, 202, 214), (178, 196, 218)),
    red_cell=(236, 196, 190),
    fluid=(222, 234, 238),
)
GIEMSA = Stain(
    nucleus=(122, 66, 152),
    nucleolus=(125, 130, 205),
    cytoplasm=((150, 148, 200), (178, 160, 204)),
    red_cell=(204, 182, 196),
    fluid=(226, 216, 238),
)
HAEMATOXYLIN_EOSIN = Stain(
    nucleus=(124, 88, 160),
    nucleolus=(140, 60, 130),
    cytoplasm=((228, 172, 208), (212, 170, 212)),
    red_cell=(232, 124, 140),
    fluid=(244, 222, 234),
)


@dataclass(frozen=True, kw_only=True)
class Microscope:
    """A laboratory's stain, optics and camera.

    Attributes:
        stain_depth: Multiplies every optical density.
        exposure: Multiplies the light; at 1 bare glass is just short of white.
        blur_um: The standard deviation of the objective's point spread.
        noise: The camera's, in grey levels on bare glass.
    """

    um_per_px: float = COHORT_UM_PER_PX
    stain: Stain = PAPANICOLAOU
    stain_depth: float = 1.0
    exposure: float = 1.0
    blur_um: float = 0.2
    noise: float = 1.6
    grey: bool = False
    jpeg_quality: int | None = None


def density(colour: Colour) -> Floats32:
    """The optical density of a layer of this colour."""
    return -np.log(np.asarray(colour, dtype=np.float32) / 255)


def photograph(
    densities: Floats32, microscope: Microscope, *, oversampling: int, rng: np.random.Generator
) -> Pixels:
    """The picture of a slide whose optical densities are given on a grid finer than the camera."""
    light = np.exp(-microscope.stain_depth * densities)
    spread = microscope.blur_um / microscope.um_per_px * oversampling
    height, width = (side // oversampling for side in light.shape[:2])
    seen = cv2.resize(
        cv2.GaussianBlur(light, (0, 0), spread), (width, height), interpolation=cv2.INTER_AREA
    )
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    seen *= (1 - 0.015 * (x**2 + y**2))[..., None]
    grain = microscope.noise * np.sqrt(seen) * rng.standard_normal(seen.shape, dtype=np.float32)
    levels = 247 * microscope.exposure * seen + grain
    if microscope.grey:
        levels[:] = levels.mean(axis=2, keepdims=True)
    pixels: Pixels = levels.round().clip(0, 255).astype(np.uint8)
    if microscope.jpeg_quality is None:
        return pixels
    quality = [cv2.IMWRITE_JPEG_QUALITY, microscope.jpeg_quality]
    _, encoded = cv2.imencode(".jpg", pixels[..., ::-1], quality)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), dtype=np.uint8)
