"""Makes crops look as if other laboratories had stained and photographed them."""

from functools import cache

import cv2
import numpy as np
import torch
from numpy.random import Generator
from skimage.color import hed_from_rgb, rgb_from_hed
from torch import Tensor
from torch.nn import functional

from xcyt.arrays import Bools, Pixels

_STRENGTH = 0.45
_HAEMATOXYLIN = np.array([1.15, 1.35, 0.5], np.float32)
"""Its density in red, green and blue, over the mean of the three."""


def overstain(pixels: Pixels, nuclear: Bools, rng: Generator) -> Pixels:
    """A section in which every nucleus is as solid and dark as a lymphocyte's.

    Heavy haematoxylin does this, and poor fixation also clears the cytoplasm. Only a nucleus's
    size, shape and neighbours then tell its type.
    """
    density = -np.log((pixels.astype(np.float32) + 1) / 256)
    mask = nuclear.astype(np.float32)
    if rng.random() < 0.5:
        around = (2.5 * cv2.GaussianBlur(mask, (0, 0), rng.uniform(4, 9))).clip(max=1)
        density *= 1 - rng.uniform(0.2, 0.7) * around[..., None]
    depth = max(rng.uniform(0.9, 1.7), 1.5 * float(np.median(density.mean(axis=2))))
    uneven = cv2.GaussianBlur(rng.standard_normal(mask.shape, np.float32), (0, 0), 4)
    dye = depth * _HAEMATOXYLIN * rng.lognormal(0, 0.12, 3) * np.exp(2.2 * uneven)[..., None]
    # Marked outlines run loose, and a nucleus is darkest at its heart.
    cover = rng.uniform(0.4, 0.9) * cv2.GaussianBlur(mask, (0, 0), rng.uniform(1.5, 3.5)) ** 2
    density += cover[..., None] * (dye - density)
    return np.asarray(255 * np.exp(-density), np.uint8)


def restain(pixels: Tensor) -> Tensor:
    """(count, 3, height, width) from 0 to 1, each with its own dyes, optics and camera."""
    count, _, height, width = pixels.shape

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape)

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(count, 1, 1, 1).uniform_(low, high)

    def sometimes(chance: float) -> Tensor:
        return uniform(0, 1) < chance

    def drift(cells: int) -> Tensor:
        return functional.interpolate(normal(1, cells, cells), (height, width), mode="bilinear")

    amount = _STRENGTH * uniform(0.2, 1.2)
    density = -pixels.clamp(min=0.02).log()
    # Haematoxylin and eosin each come stronger or weaker (Tellez et al., Med Image Anal 2019).
    to_dyes, from_dyes = _dyes().unbind()
    dyes = torch.einsum("nihw,ij->njhw", density, to_dyes) * (0.4 * amount * normal(3, 1, 1)).exp()
    density = torch.where(sometimes(0.5), torch.einsum("nihw,ij->njhw", dyes, from_dyes), density)
    # Any dyes: the colours keep their relations but change in hue and saturation.
    darkness = density.mean(dim=1, keepdim=True)
    colour = density - darkness
    mixing = normal(3, 3) * amount[..., 0] * torch.where(sometimes(0.2), 1.0, 0.25)[..., 0]
    colour = colour * (0.4 * amount * normal(1, 1, 1)).exp()
    colour = colour + torch.einsum("nij,njhw->nihw", mixing, colour)
    density = ((darkness + colour) * (0.15 * amount * normal(3, 1, 1)).exp()).clamp(min=0)
    # Depth of staining, its contrast, and its unevenness across the slide.
    mean = density.mean(dim=(1, 2, 3), keepdim=True) + 0.2
    density = mean * (density / mean + 1e-4) ** (0.22 * amount * normal(1, 1, 1)).exp()
    density = density * (0.7 / mean) ** (amount * uniform(0, 1))
    density = density * (amount * (0.35 * normal(1, 1, 1) + 0.12 * drift(5))).exp()
    # The lamp, and a camera that may have been balanced on the background.
    background = density.amin(dim=(2, 3), keepdim=True)
    density = density - background * sometimes(0.3) * uniform(0, 1.3)
    lamp = 0.12 * normal(1, 1, 1) + 0.05 * normal(3, 1, 1) + 0.04 * drift(3) - 0.03
    light = (amount * lamp - density).exp().clamp(max=1)
    # Some cameras raise the saturation and the exposure until two of the colours are clipped.
    grey = light.mean(dim=1, keepdim=True)
    vivid = uniform(1, 1.5) * (grey + uniform(1, 2.6) * (light - grey))
    light = torch.where(sometimes(0.1), vivid.clamp(0, 1), light)
    weights = (0.6 * normal(3, 1, 1)).softmax(dim=1)
    light = torch.where(sometimes(0.25), (light * weights).sum(dim=1, keepdim=True), light)
    # Optics from sharpened to soft, then noise.
    soft = _blurred(light)
    light = light + sometimes(0.5) * uniform(-1, 1) * (soft - light)
    light = torch.where(sometimes(0.08), _blurred(soft), light)
    grain = normal(1, height, width) + uniform(0, 1) * torch.randn(3, height, width)
    return (light + 0.03 * uniform(0, 1) ** 3 * grain).clamp(0, 1)


@cache
def _dyes() -> Tensor:
    matrices = [torch.from_numpy(matrix) for matrix in (hed_from_rgb, rgb_from_hed)]
    return torch.stack(matrices).float()


def _blurred(light: Tensor) -> Tensor:
    return functional.conv2d(
        functional.pad(light, [1] * 4, mode="replicate"), torch.full((3, 1, 3, 3), 1 / 9), groups=3
    )
