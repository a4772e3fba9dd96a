from dataclasses import replace

import numpy as np
import pytest

from tools.detector.datasets import held_out_fields
from tools.detector.examples import label_image
from tools.detector.scoring import Tally, tally_labels, tally_outlines
from tools.evidence.detection import score, wisconsin_fields
from xcyt.diagnosis.profile import WISCONSIN
from xcyt.imaging.reader import read_field
from xcyt.nuclei.detection.detector import detect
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
    assert score(held_out_fields(reference_data)).f1 >= 0.85


def test_the_wisconsin_reference_outlines_are_found(reference_data):
    assert score(wisconsin_fields(reference_data)).recall >= 0.9


@pytest.mark.parametrize(("name", "cancer"), [("91_6838", True), ("92_5311", False)])
def test_the_wisconsin_images_are_not_miscalled_with_no_outlines(reference_data, name, cancer):
    field = read_field(reference_data / "wisconsin" / "images" / f"{name}.gif")
    _, assessment = analyze.analyze([field], profile=WISCONSIN)
    assert assessment.diagnosis.call in ("indeterminate", "malignant" if cancer else "benign")
    assert assessment.diagnosis.probability > 0.7 or not cancer


def test_a_nearly_blank_field_has_nothing_to_measure(reference_data):
    assert all(nucleus.excluded for nucleus in detect(smear_field(reference_data, "x48000_y18000")))


def test_a_crushed_field_gets_no_diagnosis(reference_data):
    _, assessment = analyze.analyze([smear_field(reference_data, "x55000_y10000")])
    assert assessment.nuclei < 7
    assert assessment.diagnosis is None
