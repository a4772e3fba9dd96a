"""The ten features of Street, Wolberg and Mangasarian (Proc. SPIE 1905, 1993).

A contour is the measuring snake's: an even number of points about four cohort pixels apart.
"""

import cv2
import numpy as np

from xcyt.arrays import Floats, Floats32
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings

_TEXTURE_INSET_PX = 1.5
_CONCAVE_PX = 0.4
_STATIONS = 8


def shape_features(contours: Rings) -> dict[str, Floats]:
    """The nine features that (m, n) contours have without their picture."""
    points = contours - contours.mean(axis=1, keepdims=True)
    behind, ahead = np.roll(points, 1, axis=1), np.roll(points, -1, axis=1)
    radii = np.abs(points)
    perimeter = np.abs(ahead - points).sum(axis=1)
    area = np.abs((points.conj() * ahead).imag.sum(axis=1)) / 2
    roughness = np.abs(radii - (np.roll(radii, 1, axis=1) + np.roll(radii, -1, axis=1)) / 2)
    chords = ahead - behind
    depths = (chords.conj() * (points - behind)).imag / np.maximum(np.abs(chords), 1)
    concave = depths > _CONCAVE_PX
    return {
        "radius": radii.mean(axis=1),
        "perimeter": perimeter,
        "area": area,
        "smoothness": roughness.sum(axis=1) / perimeter,
        "compactness": perimeter**2 / (4 * np.pi * area) - 1,
        "concavity": 2 * (depths * concave).mean(axis=1),
        "concave_points": concave.mean(axis=1),
        "symmetry": _symmetry(points),
        "fractal_dimension": _fractal_dimension(points),
    }


def texture(grey: Floats32, rings: Rings) -> Floats:
    """The standard deviation of each picture's grey values within its ring."""
    inner = rings - _TEXTURE_INSET_PX * geometry.normals(rings) - (0.5 + 0.5j)
    polygons = np.rint(geometry.as_points(inner) * 16).astype(np.int32)
    masks = np.zeros(grey.shape, np.uint8)
    deviations = np.empty(len(grey))
    for index, (picture, mask, polygon) in enumerate(zip(grey, masks, polygons, strict=True)):
        cv2.fillPoly(mask, [polygon], 1, shift=4)
        deviations[index] = cv2.meanStdDev(picture, mask=mask)[1][0, 0]
    return deviations


def _symmetry(points: Rings) -> Floats:
    half = points.shape[1] // 2
    chords = points[:, half:] - points[:, :half]
    longest = np.abs(chords).argmax(axis=1)[:, None]
    axis = np.take_along_axis(chords, longest, axis=1)
    turned = (points - np.take_along_axis(points, longest, axis=1)) / axis
    x, y = turned.real, turned.imag
    run, rise = np.roll(x, -1, axis=1) - x, np.roll(y, -1, axis=1) - y
    difference = total = 0.0
    for station in (np.arange(_STATIONS) + 0.5) / _STATIONS:
        crosses = (x <= station) != (x + run <= station)
        heights = crosses * (y + (station - x) * rise / np.where(crosses, run, 1))
        difference += np.abs(heights.sum(axis=1))
        total += np.abs(heights).sum(axis=1)
    return np.asarray(2 * difference / total)


def _fractal_dimension(points: Rings) -> Floats:
    strides = np.arange(1, max(points.shape[1] // 4, 2) + 1)
    lengths = [np.abs(np.roll(points, -k, axis=1) - points).sum(axis=1) / k for k in strides]
    rulers = np.log(strides) - np.log(strides).mean()
    return np.asarray(-rulers @ np.log(lengths) / (rulers @ rulers))
