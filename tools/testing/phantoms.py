"""Nuclei of known geometry, painted exactly."""

import cv2
import numpy as np

from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Outline

_SUPERSAMPLING = 8
_BACKGROUND, _NUCLEUS = 225, 110


def shape(
    radius: float,
    *,
    centre: complex = 64.3 + 63.6j,
    aspect: float = 1.0,
    lobes: int = 0,
    depth: float = 0.0,
    degrees: float = 0.0,
) -> Outline:
    """A circle, stretched at constant area, with lobes whose depth is a share of the radius."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    ellipse = np.sqrt(aspect) * np.cos(angles) + 1j * np.sin(angles) / np.sqrt(aspect)
    lobed = radius * (1 + depth * np.cos(lobes * angles)) * ellipse
    return geometry.as_points(centre + lobed * np.exp(1j * np.radians(degrees)))


def painted(
    *outlines: Outline, side: int = 128, chromatin: float = 0.0, noise: float = 0.0
) -> Field:
    """A square field at the cohort's scale, with these nuclei dark on light.

    Args:
        chromatin: The standard deviation of the grain inside them, in grey levels.
        noise: That of the camera's noise, everywhere.
    """
    fine = np.zeros((side * _SUPERSAMPLING,) * 2, np.uint8)
    for outline in outlines:
        # `fillPoly` also paints the pixels that the line touches: half a fine pixel too far.
        ring = geometry.as_complex(outline) * _SUPERSAMPLING
        corners = geometry.as_points(ring - geometry.normals(ring) / 2) - 0.5
        cv2.fillPoly(fine, [np.rint(corners * 16).astype(np.int32)], 255, shift=4)
    sharp = cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
    cover = cv2.GaussianBlur(sharp.astype(np.float64), (0, 0), 0.6) / 255
    random = np.random.default_rng(0)
    grain = cv2.GaussianBlur(random.normal(size=cover.shape), (0, 0), 1.0)
    inside = _NUCLEUS + chromatin * grain / grain.std()
    grey = _BACKGROUND + cover * (inside - _BACKGROUND) + random.normal(0, noise, cover.shape)
    pixels = np.repeat(np.rint(grey).clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)
    return Field(pixels=pixels, cohort_px_per_px=1.0)
