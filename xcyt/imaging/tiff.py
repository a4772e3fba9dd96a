"""Reads a TIFF as microscopes write it: deep samples, OME and ImageJ metadata, stacks."""

import logging
import math
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage, TiffPageSeries

from xcyt.errors import InputError
from xcyt.imaging.bit_depth import eight_bit_image
from xcyt.imaging.decoding import check_size
from xcyt.imaging.scale import UM_PER_UNIT, Scale, pixel_um, stated_scale, tagged_scale

# Otherwise its remarks on odd tags go to standard error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_STACKS = {"Z": "a z-stack of {} planes", "T": "a time series of {} frames"}
_UNITS: dict[int, str] = {
    RESUNIT.INCH: "inch",
    RESUNIT.CENTIMETER: "cm",
    RESUNIT.MILLIMETER: "mm",
    RESUNIT.MICROMETER: "um",
}


def read_tiff(file: BinaryIO, *, bit_depth: int | None) -> tuple[Image.Image, Scale]:
    """The picture in eight bits, with its orientation tag not yet applied, and its scale."""
    with TiffFile(file) as tiff:
        page = _only_plane(tiff).keyframe
        scale = tiff_scale(tiff)
        if not _is_plain(page):
            file.seek(0)
            return _by_pillow(file, page), scale
        image = eight_bit_image(
            samples_of(tiff.series[0]),
            bit_depth=_stated_depth(tiff) or bit_depth,
            orientation=page.tags.valueof("Orientation", 1),
        )
        return image, scale


def only_plane(file: BinaryIO) -> NDArray[Any]:
    with TiffFile(file) as tiff:
        return samples_of(_only_plane(tiff))


def _only_plane(tiff: TiffFile) -> TiffPageSeries:
    """The file's one picture. Refuses, from the header, what is too large, stacked or cut short."""
    if not tiff.series:
        raise InputError("it is damaged or cut short (it holds no picture)")
    series = tiff.series[0]
    sizes = dict(zip(series.axes, series.shape, strict=True))
    check_size(series.keyframe.imagewidth, series.keyframe.imagelength)
    sizes["series"] = sum(other.shape == series.shape for other in tiff.series)
    for axis, size in sizes.items():
        if size > 1 and axis not in "YXSC":
            stack = _STACKS.get(axis, "a stack of {} pictures").format(size)
            raise InputError(f"it is {stack}; export the one that is in focus")
    channels = sizes.get("C", 1) * sizes.get("S", 1)
    if channels > 4 or ("C" in sizes and channels not in (1, 3)):
        raise InputError(
            f"it has {channels} channels, as fluorescence does; a colour or grey bright-field "
            "picture is needed"
        )
    page = series.keyframe
    if max(np.add(page.dataoffsets, page.databytecounts)) > tiff.filehandle.size:
        raise InputError("it is cut short")
    return series


def samples_of(series: TiffPageSeries) -> NDArray[Any]:
    """The samples as (height, width, channels), however the file lays them out."""
    samples = np.moveaxis(series.asarray(), [series.axes.index(axis) for axis in "YX"], [0, 1])
    return samples.reshape(*samples.shape[:2], -1)


def tiff_scale(tiff: TiffFile) -> Scale:
    """The pixel size in the OME or ImageJ metadata, or else in the resolution tags."""
    ome = _ome_pixels(tiff)
    if "PhysicalSizeX" in ome:
        x_um, y_um = (
            float(ome.get(f"PhysicalSize{axis}", ome["PhysicalSizeX"]))
            * UM_PER_UNIT.get(ome.get(f"PhysicalSize{axis}Unit", "µm"), math.nan)
            for axis in "XY"
        )
        return stated_scale(x_um, y_um, "the file's OME metadata")
    page = tiff.pages.first
    if "XResolution" not in page.tags:
        return Scale()
    x, y = page.resolution
    if unit := (tiff.imagej_metadata or {}).get("unit"):
        x_um, y_um = pixel_um(x, str(unit)), pixel_um(y, str(unit))
        return stated_scale(x_um, y_um, "the file's ImageJ calibration")
    unit = _UNITS.get(page.resolutionunit, "")
    return tagged_scale(pixel_um(x, unit), pixel_um(y, unit))


def _is_plain(page: TiffPage) -> bool:
    """Whether tifffile gives grey or RGB levels, rather than inks or a palette's indices."""
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and page.bitspersample >= 8


def _by_pillow(file: BinaryIO, page: TiffPage) -> Image.Image:
    if page.bitspersample > 8:
        raise InputError("it is deep but neither RGB nor plain grey; save it as RGB")
    return Image.open(file, formats=["TIFF"])


def _stated_depth(tiff: TiffFile) -> int | None:
    """A depth under 16 that the file states. A stated 16 is often just the container's."""
    page = tiff.pages.first
    brightest = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    stated = (
        page.bitspersample,
        int(_ome_pixels(tiff).get("SignificantBits", 0)),
        brightest.bit_length() if (brightest + 1).bit_count() == 1 else 0,
    )
    return next((depth for depth in stated if 8 < depth < 16), None)


def _ome_pixels(tiff: TiffFile) -> dict[str, str]:
    if not tiff.ome_metadata:
        return {}
    pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
    return {} if pixels is None else pixels.attrib
