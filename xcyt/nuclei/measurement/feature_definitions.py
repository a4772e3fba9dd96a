"""What is measured on a nucleus. A new feature is one function, and one line of `FEATURES`.

The first ten are those of Street, Wolberg and Mangasarian (Proc. SPIE 1905, 1993). A contour is a
ring with an even number of points, a few of the cohort's pixels apart. Where the paper leaves a
definition open, `docs/evidence/measurement.md` gives the evidence for the one chosen.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from xcyt.arrays import Floats, Floats32, Pixels
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings

_TEXTURE_INSET_PX = 3.0
_PERPENDICULARS = 5
_RULERS = np.array([1 / 32, 1 / 16, 1 / 8, 1 / 4])
"""As shares of the perimeter."""


class Contours:
    """(m, n) contours, each centred on 0, with the quantities that several features use."""

    def __init__(self, contours: Rings) -> None:
        self.points = points = contours - contours.mean(axis=1, keepdims=True)
        behind, ahead = geometry.ahead(points, -1), geometry.ahead(points)
        self.radii = np.abs(points)
        self.perimeter: Floats = np.abs(ahead - points).sum(axis=1)
        self.area = geometry.signed_areas(points)
        # The area between a point and its neighbours' chord, positive where it lies inside.
        self.dents: Floats = ((ahead - behind).conj() * (points - behind)).imag / 2
        self.concave = self.dents > 1e-6


@dataclass(frozen=True, kw_only=True)
class Feature:
    """How to measure one feature, by one of two kinds of function, and its unit.

    Attributes:
        of_shape: Takes m contours and returns (m,) values. It is averaged over the snake's runs.
        of_pixels: Takes m grey pictures and the ring in each, and returns (m,) values.
        length_power: 1 for a length, 2 for an area, 0 for a value that has no size.
    """

    of_shape: Callable[[Contours], Floats] | None = None
    of_pixels: Callable[[Floats32, Rings], Floats] | None = None
    length_power: int = 0

    def unit(self, length: str) -> str:
        """The feature's unit where lengths are in `length`, such as "µm²"; empty if it has none."""
        return ("", length, f"{length}²")[self.length_power]

    def in_field_units(self, value: float, field: Field) -> tuple[float, str]:
        """A measured value and its unit: in microns if the field's scale is known, else pixels."""
        side = (field.um_per_px or 1) / (field.cohort_px_per_px or 1)
        return value * side**self.length_power, self.unit("µm" if field.um_per_px else "px")


def as_grey(pixels: Pixels) -> Floats32:
    """The mean of red, green and blue, which fits the cohort's textures better than luma."""
    return np.asarray(cv2.transform(pixels.astype(np.float32), np.full((1, 3), 1 / 3)))


def texture(pictures: Floats32, rings: Rings) -> Floats:
    """The standard deviation of each picture's grey values inside its ring.

    The rim is left out: it is blurred into the background, and would measure the contrast with
    that instead of the chromatin.
    """
    inset = np.minimum(_TEXTURE_INSET_PX, geometry.radii(rings) / 3)
    inner = rings - inset * geometry.normals(rings)
    # One picture below another, since a call for each would keep threads waiting on one another.
    count, height, width = pictures.shape
    polygons = np.rint((geometry.as_points(inner) - 0.5) * 16).astype(np.int32)
    polygons[..., 1] += 16 * height * np.arange(count, dtype=np.int32)[:, None]
    mask = np.zeros((count * height, width), np.uint8)
    cv2.fillPoly(mask, list(polygons), 1, shift=4)
    inside = mask.view(np.bool_).reshape(pictures.shape)
    return np.asarray(pictures.std(axis=(1, 2), dtype=np.float64, where=inside))


def _smoothness(contours: Contours) -> Floats:
    """How much each radius differs from the mean of its neighbours, over the perimeter."""
    radii = contours.radii
    neighbours = (geometry.ahead(radii, -1) + geometry.ahead(radii)) / 2
    return np.asarray(np.abs(radii - neighbours).sum(axis=1) / contours.perimeter)


def _symmetry(contours: Contours) -> Floats:
    """How unequal the two halves of a perpendicular to the major axis are, over their mean.

    The axis goes through the centre, along the longest chord between opposite points.
    """
    points = contours.points - geometry.centres(contours.points)[:, None]
    half = points.shape[1] // 2
    chords = points[:, half:] - points[:, :half]
    longest = chords[np.arange(len(chords)), np.abs(chords).argmax(axis=1), None]
    turned = points * np.exp(-1j * np.angle(longest))
    closed = np.concatenate([turned, turned[:, :1]], axis=1)
    x = closed.real - closed.real.min(axis=1, keepdims=True)
    x *= _PERPENDICULARS / x.max(axis=1, keepdims=True)
    stations = np.arange(_PERPENDICULARS) + 0.5
    passed = x > stations[:, None, None]
    station, contour, side = np.nonzero(passed[..., 1:] != passed[..., :-1])
    x0, x1 = x[contour, side], x[contour, side + 1]
    y0, y1 = closed.imag[contour, side], closed.imag[contour, side + 1]
    heights = y0 + (y1 - y0) * (stations[station] - x0) / (x1 - x0)
    perpendicular = contour * _PERPENDICULARS + station
    difference = np.abs(np.bincount(perpendicular, heights))
    mean = np.maximum(np.bincount(perpendicular, np.abs(heights)) / 2, 1e-9)
    return np.asarray((difference / mean).reshape(-1, _PERPENDICULARS).mean(axis=1))


def _fractal_dimension(contours: Contours) -> Floats:
    """The downward slope of log perimeter against log ruler length."""
    points = contours.points
    strides = np.maximum(_RULERS * points.shape[1], 1)
    whole = strides.astype(int).tolist()
    coast = {
        stride: np.abs(geometry.ahead(points, stride) - points).sum(axis=1) / stride
        for stride in {*whole, *(stride + 1 for stride in whole)}
    }
    lengths = [
        coast[stride] + part * (coast[stride + 1] - coast[stride])
        for stride, part in zip(whole, strides - whole, strict=True)
    ]
    rulers = np.log(_RULERS) - np.log(_RULERS).mean()
    return np.asarray(-(rulers[:, None] * np.log(lengths)).sum(axis=0) / (rulers @ rulers))


FEATURES = {
    "radius": Feature(of_shape=lambda c: c.radii.mean(axis=1), length_power=1),
    "texture": Feature(of_pixels=texture),
    "perimeter": Feature(of_shape=lambda c: c.perimeter, length_power=1),
    "area": Feature(of_shape=lambda c: c.area, length_power=2),
    "smoothness": Feature(of_shape=_smoothness),
    "compactness": Feature(of_shape=lambda c: c.perimeter**2 / (4 * np.pi * c.area) - 1),
    "concavity": Feature(of_shape=lambda c: (c.dents * c.concave).mean(axis=1) / 2),
    "concave_points": Feature(of_shape=lambda c: c.concave.mean(axis=1) / 2),
    "symmetry": Feature(of_shape=_symmetry),
    "fractal_dimension": Feature(of_shape=_fractal_dimension),
}
"""By the name under which each is stored and exported. A stored name never changes its meaning."""


def shape_features(contours: Rings) -> dict[str, Floats]:
    """By name, the (m,) values of each feature of shape, for (m, n) contours with some area."""
    shared = Contours(contours)
    return {name: each.of_shape(shared) for name, each in FEATURES.items() if each.of_shape}


def pixel_features(pictures: Floats32, rings: Rings) -> dict[str, Floats]:
    """By name, the (m,) values of each feature of the pixels that the rings enclose."""
    return {name: f.of_pixels(pictures, rings) for name, f in FEATURES.items() if f.of_pixels}
