from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.report.examples import diagnosis
from xcyt.app.report import wording
from xcyt.app.report.audit_wording import _share
from xcyt.app.report.patient_wording import out_of_100
from xcyt.statistics.intervals import Share
from xcyt.tables.numbers import number, score


@given(st.floats(0, 1))
def test_no_probability_reads_as_certain(probability):
    assert wording.percent(probability) not in ("0%", "100%")
    assert not out_of_100(probability).startswith(("about 0 ", "about 100 "))


@pytest.mark.parametrize(
    ("probability", "shown"), [(0, "<1%"), (0.0099, "<1%"), (0.374, "37%"), (0.996, ">99%")]
)
def test_percent(probability, shown):
    assert wording.percent(probability) == shown


@pytest.mark.parametrize(
    ("value", "shown"),
    [(1509.4, "1,509"), (9.996, "10.0"), (0.004281, "0.00428"), (0, "0"), (float("nan"), "–")],
)
def test_numbers_have_three_figures(value, shown):
    assert number(value) == shown


def test_a_score_that_rounds_to_zero_has_no_minus():
    assert [score(value) for value in (-0.01, -1.26)] == ["+0.0", "−1.3"]


def test_a_moment_names_its_month_and_zone():
    when = datetime(2026, 4, 3, 9, 5, tzinfo=UTC)
    assert wording.moment(when) == "3 Apr 2026, 09:05 (UTC+00:00)"


@pytest.mark.parametrize(
    ("probability", "interval", "close"),
    [(0.16, (0.01, 0.85), True), (0.76, (0.06, 0.99), True), (0.16, (0.01, 0.4), False)],
)
def test_a_definite_call_whose_interval_crosses_one_half_is_said_to_be_close(
    probability, interval, close
):
    caveat = wording.caveat(replace(diagnosis(probability), interval=interval))
    assert ("close call" in (caveat or "")) == close


@pytest.mark.parametrize(
    ("count", "total", "shown"),
    [(1, 2, "50% (9 to 91)"), (0, 7, "0% (0 to 35)"), (7, 7, "100% (65 to 100)")],
)
def test_an_audits_interval_is_rounded_once(count, total, shown):
    assert _share(Share(count, total)) == shown
