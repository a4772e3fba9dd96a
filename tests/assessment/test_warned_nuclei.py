from dataclasses import replace

import numpy as np
import pytest

from tools.testing.measured_cases import case_of, laboratory, nuclei_like
from xcyt.assessment import assess
from xcyt.assessment.warned_nuclei import warned_nuclei
from xcyt.diagnosis.profile import SYNTHETIC
from xcyt.diagnosis.reasons import Cause
from xcyt.nuclei.nucleus import CellType
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, LENGTH_POWERS

COHORT = diagnostic_cohort()
BENIGN, MALIGNANT = (
    np.median(COHORT.statistics[side], axis=0) for side in (~COHORT.malignant, COHORT.malignant)
)


def nuclei(like, count, size=1.0):
    return nuclei_like(like, count, np.random.default_rng(0)) * size ** LENGTH_POWERS[:10]


def warned(case):
    """The cause, and each warned nucleus as the places of its field and of itself in that."""
    result = assess(case)
    found = warned_nuclei(case, result)
    why = result.diagnosis.why if result.diagnosis else result.why
    return why and why.cause, [
        (number, row)
        for number, each in enumerate(case.fields)
        for row, nucleus in enumerate(each.nuclei)
        if nucleus.id in found.get(each.id, ())
    ]


@pytest.mark.parametrize("profile", [SYNTHETIC, None], ids=["a call", "no profile"])
def test_no_nucleus_is_blamed_for_nothing_or_for_a_missing_profile(profile):
    assert warned(case_of(nuclei(BENIGN, 24), profile=profile))[1] == []


@pytest.mark.parametrize(("size", "clumps"), [(9, 5), (6, 12)])
def test_the_clumps_behind_an_impossible_size_are_picked_out(size, clumps):
    case = case_of(np.r_[nuclei(MALIGNANT, 12), nuclei(MALIGNANT, clumps, size)])
    cause, places = warned(case)
    assert (cause is Cause.IMPOSSIBLE) == (size == 9)
    assert places == [(0, row) for row in range(12, 12 + clumps)]


def test_a_field_of_another_magnification_is_picked_out_whole():
    case = case_of(nuclei(BENIGN, 9), nuclei(BENIGN, 9, size=0.5), profile=laboratory(20, 20))
    assert warned(case) == (Cause.UNLIKE_PICTURE, [(1, row) for row in range(9)])


def test_nuclei_without_chromatin_are_picked_out():
    rows = nuclei(BENIGN, 24)
    rows[4:, FEATURES.index("texture")] = 1
    assert warned(case_of(rows)) == (Cause.UNLIKE_COHORT, [(0, row) for row in range(4, 24)])


def test_only_the_malignant_fields_nuclei_are_picked_out():
    cause, places = warned(case_of(nuclei(BENIGN, 400), nuclei(MALIGNANT, 8, size=1.1)))
    assert cause is Cause.MALIGNANT_FIELD
    assert places == [(1, row) for row in range(8)]


@pytest.mark.parametrize("like", [BENIGN, MALIGNANT], ids=["a reason", "a caution"])
def test_an_inflamed_fields_inflammatory_nuclei_are_picked_out(like):
    case = case_of(nuclei(like, 24), nuclei(like, 12))
    for outlined, count in zip(case.fields, (2, 9), strict=True):
        typed = [replace(each, cell_type=CellType.INFLAMMATORY) for each in outlined.nuclei[:count]]
        case = case.with_nuclei(outlined.id, (*typed, *outlined.nuclei[count:]))
    assert warned(case)[1] == [(1, row) for row in range(9)]
