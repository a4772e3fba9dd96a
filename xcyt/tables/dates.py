"""Reads typed dates. One that two countries would read differently is refused, never guessed."""

import re
from contextlib import suppress
from datetime import date

from xcyt.errors import InputError

EARLIEST_YEAR = 1900
_MONTHS = "january february march april may june july august september october november december"


def parse_date(text: str) -> date:
    """Read `2026-04-03`, `3 Apr 2026`, `April 3, 2026`, or `25/4/2026`, which has one meaning."""
    parts = re.findall(r"\d{1,8}|[^\W\d]+", text.casefold())
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    orders = []
    if len(parts) == 3:
        first, second, third = parts
        orders = [parts] if _is_year(first) else [[third, second, first], [third, first, second]]
    readings = set()
    for year, month, day_of_month in orders:
        with suppress(ValueError):
            if _is_year(year):
                readings.add(date(int(year), _month(month), int(day_of_month)))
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


def _is_year(text: str) -> bool:
    return text.isdecimal() and len(text) == 4 and int(text) >= EARLIEST_YEAR


def _month(text: str) -> int:
    if text.isdecimal():
        return int(text)
    names = enumerate(_MONTHS.split(), start=1)
    return next((number for number, name in names if name.startswith(text) and len(text) > 2), 0)
