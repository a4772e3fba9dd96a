from dataclasses import replace

import numpy as np
import pytest

from tools.testing.measured_cases import case_of, nuclei_like
from xcyt.app.cli.describe import describe
from xcyt.archive.case_file import anonymous
from xcyt.assessment.blind_read import concealed
from xcyt.assessment.pictures import assess
from xcyt.diagnosis.profile import FROM_RED_CELLS, calibrated
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.workflows.analyze import with_scale


def at_scales(*scales, source="typed"):
    """A field of 20 nuclei at each scale. At 0.31 they are 9.4 µm across."""
    nuclei = nuclei_like(diagnostic_cohort().statistics[0], 20, np.random.default_rng(0))
    case = case_of(*[nuclei] * len(scales), profile=None)
    fields = (
        replace(each, field=replace(each.field, um_per_px=scale, scale_source=source))
        for each, scale in zip(case.fields, scales, strict=True)
    )
    return replace(case, fields=tuple(fields))


def doubted(assessment):
    return [each.facts["um_per_px"] for each in assessment.concerns]


@pytest.mark.parametrize(("um_per_px", "wrong"), [(0.031, True), (0.31, False), (3.1, True)])
def test_a_slip_in_the_scale_is_pointed_out(um_per_px, wrong):
    result = assess(at_scales(um_per_px))
    assert (doubted(result), result.sizes.credible) == ([um_per_px] * wrong, not wrong)


def test_fields_at_the_right_scale_do_not_hide_one_at_a_wrong_scale():
    result = assess(at_scales(0.31, 1, 0.31))
    assert result.sizes.mean_um < 17
    assert (doubted(result), result.sizes.credible) == ([1], False)
    assert result.cautions[0].startswith("At 1 µm a pixel the nuclei are 30.4 µm across.")


def test_a_blind_read_shows_the_doubt_with_the_sizes():
    hidden = concealed(assess(at_scales(3.1)))
    assert (round(hidden.sizes.mean_um), doubted(hidden)) == (94, [3.1])


def test_sizes_from_red_cells_are_still_approximate_in_a_case_with_no_names():
    assert assess(anonymous(at_scales(0.31, source=FROM_RED_CELLS))).sizes.approximate


def test_the_terminal_gives_the_scale_that_sizes_rest_on():
    case = at_scales(0.75)
    assert ": 20 of 20, at 0.75 µm a pixel (typed)" in describe(case, assess(case))


def given(um_per_px, case):
    fields = (replace(f, field=calibrated(f.field, None, um_per_px=um_per_px)) for f in case.fields)
    return replace(case, fields=tuple(fields))


def test_a_given_scale_that_contradicts_the_files_own_is_pointed_out_once(archive):
    from_files = at_scales(0.31, 0.31, 0.6, source="the file's OME metadata")
    case = given(0.61, from_files)
    archive.add(case)
    for result in (assess(archive.load(case.id).case), concealed(assess(case))):
        (caution,) = result.cautions
        assert "given as 0.61 µm a pixel, but the picture's file says 0.31" in caution


def test_a_scale_that_is_set_in_view_of_the_last_needs_no_caution():
    case = given(0.6, at_scales(0.31))
    assert with_scale(case, case.fields[0].id, 0.5).fields[0].field.overruled_um_per_px is None
