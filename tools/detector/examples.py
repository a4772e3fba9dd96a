"""Training examples: a picture, its nuclei and their types, and how far each label is trusted."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import draw

from tools.detector.datasets import Labelled, Labels, median_diameter
from tools.detector.nucls import CELL_TYPES, BoxedField
from tools.detector.synthetic import random_smear
from xcyt.arrays import Floats, Ints, Pixels

TYPES = ("epithelial", "inflammatory", "stromal", "other")
"""In the order of the network's channels. A nucleus of no known type is numbered one more."""

_MODEL_LABELS = Path(__file__).with_name("model_labels.json")
_LEAST_DIAMETER_PX = 24
"""Fields of smaller nuclei are enlarged, so that crops are nearly always cut by shrinking."""
_TIGHT_OUTLINE, _TIGHT_BOX = 0.85, 0.94
"""NuCLS's outlines and boxes run loose. These shrink them to the other sets' convention."""
_FEWEST_IN_A_DUCT = 5
"""Benign epithelium is under 1% of NuCLS, so the fields that have it are a source apart."""
_UNMARKED_RIM_PX = 16
"""NuCLS leaves out most nuclei that a field's edge cuts."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Example:
    """A picture to learn from. `types` and `trust` are indexed by the numbers in `labels`.

    Attributes:
        diameter_px: That of the median nucleus.
        centrality: 255 at the heart of each nucleus, falling to 0 at its edge.
        known: How surely, out of 255, each pixel's label is right.
        types: Places in `TYPES`.
        trust: How far each outline is to be copied, from 0 to 1.
    """

    source: str
    diameter_px: float
    pixels: Pixels
    labels: Labels
    centrality: Pixels
    known: Pixels
    types: Ints
    trust: Floats


def real_example(field: Labelled) -> Example:
    """An outlined field as an example. Only smears' nuclei get types, which are model-labelled."""
    zoom = max(1.0, _LEAST_DIAMETER_PX / field.diameter_px)
    enlarged = cv2.resize(field.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    pixels, labels = np.asarray(enlarged, np.uint8), _enlarged(field.labels, zoom)
    if field.data_set == "bttfa":
        types = _cervical_types(field)
    else:
        types = ["epithelial" if field.data_set == "cytology" else "unknown"] * field.labels.max()
    return _example(field.data_set, pixels, labels, types, field.diameter_px * zoom)


def boxed_example(field: BoxedField) -> Example:
    """A NuCLS field as an example, in which a nucleus with only a box is the ellipse within it."""
    outlines = [
        _tightened(field.labels == number) if number and number in field.labels else _ellipse(box)
        for number, box in zip(field.numbers, field.boxes, strict=True)
    ]
    labels = label_image(outlines, field.labels.shape)
    diameter_px = median_diameter(labels)
    types = [CELL_TYPES[name] for name in field.classes]
    # Some nuclei went unmarked, so bare tissue is less sure than a marked nucleus.
    known = np.zeros(labels.shape, np.uint8)
    left, top, right, bottom = (field.annotated + _UNMARKED_RIM_PX * np.r_[1, 1, -1, -1]).clip(0)
    known[int(top) : int(bottom), int(left) : int(right)] = 70
    known[ndimage.maximum_filter(labels, 7) > 0] = 255
    source = "ducts" if field.classes.count("epithelial") >= _FEWEST_IN_A_DUCT else "nucls"
    return replace(
        _example(source, field.pixels, labels, types, diameter_px),
        known=known,
        trust=np.r_[0, np.where(field.numbers > 0, 0.4, 0.15)],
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


def red_cell_example(reference_data: Path) -> Example:
    """A real field of pale red cells and burst cells on bare glass, with no nucleus to find."""
    path = reference_data / "cytology" / "images" / "lobular_csf_mgg_x15000_y15000.png"
    pixels = np.array(Image.open(path).convert("RGB"))
    return _example("red cells", pixels, np.zeros(pixels.shape[:2], np.int16), [], 34)


def synthetic_example(seed: int) -> Example:
    """The rendered smear with this seed."""
    pixels, outlines, types, diameter_px = random_smear(seed)
    labels = label_image(outlines, pixels.shape[:2])
    return _example("synthetic", pixels, labels, types, median_diameter(labels) or diameter_px)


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


def _example(
    source: str, pixels: Pixels, labels: Labels, types: Sequence[str], diameter_px: float
) -> Example:
    return Example(
        source=source,
        diameter_px=diameter_px,
        pixels=pixels,
        labels=labels,
        centrality=_centrality(labels),
        known=np.full(labels.shape, 255, np.uint8),
        types=np.array([(*TYPES, "unknown").index(name) for name in ("unknown", *types)]),
        trust=np.ones(len(types) + 1),
    )


def _cervical_types(field: Labelled) -> list[str]:
    """Epithelial if alone in broad cytoplasm, inflammatory if small and on bare glass."""
    light = field.pixels.min(axis=2)
    stained = (light < 0.88 * np.percentile(light, 97)) & (field.labels == 0)
    areas = np.bincount(field.labels.ravel())
    usual_area = np.pi * field.diameter_px**2 / 4
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    around = 1.7 * field.diameter_px * np.array([np.sin(turns), np.cos(turns)])
    types = ["unknown"] * (len(areas) - 1)
    numbers = np.flatnonzero(areas[1:]) + 1
    centres = np.array(ndimage.center_of_mass(field.labels > 0, field.labels, numbers))
    for number, centre in zip(numbers, centres, strict=True):
        alone = (np.hypot(*(centres - centre).T) < 2.5 * field.diameter_px).sum() == 1
        share = ndimage.map_coordinates(stained, centre[:, None] + around, order=0).mean()
        if share > 0.8 and alone and areas[number] > 0.7 * usual_area:
            types[number - 1] = "epithelial"
        elif share < 0.25 and areas[number] < usual_area:
            types[number - 1] = "inflammatory"
    return types


def _tightened(mask: np.ndarray) -> Floats:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(contours, key=len)[:, 0] + 0.5
    return np.asarray(outline.mean(axis=0) + _TIGHT_OUTLINE * (outline - outline.mean(axis=0)))


def _ellipse(box: Floats) -> Floats:
    corner, far_corner = box.reshape(2, 2)
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    return np.asarray((corner + far_corner + _TIGHT_BOX * (far_corner - corner) * circle) / 2)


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
