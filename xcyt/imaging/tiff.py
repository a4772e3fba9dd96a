"""Reads a TIFF as it describes itself: its scenes, planes, channels, depth and scale."""

import logging
import math
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffFile, TiffPageSeries

from xcyt.errors import InputError
from xcyt.imaging.decoding import check_size, eight_bit_image
from xcyt.imaging.field import Field
from xcyt.imaging.scale import UM_PER_UNIT, Scale, pixel_um, stated_scale, tagged_scale
from xcyt.imaging.scenes import Index, Stack, fields_of, joined_channels, rgb_order, stacks_along

# Otherwise its remarks on odd tags go to standard error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_NOT_THE_SMEAR = re.compile(r"(label|macro|thumbnail|overview|preview)( image)?", re.IGNORECASE)
_UNITS: dict[int, str] = {
    RESUNIT.INCH: "inch",
    RESUNIT.CENTIMETER: "cm",
    RESUNIT.MILLIMETER: "mm",
    RESUNIT.MICROMETER: "um",
}


def tiff_fields(file: BinaryIO, name: str, bit_depth: int | None) -> list[Field]:
    """A field for each of the file's scenes."""
    with TiffFile(file) as tiff:
        stacks = [stack for each in pictures_in(tiff) for stack in each.stacks(file, bit_depth)]
        return fields_of(stacks, name)


def only_plane(file: BinaryIO) -> NDArray[Any]:
    """The stored (height, width, samples) of a file that has one picture, such as a mask."""
    with TiffFile(file) as tiff:
        pictures = pictures_in(tiff)
        if len(pictures) != 1 or math.prod(pictures[0].page_sizes.values()) > 1:
            raise InputError("it is not one plane; save the mask of one picture")
        check_size(pictures[0].page.imagewidth, pictures[0].page.imagelength)
        return pictures[0].samples({})


def pictures_in(tiff: TiffFile) -> list["TiffPicture"]:
    """The file's series, without those that it marks as a thumbnail, label, overview or mask."""
    ome = ElementTree.fromstring(tiff.ome_metadata or "<none/>").findall(".//{*}Pixels")
    described = ome if len(ome) == len(tiff.series) else ome[:1] * len(tiff.series)
    pictures = [
        TiffPicture(tiff, series, described[at] if described else ElementTree.Element("Pixels"))
        for at, series in enumerate(tiff.series)
    ]
    return [
        each
        for each in pictures
        if not (each.page.is_reduced or each.page.is_mask)
        and not _NOT_THE_SMEAR.fullmatch(each.series.name)
    ] or sorted(pictures, key=lambda each: each.page.imagewidth)[-1:]


class TiffPicture:
    """One series of pages, with what its tags and its OME or ImageJ description say of it.

    Attributes:
        page: The first, whose layout the others share.
        page_sizes: The length of each axis along which the pages run, the slowest first.
    """

    def __init__(self, tiff: TiffFile, series: TiffPageSeries, ome: ElementTree.Element) -> None:
        self._tiff, self._ome = tiff, ome
        self.series, self.page = series, series.keyframe
        count = series.size // max(1, self.page.size)
        axes = next(at for at in range(series.ndim + 1) if math.prod(series.shape[:at]) >= count)
        self.page_sizes: dict[str, int] = {}
        for axis, size in zip(series.axes[:axes], series.shape, strict=False):
            self.page_sizes[axis.lower() if axis in self.page_sizes else axis.replace("S", "C")] = (
                size
            )

    @property
    def sizes(self) -> Index:
        page = self.page
        colours = 3 if page.samplesperpixel > 2 else 1
        return self.page_sizes | {"Y": page.imagelength, "X": page.imagewidth, "S": colours}

    @cached_property
    def channels(self) -> list[int]:
        """The red, green and blue channel, where they are on pages of their own; else empty."""
        if self.page_sizes.get("C") != 3:
            return []
        imagej, channels = self._tiff.imagej_metadata or {}, self._ome.findall("{*}Channel")
        colours = [
            *(int(each.get("Color", -1)).to_bytes(4, signed=True)[:3] for each in channels),
            *(bytes(table[:, -1]) for table in imagej.get("LUTs", ())),
        ]
        names = [each.get("Name", "") for each in channels] or imagej.get("Labels", [])[:3]
        waves = [float(each.get("EmissionWavelength", 0)) for each in channels]
        if len(set(waves)) == 3:
            return sorted(range(3), key=waves.__getitem__, reverse=True)
        return rgb_order(names, [list(colour) for colour in colours])

    @property
    def is_plain(self) -> bool:
        """Whether tifffile gives grey or RGB levels, rather than inks or a palette's indices."""
        page = self.page
        if page.photometric == PHOTOMETRIC.YCBCR:
            return page.compression in (COMPRESSION.JPEG, COMPRESSION.JPEG2000)
        if page.photometric == PHOTOMETRIC.PALETTE:
            return bool(self.channels)  # ImageJ gives each channel its display colours.
        plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        return plain and page.bitspersample >= 8

    @property
    def has_opacity(self) -> bool:
        return any(kind != EXTRASAMPLE.UNSPECIFIED for kind in self.page.extrasamples)

    @property
    def bit_depth(self) -> int | None:
        """A depth under 16 that the file states. A stated 16 is often just the container's."""
        brightest = int(np.max(self.page.tags.valueof("MaxSampleValue", 0)))
        stated = (
            self.page.bitspersample,
            int(self._ome.get("SignificantBits", 0)),
            brightest.bit_length() if (brightest + 1).bit_count() == 1 else 0,
        )
        return next((depth for depth in stated if 8 < depth < 16), None)

    @property
    def scale(self) -> Scale:
        """The pixel size in the OME or ImageJ metadata, or else in the resolution tags."""
        ome = self._ome.attrib
        if "PhysicalSizeX" in ome:
            x_um, y_um = (
                float(ome.get(f"PhysicalSize{axis}", ome["PhysicalSizeX"]))
                * UM_PER_UNIT.get(ome.get(f"PhysicalSize{axis}Unit", "µm"), math.nan)
                for axis in "XY"
            )
            return stated_scale(x_um, y_um, "the file's OME metadata")
        if "XResolution" not in self.page.tags:
            return Scale()
        x, y = self.page.resolution
        if unit := (self._tiff.imagej_metadata or {}).get("unit"):
            x_um, y_um = pixel_um(x, str(unit)), pixel_um(y, str(unit))
            return stated_scale(x_um, y_um, "the file's ImageJ calibration")
        unit = _UNITS.get(self.page.resolutionunit, "")
        return tagged_scale(pixel_um(x, unit), pixel_um(y, unit))

    def page_number(self, index: Index) -> int:
        place = [index.get(axis, 0) for axis in self.page_sizes]
        return int(np.ravel_multi_index(place, tuple(self.page_sizes.values()))) if place else 0

    def stacks(self, file: BinaryIO, bit_depth: int | None) -> Iterator[Stack]:
        def decode(index: Index) -> Image.Image:
            if not self.is_plain:
                return self._by_pillow(file, index)
            samples, opacity = self.visible(joined_channels(self.samples, index, self.channels))
            return eight_bit_image(
                samples,
                bit_depth=self.bit_depth or bit_depth,
                orientation=self.page.tags.valueof("Orientation", 1),
                premultiplied=opacity == EXTRASAMPLE.ASSOCALPHA,
            )

        # ImageJ calls any pile of pictures slices, and a bare TIFF's pages may be anything.
        unsure = "IQiq" + ("" if self._tiff.is_ome else "Z")
        return stacks_along(self.sizes, decode, self.scale, unsure_axes=unsure)

    def visible(self, samples: NDArray[Any]) -> tuple[NDArray[Any], int | None]:
        """The colours, then the opacity only if the file says that it has one, and of what kind."""
        colours = 3 if samples.shape[2] > 2 else 1
        first_extra = samples.shape[2] - len(self.page.extrasamples)
        for at, kind in enumerate(self.page.extrasamples, start=first_extra):
            if at >= colours and kind != EXTRASAMPLE.UNSPECIFIED:
                return samples[..., [*range(colours), at]], kind
        if samples.shape[2] > 3 and self.page.photometric == PHOTOMETRIC.MINISBLACK:
            raise InputError(f"it has {samples.shape[2]} channels, as fluorescence does")
        return samples[..., :colours], None

    def samples(self, index: Index) -> NDArray[Any]:
        """One page as (height, width, samples), however the file lays it out."""
        number = self.page_number(index)
        if len(self.series) < math.prod(self.page_sizes.values()):  # Only the first has a header.
            stored = self._all_pages[number]
        else:
            stored = self.stored_page(self.series, number).asarray()
        axes = [self.page.axes.index(axis) for axis in "YX"]
        samples = np.moveaxis(stored.reshape(self.page.shape), axes, [0, 1])
        return np.asarray(samples.reshape(*samples.shape[:2], -1))

    def stored_page(self, level: TiffPageSeries, number: int) -> Any:
        """A page of the series or of one of its levels, if all of it is in the file."""
        page = level[number]
        if page is None:
            raise InputError("some of its planes are in another file, which is not beside it")
        if max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
            raise InputError("it is cut short")
        return page

    @cached_property
    def _all_pages(self) -> NDArray[Any]:
        return self.series.asarray().reshape(-1, *self.page.shape)

    def _by_pillow(self, file: BinaryIO, index: Index) -> Image.Image:
        if self.page.bitspersample > 8:
            raise InputError("it is deep but neither RGB nor plain grey; save it as RGB")
        page = self.stored_page(self.series, self.page_number(index))
        file.seek(0)
        image = Image.open(file, formats=["TIFF"])
        image.seek(page.index)
        return image
