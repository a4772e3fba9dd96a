"""Small lossless slides, with or without a label."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

from xcyt.arrays import Pixels


def write_small_slide(
    path: Path, picture: Pixels | int = 0, *, label: Pixels | None = None, um_per_px: float = 0.25
) -> Path:
    """Write an OME pyramid of a picture, or of smooth noise from this seed, and return its path."""
    if isinstance(picture, int):
        noise = np.random.default_rng(picture).integers(0, 256, (20, 28, 3), np.uint8)
        picture = np.asarray(cv2.resize(noise, (900, 660)), np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    tiled: dict[str, Any] = {"tile": (256, 256), "compression": "zstd"}
    scale = {"PhysicalSizeX": um_per_px, "PhysicalSizeY": um_per_px} if um_per_px else {}
    with tifffile.TiffWriter(path, ome=True) as tiff:
        tiff.write(picture, subifds=1, metadata=scale, **tiled)
        reduced = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        tiff.write(reduced, subfiletype=1, metadata=None, **tiled)
        if label is not None:
            tiff.write(label, metadata={"Name": "label"})
    return path
