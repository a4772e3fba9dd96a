"""A whole slide, of which only the part that is asked for is ever read."""

import math
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import MOST_PIXELS, TOO_LARGE, fits_a_field, reading
from xcyt.imaging.field import Field, SlideRegion

SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".dcm", ".scn", ".bif", ".vms", ".svslide")
"""Beside these, a .tif or .tiff is a slide when it is a pyramid."""

_PIXELS_AT_ONCE = 4_000_000


def is_slide(path: str | Path) -> bool:
    """Whether a file is to be browsed as a whole slide, rather than taken as one field."""
    path = Path(path)
    if path.suffix.lower() not in (".tif", ".tiff"):
        return path.suffix.lower() in SLIDE_SUFFIXES
    from xcyt.imaging.pyramid import is_pyramid

    with suppress(InputError), reading(path):
        return is_pyramid(path)
    return False  # Reading it as a field will say what is wrong with it.


class Slide:
    """Safe to read from several threads. Positions count from the corner of the scanned part.

    Attributes:
        series: Shared by the files of one DICOM slide; empty for other formats.

    Raises:
        InputError: From any method, one line naming the file and the cause.
    """

    def __init__(self, path: str | Path) -> None:
        from xcyt.imaging.pyramid import open_pyramid

        self.path = Path(path)
        with reading(path):
            self.path.open("rb").close()  # OpenSlide does not say why a file would not open.
            self._pyramid = open_pyramid(self.path)
            self.width, self.height = self._pyramid.size
            if self.width * self.height > MOST_PIXELS * self._pyramid.downsamples[-1] ** 2:
                raise InputError("it has no reduced levels to browse by; export it as a pyramid")
        self.um_per_px = self._pyramid.scale.um_per_px
        self.scale_source = self._pyramid.scale.source
        self.series = self._pyramid.series

    def region(self, x: float, y: float, width: float, height: float) -> SlideRegion:
        """The whole pixels of a rectangle that lie on the slide, which may be none."""
        left, right = (min(max(round(edge), 0), self.width) for edge in (x, x + width))
        top, bottom = (min(max(round(edge), 0), self.height) for edge in (y, y + height))
        return SlideRegion(
            slide=self.path.name, x=left, y=top, width=right - left, height=bottom - top
        )

    def field(self, region: SlideRegion) -> Field:
        """A region at full resolution. It holds its own pixels, and needs the slide no more."""
        if not (region.width and region.height and fits_a_field(region.width, region.height)):
            raise InputError(
                f"{self.path}: {region.width:,} × {region.height:,} pixels cannot be one field "
                f"({TOO_LARGE}); frame a region of the slide"
            )
        return Field(
            pixels=self.read(region),
            name=f"{region.slide} at {region.x}, {region.y}",
            um_per_px=self.um_per_px,
            scale_source=self.scale_source,
            region=region,
        )

    def whole(self) -> Field:
        """All of a small slide as one field."""
        return self.field(self.region(0, 0, self.width, self.height))

    def overview(self, longest: int = 1024) -> Pixels:
        """All of the slide, at most `longest` pixels on its longer side."""
        downsample = max(self.width / longest, self.height / longest, 1)
        return self.read(self.region(0, 0, self.width, self.height), downsample)

    def read(self, region: SlideRegion, downsample: float = 1) -> Pixels:
        """A region made `downsample` times smaller, from the coarsest level that is fine enough."""
        # Scanners' levels are a hair over their nominal 4 or 16.
        level = sum(each <= downsample * 1.02 for each in self._pyramid.downsamples[1:])
        stored = self._pyramid.downsamples[level]
        width = max(1, round(region.width / downsample))
        height = max(1, round(region.height / downsample))
        stored_width = max(1, round(region.width / stored))
        rows_at_once = math.ceil(_PIXELS_AT_ONCE / (stored_width * downsample / stored))
        pixels = np.empty((height, width, 3), np.uint8)
        for row in range(0, height, rows_at_once):
            band = pixels[row : row + rows_at_once]
            top = region.y + round(row * downsample)
            stored_height = max(1, round(len(band) * downsample / stored))
            with reading(self.path):
                read = self._pyramid.read(level, region.x, top, stored_width, stored_height)
            band[:] = cv2.resize(read, (width, len(band)), interpolation=cv2.INTER_AREA)
        return pixels
