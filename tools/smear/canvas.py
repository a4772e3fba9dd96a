"""Optical densities on a pixel grid, painted with shapes and textures that are given in microns."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tools.smear.specimen import ANGLES
from xcyt.arrays import Floats, Floats32

_GRAIN_PX = 4.0
"""The size of a blob in the noise tile."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Patch:
    """A part of the slide. `x` and `y` give each pixel's offset from a centre, in microns."""

    densities: Floats32
    x: Floats32
    y: Floats32
    um_per_px: float

    def around(self, centre: Floats, reach_um: float) -> "Patch":
        """The part within reach of a point. It always holds a pixel, and shares this one's."""
        columns, rows = (
            _span(offsets.ravel(), at, reach_um)
            for offsets, at in zip((self.x, self.y), centre, strict=True)
        )
        return Patch(
            densities=self.densities[rows, columns],
            x=self.x[:, columns] - float(centre[0]),
            y=self.y[rows] - float(centre[1]),
            um_per_px=self.um_per_px,
        )

    def depth(self, radii: Floats) -> Floats32:
        """How far each pixel lies inside a shape about the centre; negative outside it."""
        edge = np.interp(np.arctan2(self.y, self.x), ANGLES, radii, period=2 * np.pi)
        return np.asarray(edge - np.hypot(self.x, self.y), dtype=np.float32)

    def cover(self, depth: Floats32, soft_um: float = 0.0) -> Floats32:
        """The share of each pixel that a shape covers, given its `depth`."""
        return np.asarray(depth / max(self.um_per_px, soft_um) + 0.5, np.float32).clip(0, 1)

    def spot(self, centre: ArrayLike, radius_um: float, soft_um: float = 0.0) -> Floats32:
        x, y = np.asarray(centre, dtype=np.float32)
        return self.cover(radius_um - np.hypot(self.x - x, self.y - y), soft_um)

    def noise(self, rng: np.random.Generator, blob_um: float, *, stretch: float = 1.0) -> Floats32:
        """Smooth noise of unit variance, fixed to the slide whatever the magnification."""
        turn = rng.uniform(0, 2 * np.pi)
        cos, sin = np.cos(turn), np.sin(turn)
        to_tile = np.array([[cos / stretch, sin / stretch], [-sin, cos]]) * _GRAIN_PX / blob_um
        corner = to_tile @ [self.x[0, 0], self.y[0, 0]] + rng.uniform(0, len(_tile()), 2)
        sampled = cv2.warpAffine(
            _tile(),
            np.column_stack([to_tile * self.um_per_px, corner]),
            (self.x.size, self.y.size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
        return np.asarray(sampled, dtype=np.float32)

    def add(self, *layers: tuple[Floats32, Floats32], defocus_um: float = 0.0) -> None:
        """Lay on each (thickness of every pixel, optical density of the dye)."""
        densities = np.sum([amount[..., None] * dye for amount, dye in layers], axis=0)
        if defocus_um:
            densities = cv2.GaussianBlur(densities, (0, 0), defocus_um / self.um_per_px)
        self.densities[:] += densities


def blank_slide(width_px: int, height_px: int, um_per_px: float) -> Patch:
    """Bare glass, with offsets measured from its top-left corner."""
    x, y = ((np.arange(n, dtype=np.float32) + 0.5) * um_per_px for n in (width_px, height_px))
    return Patch(
        densities=np.zeros((height_px, width_px, 3), np.float32),
        x=x[None, :],
        y=y[:, None],
        um_per_px=um_per_px,
    )


def _span(offsets: Floats32, at: float, reach: float) -> slice:
    start, stop = np.searchsorted(offsets, [at - reach, at + reach])
    return slice(min(start, len(offsets) - 1), stop + 1)


@cache
def _tile() -> Floats32:
    white = np.random.default_rng(0).standard_normal((512, 512))
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(512), np.fft.fftfreq(512)))
    tile = np.fft.irfft2(np.fft.rfft2(white) * np.exp(-2 * (frequency * _GRAIN_PX * 1.3) ** 2))
    return np.asarray(tile / tile.std(), dtype=np.float32)
