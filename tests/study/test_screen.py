import json

import numpy as np
import pytest

from tests.outputs import csv_rows
from xcyt.errors import InputError
from xcyt.study.inputs.features import Columns
from xcyt.study.performance import roc_area
from xcyt.study.screen import screen, threshold
from xcyt.study.screen.candidate_classifier import context, learn_scores
from xcyt.study.screen.candidates import read_candidates
from xcyt.study.screen.froc import area, froc

SCORED = Columns(image=["image"], lesion=["lesion"], score="score", ignored="skip")


@pytest.fixture
def scored():
    """Five patients with a lesion scoring 9 to 5, and five without, scoring 7.5 and below."""
    rows = [(f"c{n}", "cc", 1, 9 - n, 0) for n in range(5)]
    rows += [(f"n{n}", "cc", 0, score, 0) for n, score in enumerate([7.5, 4, 0.5, 0.2, 0.1])]
    rows += [("c0", "mlo", 1, 8.5, 0), ("c0", "mlo", 2, 1, 0), ("n4", "cc", "", 0.8, 1)]
    names = ("patient", "image", "lesion", "score", "skip")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def test_a_curve_worked_by_hand(table, scored):
    listing = table(
        {"patient": ["c1", "C0", "e"], "image": ["cc"] * 3, "lesion": [7, 1, 0]}, "all.csv"
    )
    candidates = read_candidates([table(scored)], SCORED, listed=[listing])
    by_lesion, by_patient = (
        froc(candidates, candidates.evidence, by_patient=by) for by in (False, True)
    )
    assert (candidates.population.images.sum(), by_lesion.targets, by_patient.targets) == (12, 7, 5)
    assert by_lesion.curve[2] == pytest.approx((0, 2 / 7), abs=1e-4)  # the second mark adds nothing
    assert by_lesion.sensitivity["0.125"] == pytest.approx(5 / 7)
    assert by_lesion.sensitivity["8"] == pytest.approx(6 / 7)
    assert (by_lesion.area, by_patient.area) == pytest.approx((0.1 * 6 / 7, 0.1))


def test_a_curve_says_when_it_cannot_know_of_missed_lesions(cli, table, scored):
    listing = table({"patient": ["c1"], "image": ["cc"], "lesion": [7]}, "all.csv")
    command = ("study", "screen", table(scored), "--image", "image", "--lesion", "lesion")
    assert "flatter" in cli(*command, "--score", "score").out
    listed = cli(*command, "--score", "score", "--listed", listing).out
    assert "7 lesions" in listed
    assert "flatter" not in listed


def test_the_area_takes_in_steps_and_slopes():
    assert area(np.array([0, 0.25, 0.25, 0.35]), np.array([0.5, 0.5, 0.6, 0.8])) == pytest.approx(
        0.05 * 0.5 + 0.05 * 0.65
    )


def test_the_threshold_never_sees_the_patient_that_it_judges(table, scored):
    result, answered = screen(read_candidates([table(scored)], SCORED))
    assert (result.review.in_hindsight.share, result.review.in_hindsight.missed) == (0.4, 0)
    assert result.review.at_lowest.missed == 1
    assert (result.review.with_margin.share, result.review.with_margin.missed) == (0.3, 0)
    assert answered.review.tolist() == [True] * 7 + [False] * 3


def test_nobody_skips_review_where_a_cancer_has_no_candidate():
    assert threshold(np.array([3, -np.inf, 5])) == -np.inf


def test_context_leaves_the_candidate_and_its_own_image_out():
    found = context(
        np.array([1.0, 5, 3, 2, 7]), np.array([0, 0, 0, 1, 2]), np.array([0, 0, 0, 0, 1])
    )
    assert found[:, 1].tolist() == [5, 3, 5, 2, 7]
    assert found[:, 2].tolist() == [4, 2, 3, 2, 7]
    assert found[:, 4].tolist() == [2, 2, 2, 5, 7]
    assert found[:, 5].tolist() == [2, 2, 2, 3, 7]


def test_a_lesion_in_the_other_view_helps_and_test_labels_play_no_part(table, generator):
    patient = np.repeat(np.arange(600), 2)
    columns = {"patient": patient, "view": ["cc", "mlo"] * 600, "cancer": 1 * (patient % 12 < 1)}
    columns["contrast"] = (generator.normal(size=1200) + 1.5 * columns["cancer"]).round(3)
    named, training = Columns(label="cancer", image=["view"]), np.arange(600) < 360

    def scores():
        candidates = read_candidates([table(columns)], named)
        return learn_scores(candidates, candidates.evidence, training, 0)

    first, held_out, truth = scores(), patient >= 360, columns["cancer"] == 1
    alone, in_context = (roc_area(each[held_out], truth[held_out]) for each in first)
    assert in_context > alone + 0.03 > 0.75
    columns["cancer"][held_out] ^= 1
    assert np.array_equal(scores().in_context, first.in_context)


@pytest.mark.usefixtures("qapp")
def test_new_patients_get_the_two_answer_files(cli, table, scored, tmp_path):
    new = table(
        {"patient": ["=1+1", "=1+1", "x"], "image": ["cc"] * 3, "score": [0, 6, 0.3]}, "new.csv"
    )
    options = ["--image", "image", "--lesion", "lesion", "--score", "score", "--ignored", "skip"]
    run = cli("study", "screen", table(scored), *options, "--new", new, "-o", tmp_path / "out")
    assert "6 lesions in 5 patients; 11 images" in run.out
    by_candidate = csv_rows(tmp_path / "out" / "candidate_scores.csv")
    assert [(row["line"], row["score"]) for row in by_candidate] == [
        ("2", "0.0"),
        ("3", "6.0"),
        ("4", "0.3"),
    ]
    by_patient = csv_rows(tmp_path / "out" / "patient_review.csv")
    assert [(row["patient"], row["review"]) for row in by_patient] == [("'=1+1", "1"), ("x", "0")]
    assert (tmp_path / "out" / "froc.png").exists()


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("score", "high", 'line 2: score is "high"'),
        ("patient", "", "line 2: patient is missing"),
    ],
)
def test_a_faulty_cell_is_named(column, cell, message, table, scored):
    scored[column][0] = cell
    with pytest.raises(InputError, match=message):
        read_candidates([table(scored)], SCORED)


def test_a_new_patient_cannot_be_a_labelled_one(table, scored):
    new = table({"patient": ["c1"], "image": ["cc"], "score": [1]}, "new.csv")
    with pytest.raises(InputError, match=r'new\.csv, line 2: the patient "c1"'):
        read_candidates([table(scored)], SCORED, new=[new])


def test_a_list_that_names_no_image_or_lesion_is_refused(table, scored):
    listing = table({"patient": ["c1"], "view": ["cc"]}, "all.csv")
    with pytest.raises(InputError, match=r'all\.csv: there is no column "image"'):
        read_candidates([table(scored)], SCORED, listed=[listing])


def test_luna16_reads_as_published(cli, reference_data):
    luna = reference_data / "studies" / "luna16"
    options = [
        "--image",
        "scan_id",
        "--lesion",
        "lesion_id",
        "--score",
        "score",
        "--ignored",
        "ignored",
    ]
    listed = ["--listed", luna / "lesions.csv", "--listed", luna / "scans.csv"]
    run = cli("study", "screen", luna / "candidates.csv.gz", *options, *listed, "--json")
    curve = json.loads(run.out)["by_lesion"]
    published = [0.692, 0.769, 0.824, 0.865, 0.893, 0.917, 0.933]
    assert [round(share, 3) for share in curve["sensitivity"].values()] == published
    assert round(curve["area"], 4) == 0.0769
