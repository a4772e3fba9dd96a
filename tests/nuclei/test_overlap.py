import numpy as np
import pytest

from xcyt.nuclei.editing import reconcile, redrawn_by
from xcyt.nuclei.nucleus import Nucleus, Source
from xcyt.nuclei.outline_checks import counted_once

SQUARE = np.array([[0.0, 0], [20, 0], [20, 20], [0, 20]])


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (SQUARE, True),
        (SQUARE + np.array([11, 0]), True),
        (SQUARE + np.array([13, 0]), False),
        (SQUARE / 2 + 5, True),
        (SQUARE * 5 - 40, False),
        (SQUARE + 100, False),
    ],
    ids=["itself", "shares 45%", "shares 35%", "a piece", "a region round it", "apart"],
)
def test_drawing_importing_and_detecting_agree_on_the_same_nucleus(other, same):
    drawn, found = Nucleus(outline=SQUARE), Nucleus(outline=other, source=Source.DETECTED)
    assert (redrawn_by(other, [drawn]) is drawn) == same
    assert [each.excluded is not None for each in counted_once([drawn, found])] == [False, same]
    assert (found not in reconcile([drawn], [found])) == same
