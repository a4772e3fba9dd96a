"""The ten features of Street, Wolberg and Mangasarian (Proc. SPIE 1905, 1993).

A contour is a ring with an even number of points, a few of the cohort's pixels apart. Where the
paper leaves a definition open, `docs/measurement.md` gives the evidence for the one chosen.
"""

import cv2
import numpy as np

from xcyt.arrays import Floats, Floats32, Pixels
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings
from xcyt.nuclei.measurement.names import FEATURES

_TEXTURE_INSET_PX = 3.0
_PERPENDICULARS = 5
_RULERS = np.array([1 / 32, 1 / 16, 1 / 8, 1 / 4])
"""As shares of the perimeter."""


def ten_features(contours: Rings, textures: Floats) -> Floats:
    """(m, 10) features of (m, n) contours with some area, given their textures."""
    points = contours - contours.mean(axis=1, keepdims=True)
    behind, ahead = np.roll(points, 1, axis=1), np.roll(points, -1, axis=1)
    radii = np.abs(points)
    perimeter = np.abs(ahead - points).sum(axis=1)
    area = geometry.signed_areas(points)
    neighbours = (np.roll(radii, 1, axis=1) + np.roll(radii, -1, axis=1)) / 2
    # The area between a point and its neighbours' chord, positive where it lies inside.
    dents = ((ahead - behind).conj() * (points - behind)).imag / 2
    concave = dents > 1e-6
    columns = {
        "radius": radii.mean(axis=1),
        "texture": textures,
        "perimeter": perimeter,
        "area": area,
        "smoothness": np.abs(radii - neighbours).sum(axis=1) / perimeter,
        "compactness": perimeter**2 / (4 * np.pi * area) - 1,
        "concavity": (dents * concave).mean(axis=1) / 2,
        "concave_points": concave.mean(axis=1) / 2,
        "symmetry": _symmetry(points),
        "fractal_dimension": _fractal_dimension(points),
    }
    return np.stack([columns[name] for name in FEATURES], axis=1)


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
    polygons = np.rint((geometry.as_points(inner) - 0.5) * 16).astype(np.int32)
    masks = np.zeros(pictures.shape, np.uint8)
    deviations = np.empty(len(pictures))
    for index, (picture, mask, polygon) in enumerate(zip(pictures, masks, polygons, strict=True)):
        cv2.fillPoly(mask, [polygon], 1, shift=4)
        deviations[index] = cv2.meanStdDev(picture, mask=mask)[1][0, 0]
    return deviations


def _symmetry(points: Rings) -> Floats:
    """How unequal the two halves of a perpendicular to the major axis are, over their mean.

    The axis goes through the centre, along the longest chord between opposite points.
    """
    points = points - geometry.centres(points)[:, None]
    near, far = np.split(points, 2, axis=1)
    longest = np.abs(far - near).argmax(axis=1, keepdims=True)
    turned = points * np.exp(-1j * np.angle(np.take_along_axis(far - near, longest, axis=1)))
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


def _fractal_dimension(points: Rings) -> Floats:
    """The downward slope of log perimeter against log ruler length."""
    strides = np.maximum(_RULERS * points.shape[1], 1)
    whole = strides.astype(int)
    coast = {
        stride: np.abs(np.roll(points, -stride, axis=1) - points).sum(axis=1) / stride
        for stride in {*whole, *whole + 1}
    }
    lengths = [
        coast[stride] + part * (coast[stride + 1] - coast[stride])
        for stride, part in zip(whole, strides - whole, strict=True)
    ]
    rulers = np.log(_RULERS) - np.log(_RULERS).mean()
    return np.asarray(-(rulers[:, None] * np.log(lengths)).sum(axis=0) / (rulers @ rulers))
