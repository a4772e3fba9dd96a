"""Label images: one whole number for each nucleus, and 0 between them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from skimage.draw import polygon
from skimage.measure import find_contours, label, regionprops

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.reader import is_tiff, open_picture
from xcyt.imaging.tiff import only_plane, samples_of
from xcyt.nuclei.formats.shapes import Shapes, check_count, imported
from xcyt.nuclei.nucleus import Nucleus

_SPECK_PX = 4
_NOT_LABELS = "it is a picture, not a label image with a number for each nucleus and 0 between them"


def read_labels(path: Path, field: Field | None) -> Shapes:
    """Outline each connected patch of one number, so that a plain mask is read as well."""
    labels = _numbers(path)
    height, width = labels.shape
    if field is not None and (width, height) != (field.width, field.height):
        raise InputError(
            f"it is {width} × {height} pixels, but {field.name or 'the field'} is "
            f"{field.width} × {field.height}"
        )
    patches, count = label(labels, connectivity=1, return_num=True)
    areas = np.bincount(patches.ravel())
    background_is_zero = areas[0] > 0 and areas[0] >= areas.max() / 10
    if not background_is_zero or (count and np.median(areas[1:]) <= _SPECK_PX / 2):
        raise InputError(_NOT_LABELS)
    check_count(count)
    return [shape for patch in regionprops(patches) for shape in _outlined(patch)]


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


def _numbers(path: Path) -> NDArray[Any]:
    with path.open("rb") as file:
        if is_tiff(file):
            with tifffile.TiffFile(file) as tiff:
                samples = samples_of(only_plane(tiff))
        else:
            samples = np.atleast_3d(np.asarray(open_picture(file)))
    labels = samples[..., 0]
    coloured = samples.shape[2] > 2 and (samples[..., 1:3] != samples[..., :1]).any()
    if coloured or (labels.dtype.kind == "f" and (labels != labels.round()).any()):
        raise InputError(_NOT_LABELS)
    return labels.astype(np.int32)


def _outlined(patch: Any) -> Shapes:
    if patch.area <= _SPECK_PX:
        return [None]
    top, left, *_ = patch.bbox
    rows_columns = max(find_contours(np.pad(patch.image_filled, 1), 0.5), key=len)
    # The padding adds a pixel, and a pixel's centre is half a pixel in from its corner.
    return imported([rows_columns[:, ::-1] + (left - 0.5, top - 0.5)])
