"""Opens a whole slide's label and stored levels: every scene, each at its sharpest focal plane."""

import math
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

import cv2
import numpy as np
import openslide
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, PLANARCONFIG, TiffFile

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import (
    MOST_PIXELS,
    check_size,
    first_bytes,
    on_white,
    reading,
    to_eight_bits,
    true_depth,
)
from xcyt.imaging.microscope_formats import Czi, CziPyramid
from xcyt.imaging.scale import Scale, stated_scale
from xcyt.imaging.scenes import (
    MOST_SCENE_PIXELS,
    Index,
    check_axes,
    joined_channels,
    plane_words,
    scene_words,
    sharpness,
)
from xcyt.imaging.tiff import TiffPicture, pictures_in

_CAMERA_PIXELS = 25_000_000
"""Where a file's scenes are no larger, each is a field, whether or not it has reduced levels."""
_FOCUS_PATCHES, _FOCUS_PATCH_PX = 8, 384
_GAP_PX = 256

_LABEL_NAMES = ("label", "macro")
"""A macro picture is of the whole glass, on which the label can be seen."""


class Pyramid(Protocol):
    """The levels of one plane of one scene, finest first.

    Attributes:
        size: The width and height of the scanned part, from whose corner all positions count.
        downsamples: How many full-resolution pixels one pixel of each level spans.
    """

    size: tuple[int, int]
    downsamples: Sequence[float]
    scale: Scale

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        """`width` by `height` of the level's pixels, from the full-resolution point x, y."""


@dataclass(frozen=True, kw_only=True)
class Scene:
    """A scanned area. A slide's scenes lie side by side, in the file's order.

    Attributes:
        left: Where it starts, in the slide's pixels.
        words: Which scene and plane it is, to follow a field's name; empty if there is but one.
    """

    pyramid: Pyramid
    left: int
    words: str


def is_pyramid(path: Path) -> bool:
    """Whether a TIFF or CZI is a slide: a scanner's, or a scan with reduced copies."""
    if path.suffix.lower() == ".czi":
        areas = [width * height for _, _, width, height in Czi(path).scenes.values()]
        return not _are_fields(areas)
    if _is_scanners_own(path):
        return True
    with TiffFile(path) as tiff:
        pictures = pictures_in(tiff)
        areas = [each.page.imagewidth * each.page.imagelength for each in pictures]
        if len(pictures) > 1 and _are_fields(areas):
            return False
        reduced = (each.keyframe.is_tiled and each.keyframe.is_reduced for each in tiff.series[1:])
        return any(reduced) or any(p.series.is_pyramidal and p.page.is_tiled for p in pictures)


def _are_fields(areas: Sequence[int]) -> bool:
    return max(areas) <= _CAMERA_PIXELS and sum(areas) <= MOST_SCENE_PIXELS


def open_scenes(path: Path) -> tuple[list[Scene], str]:
    """A slide's scenes, and the name of its DICOM series, which is empty for other formats."""
    series, unread = "", ""
    stacks: list[list[Pyramid]]
    if path.suffix.lower() == ".czi":
        file = Czi(path)
        planes = range(file.sizes.get("Z", 1))
        stacks = [[CziPyramid(file, scene, plane) for plane in planes] for scene in file.scenes]
    elif not _is_scanners_own(path) and _is_tiff(path):
        stacks = _tiff_stacks(path)
    else:
        scan = _ThroughOpenSlide(path)
        stacks, series = [[scan]], scan.series
        if scan.vendor == "aperio" and (scan.planes > 1 or _is_plain_jpeg(path, scan)):
            stacks = _tiff_stacks(path, scan.scale)
        elif scan.planes > 1:
            unread = f", the scanner's own plane of {scan.planes}"
    if not stacks:
        raise InputError("it is damaged or cut short (it holds no picture)")
    for pyramid in (stack[0] for stack in stacks):
        if math.prod(pyramid.size) > MOST_PIXELS * pyramid.downsamples[-1] ** 2:
            raise InputError("it has no reduced levels to browse by; export it as a pyramid")
        scales = (each.scale.um_per_px or 0 for each in (pyramid, stacks[0][0]))
        if not math.isclose(*scales, rel_tol=0.02):
            raise InputError("its scenes are at different scales; export each to its own file")
    scenes: list[Scene] = []
    left = 0
    for at, stack in enumerate(stacks):
        plane = _sharpest_plane(stack)
        words = scene_words(at, len(stacks)) + plane_words(plane, len(stack)) + unread
        scenes.append(Scene(pyramid=stack[plane], left=left, words=words))
        left += stack[plane].size[0] + _GAP_PX
    return scenes, series


def _is_tiff(path: Path) -> bool:
    return first_bytes(path, 2) in (b"II", b"MM")


def _is_scanners_own(path: Path) -> bool:
    """Whether OpenSlide knows the file as more than a tiled TIFF."""
    return openslide.OpenSlide.detect_format(path) not in (None, "generic-tiff")


def _is_plain_jpeg(path: Path, scan: "_ThroughOpenSlide") -> bool:
    """Whether its tiles can be decoded directly, which takes a quarter of OpenSlide's time."""
    with TiffFile(path) as tiff:
        pages = [level.keyframe for level in tiff.series[0].levels]
        return len(pages) == len(scan.downsamples) and all(
            page.compression == COMPRESSION.JPEG and all(page.databytecounts) for page in pages
        )


def _sharpest_plane(planes: Sequence[Pyramid]) -> int:
    """Judged at full resolution, on a few of the patches that have the most contrast."""
    if len(planes) == 1:
        return 0
    middle = planes[len(planes) // 2]
    (width, height), coarsest = middle.size, middle.downsamples[-1]
    sides = (max(1, int(side / coarsest)) for side in middle.size)
    overview = middle.read(len(middle.downsamples) - 1, 0, 0, *sides)
    detail = np.abs(cv2.Laplacian(cv2.cvtColor(overview, cv2.COLOR_RGB2GRAY), cv2.CV_32F))
    grid = [max(1, side // _FOCUS_PATCH_PX) for side in middle.size]
    busiest = np.argsort(cv2.resize(detail, grid, interpolation=cv2.INTER_AREA), axis=None)
    patch = min(width, _FOCUS_PATCH_PX), min(height, _FOCUS_PATCH_PX)
    corners = [
        (column * width // grid[0], row * height // grid[1])
        for row, column in (divmod(at, grid[0]) for at in busiest[-_FOCUS_PATCHES:].tolist())
    ]
    totals = [sum(sharpness(each.read(0, *at, *patch)) for at in corners) for each in planes]
    return int(np.argmax(totals))


def _tiff_stacks(path: Path, scale: Scale | None = None) -> list[list[Pyramid]]:
    """The planes of each scene. A plain series of the largest one's shape is one of its levels."""
    shared = _SharedTiff(path)
    tiff = shared.file
    pictures = pictures_in(tiff)
    if not pictures:
        return []
    if len(pictures) == 1 and (not pictures[0].is_plain or pictures[0].has_opacity):
        with suppress(InputError):  # OpenSlide knows inks, palettes and opacity.
            scan = _ThroughOpenSlide(path)
            scan.scale = pictures[0].scale
            if not pictures[0].page_sizes and len(scan.downsamples) > 1:
                return [[scan]]
    main = max(pictures, key=lambda each: each.page.imagewidth * each.page.imagelength)

    def is_scene(each: TiffPicture) -> bool:
        shapes = (p.page.imagewidth / p.page.imagelength for p in (each, main))
        calibrated_alike = tiff.is_ome and each.scale.source and each.scale == main.scale
        if each is main or each.series.is_pyramidal or calibrated_alike:
            return True
        is_label = not each.page.is_tiled or (main.scale.source and not each.scale.source)
        return not (is_label or math.isclose(*shapes, rel_tol=0.02))

    stacks: list[list[Pyramid]] = []
    for picture in filter(is_scene, pictures):
        check_axes(picture.sizes)
        levels = picture.series.levels
        if picture is main and len(levels) == 1:  # Reduced by steps that tifffile does not know.
            tiled = (each for each in tiff.series if each.keyframe.is_tiled)
            levels = levels + [each for each in tiled if each.keyframe.is_reduced]
        axes = {axis: size for axis, size in picture.page_sizes.items() if axis != "C"}
        stacks.append(
            [
                _TiffPyramid(shared, picture, levels, dict(zip(axes, place, strict=True)), scale)
                for place in np.ndindex(*axes.values())
            ]
        )
    return stacks


class _ThroughOpenSlide:
    """A scanner's own format.

    Attributes:
        planes: How many focal planes the file has, of which OpenSlide reads one.
    """

    def __init__(self, path: Path) -> None:
        try:
            self._slide = slide = openslide.OpenSlide(path)
        except openslide.OpenSlideUnsupportedFormatError:
            cause = "it is not a whole slide that OpenSlide knows, or is cut short"
            raise InputError(cause) from None
        except openslide.OpenSlideError as error:
            raise InputError(f"OpenSlide cannot read it: {error}") from error
        self._path, stated = path, slide.properties
        whole = dict(zip(("x", "y", "width", "height"), (0, 0, *slide.dimensions), strict=True))
        self._x, self._y, width, height = (
            int(stated.get(f"openslide.bounds-{side}", otherwise))
            for side, otherwise in whole.items()
        )
        self.size = (width, height)
        self.downsamples: Sequence[float] = slide.level_downsamples
        x_um, y_um = (float(stated.get(f"openslide.mpp-{axis}", 0)) for axis in "xy")
        self.scale = stated_scale(x_um, y_um, "the slide scanner")
        self.vendor: str = stated[openslide.PROPERTY_NAME_VENDOR]
        self.series: str = stated.get("dicom.SeriesInstanceUID", "")
        self.planes = int(stated.get("dicom.TotalPixelMatrixFocalPlanes", 1))
        if self.vendor in ("aperio", "hamamatsu") and _is_tiff(path):
            with TiffFile(path) as tiff:
                self.planes = tiff.series[0].sizes.get("depth", 1)

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        corner = (self._x + x, self._y + y)
        try:
            return on_white(self._slide.read_region(corner, level, (width, height)))
        except openslide.OpenSlideError:
            # One damaged tile, met by any thread, spoils a handle for good.
            fresh = openslide.OpenSlide(self._path)
            pixels = on_white(fresh.read_region(corner, level, (width, height)))
            self._slide = fresh
            return pixels


class _SharedTiff:
    """An open file, closed when the last of its pyramids goes."""

    def __init__(self, path: Path) -> None:
        self.file, self.seeking = TiffFile(path), Lock()
        weakref.finalize(self, self.file.close)


class _TiffPyramid:
    """A TIFF's levels in any layout: colours interleaved, planar or on pages, in 8 or 16 bits."""

    def __init__(
        self,
        tiff: _SharedTiff,
        picture: TiffPicture,
        levels: Sequence[Any],
        plane: Index,
        scale: Scale | None,
    ) -> None:
        if not picture.is_plain:
            raise InputError("it is neither RGB nor plain grey; export it as RGB")
        self._tiff, self._picture = tiff, picture
        levels = sorted(levels, key=lambda level: -level.keyframe.imagewidth)
        numbers = {at: picture.page_number({**plane, "C": at}) for at in picture.channels or [0]}
        self._pages = [
            {channel: picture.stored_page(level, number) for channel, number in numbers.items()}
            for level in levels
        ]
        self.size = (picture.page.imagewidth, picture.page.imagelength)
        self.downsamples: Sequence[float] = [
            self.size[0] / level.keyframe.imagewidth for level in levels
        ]
        self.scale = scale or picture.scale
        self._bit_depth = 8
        if picture.page.dtype != np.uint8:
            coarsest = levels[-1].keyframe
            sides = (min(side, 4096) for side in (coarsest.imagewidth, coarsest.imagelength))
            overview = self._samples(len(levels) - 1, 0, 0, *sides)
            self._bit_depth = true_depth(overview, picture.bit_depth)

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        pixels = to_eight_bits(self._samples(level, x, y, width, height), self._bit_depth)
        return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else pixels

    def _samples(self, level: int, x: int, y: int, width: int, height: int) -> NDArray[Any]:
        left, top = (round(position / self.downsamples[level]) for position in (x, y))
        read = partial(self._rectangle, level, left, top, width, height)
        return joined_channels(read, {}, self._picture.channels)

    def _rectangle(
        self, level: int, left: int, top: int, width: int, height: int, index: Index
    ) -> NDArray[Any]:
        """The colours of one page, put together from its tiles or strips; white beyond them."""
        page = self._pages[level][index.get("C", 0)]
        layout = page.keyframe
        colours = 3 if layout.samplesperpixel > 2 else 1
        tall = layout.tilelength or layout.rowsperstrip
        wide = layout.tilewidth or layout.imagewidth
        down, across = -(-layout.imagelength // tall), -(-layout.imagewidth // wide)
        planar = layout.planarconfig == PLANARCONFIG.SEPARATE
        white = np.iinfo(layout.dtype).max if layout.dtype.kind == "u" else 0
        samples = np.full((height, width, colours), white, layout.dtype)
        right, bottom = min(left + width, layout.imagewidth), min(top + height, layout.imagelength)
        for row in range(top // tall, -(-bottom // tall)):
            for column in range(left // wide, -(-right // wide)):
                y, x = row * tall - top, column * wide - left
                for colour in range(colours if planar else 1):
                    tile = self._tile(page, (colour * down + row) * across + column)
                    if tile is not None:
                        part = tile[max(-y, 0) : bottom - top - y, max(-x, 0) : right - left - x]
                        into = samples[max(y, 0) :, max(x, 0) :, colour:]
                        rows, columns, count = *part.shape[:2], min(part.shape[2], colours)
                        into[:rows, :columns, :count] = part[..., :count]
        return samples

    def _tile(self, page: Any, index: int) -> NDArray[Any] | None:
        with self._tiff.seeking:
            page.parent.filehandle.seek(page.dataoffsets[index])
            encoded = page.parent.filehandle.read(page.databytecounts[index])
        if len(encoded) < page.databytecounts[index]:
            raise InputError("it is damaged or cut short (a tile lies beyond the file's end)")
        tile, *_ = page.keyframe.decode(encoded or None, index, jpegtables=page.jpegtables)
        return None if tile is None else tile[0]


def read_label(path: Path) -> Pixels | None:
    """The label, or else the picture of the whole glass; None if the file has neither.

    It can name the patient, so it is never stored.

    Raises:
        InputError: The picture is damaged.
    """
    with reading(path):
        if _is_scanners_own(path):
            with openslide.OpenSlide(path) as slide:
                pictures = slide.associated_images
                return next(
                    (on_white(pictures[n]) for n in _LABEL_NAMES if n in list(pictures)), None
                )
        if not _is_tiff(path):
            return None
        with TiffFile(path) as tiff:
            for name in _LABEL_NAMES:
                for page in (s.keyframe for s in tiff.series[1:] if name in s.name.lower()):
                    check_size(page.imagewidth, page.imagelength)
                    pixels = page.asarray()
                    colours_last = np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels
                    return on_white(Image.fromarray(colours_last))
    return None
