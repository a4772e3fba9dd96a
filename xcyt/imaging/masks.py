"""Reads a mask or label image as whole numbers, and tells one from a picture of a smear."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xcyt.errors import InputError
from xcyt.imaging.reader import is_tiff, open_picture

_MOST_CHANGES = 0.15
"""Of neighbouring pixels that are both in objects, the share that may differ."""
NOT_LABELS = "it is a picture, not a label image with one number or colour for each nucleus"


def read_label_image(
    path: Path, check: Callable[[int, int], None] | None = None
) -> NDArray[np.int32]:
    """(height, width) numbers, one for each grey level or colour, with 0 for the background.

    The background is the lowest or the highest of them, whichever has more of the border.

    Args:
        check: Given the width and height, before any work on the pixels.

    Raises:
        InputError: It is a picture, not a mask.
    """
    with path.open("rb") as file:
        if is_tiff(file):
            from xcyt.imaging.tiff import only_plane

            samples = only_plane(file)
        else:
            samples = np.atleast_3d(np.asarray(open_picture(file)))
    if check:
        check(samples.shape[1], samples.shape[0])
    if samples.dtype.kind == "f" and (samples != samples.round()).any():
        raise InputError(NOT_LABELS)
    labels = samples[..., 0].astype(np.int32)
    for channel in range(1, 3 if samples.shape[2] > 2 else 1):
        labels = labels * 256 + samples[..., channel].astype(np.int32)
    if samples.shape[2] in (2, 4) and not samples[..., -1].all():
        labels = np.where(samples[..., -1] > 0, labels + 1, 0)

    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    ends = labels.min(), labels.max()
    background = max(ends, key=lambda value: np.count_nonzero(border == value))
    objects = labels != background
    within = objects[:, 1:] & objects[:, :-1]
    changes = np.count_nonzero(within & (labels[:, 1:] != labels[:, :-1]))
    blank_picture = ends[0] == ends[1] != 0
    if blank_picture or objects.mean() > 0.95 or changes > _MOST_CHANGES * within.sum():
        raise InputError(NOT_LABELS)
    return np.where(objects, labels - background, np.int32(0))
