from dataclasses import replace

import numpy as np
import pytest

from tools.testing.measured_cases import case_of
from xcyt.assessment import assess
from xcyt.assessment.length_unit import length_unit


@pytest.mark.parametrize(("um_per_px", "unit"), [(None, (0.5, "px")), (0.6, (0.3, "µm"))])
def test_the_unit_is_a_micron_or_else_the_pictures_own_pixel(um_per_px, unit):
    case = case_of(np.ones((20, 10)))
    (outlined,) = case.fields
    coarse = replace(outlined.field, cohort_px_per_px=2.0, um_per_px=um_per_px)
    case = case.with_outlined(replace(outlined, field=coarse))
    assert length_unit(case, assess(case)) == unit
