"""Writes a whole slide of any size from a few small pictures, each of which is encoded once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import tifffile
from imagecodecs import jpeg8_encode

from tools.build.samples import SAMPLES
from tools.smear import Debris, Microscope, render
from xcyt.arrays import Floats, Ints, Pixels
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import CellType, Exclusion
from xcyt.workflows.scan import EXCLUSIONS, TYPES, Scan, SlideNuclei
from xcyt.workflows.scan.nuclei import POINTS

PATCH_PX = 768
UM_PER_PX = 0.25
_TILE_PX = 256


def write_smear_slide(path: Path, side: int, *, seed: int = 0) -> SlideRegion:
    """Write a benign smear with one patch of cancer, and return where that lies.

    An oval of benign patches, with some that are bloody, thick or out of focus, lies on glass.
    """
    count = -(-side // PATCH_PX)
    rng = np.random.default_rng(seed)
    layout = rng.choice(np.arange(1, 6), (count, count), p=[0.35, 0.35, 0.1, 0.1, 0.1])
    down, across = np.meshgrid(*[np.linspace(-1, 1, count + 2)[1:-1]] * 2, indexing="ij")
    layout[np.hypot(across, 1.25 * down) > 1] = 0
    row, column = (int(place) for place in rng.integers(count // 4, 3 * count // 4, 2))
    layout[row, column] = 6
    write_slide(path, _smear_patches(), layout, side=side, um_per_px=UM_PER_PX)
    return SlideRegion(
        slide=path.name, x=column * PATCH_PX, y=row * PATCH_PX, width=PATCH_PX, height=PATCH_PX
    )


@cache
def _smear_patches() -> list[Pixels]:
    benign, malignant = (
        replace(SAMPLES[name][0], width_um=PATCH_PX * UM_PER_PX, height_um=PATCH_PX * UM_PER_PX)
        for name in ("benign", "malignant")
    )
    sharp = Microscope(um_per_px=UM_PER_PX)
    scenes = (
        (benign, sharp),
        (replace(benign, nuclei=70, cluster_size=30), sharp),
        (replace(benign, nuclei=2, debris=Debris(red_cells=60, bubbles=2, stain_pools=3)), sharp),
        (replace(benign, nuclei=120, cluster_size=120, spacing=0.55, single=0), sharp),
        (replace(benign, radius_um=4.5), replace(sharp, blur_um=2.5)),
        (malignant, sharp),
    )
    glass = np.full((PATCH_PX, PATCH_PX, 3), 240, np.uint8)
    return [glass, *(render(*scene, seed)[0] for seed, scene in enumerate(scenes))]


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


def write_picture_slide(path: Path, pixels: Pixels, um_per_px: float | None) -> Path:
    """Write one picture as a lossless pyramid, with levels at 1 and 4."""
    with tifffile.TiffWriter(path) as tiff:
        for downsample in (1, 4):
            size = [max(side // downsample, 1) for side in pixels.shape[1::-1]]
            tiff.write(
                cv2.resize(pixels, size, interpolation=cv2.INTER_AREA),
                tile=(_TILE_PX, _TILE_PX),
                compression="zstd",
                photometric="rgb",
                resolution=(1e4 / um_per_px / downsample,) * 2 if um_per_px else None,
                resolutionunit="CENTIMETER" if um_per_px else None,
                subfiletype=int(downsample > 1),
                metadata=None,
            )
    return path


def placed_scan(
    centres: Floats, diameters: Floats | float, types: Sequence[CellType] | None = None
) -> Scan:
    """The scan of a slide with round, evenly stained nuclei at these places."""
    count, turns = len(centres), np.arange(POINTS) * 2 * np.pi / POINTS
    sizes = np.full(count, diameters, np.float32)
    kinds = types or [CellType.EPITHELIAL] * count
    left_out = EXCLUSIONS.index(Exclusion.CELL_TYPE)
    nuclei = SlideNuclei(
        centres=np.array(centres, float),
        offsets=(sizes[:, None, None] / 2 * np.c_[np.cos(turns), np.sin(turns)]).astype(np.float16),
        diameters=sizes,
        types=np.array([TYPES.index(kind) for kind in kinds], np.uint8),
        excluded=np.array([0 if kind.may_count else left_out for kind in kinds], np.uint8),
        confidence=np.ones(count, np.float32),
        features=np.ones((count, len(FEATURES)), np.float32),
    )
    side = int(nuclei.centres.max()) + 500
    whole = SlideRegion(slide="placed.tif", x=0, y=0, width=side, height=side)
    return Scan(whole=whole, um_per_px=UM_PER_PX, nuclei=nuclei)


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
