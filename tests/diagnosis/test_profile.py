from dataclasses import replace

import numpy as np
import pytest

from tools.testing.measured_cases import laboratory
from xcyt.assessment import references
from xcyt.diagnosis.profile import (
    FROM_RED_CELLS,
    SYNTHETIC,
    WISCONSIN,
    Profile,
    calibrated,
    red_cell_scale,
)
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.workflows.laboratory.profiles import likely_profile

BARE = Field(pixels=np.zeros((30, 40, 3), np.uint8), name="a.png")
SCANNED = replace(BARE, um_per_px=0.5, scale_source="the file")
FORTY = Profile(name="40x", um_per_px=0.25, cohort_px_per_px=0.9, image_size=(40, 30))
TWENTY = Profile(name="20x", um_per_px=0.5, cohort_px_per_px=1.8, image_size=(40, 30))


def test_no_scale_stays_unknown_and_microns_give_the_nominal_one():
    assert calibrated(BARE, None) is BARE
    assert calibrated(BARE, None, um_per_px=0.155).cohort_px_per_px == pytest.approx(0.5)


def test_a_profile_lends_its_scale_and_takes_it_back():
    lent = calibrated(BARE, FORTY)
    assert (lent.um_per_px, lent.cohort_px_per_px) == (0.25, 0.9)
    assert calibrated(lent, FORTY) is lent
    assert calibrated(lent, TWENTY).um_per_px == 0.5
    assert calibrated(lent, None).cohort_px_per_px is None


@pytest.mark.parametrize("profile", [WISCONSIN, FORTY])
def test_a_scale_that_contradicts_the_profile_is_refused(profile):
    with pytest.raises(InputError, match=r"a\.png: its scale is 0\.5"):
        calibrated(SCANNED, profile)
    assert calibrated(SCANNED, profile, um_per_px=profile.um_per_px or 0.3).scale_source == "typed"


def test_red_cells_give_a_rough_scale_that_contradicts_no_profile():
    scale = red_cell_scale([24, 25, 60])
    assert scale == 0.3
    rough = calibrated(BARE, None, um_per_px=scale, source=FROM_RED_CELLS)
    assert calibrated(rough, TWENTY).cohort_px_per_px == 1.8
    with pytest.raises(InputError, match="at least 3 red cells"):
        red_cell_scale([24, 25])


def test_another_size_is_refused_unless_turned_or_vouched_for_by_its_scale():
    resized = replace(BARE, pixels=np.zeros((15, 20, 3), np.uint8))
    with pytest.raises(InputError, match="resized"):
        calibrated(resized, FORTY)
    assert calibrated(resized, FORTY, um_per_px=0.25).cohort_px_per_px == 0.9
    assert calibrated(replace(BARE, pixels=BARE.pixels.swapaxes(0, 1)), FORTY).um_per_px == 0.25


def test_a_few_trimmed_rows_are_no_other_size():
    camera = replace(FORTY, image_size=(1280, 960))
    trimmed, smaller = (
        Field(pixels=np.zeros((*shape, 3), np.uint8)) for shape in ((957, 1280), (936, 1248))
    )
    assert calibrated(trimmed, camera).um_per_px == 0.25
    assert likely_profile(trimmed, [camera, TWENTY]) is camera
    with pytest.raises(InputError, match="resized"):
        calibrated(smaller, camera)


@pytest.mark.parametrize("um_per_px", [0, -0.25, 3.45, 250, float("nan")])
def test_a_scale_that_no_objective_gives_is_refused(um_per_px):
    with pytest.raises(InputError, match="outside"):
        calibrated(BARE, None, um_per_px=um_per_px)


def test_the_samples_profile_is_theirs_alone():
    assert calibrated(replace(BARE, synthetic=True), TWENTY).cohort_px_per_px == 1
    with pytest.raises(InputError, match="only for the rendered samples"):
        calibrated(BARE, SYNTHETIC)


def test_a_slide_is_not_offered_the_camera_that_was_last_used():
    region = SlideRegion(slide="a.svs", x=0, y=0, width=40, height=30)
    camera, scanner = Profile(name="camera", image_size=(640, 480)), Profile(name="scanner")
    field = replace(SCANNED, region=region)
    assert likely_profile(field, [camera, scanner], last="camera") is None
    assert likely_profile(field, [camera, scanner], last="scanner") is scanner


def test_a_camera_picture_is_not_offered_the_scanner_that_was_last_used():
    picked = laboratory(2, 2)
    scans = (replace(each, selection=references.SCANNED) for each in picked.references)
    camera = Profile(name="last", references=picked.references)
    assert likely_profile(BARE, [camera], last="last") is camera
    assert likely_profile(BARE, [replace(camera, references=tuple(scans))], last="last") is None


def test_the_likely_profile_is_offered_and_a_guess_is_not():
    both = [FORTY, TWENTY]
    assert likely_profile(SCANNED, both, last="40x") is TWENTY
    assert likely_profile(BARE, [FORTY]) is FORTY
    assert likely_profile(BARE, both, last="20x") is TWENTY
    assert likely_profile(BARE, both) is None
    assert likely_profile(BARE, [Profile(name="any")]) is None
    assert likely_profile(BARE, []) is None
