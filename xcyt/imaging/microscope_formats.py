"""Zeiss's CZI, Leica's LIF and Nikon's ND2, each through its own library."""

import math
import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xcyt.arrays import Pixels
from xcyt.errors import InputError
from xcyt.imaging.decoding import eight_bit_image, to_eight_bits, true_depth
from xcyt.imaging.field import Field
from xcyt.imaging.scale import Scale, stated_scale
from xcyt.imaging.scenes import (
    Index,
    Stack,
    check_axes,
    fields_of,
    joined_channels,
    rgb_order,
    stacks_along,
)


def _library(name: str, maker: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(
            f'{maker}’s files need an extra: pip install "xcyt[microscopes]"'
        ) from error


def _stacks(
    sizes: Index, read: Any, scale: Scale, names: Sequence[str], bit_depth: int | None
) -> Iterator[Stack]:
    """`read` gives the grey or RGB samples at an index, which has C if there are channels."""
    order = rgb_order(names) if sizes.get("C") == 3 else []

    def decode(index: Index) -> Image.Image:
        return eight_bit_image(joined_channels(read, index, order), bit_depth=bit_depth)

    return stacks_along(sizes, decode, scale)


def _stated(bits: int, otherwise: int | None) -> int | None:
    return bits if 8 < bits < 16 else otherwise


def lif_fields(path: Path, bit_depth: int | None) -> list[Field]:
    """A field for each picture of a Leica project, and for each tile of a tile scan."""
    with _library("liffile", "Leica").LifFile(path) as project:
        stacks: list[Stack] = []
        for image in project.images:
            channels = image.xml_element.findall(".//ChannelDescription")
            channels.sort(key=lambda channel: int(channel.get("BytesInc")))
            metres = (np.diff(image.coords.get(axis, (0, 0))[:2]).item() for axis in "XY")
            x_um, y_um = (abs(step) * 1e6 for step in metres)
            stacks += _stacks(
                image.sizes,
                lambda index, image=image: image.frame(**index),
                stated_scale(x_um, y_um, "the file's Leica metadata"),
                [channel.get("LUTName") for channel in channels],
                _stated(int(channels[0].get("Resolution")), bit_depth),
            )
        return fields_of(stacks, path.name)


def nd2_fields(path: Path, bit_depth: int | None) -> list[Field]:
    """A field for each of the stage's positions."""
    with _library("nd2", "Nikon").ND2File(path) as file:

        def read(index: Index) -> NDArray[Any]:
            loops = {axis: size for axis, size in file.sizes.items() if axis not in "YXCS"}
            place = [index[axis] for axis in loops]
            frame = file.read_frame(np.ravel_multi_index(place, [*loops.values()]) if place else 0)
            # Nikon stores blue first. The copy outlives the file's memory map.
            return np.array(frame[..., ::-1] if file.is_rgb else frame[index.get("C", ...)])

        pixel = file.voxel_size()
        stacks = _stacks(
            file.sizes,
            read,
            stated_scale(pixel.x, pixel.y, "the file's Nikon metadata"),
            [each.channel.name for each in file.metadata.channels or ()],
            _stated(file.attributes.bitsPerComponentSignificant, bit_depth),
        )
        return fields_of(list(stacks), path.name)


class Czi:
    """An open Zeiss file.

    Attributes:
        scenes: The x, y, width and height of each, by its number.
        sizes: The length of each axis other than X, Y and the scenes.
    """

    def __init__(self, path: Path) -> None:
        self._file = file = _library("pylibCZIrw.czi", "Zeiss").CziReader(str(path))
        weakref.finalize(self, file.close)
        self._reading = Lock()
        self.scenes: dict[int | None, tuple[int, int, int, int]] = dict(
            file.scenes_bounding_rectangle_no_pyramid
        ) or {None: file.total_bounding_rectangle_no_pyramid}
        self._ranges = {a: r for a, r in file.total_bounding_box.items() if a not in "XY"}
        self.sizes = {axis: end - start for axis, (start, end) in self._ranges.items()}
        self.sizes["S"] = 3 if "Bgr" in file.get_channel_pixel_type(0) else 1
        check_axes(self.sizes)
        described = ElementTree.fromstring(file.raw_metadata)
        x_um, y_um = (
            1e6 * float(described.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") or 0)
            for axis in "XY"
        )
        self.scale = stated_scale(x_um, y_um, "the file's Zeiss metadata")
        channels = described.findall(".//Image/Dimensions/Channels/Channel")
        self.names = [channel.get("Name", "") for channel in channels]
        self.bit_depth = _stated(int(described.findtext(".//Image/ComponentBitCount") or 0), None)

    def samples(self, scene: int | None, index: Index, **part: Any) -> NDArray[Any]:
        """Grey or RGB samples, white where nothing was scanned. `part` is a `roi` and a `zoom`."""
        plane = {axis: start + index.get(axis, 0) for axis, (start, _) in self._ranges.items()}
        part.setdefault("roi", tuple(self.scenes[scene]))
        with self._reading:
            read = self._file.read(plane=plane, scene=scene, background_pixel=(1, 1, 1), **part)
        return np.asarray(read[..., ::-1])


def czi_fields(path: Path, bit_depth: int | None) -> list[Field]:
    """A field for each scene."""
    file = Czi(path)
    stacks = [
        stack
        for scene, (_, _, width, height) in file.scenes.items()
        for stack in _stacks(
            file.sizes | {"X": width, "Y": height},
            partial(file.samples, scene),
            file.scale,
            file.names,
            file.bit_depth or bit_depth,
        )
    ]
    return fields_of(stacks, path.name)


class CziPyramid:
    """One plane of one scene of a Zeiss slide scan. Its library reads it at any reduction."""

    def __init__(self, file: Czi, scene: int | None, plane: int) -> None:
        self._file, self._scene, self._plane = file, scene, plane
        self._x, self._y, width, height = file.scenes[scene]
        self.size, self.scale = (width, height), file.scale
        levels = max(1, math.ceil(math.log2(max(self.size) / 512)))
        self.downsamples: Sequence[float] = [2**level for level in range(levels)]
        overview = self._samples(levels - 1, 0, 0, *(side >> levels - 1 for side in self.size))
        self._bit_depth = true_depth(overview, file.bit_depth)

    def read(self, level: int, x: int, y: int, width: int, height: int) -> Pixels:
        pixels = to_eight_bits(self._samples(level, x, y, width, height), self._bit_depth)
        pixels = np.repeat(pixels, 3 // pixels.shape[2], axis=2)
        return np.asarray(
            cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8
        )

    def _samples(self, level: int, x: int, y: int, width: int, height: int) -> NDArray[Any]:
        roi = (self._x + x, self._y + y, width << level, height << level)
        read = partial(self._file.samples, self._scene, roi=roi, zoom=0.5**level)
        order = rgb_order(self._file.names) if self._file.sizes.get("C") == 3 else []
        return joined_channels(read, {"Z": self._plane}, order)
