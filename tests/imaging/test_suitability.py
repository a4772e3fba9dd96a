from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from tests.samples import SAMPLES
from tools.smear import PAPANICOLAOU, Debris, Microscope, Specimen, render
from xcyt.diagnosis.profile import WISCONSIN
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.imaging.suitability import unsuitable
from xcyt.nuclei.formats import read_outlines
from xcyt.workflows.analyze import analyze


def judged(pixels):
    return unsuitable(Field(pixels=np.ascontiguousarray(pixels, dtype=np.uint8), name="a.png"))


def through_an_eyepiece(pixels):
    height, width = pixels.shape[:2]
    y, x = np.ogrid[:height, :width]
    return pixels * (np.hypot(y - height / 2, x - width / 2) < 0.45 * height)[..., None]


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels,
        lambda pixels: pixels * 0.55,
        lambda pixels: pixels * [1, 0.88, 0.65],
        lambda pixels: np.dstack([pixels.mean(axis=2)] * 3),
        through_an_eyepiece,
    ],
    ids=["plain", "dim", "tungsten lamp", "grey", "eyepiece"],
)
def test_a_smear_is_suitable_however_it_was_lit(change):
    assert judged(change(read_field(SAMPLES / "malignant.png").pixels)) is None


@pytest.mark.parametrize("depth", [1, 2.5])
def test_orange_keratin_and_red_cells_are_no_sign_of_a_photograph(depth):
    orange = (245, 160, 70)
    stain = replace(PAPANICOLAOU, cytoplasm=(orange, orange), red_cell=orange)
    squames = Specimen(nuclei=25, cytoplasm=5, spacing=2.5, debris=Debris(red_cells=80))
    assert judged(render(squames, Microscope(stain=stain, stain_depth=depth), 1).pixels) is None


def test_a_low_power_picture_is_too_coarse():
    pixels = read_field(SAMPLES / "malignant.png").pixels
    assert "too coarse" in unsuitable(Field(pixels=pixels, um_per_px=2.4))


def test_a_few_cells_on_a_large_field_are_not_blank():
    pixels = np.full((3000, 4000, 3), 235, np.uint8)
    pixels[100:125, 100:125] = pixels[900:925, 2000:2025] = (90, 70, 150)
    assert judged(pixels) is None


def test_a_blank_field_is_blank_despite_noise_and_vignetting():
    y, x = np.mgrid[-1:1:480j, -1:1:640j]
    glass = (
        235 - 35 * (x**2 + y**2)[..., None] + np.random.default_rng(0).normal(0, 4, (480, 640, 3))
    )
    assert judged(glass).startswith("a.png is blank")
    assert "blank" in judged(np.full((1, 1, 3), 255))


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_a_photograph_is_not_a_smear(name):
    assert "does not look like a stained smear" in judged(getattr(skimage.data, name)())


def test_fluorescence_gets_no_diagnosis_even_with_good_outlines():
    glowing = np.clip(200.0 - read_field(SAMPLES / "malignant.png").pixels, 0, 255) * [0, 0.3, 1]
    nuclei = read_outlines(SAMPLES / "malignant.geojson").nuclei
    field = Field(pixels=glowing.astype(np.uint8))
    _, assessment = analyze([field], [nuclei], profile=WISCONSIN, as_drawn=True)
    assert assessment.diagnosis is None
    assert "fluorescence" in assessment.withheld


def test_real_stained_fields_are_suitable(reference_data):
    paths = [
        *reference_data.glob("wisconsin/images/*.gif"),
        *sorted(reference_data.glob("cytology/images/*.png"))[::2],
        *reference_data.glob("laboratories/cric/*/*.jpg"),
        *reference_data.glob("aspirates/*/*.jpg"),
        *sorted(reference_data.glob("nuclei/*/images/*.png"))[::10],
    ]
    assert len(paths) > 108
    assert [reason for path in paths if (reason := unsuitable(read_field(path)))] == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("exif/Landscape_6.jpg", "does not look like"),
        ("pillow/hopper.gif", "does not look like"),
        ("test_image.ome.tif", "fluorescence"),
        ("imagej_calibrated_sandstone.tif", "dark background"),
    ],
)
def test_real_pictures_of_other_things_are_not(name, cause, reference_data):
    assert cause in unsuitable(read_field(reference_data / "formats" / name))
