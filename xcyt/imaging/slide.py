"""A whole slide, of which only the part that is asked for is ever read."""

import math
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import TOO_LARGE, first_bytes, fits_a_field, reading
from xcyt.imaging.field import Field, SlideRegion

if TYPE_CHECKING:
    from xcyt.imaging.pyramid import Pyramid

SLIDE_SUFFIXES = (".svs", ".ndpi", ".mrxs", ".dcm", ".scn", ".bif", ".vms", ".svslide")
"""Beside these, a TIFF or CZI is a slide when it is a scan with reduced levels."""

_PIXELS_AT_ONCE = 4_000_000
_KEY_OVERVIEW_PX, _KEY_PATCH_PX = 1024, 32


def is_slide(path: str | Path) -> bool:
    """Whether a file is to be browsed as a whole slide, rather than taken as one field."""
    path = Path(path)
    if path.suffix.lower() not in (".tif", ".tiff", ".btf", ".tf8", ".czi"):
        return path.suffix.lower() in SLIDE_SUFFIXES or is_dicom(path)
    from xcyt.imaging.pyramid import is_pyramid

    with suppress(InputError), reading(path):
        return is_pyramid(path)
    return False  # Reading it as a field will say what is wrong with it.


def is_dicom(path: Path) -> bool:
    """Whether a file is DICOM, which often has no suffix."""
    return first_bytes(path, 132)[128:] == b"DICM"


class Slide:
    """Safe to read from several threads. Positions count from the corner of the scanned part.

    Where a file has several scenes they lie side by side, each at its sharpest focal plane.

    Attributes:
        name: What its regions call it: its file's name, unless a case knows it by another.
        series: Shared by the files of one DICOM slide; empty for other formats.

    Raises:
        InputError: From any method, one line naming the file and the cause.
    """

    def __init__(self, path: str | Path, *, name: str = "") -> None:
        from xcyt.imaging.pyramid import open_scenes

        self.path = Path(path)
        self.name = name or self.path.name
        with reading(path):
            self.path.open("rb").close()  # OpenSlide does not say why a file would not open.
            self._scenes, self.series = open_scenes(self.path)
        last = self._scenes[-1]
        self.width = last.left + last.pyramid.size[0]
        self.height = max(scene.pyramid.size[1] for scene in self._scenes)
        self.um_per_px = last.pyramid.scale.um_per_px
        self.scale_source = last.pyramid.scale.source

    @cached_property
    def key(self) -> str:
        """A hash of its pixels, the same under any file name, label or description.

        It covers the middle of each scene's coarsest level, and nine patches at full resolution.
        Cases store it, so it must never change.
        """
        digest = blake2b(digest_size=16)
        with reading(self.path):
            for pyramid in (scene.pyramid for scene in self._scenes):
                size, step = np.array(pyramid.size), pyramid.downsamples[-1]
                sides = (size / step).clip(1, _KEY_OVERVIEW_PX).astype(int)
                corner = ((size / step - sides).clip(0) // 2 * step).astype(int)
                coarsest = len(pyramid.downsamples) - 1
                digest.update(str(pyramid.size).encode())
                digest.update(pyramid.read(coarsest, *corner.tolist(), *sides.tolist()).tobytes())
                for quarters in product((1, 2, 3), repeat=2):
                    x, y = (size * quarters // 4).tolist()
                    digest.update(pyramid.read(0, x, y, _KEY_PATCH_PX, _KEY_PATCH_PX).tobytes())
        return digest.hexdigest()

    def region(self, x: float, y: float, width: float, height: float) -> SlideRegion:
        """The whole pixels of a rectangle that lie on the slide, which may be none."""
        left, right = (min(max(round(edge), 0), self.width) for edge in (x, x + width))
        top, bottom = (min(max(round(edge), 0), self.height) for edge in (y, y + height))
        return SlideRegion(slide=self.name, x=left, y=top, width=right - left, height=bottom - top)

    def field(self, region: SlideRegion) -> Field:
        """A region at full resolution. It holds its own pixels, and needs the slide no more."""
        if not (region.width and region.height and fits_a_field(region.width, region.height)):
            raise InputError(
                f"{self.path}: {region.width:,} × {region.height:,} pixels cannot be one field "
                f"({TOO_LARGE}); frame a region of the slide"
            )
        scene = [each for each in self._scenes if each.left <= region.x + region.width / 2][-1]
        place = f", group {region.rank}" if region.rank else f" at {region.x}, {region.y}"
        return Field(
            pixels=self.read(region),
            name=f"{region.slide}{scene.words}{place}",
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
        width = max(1, round(region.width / downsample))
        height = max(1, round(region.height / downsample))
        pixels = np.full((height, width, 3), 255, np.uint8)
        for scene in self._scenes:
            start, end = scene.left - region.x, scene.left + scene.pyramid.size[0] - region.x
            first = round(max(start, 0) / downsample)
            part = pixels[
                :, first : width if end >= region.width else max(0, round(end / downsample))
            ]
            if part.size:
                with reading(self.path):
                    _fill(part, scene.pyramid, max(-start, 0), region.y, downsample)
        return pixels


def _fill(pixels: Pixels, pyramid: "Pyramid", x: int, y: int, downsample: float) -> None:
    """Read into `pixels` from the full-resolution point x, y, a band of rows at a time."""
    # Scanners' levels are a hair over their nominal 4 or 16.
    level = sum(each <= downsample * 1.02 for each in pyramid.downsamples[1:])
    ratio, width = downsample / pyramid.downsamples[level], pixels.shape[1]
    stored_width = max(1, round(width * ratio))
    rows_at_once = math.ceil(_PIXELS_AT_ONCE / (stored_width * ratio))
    for row in range(0, len(pixels), rows_at_once):
        band, top = pixels[row : row + rows_at_once], y + round(row * downsample)
        read = pyramid.read(level, x, top, stored_width, max(1, round(len(band) * ratio)))
        size = (width, len(band))
        band[:] = read if ratio == 1 else cv2.resize(read, size, interpolation=cv2.INTER_AREA)
