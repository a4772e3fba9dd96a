"""Reads a picture file as fields, by its content and whatever its suffix."""

import re
import warnings
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from xcyt.errors import InputError
from xcyt.imaging.decoding import TOO_LARGE, check_size, eight_bit_image, reading
from xcyt.imaging.field import Field
from xcyt.imaging.scale import pixel_um, tagged_scale
from xcyt.imaging.scenes import Stack, fields_of
from xcyt.imaging.slide import Slide, is_slide

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".btf", ".tf8"),
    *(".heic", ".heif", ".hif", ".ppm", ".pgm", ".avif", ".webp", ".jp2", ".czi", ".lif", ".nd2"),
)
"""Of the pictures that a file dialog offers."""

_TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_HEIF = re.compile(rb"....ftyp(hei[cmsx]|hev[cx]|m[is]f1)", re.DOTALL)
_CZI, _ND2, _LIF = b"ZISRAWFILE", b"\xda\xce\xbe\x0a", b"\x70\0\0\0"
_OTHER_PICTURES = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|.{128}DICM", re.DOTALL)
_PILLOW_FORMATS = ["PNG", "JPEG", "GIF", "BMP", "WEBP", "AVIF", "JPEG2000", "PPM"]

# The size limit here is tighter than Pillow's, and an odd EXIF block does not harm a picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def read_fields(path: str | Path, *, bit_depth: int | None = None) -> list[Field]:
    """Each scene of a file as it is shown: upright, on white, in eight bits, contrast untouched.

    Of a focal stack the sharpest plane is taken, and the field's name says which. A whole slide is
    read too, if it is no larger than a field may be.

    Args:
        bit_depth: How many bits the camera fills in a 16-bit file that does not say.

    Raises:
        InputError: One line naming the file and the cause.
    """
    path = Path(path)
    if is_slide(path):
        return [Slide(path).whole()]
    with reading(path), path.open("rb") as file:
        if not (start := _start(file)).startswith((_CZI, _ND2, _LIF)):
            return _decode(file, path.name, bit_depth)
        from xcyt.imaging.microscope_formats import czi_fields, lif_fields, nd2_fields

        read = {_ND2: nd2_fields, _LIF: lif_fields}.get(start[:4], czi_fields)
        return read(path, bit_depth)


def read_field(path: str | Path, *, bit_depth: int | None = None) -> Field:
    """`read_fields` where one field is wanted. A file of several scenes raises `InputError`."""
    return _only(read_fields(path, bit_depth=bit_depth), path)


def field_from_bytes(data: bytes, name: str) -> Field:
    """Read a picture that was pasted or dropped, exactly as its file would be read."""
    with reading(name):
        fields = _decode(BytesIO(data), name, None)
    return _only(fields, name)


def _only(fields: list[Field], name: object) -> Field:
    if len(fields) > 1:
        raise InputError(
            f"{name}: it has {len(fields)} scenes, and this needs one picture; export the one "
            "that is meant, or analyse the file as a case"
        )
    return fields[0]


def has_picture_signature(start: bytes) -> bool:
    """Whether a file's first 132 bytes are those of a picture or a slide."""
    known = any(pattern.match(start) for pattern in (_TIFF, _HEIF, _OTHER_PICTURES))
    return known or start.startswith((_CZI, _ND2))


def _start(file: BinaryIO) -> bytes:
    start = file.read(16)
    file.seek(0)
    if not start:
        raise InputError("it is empty")
    return start


def is_tiff(file: BinaryIO) -> bool:
    """Whether an open file is a TIFF, whatever its suffix says."""
    return bool(_TIFF.match(_start(file)))


def open_picture(file: BinaryIO) -> ImageFile.ImageFile:
    """Open a picture in a general format other than TIFF, within the size limit, undecoded."""
    formats = _PILLOW_FORMATS
    if _HEIF.match(_start(file)):
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats = ["HEIF", "AVIF"]
    try:
        image = Image.open(file, formats=formats)
    except UnidentifiedImageError:
        raise InputError(
            "it is not a PNG, JPEG, TIFF, HEIC or other picture that Xcyt reads; export it as "
            "TIFF, or move it if it is no picture"
        ) from None
    except Image.DecompressionBombError:
        raise InputError(f"it is too large: {TOO_LARGE}") from None
    check_size(*image.size)
    # A camera's JPEG may carry a preview as a second frame, and a HEIC several pictures.
    if image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False):
        raise InputError("it is an animation; export the frame that is in focus")
    return image


def _decode(file: BinaryIO, name: str, bit_depth: int | None) -> list[Field]:
    if is_tiff(file):
        from xcyt.imaging.tiff import tiff_fields

        return tiff_fields(file, name, bit_depth)
    image = open_picture(file)
    x_dpi, y_dpi = image.info.get("dpi", (0, 0))
    scale = tagged_scale(pixel_um(float(x_dpi), "inch"), pixel_um(float(y_dpi), "inch"))
    frames = getattr(image, "n_frames", 1) if image.format == "HEIF" else 1
    if image.format == "PNG" and ";16" in str(image.tile[0].args):
        planes = [partial(_deep_png, file, image, bit_depth)]
    elif image.format == "PPM" and (white := _netpbm_white(image)) > 255:
        stated = white.bit_length() if white < 2**15 else bit_depth
        planes = [partial(_deep_netpbm, file, image, stated)]
    elif image.format == "JPEG2000":
        planes = [partial(_jpeg_2000, file, bit_depth)]
    else:
        planes = [partial(_frame, image, at if frames > 1 else None) for at in range(frames)]
    return fields_of([Stack(size=image.size, planes=planes, scale=scale, focal=False)], name)


def _frame(image: Image.Image, number: int | None) -> Image.Image:
    if number is None:
        return image
    image.seek(number)
    check_size(*image.size)
    return image.copy()


def _jpeg_2000(file: BinaryIO, bit_depth: int | None) -> Image.Image:
    from imagecodecs import jpeg2k_decode

    file.seek(0)
    return eight_bit_image(np.atleast_3d(jpeg2k_decode(file.read())), bit_depth=bit_depth)


def _netpbm_white(header: ImageFile.ImageFile) -> int:
    """The greatest level of a PPM or PGM, which Pillow keeps only among its decoder's arguments."""
    match header.tile[0].args:
        case (_, int(white)):
            return white
    return 2**16 - 1 if header.mode == "I" else 255


def _deep_netpbm(file: BinaryIO, header: ImageFile.ImageFile, bit_depth: int | None) -> Image.Image:
    """Pillow would clip grey to white, and leave a 12-bit camera's colours dark."""
    decoder, _, offset, _ = header.tile[0]
    file.seek(offset)
    data = file.read()
    levels = data.split() if decoder == "ppm_plain" else np.frombuffer(data, ">u2", len(data) // 2)
    shape = (header.height, header.width, len(header.getbands()))
    samples = np.asarray(levels[: np.prod(shape)], np.uint16).reshape(shape)
    return eight_bit_image(samples, bit_depth=bit_depth)


def _deep_png(file: BinaryIO, header: Image.Image, bit_depth: int | None) -> Image.Image:
    """Pillow would keep only each sample's high byte, which is dark for a 12-bit camera."""
    from imagecodecs import png_decode

    orientation = header.getexif().get(ExifTags.Base.Orientation, 1)
    file.seek(0)
    samples = np.atleast_3d(png_decode(file.read()))
    image = eight_bit_image(samples, bit_depth=bit_depth, orientation=orientation)
    image.info["Xcyt"] = header.info.get("Xcyt")
    return image
