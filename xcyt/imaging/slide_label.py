"""The scanner's photograph of a slide's label. It can name the patient, so it is never stored."""

from pathlib import Path

import numpy as np
import openslide
from PIL import Image
from tifffile import TiffFile

from xcyt.arrays import Pixels
from xcyt.imaging.decoding import check_size, first_bytes, on_white, reading

_NAMES = ("label", "macro")
"""A macro picture is of the whole glass, on which the label can be seen."""


def read_label(path: Path) -> Pixels | None:
    """The label, or else the picture of the whole glass; None if the file has neither.

    Raises:
        InputError: The picture is damaged.
    """
    with reading(path):
        if openslide.OpenSlide.detect_format(path) not in (None, "generic-tiff"):
            with openslide.OpenSlide(path) as slide:
                pictures = slide.associated_images
                return next((on_white(pictures[n]) for n in _NAMES if n in list(pictures)), None)
        if first_bytes(path, 2) not in (b"II", b"MM"):
            return None
        with TiffFile(path) as tiff:
            for name in _NAMES:
                for page in (s.keyframe for s in tiff.series[1:] if name in s.name.lower()):
                    check_size(page.imagewidth, page.imagelength)
                    pixels = page.asarray()
                    colours_last = np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels
                    return on_white(Image.fromarray(colours_last))
    return None
