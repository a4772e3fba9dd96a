"""Reads a picture file as a field."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from xcyt.errors import InputError
from xcyt.imaging.bit_depth import eight_bit_image
from xcyt.imaging.decoding import TOO_LARGE, check_size, on_white, reading
from xcyt.imaging.field import Field
from xcyt.imaging.scale import Scale, pixel_um, tagged_scale
from xcyt.imaging.slide import Slide, is_slide

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff")
"""Of the pictures that are looked for in a folder. A file is read by its content."""

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# The size limit here is tighter than Pillow's, and an odd EXIF block does not harm a picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def read_field(path: str | Path, *, bit_depth: int | None = None) -> Field:
    """Read a picture as it is shown: upright, on white, in eight bits, its contrast untouched.

    A whole slide is read too, if it is no larger than a field may be.

    Args:
        bit_depth: How many bits the camera fills in a 16-bit file that does not say.

    Raises:
        InputError: One line naming the file and the cause.
    """
    path = Path(path)
    if is_slide(path):
        return Slide(path).whole()
    with reading(path), path.open("rb") as file:
        return _decode(file, path.name, bit_depth)


def field_from_bytes(data: bytes, name: str) -> Field:
    """Read a picture that was pasted or dropped, exactly as its file would be read."""
    with reading(name):
        return _decode(BytesIO(data), name, None)


def is_tiff(file: BinaryIO) -> bool:
    """Whether an open file is a TIFF, whatever its suffix says."""
    signature = file.read(4)
    file.seek(0)
    if not signature:
        raise InputError("it is empty")
    return signature in _TIFF_SIGNATURES


def open_picture(file: BinaryIO) -> ImageFile.ImageFile:
    """Open one PNG, JPEG, GIF or BMP picture within the size limit, without decoding it."""
    try:
        image = Image.open(file, formats=["PNG", "JPEG", "GIF", "BMP"])
    except UnidentifiedImageError:
        raise InputError("it is not a PNG, JPEG, GIF, BMP or TIFF picture") from None
    except Image.DecompressionBombError:
        raise InputError(f"it is too large: {TOO_LARGE}") from None
    check_size(*image.size)
    # A camera's JPEG may carry a preview as a second frame.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise InputError("it is an animation; export the frame that is in focus")
    return image


def _decode(file: BinaryIO, name: str, bit_depth: int | None) -> Field:
    if is_tiff(file):
        from xcyt.imaging.tiff import read_tiff

        image, scale = read_tiff(file, bit_depth=bit_depth)
    else:
        image, scale = _read_picture(file, bit_depth)
    ImageOps.exif_transpose(image, in_place=True)
    return Field(
        pixels=on_white(image),
        name=name,
        um_per_px=scale.um_per_px,
        scale_source=scale.source,
        synthetic=image.info.get("Xcyt") == "synthetic",
    )


def _read_picture(file: BinaryIO, bit_depth: int | None) -> tuple[Image.Image, Scale]:
    image = open_picture(file)
    x_dpi, y_dpi = image.info.get("dpi", (0, 0))
    scale = tagged_scale(pixel_um(float(x_dpi), "inch"), pixel_um(float(y_dpi), "inch"))
    if image.format == "PNG" and ";16" in str(image.tile[0].args):
        return _deep_png(file, image, bit_depth), scale
    return image, scale


def _deep_png(file: BinaryIO, header: Image.Image, bit_depth: int | None) -> Image.Image:
    """Pillow would keep only each sample's high byte, which is dark for a 12-bit camera."""
    from imagecodecs import png_decode

    orientation = header.getexif().get(ExifTags.Base.Orientation, 1)
    file.seek(0)
    samples = np.atleast_3d(png_decode(file.read()))
    image = eight_bit_image(samples, bit_depth=bit_depth, orientation=orientation)
    image.info["Xcyt"] = header.info.get("Xcyt")
    return image
