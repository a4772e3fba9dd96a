"""Label images and masks: one number or colour for each nucleus, on a plain background."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from scipy.ndimage import binary_fill_holes
from skimage.draw import polygon
from skimage.measure import find_contours, label, regionprops

from xcyt.arrays import Bools, Floats
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.masks import NOT_LABELS, read_label_image
from xcyt.nuclei.formats.shapes import NotNucleus, Shapes, check_count, check_picture_size, imported
from xcyt.nuclei.nucleus import Nucleus
from xcyt.nuclei.overlap import MOST_DEEP, TOO_DEEP

_SPECK_PX = 4


def read_labels(path: Path, field: Field | None) -> Shapes:
    """Outline each connected patch of one number, so that a plain mask is read as well."""
    labels = read_label_image(path, lambda width, height: check_picture_size(width, height, field))
    patches, count = label(labels, connectivity=1, return_num=True)
    if count and np.median(np.bincount(patches.ravel())[1:]) <= _SPECK_PX / 2:
        raise InputError(NOT_LABELS)
    check_count(count)
    regions = regionprops(patches)
    if sum(patches[region.slice].size for region in regions) > MOST_DEEP * patches.size:
        raise InputError(TOO_DEEP)
    shapes: Shapes = []
    for region in regions:
        (top, left, *_), mask = region.bbox, patches[region.slice] == region.label
        if mask.sum() <= _SPECK_PX:
            shapes.append(NotNucleus.SPECK)
        else:
            kind = str(labels[region.slice][mask][0])
            shapes += imported([_outline(mask, left, top)], kind=kind, traced=True)
    return shapes


def mask_outlines(mask: Bools, left: int, top: int) -> list[Floats]:
    """The outer outline of each patch of a mask whose corner is at `left`, `top`."""
    patches, count = label(mask, connectivity=1, return_num=True)
    check_count(count)
    return [
        _outline(patch.image, left + patch.bbox[1], top + patch.bbox[0])
        for patch in regionprops(patches)
    ]


def write_labels(path: Path, nuclei: Sequence[Nucleus], field: Field) -> None:
    """Number the pixels whose centres lie in each nucleus that is not left out."""
    is_png = path.suffix.lower() == ".png"
    wide = len(nuclei) > np.iinfo(np.uint16).max
    if wide and is_png:
        raise InputError(f"a PNG cannot number {len(nuclei):,} nuclei; save them as a .tif")
    labels = np.zeros((field.height, field.width), np.uint32 if wide else np.uint16)
    for number, nucleus in enumerate(nuclei, start=1):
        if nucleus.excluded is None:
            x, y = (nucleus.outline - 0.5).T
            labels[polygon(y, x, labels.shape)] = number
    if is_png:
        Image.fromarray(labels).save(path)
    else:
        tifffile.imwrite(path, labels, compression="zlib")


def _outline(patch: Bools, left: int, top: int) -> Floats:
    rows_columns = max(find_contours(np.pad(binary_fill_holes(patch), 1), 0.5), key=len)
    # The padding adds a pixel, and a pixel's centre is half a pixel in from its corner.
    return np.asarray(rows_columns[:, ::-1] + (left - 0.5, top - 0.5))
