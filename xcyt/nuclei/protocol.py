"""The measuring protocol: the 1990 greedy snake, run from fixed starts."""

import cv2
import numpy as np

from xcyt.arrays import Floats32, Ints
from xcyt.nuclei import geometry
from xcyt.nuclei.geometry import Rings

SCORE_SD = 2.0
"""The error that the protocol leaves in the plane's score."""

STARTS = 8
SPACING_PX = 4.3
MARGIN_PX = 6
_IMAGE_WEIGHT = 1.2
_SWEEPS = 8
_FLAT = 2.0
_STEPS = np.array([0, -1, 1], np.float32)[:, None]


def contours(grey: Floats32, rings: Rings) -> tuple[Rings, Ints]:
    """The snakes of (m, side, side) pictures: all their points, and how many each has."""
    start = np.arange(STARTS)
    perimeters = geometry.sides(rings).sum(axis=1, keepdims=True)
    pairs = np.floor(perimeters / (2 * SPACING_PX) + (start + 0.5) / STARTS).astype(np.intp)
    counts = 2 * np.maximum(pairs, 3).ravel()
    run = np.repeat(np.arange(len(counts)), counts)
    first = counts.cumsum() - counts
    index = np.arange(len(run))
    nucleus = run // STARTS
    turn = (index - first[run]) / counts[run] + (run % STARTS) * 0.618
    place = turn % 1 * rings.shape[1]
    low = place.astype(np.intp)
    near, far = rings[nucleus, low], rings[nucleus, (low + 1) % rings.shape[1]]
    points = near + (far - near) * (place - low)
    grid = ((start * 3 % STARTS + 0.5) + 1j * (start * 5 % 7 + 0.5)) / STARTS
    shift = grid[run % STARTS]
    points = np.round(points - shift) + shift
    ahead, behind = index + 1, index - 1
    ahead[first + counts - 1], behind[first] = first, first + counts - 1
    centres = geometry.centres(rings)
    edges = _radial_edges(grey, centres)
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    cx, cy = centres.real.astype(np.float32)[nucleus], centres.imag.astype(np.float32)[nucleus]
    top = (nucleus * grey.shape[1]).astype(np.float32)
    r = np.hypot(x - cx, y - cy)
    restless = np.ones(len(x), bool)
    for half in range(2 * _SWEEPS):
        i = 2 * np.flatnonzero(restless[half % 2 :: 2]) + half % 2
        if not len(i):
            continue
        if half % 2 == 0 or half == 1:
            gaps = np.hypot(x - x[behind], y - y[behind])
            spacing = (np.add.reduceat(gaps, first) / counts).astype(np.float32)
        a, b = ahead[i], behind[i]
        xs, ys = x[i] + _STEPS, y[i] + _STEPS
        gap = np.sqrt((xs - x[b]) ** 2 + ((ys - y[b]) ** 2)[:, None]).reshape(9, -1)
        radius = np.sqrt((xs - cx[i]) ** 2 + ((ys - cy[i]) ** 2)[:, None]).reshape(9, -1)
        edge = cv2.remap(
            edges,
            np.tile(xs - 0.5, (3, 1)),
            np.repeat(np.clip(ys - 0.5, 0, grey.shape[1] - 1) + top[i], 3, axis=0),
            cv2.INTER_LINEAR,
        )
        energy = _scaled(np.abs(gap - spacing[run[i]]), 1e-3)
        energy += _scaled(np.abs(radius - (r[a] + r[b]) / 2), 1e-3)
        energy -= _IMAGE_WEIGHT * _scaled(edge, _FLAT)
        best = energy.argmin(axis=0)
        restless[i] = False
        moved = np.flatnonzero(best)
        j, best = i[moved], best[moved]
        x[j] += _STEPS[best % 3, 0]
        y[j] += _STEPS[best // 3, 0]
        r[j] = radius[best, moved]
        restless[j] = restless[a[moved]] = restless[b[moved]] = True
    return x + 1j * y.astype(np.float64), counts


def _scaled(energy: Floats32, least: float) -> Floats32:
    return np.asarray(energy / np.maximum(np.ptp(energy, axis=0), least))


def _radial_edges(grey: Floats32, centres: Rings) -> Floats32:
    side = grey.shape[1]
    stacked = grey.reshape(-1, side)
    gx = cv2.Sobel(stacked, cv2.CV_32F, 1, 0, scale=1 / 8).reshape(grey.shape)
    gy = cv2.Sobel(stacked, cv2.CV_32F, 0, 1, scale=1 / 8).reshape(grey.shape)
    across = np.arange(side) + 0.5
    x = (across - centres.real[:, None]).astype(np.float32)[:, None, :]
    y = (across - centres.imag[:, None]).astype(np.float32)[:, :, None]
    edges = (gx * x + gy * y) / np.sqrt(x * x + (y * y + 1e-6))
    edges[:, [0, -1]] = 0
    return np.asarray(edges.reshape(-1, side))
