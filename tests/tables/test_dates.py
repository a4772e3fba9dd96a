from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QLocale

from xcyt.app.desktop.widgets.typed_boxes import DateEdit
from xcyt.errors import InputError
from xcyt.tables.dates import day, parse_date


@pytest.mark.parametrize(
    "text",
    [
        "25th April 1961",
        "the 25th of April, 1961",
        "April 25th 1961",
        "25APR1961",
        "1961年4月25日",
        "25041961",
        "04251961",
        "19610425",
    ],
)
def test_a_date_with_one_meaning_is_read(text):
    assert parse_date(text) == date(1961, 4, 25)


@given(st.dates(date(1900, 1, 1), date(2025, 1, 1)))
def test_a_date_is_read_as_typed_or_refused_never_misread(when):
    for text in (day(when), str(when), f"{when:%Y%m%d}", f"{when:%B %d, %Y}", f"{when:%d%b%Y}"):
        assert parse_date(text) == when
    for text in (f"{when:%d/%m/%Y}", f"{when:%m/%d/%Y}", f"{when:%d.%m.%Y}"):
        if when.day > 12 or when.day == when.month:
            assert parse_date(text) == when
        else:
            with pytest.raises(InputError, match="could be"):
                parse_date(text)


@pytest.mark.parametrize("text", ["25/4/61", "31 Feb 2020", "3 Ma 2020", "1 Jan 2999"])
def test_what_is_no_past_date_is_refused(text):
    with pytest.raises(InputError):
        parse_date(text)


@pytest.mark.parametrize(("text", "cause"), [("03041961", "could be"), ("250461", "not a date")])
def test_a_run_of_digits_with_two_meanings_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_date(text)


def test_a_run_of_digits_that_starts_like_a_year_is_read():
    assert parse_date("20121985") == date(1985, 12, 20)


@pytest.mark.parametrize(
    ("language", "text", "month"),
    [
        ("de_DE", "1. März 1961", 3),
        ("de_DE", "1 May 1961", 5),
        ("fr_FR", "1er aout 1961", 8),
        ("fr_FR", "1 juil. 1961", 7),
        ("es_ES", "1 de enero de 1961", 1),
        ("pl_PL", "1 października 1961 r.", 10),
        ("ru_RU", "1 мая 1961", 5),
    ],
)
def test_the_computers_own_month_names_are_read(language, text, month, qtbot):
    before = QLocale()
    QLocale.setDefault(QLocale(language))
    try:
        qtbot.addWidget(edit := DateEdit())
        edit.setText(text)
        assert edit.value() == date(1961, month, 1)
    finally:
        QLocale.setDefault(before)
