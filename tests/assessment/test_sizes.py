from dataclasses import replace

import numpy as np
import pytest

from tools.testing.measured_cases import case_of, nuclei_like
from xcyt.assessment.pictures import assess
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.cohorts import diagnostic_cohort


@pytest.mark.parametrize(("um_per_px", "doubted"), [(0.031, True), (0.31, False), (3.1, True)])
def test_a_slip_in_the_scale_is_pointed_out(um_per_px, doubted):
    nuclei = nuclei_like(diagnostic_cohort().statistics[0], 20, np.random.default_rng(0))
    case = case_of(nuclei, profile=None)
    (outlined,) = case.fields
    scaled = replace(outlined, field=replace(outlined.field, um_per_px=um_per_px))
    assert (
        assess(replace(case, fields=(scaled,))).concerns
        == (Reason(Cause.DOUBTFUL_SCALE),) * doubted
    )
