from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Point, Polygon

from tools.detector import captions
from tools.detector.examples import label_image
from tools.detector.scoring import tally_outlines
from tools.smear import GIEMSA, HAEMATOXYLIN_EOSIN, Debris, Microscope, Specimen, render
from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.detection import detector
from xcyt.nuclei.detection.detector import detect, nucleus_at
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Exclusion, Source

SHEETS = Specimen(
    width_um=130,
    height_um=100,
    nuclei=24,
    radius_um=4.5,
    chromatin=0.25,
    spacing=1.1,
    debris=Debris(red_cells=10, dust=3, stain_pools=2),
)
SEED = 10**6  # Beyond those of the smears that the network was trained on.


@cache
def smear(specimen=SHEETS, **microscope):
    pixels, outlines = render(specimen, Microscope(**microscope), SEED)
    return Field(pixels=pixels), outlines


def agreement(nuclei, field, outlines):
    truth = label_image(outlines, field.pixels.shape[:2])
    return tally_outlines([nucleus.outline for nucleus in nuclei], truth)


@pytest.mark.parametrize(
    "microscope",
    [
        {},
        {"stain": GIEMSA},
        {"stain": HAEMATOXYLIN_EOSIN},
        {"grey": True},
        {"exposure": 0.55, "noise": 4, "jpeg_quality": 50},
    ],
    ids=["Pap", "Giemsa", "H&E", "grey", "a poor camera"],
)
def test_it_outlines_the_nucleus_in_any_stain(microscope):
    field, outlines = smear(**microscope)
    tally = agreement(detect(field), field, outlines)
    assert tally.f1 > 0.93
    assert tally.mean_iou > 0.9


@pytest.mark.parametrize("um_per_px", [1.0, 0.5, 0.12])
def test_it_works_out_the_size_for_itself(um_per_px):
    field, outlines = smear(um_per_px=um_per_px)
    assert agreement(detect(field), field, outlines).f1 > 0.9


@pytest.mark.parametrize("radius_um", [2.5, 12.5])
def test_at_a_known_scale_it_finds_nuclei_from_5_to_25_microns(radius_um):
    side = 28 * radius_um
    specimen = Specimen(width_um=side, height_um=side, nuclei=20, radius_um=radius_um)
    field, outlines = smear(specimen, um_per_px=0.45)
    assert agreement(detect(replace(field, um_per_px=0.45)), field, outlines).f1 > 0.93


def test_a_few_huge_nuclei_among_many_small_ones_are_counted():
    small = Specimen(width_um=120, height_um=150, nuclei=70, radius_um=2.8, cytoplasm=1.3)
    huge = replace(small, nuclei=3, radius_um=12.5, chromatin=0.3, nucleoli=2, single=0)
    (left, outlines), (right, _) = smear(huge, um_per_px=0.4), smear(small, um_per_px=0.4)
    field = Field(pixels=np.hstack([left.pixels, right.pixels]), um_per_px=0.4)
    counted = [nucleus for nucleus in detect(field) if nucleus.excluded is None]
    assert len(counted) > 50
    assert agreement(counted, field, outlines).matched == 3


@pytest.mark.parametrize("level", [0, 128, 240, 255])
def test_a_blank_field_has_no_nuclei(level):
    noise = np.random.default_rng(0).normal(0, 3, (240, 320, 3))
    assert detect(Field(pixels=(level + noise).clip(0, 255).astype(np.uint8))) == []


@pytest.mark.parametrize(
    "debris",
    [
        Debris(red_cells=40),
        Debris(bubbles=25, fluid=2),
        Debris(stain_pools=15),
        Debris(dust=30, smudges=20),
        Debris(streaks=12),
    ],
    ids=["red cells", "bubbles", "stain", "dust", "crush streaks"],
)
def test_debris_is_not_counted(debris):
    field, _ = smear(replace(SHEETS, nuclei=0, debris=debris), stain=GIEMSA)
    assert sum(nucleus.excluded is None for nucleus in detect(field)) <= 1


@pytest.mark.parametrize("seed", range(6))
def test_burnt_in_text_bars_and_arrows_are_not_nuclei_and_disturb_none(seed):
    effect = captions.effect(
        smear(stain=GIEMSA if seed < 3 else Microscope().stain)[0].pixels, seed
    )
    assert effect.inked == 0
    assert effect.kept >= effect.clear - 2 > 10


@pytest.mark.parametrize("seed", range(6))
def test_a_caption_on_bare_glass_holds_no_nucleus(seed):
    pixels, _ = captions.captioned(np.full((400, 640, 3), 228, np.uint8), seed)
    assert detect(Field(pixels=pixels)) == []


def test_tiles_leave_no_seam(monkeypatch):
    field, _ = smear()
    whole = [nucleus.outline for nucleus in detect(field)]
    monkeypatch.setattr(detector, "_TILE_PX", 50)
    steps = []
    tiled = detect(field, progress=lambda done, total: steps.append((done, total)))
    tally = agreement(tiled, field, whole)
    assert tally.f1 == 1
    assert tally.mean_iou > 0.95
    assert steps[-1] == (len(steps), len(steps))
    assert len(steps) >= 12


def test_a_region_gives_the_whole_nuclei_whose_centres_it_holds():
    field, _ = smear()
    half = field.width // 2
    left = detect(field, region=(0, 0, half, field.height))
    right = detect(field, region=(half, -50, 10_000, 10_000))
    assert all(geometry.centroid(nucleus.outline)[0] < half for nucleus in left)
    assert agreement(left + right, field, [nucleus.outline for nucleus in detect(field)]).f1 == 1
    assert detect(field, region=(5000, 0, 10, 10)) == []


def test_a_nucleus_that_the_edge_cuts_is_shown_but_never_measured():
    field, outlines = smear()
    x, y = geometry.centroid(outlines[0])
    cropped = Field(pixels=np.ascontiguousarray(field.pixels[:, round(x) - 5 :]))
    nuclei = measured(cropped, detect(cropped))
    (cut,) = (nucleus for nucleus in nuclei if Polygon(nucleus.outline).contains(Point(6, y)))
    assert cut.excluded is Exclusion.CUT
    assert cut.features is None


def test_a_click_outlines_the_nucleus_under_it_and_nothing_on_bare_glass():
    field, outlines = smear()
    x, y = geometry.centroid(outlines[3])
    clicked = nucleus_at(field, x + 6, y - 4)
    assert agreement([clicked], field, [outlines[3]]).mean_iou > 0.9
    assert clicked.edited
    assert clicked.excluded is None
    assert nucleus_at(smear(replace(SHEETS, nuclei=0, debris=Debris()))[0], 100, 100) is None
    assert nucleus_at(field, -3, 1e9) is None


def test_threads_get_the_same_answers():
    fields = [smear()[0], smear(um_per_px=0.5)[0]] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(detect, fields))
    for field, nuclei in zip(fields, together, strict=True):
        np.testing.assert_array_equal(np.array(nuclei), np.array(detect(field)))


@settings(max_examples=20)
@given(left=st.integers(0, 300), width=st.integers(1, 200), height=st.integers(1, 320))
def test_any_crop_gives_valid_outlines_within_it(left, width, height):
    field = Field(pixels=np.ascontiguousarray(smear()[0].pixels[:height, left : left + width]))
    for nucleus in detect(field):
        assert Polygon(nucleus.outline).is_valid
        assert (nucleus.outline >= 0).all()
        assert (nucleus.outline <= (field.width, field.height)).all()
        assert nucleus.source is Source.DETECTED
        assert 0 < nucleus.confidence <= 1
