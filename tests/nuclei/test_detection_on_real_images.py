from dataclasses import replace

import numpy as np
import pytest
import shapely

from tools.detector import counting, nucls
from tools.detector.datasets import held_out_fields
from tools.detector.examples import label_image
from tools.detector.scoring import Tally, tally_labels, tally_outlines
from tools.evidence.detection import score, wisconsin_fields
from xcyt.diagnosis.profile import WISCONSIN
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field
from xcyt.imaging.slide import Slide
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.measurement.measure import measured
from xcyt.workflows import analyze


def smear_field(reference_data, place):
    path = reference_data / "cytology" / "images" / f"net_smear_giemsa_{place}.png"
    return replace(read_field(path), um_per_px=0.5044)


def test_scoring_counts_one_match_for_each_true_nucleus():
    truth = np.zeros((20, 40), np.int16)
    truth[0:10, 0:10], truth[0:10, 20:30] = 1, 2
    square = np.array([(0, 0), (10, 0), (10, 10), (0, 10)], dtype=float)
    shifted = [square + np.array([by, 0]) for by in (2, 24)]
    expected = Tally(matched=1, found=2, true=2, overlap=80 / 120)
    assert tally_outlines(shifted, truth) == expected
    assert tally_labels(label_image(shifted, truth.shape), truth) == expected
    assert tally_outlines([square, square], truth).f1 == 0.5


def test_the_held_out_patients(reference_data):
    assert score(held_out_fields(reference_data)).f1 >= 0.87


def test_tumour_nuclei_count_and_lymphocytes_do_not_in_unseen_hospitals(reference_data):
    marked = list(counting.in_sections(nucls.read_hospitals(reference_data, nucls.TEST)))
    tumour = counting.shares(marked, "tumour")
    assert tumour.found >= 0.85
    assert tumour.counted >= 0.65
    assert tumour.inflammatory <= 0.03
    assert counting.shares(marked, "lymphocyte", "plasma_cell").counted <= 0.2


def test_high_grade_nuclei_count_at_least_as_often_as_normal_ones(reference_data):
    marked = list(counting.in_cervical_smears(reference_data))
    high_grade = counting.shares(marked, "HSIL", "SCC").counted
    assert high_grade >= max(0.75, counting.shares(marked, "Negative").counted - 0.05)


@pytest.mark.parametrize(
    "pattern", ["aspirates/*/*", "wisconsin/images/*.gif", "cytology/images/*"]
)
def test_few_nuclei_in_real_smears_of_epithelium_are_typed_inflammatory(reference_data, pattern):
    fields = [read_field(path) for path in reference_data.glob(pattern)]
    types = [nucleus.cell_type for field in fields for nucleus in detect(field)]
    assert types.count("inflammatory") <= 0.05 * len(types) > 0


def test_the_small_dark_nuclei_of_benign_ducts_are_not_taken_for_lymphocytes(reference_data):
    paths = reference_data.glob("laboratories/ucsb/benign/*.jpg")
    shares = [
        np.mean([n.cell_type == "inflammatory" for n in detect(read_field(p))]) for p in paths
    ]
    assert max(shares) < 1 / 3


@pytest.mark.parametrize("profile", [None, WISCONSIN])
def test_a_caption_changes_nothing(reference_data, profile):
    bare, captioned = (
        detect(analyze.open_field(reference_data / name, profile=profile))
        for name in ("wisconsin/images/92_5311.gif", "faults/captioned_benign.png")
    )
    assert [n.excluded for n in captioned] == [n.excluded for n in bare]
    np.testing.assert_allclose(np.array(captioned), np.array(bare), atol=0.5)


def test_a_real_field_of_lymphocytes_says_that_it_is_inflammatory(reference_data):
    fields = nucls.read_hospitals(reference_data, nucls.VALIDATION)
    richest = max(fields, key=lambda field: field.classes.count("lymphocyte"))
    _, assessment = analyze.analyze([Field(pixels=richest.pixels, um_per_px=0.2)])
    assert max(assessment.by_type, key=assessment.by_type.get) == "inflammatory"
    assert any("never called benign" in caution for caution in assessment.cautions)


@pytest.mark.parametrize("name", ["B11", "B11A"])
def test_precipitate_in_a_real_aspirate_is_passed_over(reference_data, name):
    nuclei = detect(read_field(reference_data / "aspirates" / "benign" / f"{name}.jpg"))
    reasons = [nucleus.excluded for nucleus in nuclei]
    assert reasons.count(None) > len(reasons) / 2
    assert reasons.count("under text or a mark") < 0.05 * len(reasons)


@pytest.mark.parametrize("side", [512, 1024, 2048])
@pytest.mark.parametrize("share", [0.35, 0.5])
def test_a_real_flake_of_keratin_does_not_count_however_it_is_framed(reference_data, side, share):
    slide, at = Slide(reference_data / "slides" / "csf_pap.tif"), round(share * side)
    nuclei = detect(slide.field(slide.region(14114 - at, 10016 - at, side, side)))
    counted = [shapely.Polygon(nucleus.outline) for nucleus in nuclei if nucleus.excluded is None]
    assert len(counted) >= 7
    assert not shapely.contains_xy(counted, at, at).any()


def test_measuring_brings_in_none_that_the_detector_left_out(reference_data):
    for path in sorted(reference_data.glob("laboratories/ucsb/*/*.jpg"))[::3]:
        field = read_field(path)
        left_out = [nucleus for nucleus in detect(field) if nucleus.excluded == "cut by the edge"]
        assert left_out
        assert not any(nucleus.counts for nucleus in measured(field, left_out))


def test_the_wisconsin_reference_outlines_are_found(reference_data):
    assert score(wisconsin_fields(reference_data)).recall >= 0.9


@pytest.mark.parametrize(("name", "cancer"), [("91_6838", True), ("92_5311", False)])
def test_the_wisconsin_images_are_not_miscalled_with_no_outlines(reference_data, name, cancer):
    field = read_field(reference_data / "wisconsin" / "images" / f"{name}.gif")
    _, assessment = analyze.analyze([field], profile=WISCONSIN)
    assert assessment.diagnosis.call in ("indeterminate", "malignant" if cancer else "benign")
    assert assessment.diagnosis.probability > 0.7 or not cancer


@pytest.mark.parametrize(("place", "most"), [("x48000_y18000", 2), ("x55000_y10000", 8)])
def test_little_counts_in_a_nearly_blank_or_a_crushed_field(reference_data, place, most):
    nuclei = detect(smear_field(reference_data, place))
    assert sum(nucleus.excluded is None for nucleus in nuclei) <= most
