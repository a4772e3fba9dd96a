import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import openslide
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from xcyt.errors import InputError
from xcyt.imaging.reader import read_field
from xcyt.imaging.slide import Slide, is_slide
from xcyt.nuclei.formats.slide import read_slide_outlines

# Smooth, so that a reduced level is close to the same part shrunk; not whole tiles either way.
PIXELS = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 28, 3), "u1"), (900, 660))


def shrunk(pixels, times):
    return cv2.resize(pixels, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def write_pyramid(path, *, ome=False, dpi=101_600):
    options = {"tile": (128, 128), "resolution": (dpi, dpi), "compression": "zlib"}
    with tifffile.TiffWriter(path, ome=ome) as tiff:
        metadata = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25} if ome else None
        tiff.write(PIXELS, subifds=2 if ome else None, metadata=metadata, **options)
        for times in (2, 4):
            tiff.write(shrunk(PIXELS, times), subfiletype=1, metadata=None, **options)
    return path


@pytest.fixture(scope="module", params=["plain.tif", "細胞 é.ome.TIFF"])
def slide(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / request.param
    assert is_slide(write_pyramid(path, ome="ome" in request.param))
    return Slide(path)


@given(x=st.integers(-50, 899), y=st.integers(-50, 659), side=st.integers(51, 400))
def test_a_field_is_the_slides_own_pixels_and_remembers_its_place(slide, x, y, side):
    field = slide.field(slide.region(x, y, side, side))
    np.testing.assert_array_equal(field.pixels, PIXELS[max(y, 0) : y + side, max(x, 0) : x + side])
    assert (field.region.slide, field.region.x) == (slide.path.name, max(x, 0))
    assert field.um_per_px == pytest.approx(0.25)


@pytest.mark.parametrize("times", [2, 3, 4, 8])
def test_a_reduced_region_shows_the_same_place(slide, times, monkeypatch):
    monkeypatch.setattr("xcyt.imaging.slide._PIXELS_AT_ONCE", 5000)
    read = slide.read(slide.region(120, 240, 480, 360), times)
    assert np.abs(read - shrunk(PIXELS[240:600, 120:600], times).astype(int)).mean() < 1


def test_threads_may_read_at_once(slide):
    with ThreadPoolExecutor(4) as threads:
        for field in threads.map(lambda _: slide.whole(), range(8)):
            np.testing.assert_array_equal(field.pixels, PIXELS)


def test_outlines_drawn_on_a_slide_choose_its_fields(slide, tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.nuclei.formats.slide._FIELD_PX", 400)
    corners = [(10, 20), (300, 300), (395, 100), (850, 600), (5000, 5000)]
    rings = [[[x, y], [x + 20, y], [x + 20, y + 20], [x, y + 10]] for x, y in corners]
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in rings]
    (tmp_path / "a.geojson").write_text(json.dumps(shapes))
    imported = read_slide_outlines(tmp_path / "a.geojson", slide)
    assert ([len(nuclei) for nuclei in imported.nuclei], imported.whole.passed_over) == (
        [2, 1, 1],
        1,
    )
    under = [
        field.pixels[int(nucleus.outline[0, 1]), int(nucleus.outline[0, 0])]
        for field, nuclei in zip(imported.fields, imported.nuclei, strict=True)
        for nucleus in nuclei
    ]
    np.testing.assert_array_equal(under, [PIXELS[y, x] for x, y in corners[:4]])


def test_a_printers_dpi_is_no_calibration_of_a_slide(tmp_path):
    assert Slide(write_pyramid(tmp_path / "a.tif", dpi=72)).um_per_px is None


def test_a_sparse_slide_is_fitted_to_what_was_scanned(tmp_path, monkeypatch):
    bounds = {"x": "300", "y": "200", "width": "100", "height": "50"}
    properties = {f"openslide.bounds-{side}": value for side, value in bounds.items()}
    monkeypatch.setattr(
        openslide.OpenSlide, "properties", properties | {"openslide.vendor": "mirax"}
    )
    monkeypatch.setattr(openslide.OpenSlide, "detect_format", lambda _: "mirax")
    slide = Slide(write_pyramid(tmp_path / "a.tif"))
    np.testing.assert_array_equal(slide.overview(), PIXELS[200:250, 300:400])


def test_a_tiled_picture_with_no_levels_is_a_field(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PIXELS, tile=(128, 128))
    assert not is_slide(tmp_path / "a.tif")


def test_a_slide_too_large_for_a_field_asks_for_a_region(slide, monkeypatch):
    monkeypatch.setattr("xcyt.imaging.decoding.MOST_PIXELS", 100_000)
    with pytest.raises(InputError, match="frame a region"):
        read_field(slide.path)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"x", "not a whole slide")]
)
def test_a_file_that_is_no_slide_is_refused_by_name(content, cause, tmp_path):
    if content:
        (tmp_path / "a.svs").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.svs: .*{cause}"):
        Slide(tmp_path / "a.svs")


@pytest.mark.parametrize("ome", [False, True])
@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_slide_cut_short_is_refused_by_name(ome, share, tmp_path):
    data = write_pyramid(tmp_path / "a.tif", ome=ome).read_bytes()
    (tmp_path / "a.tif").write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"a\.tif: "):
        read_field(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("name", "size", "um_per_px"),
    [
        ("CMU-1-Small-Region.svs", (2220, 2967), 0.499),
        ("test3-TRITC 2 (560).ndpi", (3968, 4864), 0.228),
        ("dicom/sm_image.dcm", (50, 50), 0.499),
    ],
)
def test_scanners_slides_give_their_scale_and_an_overview(name, size, um_per_px, reference_data):
    slide = Slide(reference_data / "formats" / name)
    assert (slide.width, slide.height) == size
    assert slide.um_per_px == pytest.approx(um_per_px, abs=0.001)
    assert slide.scale_source == "the slide scanner"
    assert slide.overview(40).shape[0] == 40
    assert bool(slide.series) == name.endswith(".dcm")
