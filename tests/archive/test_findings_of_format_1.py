import pytest

from xcyt.archive.case_as_json import Content
from xcyt.archive.migrations import upgraded
from xcyt.case import Confirmation


@pytest.mark.parametrize(
    ("cancer", "invasive", "confirmed"),
    [
        (False, False, Confirmation.NOTHING),
        (True, False, Confirmation.CANCER),
        (False, True, Confirmation.INVASIVE),
        (True, True, Confirmation.INVASIVE),
    ],
)
def test_the_two_ticks_become_what_was_confirmed_and_no_more(cancer, invasive, confirmed):
    findings = {
        "positive_nodes": 2,
        "cancer_confirmed": cancer,
        "invasive_non_metastatic": invasive,
    }
    assert upgraded(Content, {"fields": [], "findings": findings})["findings"] == {
        "positive_nodes": 2,
        "confirmed": confirmed,
    }
