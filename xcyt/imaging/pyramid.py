"""The stored levels of a whole slide, and the pixels in a rectangle of one of them."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Protocol

import numpy as np
import openslide
from tifffile import PHOTOMETRIC, TiffFile

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import on_white
from xcyt.imaging.scale import Scale, stated_scale
from xcyt.imaging.tiff import tiff_scale

_GENERIC_TIFF = "generic-tiff"


class Pyramid(Protocol):
    """A slide's levels, finest first.

    Attributes:
        size: The width and height of the scanned part, from whose corner all positions count.
        downsamples: How many full-resolution pixels one pixel of each level spans.
        series: The same for each of the files that one slide is spread over.
    """

    size: tuple[int, int]
    downsamples: Sequence[float]
    scale: Scale
    series: str

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        """`width` by `height` of the level's pixels, from the full-resolution point x, y."""


def is_pyramid(path: Path) -> bool:
    """Whether a TIFF is a scanner's, or holds reduced copies of a tiled picture."""
    vendor = openslide.OpenSlide.detect_format(path)
    if vendor != _GENERIC_TIFF:
        return vendor is not None
    with TiffFile(path) as tiff:
        pages = (page.aspage() for page in tiff.pages[1:])
        reduced = (page.is_tiled and page.is_reduced for page in pages)
        return any(reduced) or tiff.series[0].is_pyramidal


def open_pyramid(path: Path) -> Pyramid:
    try:
        slide = openslide.OpenSlide(path)
    except openslide.OpenSlideUnsupportedFormatError:
        raise InputError("it is not a whole slide that OpenSlide knows, or is cut short") from None
    except openslide.OpenSlideError as error:
        raise InputError(f"OpenSlide cannot read it: {error}") from error
    if slide.properties[openslide.PROPERTY_NAME_VENDOR] != _GENERIC_TIFF:
        x_um, y_um = (float(slide.properties.get(f"openslide.mpp-{axis}", 0)) for axis in "xy")
        return _ThroughOpenSlide(slide, stated_scale(x_um, y_um, "the slide scanner"))
    # For a plain TIFF, OpenSlide takes any dpi for a calibration and knows nothing of OME.
    with TiffFile(path) as tiff:
        if len(tiff.series[0].levels) > slide.level_count:
            return _OmePyramid(path)
        return _ThroughOpenSlide(slide, tiff_scale(tiff))


class _ThroughOpenSlide:
    def __init__(self, slide: openslide.OpenSlide, scale: Scale) -> None:
        whole = dict(zip(("x", "y", "width", "height"), (0, 0, *slide.dimensions), strict=True))
        self._x, self._y, width, height = (
            int(slide.properties.get(f"openslide.bounds-{side}", otherwise))
            for side, otherwise in whole.items()
        )
        self._slide = slide
        self.size = (width, height)
        self.downsamples: Sequence[float] = slide.level_downsamples
        self.scale = scale
        is_dicom = slide.properties[openslide.PROPERTY_NAME_VENDOR] == "dicom"
        self.series: str = slide.properties["dicom.SeriesInstanceUID"] if is_dicom else ""

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        corner = (self._x + x, self._y + y)
        return on_white(self._slide.read_region(corner, level, (width, height)))


class _OmePyramid:
    """Levels kept in sub-directories, as QuPath and Bio-Formats write them: OpenSlide sees none."""

    def __init__(self, path: Path) -> None:
        self._file = TiffFile(path)
        self._seeking = Lock()
        series = self._file.series[0]
        colour = series.keyframe.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
        if series.axes != "YXS" or series.dtype != np.uint8 or not colour:
            raise InputError("it is not one plane of 8-bit interleaved RGB; export it as that")
        self._levels = [level.keyframe for level in series.levels]
        full = series.keyframe
        self.size = (full.imagewidth, full.imagelength)
        self.downsamples: Sequence[float] = [
            full.imagewidth / level.imagewidth for level in self._levels
        ]
        self.scale = tiff_scale(self._file)
        self.series = ""

    def __del__(self) -> None:
        self._file.close()

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        page = self._levels[level]
        left, top = (round(position / self.downsamples[level]) for position in (x, y))
        right, bottom = min(left + width, page.imagewidth), min(top + height, page.imagelength)
        tall, wide = page.chunks[:2]
        pixels = np.full((height, width, 3), 255, np.uint8)
        for row in range(top // tall, -(-bottom // tall)):
            for column in range(left // wide, -(-right // wide)):
                tile = self._tile(level, row * page.chunked[1] + column)
                if tile is not None:
                    down, across = row * tall - top, column * wide - left
                    part = tile[max(-down, 0) : height - down, max(-across, 0) : width - across]
                    into = pixels[max(down, 0) :, max(across, 0) :]
                    into[: part.shape[0], : part.shape[1]] = part
        return pixels

    def _tile(self, level: int, index: int) -> Pixels | None:
        page = self._levels[level]
        with self._seeking:
            self._file.filehandle.seek(page.dataoffsets[index])
            encoded = self._file.filehandle.read(page.databytecounts[index])
        tile, *_ = page.decode(encoded or None, index, jpegtables=page.jpegtables)
        return None if tile is None else tile[0, ..., :3]
