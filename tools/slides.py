"""Writes a whole slide of any size from a few small pictures, each of which is encoded once."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import tifffile
from imagecodecs import jpeg8_encode

from xcyt.arrays import Ints, Pixels

PATCH_PX = 768
_TILE_PX = 256


def write_slide(
    path: Path, patches: Sequence[Pixels], layout: Ints, *, side: int, um_per_px: float
) -> None:
    """Write a square JPEG pyramid with levels at 1, 4, 16 and 64, as an Aperio scanner's has.

    Args:
        patches: Pictures of `PATCH_PX` pixels square.
        layout: The index of the patch at each row and column; it must cover `side`.
    """
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for downsample in (1, 4, 16, 64):
            size = PATCH_PX // downsample
            shrunk = [cv2.resize(p, (size, size), interpolation=cv2.INTER_AREA) for p in patches]
            pictures, extent = np.array(shrunk, np.uint8), side // downsample
            if downsample <= 4:
                tile = min(size, _TILE_PX)
                data = _repeated_tiles(pictures, layout, tile, extent)
            else:
                tile = _TILE_PX
                mosaic = pictures[layout].swapaxes(1, 2).reshape(len(layout) * size, -1, 3)
                data = _cut_tiles(mosaic, extent)
            tiff.write(
                data,
                shape=(extent, extent, 3),
                dtype=np.uint8,
                tile=(tile, tile),
                compression="jpeg",
                photometric="ycbcr",
                subsampling=(2, 2),
                resolution=(1e4 / um_per_px / downsample,) * 2,
                resolutionunit="CENTIMETER",
                subfiletype=int(downsample > 1),
                metadata=None,
            )


def _repeated_tiles(pictures: Pixels, layout: Ints, tile: int, extent: int) -> Iterator[bytes]:
    each = pictures.shape[1] // tile
    encoded = [list(_tiles(picture, tile, each)) for picture in pictures]
    for row, column in np.ndindex((-(-extent // tile),) * 2):
        yield encoded[layout[row // each, column // each]][row % each * each + column % each]


def _cut_tiles(mosaic: Pixels, extent: int) -> Iterator[bytes]:
    padded = np.pad(mosaic, ((0, _TILE_PX), (0, _TILE_PX), (0, 0)), mode="edge")
    return _tiles(padded, _TILE_PX, -(-extent // _TILE_PX))


def _tiles(picture: Pixels, tile: int, count: int) -> Iterator[bytes]:
    for row, column in np.ndindex(count, count):
        part = picture[row * tile :][:tile, column * tile :][:, :tile]
        yield bytes(jpeg8_encode(np.ascontiguousarray(part), level=85, subsampling="420"))
