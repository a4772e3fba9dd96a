"""Training examples: a picture, its nuclei, and how central each pixel is in its nucleus."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import draw

from tools.detector.datasets import Labelled, Labels
from tools.detector.synthetic import random_smear
from xcyt.arrays import Floats, Pixels

_MODEL_LABELS = Path(__file__).with_name("model_labels.json")
_LEAST_DIAMETER_PX = 24
"""Fields of smaller nuclei are enlarged, so that crops are nearly always cut by shrinking."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Example:
    source: str
    diameter_px: float
    pixels: Pixels
    labels: Labels
    centrality: Pixels


def real_example(field: Labelled) -> Example:
    zoom = max(1.0, _LEAST_DIAMETER_PX / field.diameter_px)
    pixels = cv2.resize(field.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    labels = _enlarged(field.labels, zoom)
    return Example(
        source=field.data_set,
        diameter_px=field.diameter_px * zoom,
        pixels=np.asarray(pixels, dtype=np.uint8),
        labels=labels,
        centrality=_centrality(labels),
    )


def model_labelled_fields(reference_data: Path) -> list[Labelled]:
    """Two Giemsa smears, rich in red cells and streaks, in which an earlier network found nuclei.

    Its outlines were kept where it was sure and what they held was violet and not drawn out.
    """
    fields = []
    for name, outlines in json.loads(_MODEL_LABELS.read_text()).items():
        path = reference_data / "cytology" / "images" / f"{name}.png"
        pixels = np.array(Image.open(path).convert("RGB"))
        labels = label_image(np.array(outlines), pixels.shape[:2])
        fields.append(Labelled(data_set="cytology", name=name, pixels=pixels, labels=labels))
    return fields


def synthetic_example(seed: int) -> Example:
    (pixels, outlines), diameter_px = random_smear(seed)
    labels = label_image(outlines, pixels.shape[:2])
    return Example(
        source="synthetic",
        diameter_px=diameter_px,
        pixels=pixels,
        labels=labels,
        centrality=_centrality(labels),
    )


def label_image(outlines: Iterable[Floats], shape: tuple[int, ...]) -> Labels:
    """Numbers the outlines' pixels from 1. A shared pixel goes to the one it lies deeper in."""
    labels = np.zeros(shape, np.int16)
    deepest = np.zeros(shape, np.float32)
    for number, outline in enumerate(outlines, start=1):
        rows, columns = draw.polygon(outline[:, 1] - 0.5, outline[:, 0] - 0.5, shape)
        if not len(rows):
            continue
        box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        mask = np.zeros(labels[box].shape, bool)
        mask[rows - rows.min(), columns - columns.min()] = True
        depth = _depth(mask)
        labels[box][depth > deepest[box]] = number
        deepest[box] = np.maximum(depth, deepest[box])
    return labels


def _enlarged(labels: Labels, zoom: float) -> Labels:
    """The labels on a finer grid, without the steps of the coarse one."""
    coarse = np.asarray(
        cv2.resize(labels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST_EXACT), np.int16
    )
    smooth = np.zeros_like(coarse)
    margin = round(2 * zoom)
    for number, box in enumerate(ndimage.find_objects(coarse), start=1):
        if box:
            wide = tuple(slice(max(0, side.start - margin), side.stop + margin) for side in box)
            share = cv2.GaussianBlur((coarse[wide] == number).astype(np.float32), (0, 0), zoom / 2)
            smooth[wide][share > 0.5] = number
    return smooth


def _centrality(labels: Labels) -> Pixels:
    """255 at the heart of each nucleus, falling to 0 at its edge, with one peak however long."""
    centrality = np.zeros(labels.shape, np.uint8)
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        if not box:
            continue
        mask = labels[box] == number
        offsets = np.argwhere(mask) - np.argwhere(mask).mean(axis=0)
        spread = offsets.T @ offsets / len(offsets) + np.eye(2) / 4
        distance2 = (offsets @ np.linalg.inv(spread) * offsets).sum(axis=1)
        heights = np.sqrt(_depth(mask)[mask] * np.exp(-distance2 / 1.5))
        centrality[box][mask] = 255 * (heights / heights.max()) ** 1.5
    return centrality


def _depth(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, 1).astype(np.uint8)
    return cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
