import struct
import zlib
from functools import cache
from io import BytesIO

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from imagecodecs import png_encode
from PIL import ExifTags, Image

from tests.samples import SAMPLES
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError
from xcyt.imaging.reader import field_from_bytes, read_field
from xcyt.workflows.analyze import open_field


@cache
def smear():
    return read_field(SAMPLES / "malignant.png").pixels


@pytest.fixture
def pixels():
    return np.ascontiguousarray(smear()[200:320, 300:460])


def deep(pixels, bits):
    return np.round(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def save_turned(path, pixels):
    """As a camera held on its side saves it: turned, with a tag that says how to turn it back."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(path, exif=exif)


LOSSLESS = {
    "plain.png": lambda path, p: Image.fromarray(p).save(path),
    "SHOUTED.BMP": lambda path, p: Image.fromarray(p).save(path),
    "rgba.png": lambda path, p: Image.fromarray(p).convert("RGBA").save(path),
    "turned.png": save_turned,
    "turned.tif": save_turned,
    "16.tif": lambda path, p: tifffile.imwrite(path, deep(p, 16)),
    "12-in-16.tif": lambda path, p: tifffile.imwrite(path, deep(p, 12)),
    "12-shifted.tif": lambda path, p: tifffile.imwrite(path, p.astype(np.uint16) << 4),
    "14-big-endian.TIFF": lambda path, p: tifffile.imwrite(path, deep(p, 14), byteorder=">"),
    "10-lzw.tif": lambda path, p: tifffile.imwrite(path, deep(p, 10), compression="lzw"),
    "16.png": lambda path, p: path.write_bytes(png_encode(deep(p, 16))),
    "12-in-16.png": lambda path, p: path.write_bytes(png_encode(deep(p, 12))),
    "12-with-16-bit-opacity.tif": lambda path, p: tifffile.imwrite(
        path, np.dstack([deep(p, 12), np.full(p.shape[:2], 65535, np.uint16)])
    ),
    "12-turned.tif": lambda path, p: tifffile.imwrite(
        path, np.rot90(deep(p, 12)), extratags=[(274, "H", 1, 6)]
    ),
    "tiled.tif": lambda path, p: tifffile.imwrite(path, p, tile=(64, 64)),
    "planar.tif": lambda path, p: tifffile.imwrite(path, np.moveaxis(p, 2, 0), photometric="rgb"),
    "imagej-composite.tif": lambda path, p: tifffile.imwrite(
        path, np.moveaxis(deep(p, 12), 2, 0), imagej=True, metadata={"axes": "CYX"}
    ),
    "cmyk.tif": lambda path, p: Image.fromarray(p).convert("CMYK").save(path),
    "really-a-tiff.jpg": lambda path, p: Image.fromarray(p).save(path, "TIFF"),
    "José Müller 细胞 1.png": lambda path, p: Image.fromarray(p).save(path),
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_however_a_picture_is_saved_it_reads_as_the_same_pixels(name, pixels, tmp_path):
    LOSSLESS[name](tmp_path / name, pixels)
    field = read_field(tmp_path / name)
    np.testing.assert_array_equal(field.pixels, pixels)
    assert field.pixels.flags.c_contiguous
    assert (field.name, field.um_per_px, field.synthetic) == (name, None, False)
    pasted = field_from_bytes((tmp_path / name).read_bytes(), name)
    np.testing.assert_array_equal(pasted.pixels, pixels)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.gif", "P"),
        ("a.png", "P"),
        ("a.tif", "P"),
        ("a.png", "L"),
        ("a.tif", "L"),
        ("a.png", "LA"),
        ("a.tif", "1"),
        ("a.JPG", "RGB"),
        ("a.jpeg", "CMYK"),
    ],
)
def test_palette_grey_and_ink_pictures_become_rgb(name, mode, pixels, tmp_path):
    image = Image.fromarray(pixels).convert(mode)
    image.save(tmp_path / name, **({"quality": 95} if mode in ("RGB", "CMYK") else {}))
    error = read_field(tmp_path / name).pixels - np.asarray(image.convert("RGB"), float)
    assert np.abs(error).mean() < 2


def test_deep_grey_is_neither_clipped_nor_darkened(pixels, tmp_path):
    grey = pixels[..., 1]
    Image.fromarray(deep(grey, 12)).save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "a.tif", deep(grey, 16))
    for name in ("a.png", "a.tif"):
        np.testing.assert_array_equal(read_field(tmp_path / name).pixels, np.dstack([grey] * 3))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_transparency_is_laid_on_white(name, tmp_path):
    layer = np.array([[[0, 0, 0, 0], [0, 0, 0, 128], [10, 20, 30, 255]]], np.uint8)
    Image.fromarray(layer).save(tmp_path / name)
    assert read_field(tmp_path / name).pixels.tolist() == [[[255] * 3, [127] * 3, [10, 20, 30]]]


@pytest.mark.parametrize(("white", "shift"), [(4095, 4), (65535, 4), (65535, 8)])
def test_a_deep_ppm_or_pgm_is_read_as_its_eight_bits(pixels, tmp_path, white, shift):
    path, (height, width, _) = tmp_path / "deep.ppm", pixels.shape
    for kind, samples in (("P6", pixels), ("P5", pixels[..., :1])):
        deep = (samples.astype(np.uint16) << shift).astype(">u2")
        path.write_bytes(f"{kind} {width} {height} {white}\n".encode() + deep.tobytes())
        assert (read_field(path).pixels == samples).all()


def test_a_dim_deep_picture_needs_its_depth_from_the_file_or_the_profile(pixels, tmp_path):
    dim = pixels // 3
    tifffile.imwrite(tmp_path / "dim.tif", deep(dim, 12))
    with pytest.raises(InputError, match=r"dim\.tif: .*depth is unclear"):
        read_field(tmp_path / "dim.tif")
    field = open_field(tmp_path / "dim.tif", profile=Profile(name="camera", bit_depth=12))
    np.testing.assert_array_equal(field.pixels, dim)

    tifffile.imwrite(tmp_path / "a.ome.tif", deep(dim, 12), metadata={"SignificantBits": 12})
    tifffile.imwrite(tmp_path / "b.tif", deep(dim, 12), extratags=[(281, "H", 1, 4095)])
    for name in ("a.ome.tif", "b.tif"):
        np.testing.assert_array_equal(read_field(tmp_path / name).pixels, dim)


def test_a_depth_that_the_samples_exceed_is_not_believed(pixels, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", deep(pixels, 16))
    np.testing.assert_array_equal(read_field(tmp_path / "a.tif", bit_depth=12).pixels, pixels)


def test_the_samples_say_that_they_are_synthetic():
    assert read_field(SAMPLES / "benign.png").synthetic


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp"])
@pytest.mark.parametrize(
    "dpi", [1, 72, 96, 300, 25_400, 25_400 / 2.4, 25_400 / 3.45, 25_400 / 6.45]
)
def test_a_printers_dpi_or_a_cameras_pitch_is_no_calibration(name, dpi, pixels, tmp_path):
    Image.fromarray(pixels).save(tmp_path / name, dpi=(dpi, dpi))
    field = read_field(tmp_path / name)
    assert (field.um_per_px, field.scale_source) == (None, "")


def ome(x, y=None, unit="µm"):
    sizes = {"PhysicalSizeX": x, "PhysicalSizeY": y or x}
    return {"ome": True, "metadata": sizes | {f"{size}Unit": unit for size in sizes}}


def imagej(px_per_unit, unit):
    return {"imagej": True, "resolution": (px_per_unit,) * 2, "metadata": {"unit": unit}}


@pytest.mark.parametrize(
    ("options", "um_per_px", "source"),
    [
        (ome(0.25), 0.25, "OME"),
        (ome(250, unit="nm"), 0.25, "OME"),
        (ome(1.0), None, ""),
        (ome(6.45), None, ""),
        (imagej(4, "\\u00B5m"), 0.25, "ImageJ"),
        (imagej(4000, "mm"), 0.25, "ImageJ"),
        (imagej(72, "inch"), None, ""),
        (imagej(4, "pixel"), None, ""),
        ({"resolution": (40_000, 40_000), "resolutionunit": "CENTIMETER"}, 0.25, "resolution tag"),
        ({"resolution": (4, 4), "resolutionunit": "NONE"}, None, ""),
    ],
)
def test_the_scale_is_read_with_its_source(options, um_per_px, source, pixels, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    field = read_field(tmp_path / "a.tif")
    assert field.um_per_px == pytest.approx(um_per_px)
    assert source in field.scale_source


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


def huge_tiff(path, _):
    tiles = (b"" for _ in range(100))
    tifffile.imwrite(
        path, tiles, shape=(40_000, 40_000, 3), dtype="u1", tile=(4000, 4000), compression="zlib"
    )


def animation(path, pixels):
    first = Image.fromarray(pixels)
    first.save(path, save_all=True, append_images=[first.rotate(180)])


REFUSED = {
    "empty.png": (lambda path, _: path.touch(), "empty"),
    "empty.tif": (lambda path, _: path.touch(), "empty"),
    "text.png": (lambda path, _: path.write_text("not a picture"), "not a PNG"),
    "missing.png": (lambda *_: None, "No such file"),
    "missing.tif": (lambda *_: None, "No such file"),
    "folder.png": (lambda path, _: path.mkdir(), "directory|denied"),
    "large.png": (lambda path, _: path.write_bytes(png_header(12_000, 12_000)), "120 megapixels"),
    "vast.png": (lambda path, _: path.write_bytes(png_header(90_000, 90_000)), "120 megapixels"),
    "strip.png": (lambda path, _: path.write_bytes(png_header(40_000, 60)), "32,000 on a side"),
    "vast.tif": (huge_tiff, "120 megapixels"),
    "oblong.tif": (lambda path, p: tifffile.imwrite(path, p, **ome(0.25, 0.3)), "not square"),
    "oblong.png": (lambda path, p: Image.fromarray(p).save(path, dpi=(72e3, 96e3)), "not square"),
    "t.ome.tif": (
        lambda path, p: tifffile.imwrite(path, np.stack([p] * 5), metadata={"axes": "TYXS"}),
        "time series of 5 frames",
    ),
    "film.gif": (animation, "animation"),
    "float.tif": (lambda path, p: tifffile.imwrite(path, p[..., 0].astype("f4")), "float32"),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_is_one_line_that_names_the_file_and_the_cause(name, pixels, tmp_path, cli):
    write, cause = REFUSED[name]
    write(tmp_path / name, pixels)
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        read_field(tmp_path / name)
    run = cli("analyze", tmp_path / name)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)


@cache
def encoded(kind):
    file, pixels = BytesIO(), np.ascontiguousarray(smear()[200:264, 300:364])
    if kind == "deep PNG":
        return png_encode(deep(pixels, 12))
    if kind.endswith("TIFF"):
        tifffile.imwrite(file, pixels, compression=kind.split()[0], rowsperstrip=16)
    else:
        Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize(
    "kind", ["PNG", "deep PNG", "JPEG", "GIF", "BMP", "none TIFF", "lzw TIFF", "jpeg TIFF"]
)
@given(share=st.floats(0, 0.97))
def test_a_file_cut_short_anywhere_is_refused(kind, share):
    data = encoded(kind)
    with pytest.raises(InputError, match=r"^cut: [^\n]+$"):
        field_from_bytes(data[: int(share * len(data))], "cut")


def test_real_photographs_are_turned_upright(reference_data):
    upright, *turned = (
        read_field(reference_data / f"formats/exif/Landscape_{tag}.jpg").pixels for tag in (1, 6, 7)
    )
    for pixels in turned:
        assert np.abs(pixels[::8, ::8] - upright[::8, ::8].astype(int)).mean() < 8


@pytest.mark.parametrize(
    ("name", "size", "um_per_px"),
    [
        ("HE_example.ome.tif", (1380, 1484), 0.500),
        ("imagej_calibrated_sandstone.tif", (996, 1024), 1 / 0.448),
        ("CMU-1-Small-Region.svs", (2220, 2967), 0.499),
        ("dicom/sm_image.dcm", (50, 50), 0.499),
        ("test_image.ome.tif", (639, 513), None),
        ("pillow/tiff_16bit_RGB.tiff", (100, 40), None),
        ("pillow/16bit.MM.cropped.tif", (64, 64), None),
        ("pillow/pil_sample_cmyk.jpg", (100, 100), None),
        ("pillow/pil123p.png", (162, 150), None),
    ],
)
def test_real_files_have_their_published_scales(name, size, um_per_px, reference_data):
    field = read_field(reference_data / "formats" / name)
    assert (field.width, field.height) == size
    assert field.um_per_px == (um_per_px and pytest.approx(um_per_px, rel=1e-3))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("imagej_fluorescence_example.tif", "2 channels, as fluorescence"),
        ("pillow/12in16bit.tif", "depth is unclear"),
        ("dicom/sm_annotations.dcm", "not a whole slide"),
    ],
)
def test_real_files_that_are_no_field_say_why(name, cause, reference_data):
    with pytest.raises(InputError, match=cause):
        read_field(reference_data / "formats" / name)
