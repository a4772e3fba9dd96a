"""Every scene of a file is read, at its sharpest plane and as the file describes itself."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.samples import SAMPLES
from tools.testing.microscope_files import write_czi, write_lif, write_nd2
from xcyt.errors import InputError
from xcyt.imaging.reader import read_field, read_fields
from xcyt.imaging.slide import Slide, is_slide
from xcyt.workflows.analyze import open_fields

A, B = (
    np.ascontiguousarray(read_field(SAMPLES / f"{name}.png").pixels[200:456, 300:620])
    for name in ("malignant", "benign")
)
SCALE = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}


def blurred(pixels, sigma):
    noise = np.random.default_rng(0).normal(0, 2, pixels.shape)
    return (cv2.GaussianBlur(pixels, (0, 0), sigma) + noise).clip(0, 255).astype(np.uint8)


def through_focus(pixels):
    return [blurred(pixels, 5), pixels, blurred(pixels, 2)]


def halved(pixels):
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def pages(path, pictures, reduced=(), **options):
    with tifffile.TiffWriter(path) as tiff:
        for at, pixels in enumerate(pictures):
            tiff.write(pixels, metadata=None, subfiletype=int(at in reduced), **options)


def ome(path, scenes, *, names=(), lay_out=np.asarray, axes="YXS", levels=False, **options):
    """`scenes` are RGB, or stacks of it; `lay_out` gives them the `axes`."""
    with tifffile.TiffWriter(path, ome=True) as tiff:
        described = options.pop("metadata", {}) | SCALE | {"axes": axes}
        for at, scene in enumerate(scenes):
            metadata = described | ({"Name": names[at]} if names else {})
            tiff.write(lay_out(scene), metadata=metadata, subifds=int(levels) or None, **options)
            if levels:
                small = [*map(halved, scene)] if "Z" in axes else halved(scene)
                tiff.write(lay_out(small), subfiletype=1, metadata=None, **options)


def found(path):
    return [(field.name.removeprefix(path.name), field.pixels) for field in open_fields([path])]


def assert_fields(path, *expected):
    fields = found(path)
    assert [name for name, _ in fields] == [name for name, _ in expected]
    for (_, pixels), (_, wanted) in zip(fields, expected, strict=True):
        np.testing.assert_array_equal(pixels, wanted)


SHARPEST = ", plane 2 of 3 (the sharpest)"
TWO_SCENES = {
    "pages.tif": lambda path: pages(path, [A, B]),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, np.stack([A, B]), imagej=True, metadata={"axes": "ZYXS"}
    ),
    "cmyk.tif": lambda path: (
        Image.fromarray(A)
        .convert("CMYK")
        .save(path, save_all=True, append_images=[Image.fromarray(B).convert("CMYK")])
    ),
    "a.ome.tif": lambda path: ome(path, [A, B]),
    "pyramids.ome.tif": lambda path: ome(path, [A, B], levels=True, tile=(64, 64)),
    "labelled.ome.tif": lambda path: ome(
        path, [A, B[::-1], B], names=["one", "label image", "two"]
    ),
    "with thumbnails.tif": lambda path: pages(path, [halved(A), A, halved(B), B]),
}


@pytest.mark.parametrize("name", TWO_SCENES)
def test_each_scene_is_a_field(name, tmp_path):
    TWO_SCENES[name](tmp_path / name)
    assert_fields(tmp_path / name, (", scene 1 of 2", A), (", scene 2 of 2", B))
    with pytest.raises(InputError, match="it has 2 scenes"):
        read_field(tmp_path / name)


def test_the_sharpest_plane_is_taken_and_named(tmp_path):
    pages(tmp_path / "a.tif", through_focus(A))
    ome(tmp_path / "a.ome.tif", [through_focus(A)], axes="ZYXS")
    for name in ("a.tif", "a.ome.tif"):
        assert_fields(tmp_path / name, (SHARPEST, A))
    pages(tmp_path / "b.tif", through_focus(A) + through_focus(B))
    assert_fields(
        tmp_path / "b.tif", (f", scene 1 of 2{SHARPEST}", A), (f", scene 2 of 2{SHARPEST}", B)
    )


def test_different_fields_under_the_same_uneven_light_are_not_planes(tmp_path):
    light = 1 - 0.5 * (np.hypot(*np.ogrid[-128:128, -160:160]) / 205) ** 2
    pages(tmp_path / "a.tif", [(each * light[..., None]).astype(np.uint8) for each in (A, B)])
    assert len(found(tmp_path / "a.tif")) == 2


def test_a_scanners_stack_gives_its_sharpest_plane(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.svs") as tiff:
        for at, pixels in enumerate(through_focus(A)):
            said = f"Aperio Image Library\n320x256|MPP = 0.25|TotalDepth = 3|OffsetZ = {at}"
            tiff.write(pixels, tile=(64, 64), description=said, metadata=None)
            if at == 0:
                tiff.write(halved(halved(A)), description=said, metadata=None)
    assert_fields(tmp_path / "a.svs", (f"{SHARPEST} at 0, 0", A))
    assert Slide(tmp_path / "a.svs").um_per_px == 0.25


@pytest.mark.parametrize("marked", [(), (0,)])
@pytest.mark.parametrize("tile", [None, (64, 64)])
def test_a_thumbnail_is_not_the_picture(marked, tile, tmp_path):
    pages(tmp_path / "a.tif", [halved(A), A], reduced=marked, tile=tile)
    np.testing.assert_array_equal(read_field(tmp_path / "a.tif").pixels, A)


def channels(pixels):
    return np.moveaxis(np.asarray(pixels), -1, -3)


def twelve_bits(pixels):
    return np.asarray(pixels).astype(np.uint16) << 4


GREY = {"photometric": "minisblack"}
LAYOUTS = {
    "planar": {
        "lay_out": channels,
        "axes": "SYX",
        "photometric": "rgb",
        "planarconfig": "separate",
    },
    "channels": {"lay_out": channels, "axes": "CYX", **GREY},
    "named": {
        "lay_out": lambda pixels: channels(pixels)[::-1],
        "axes": "CYX",
        "metadata": {"Channel": {"Name": ["Blue", "Green", "Red"]}},
        **GREY,
    },
    "coloured": {
        "lay_out": lambda pixels: channels(pixels)[[1, 2, 0]],
        "axes": "CYX",
        "metadata": {"Channel": {"Color": [16711935, 65535, -16776961]}},
        **GREY,
    },
    "12 bits": {"lay_out": twelve_bits},
    "16-bit channels": {"lay_out": lambda p: twelve_bits(channels(p)) << 4, "axes": "CYX", **GREY},
    "JPEG 2000": {"compression": "jpeg2000", "compressionargs": {"reversible": True}},
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("pyramid", [False, True])
def test_each_layout_of_ome_gives_the_same_pixels_and_scale(name, pyramid, tmp_path):
    path = tmp_path / "a.ome.tif"
    ome(path, [A], levels=pyramid, tile=(96, 96) if pyramid else None, **LAYOUTS[name])
    field = read_field(path)
    np.testing.assert_array_equal(field.pixels, A)
    assert (field.um_per_px, is_slide(path)) == (0.25, pyramid)
    if pyramid:
        slide = Slide(path)
        np.testing.assert_array_equal(slide.read(slide.region(50, 70, 200, 100)), A[70:170, 50:250])
        np.testing.assert_array_equal(slide.overview(160), halved(A))


@pytest.mark.parametrize(
    "said",
    [
        {"Name": ["BlueChannel", "GreenChannel", "RedChannel"]},
        {"Name": ["Blau", "Grün", "Rot"]},
        {"Name": ["B1", "G1", "R1"]},
        {"EmissionWavelength": [460.0, 530.0, 620.0]},
    ],
)
def test_channels_are_ordered_however_their_colours_are_said(said, tmp_path):
    path, described = tmp_path / "a.ome.tif", {"axes": "CYX", "Channel": said}
    tifffile.imwrite(path, channels(A)[::-1], photometric="minisblack", metadata=described)
    assert_fields(path, ("", A))


def test_imagejs_display_colours_order_its_channels(tmp_path):
    ramp = np.arange(256, dtype=np.uint8)
    tables = [np.outer(np.arange(3) == colour, ramp) for colour in (2, 1, 0)]
    described = {"axes": "CYX", "mode": "composite", "LUTs": tables}
    tifffile.imwrite(tmp_path / "a.tif", channels(A)[::-1], imagej=True, metadata=described)
    assert_fields(tmp_path / "a.tif", ("", A))


@pytest.mark.parametrize("kind", ["ome.tif", "czi"])
def test_a_large_scans_scenes_lie_side_by_side(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.imaging.pyramid._CAMERA_PIXELS", 1000)
    path, scenes = tmp_path / f"a.{kind}", [through_focus(A), through_focus(B[:192])]
    if kind == "czi":
        pytest.importorskip("pylibCZIrw")
        write_czi(path, scenes, 0.25)
    else:
        ome(path, scenes, axes="ZYXS", levels=True, tile=(64, 64))
    assert is_slide(path)
    slide = Slide(path)
    second = slide.field(slide.region(slide.width - 320, 0, 320, 256))
    assert f"scene 2 of 2{SHARPEST}" in second.name
    np.testing.assert_array_equal(second.pixels[:192], B[:192])
    assert (second.pixels[192:] == 255).all()
    assert np.abs(slide.overview(slide.width // 2)[:, :160] - halved(A).astype(int)).mean() < 1


@pytest.mark.parametrize("stated", [{}, {"SignificantBits": 12}])
@pytest.mark.parametrize("colour", [(65535,) * 3, (65535, 0, 0), (65280,) * 3, (32767,) * 3])
def test_a_scale_bar_at_full_white_does_not_darken_twelve_bits(stated, colour, tmp_path):
    deep = twelve_bits(A)
    deep[240:246, 200:300], deep[239, 200:300] = colour, 30_000
    tifffile.imwrite(tmp_path / "a.ome.tif", deep, metadata=stated)
    np.testing.assert_array_equal(read_field(tmp_path / "a.ome.tif").pixels[:239], A[:239])


def test_sixteen_bits_with_a_burnt_out_background_stay_sixteen(tmp_path):
    bright = (A * 1.3).clip(0, 255).astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", bright * np.uint16(257))
    assert_fields(tmp_path / "a.tif", ("", bright))


@pytest.mark.parametrize("extra", [1, 2])
def test_an_unspecified_sample_is_not_opacity(extra, tmp_path):
    samples = np.dstack([A, np.zeros((256, 320, extra), np.uint8)])
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extrasamples=[0] * extra)
    assert_fields(tmp_path / "a.tif", ("", A))


def test_premultiplied_opacity_is_laid_on_white_once(tmp_path):
    samples = np.full((4, 4, 4), (50, 0, 100, 128), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extrasamples=[1])
    assert read_field(tmp_path / "a.tif").pixels[0, 0].tolist() == [177, 127, 227]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_printers_unequal_dpi_says_nothing_of_the_pixels(name, tmp_path):
    Image.fromarray(A).save(tmp_path / name, dpi=(190, 198))
    assert read_field(tmp_path / name).um_per_px is None


@pytest.mark.parametrize("name", ["a.webp", "a.avif", "a.jp2"])
def test_other_general_formats_are_read(name, tmp_path):
    Image.fromarray(A).save(tmp_path / name, quality=95)
    assert np.abs(read_field(tmp_path / name).pixels - A.astype(int)).mean() < 2.5


def test_a_phones_heic_is_read_upright():
    """Pillow cannot write HEIC, so this corner of a sample was saved on its side by libheif."""
    pixels = read_field(Path(__file__).with_name("turned.heic")).pixels
    assert np.abs(pixels - A[:120, :160].astype(int)).mean() < 3


@pytest.mark.parametrize(
    ("library", "write", "name"),
    [("pylibCZIrw", write_czi, "a.czi"), ("liffile", write_lif, "a.lif")],
)
def test_zeiss_and_leica_files_give_each_scene_with_its_scale(library, write, name, tmp_path):
    pytest.importorskip(library)
    write(tmp_path / name, [through_focus(A), through_focus(B[:200])], 0.31)
    scenes = (f", scene 1 of 2{SHARPEST}", A), (f", scene 2 of 2{SHARPEST}", B[:200])
    assert_fields(tmp_path / name, *scenes)
    assert [each.um_per_px for each in read_fields(tmp_path / name)] == pytest.approx([0.31] * 2)


@pytest.mark.parametrize(("planes", "words"), [([A], ""), (through_focus(A), SHARPEST)])
def test_a_nikon_file_gives_its_picture_with_its_scale(planes, words, tmp_path):
    pytest.importorskip("nd2")
    write_nd2(tmp_path / "a.nd2", planes, 0.31)
    assert_fields(tmp_path / "a.nd2", (words, A))
    assert read_field(tmp_path / "a.nd2").um_per_px == pytest.approx(0.31)


@pytest.mark.parametrize("name", ["a.czi", "a.lif", "a.nd2"])
@pytest.mark.parametrize("share", [0.001, 0.6])
def test_a_makers_file_cut_short_is_refused_by_name(name, share, tmp_path):
    pytest.importorskip("pylibCZIrw")
    write = {"a.czi": write_czi, "a.lif": write_lif, "a.nd2": write_nd2}[name]
    write(tmp_path / name, [A] if name == "a.nd2" else [[A]], 0.31)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"{name}: "):
        read_field(tmp_path / name)


def test_a_format_that_needs_an_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "liffile", None)
    write_lif(tmp_path / "a.lif", [[A]], 0.31)
    with pytest.raises(InputError, match=r'a\.lif: Leica.*pip install "xcyt\[microscopes\]"'):
        read_field(tmp_path / "a.lif")


@pytest.mark.parametrize(("count", "side"), [(1001, 16), (4, 10_000)])
def test_too_many_planes_or_pixels_are_refused_from_the_header(count, side, tmp_path):
    tiles = (b"" for _ in range(count))
    shape = {"shape": (count, side, side, 3), "dtype": "u1", "tile": (side, side)}
    tifffile.imwrite(tmp_path / "a.tif", tiles, compression="zlib", **shape)
    with pytest.raises(InputError, match="at most"):
        read_fields(tmp_path / "a.tif")
