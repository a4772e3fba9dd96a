"""Reads typed dates. One that two countries would read differently is refused, never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from xcyt.errors import InputError

EARLIEST_YEAR = 1900
_MONTHS = "january february march april may june july august september october november december"
_FILLERS = unicodedata.normalize(
    "NFKD", "st nd rd th the of er o de del d r \u0433 年 月 日 년 월 일"
).split()


def parse_date(text: str, months: Iterable[tuple[str, int]] = ()) -> date:
    """Read `2026-04-03`, `3rd April 2026`, or `25/4/2026` or `25042026`, which have one meaning.

    Args:
        months: Each month's names in another language than English, with its number.
    """
    names = [*zip(_MONTHS.split(), range(1, 13), strict=True)]
    names += [(word, number) for name, number in months for word in _words(name)[-1:]]
    parts = _words(text)
    orders = []
    if len(parts) == 1 and len(run := parts[0]) == 8:
        orders = [[run[:4], run[4:6], run[6:]]]
        parts = [run[:2], run[2:4], run[4:]]
    if len(parts) == 3:
        first, second, third = parts
        orders += [parts] if _is_year(first) else [[third, second, first], [third, first, second]]
    readings = set()
    for year, month, day_of_month in orders:
        with suppress(ValueError):
            if _is_year(year):
                readings.add(date(int(year), _month(month, names), int(day_of_month)))
    if past := {each for each in readings if each <= date.today()}:
        readings = past if len({each.year for each in readings}) > 1 else readings
    if not readings:
        raise InputError(f"“{text[:30]}” is not a date. Type it as 3 Apr 1961 or 1961-04-03")
    if len(readings) > 1:
        either = " or ".join(map(day, sorted(readings)))
        raise InputError(f"“{text}” could be {either}. Type the month’s name")
    (found,) = readings
    if found > date.today():
        raise InputError(f"{day(found)} is in the future")
    return found


def day(when: date | None) -> str:
    """Such as "3 Apr 2026", which no country reads as the fourth of March; "" for None."""
    return f"{when.day} {_MONTHS.split()[when.month - 1][:3].title()} {when.year}" if when else ""


def moment(when: datetime) -> str:
    """The day and time where it happened, with its offset from UTC."""
    offset = f"{when:%z}"
    zone = f" (UTC{offset[:3]}:{offset[3:5]})" if offset else ""
    return f"{day(when)}, {when:%H:%M}{zone}"


def _words(text: str) -> list[str]:
    """The numbers and the month's name, without accents, ordinal endings or "of"."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [word for word in re.findall(r"\d{1,8}|[^\W\d]+", plain) if word not in _FILLERS]


def _is_year(text: str) -> bool:
    return text.isdecimal() and len(text) == 4 and int(text) >= EARLIEST_YEAR


def _month(text: str, names: Iterable[tuple[str, int]]) -> int:
    """The month that a number, a name or the start of only one month's name means; else 0."""
    if text.isdecimal():
        return int(text)
    found = {n for name, n in names if name == text or (name.startswith(text) and len(text) > 2)}
    return found.pop() if len(found) == 1 else 0
