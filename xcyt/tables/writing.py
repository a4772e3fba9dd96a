"""Writes CSV files in which text stays text."""

import csv
import math
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from xcyt.atomic import replacing
from xcyt.tables.reading import (
    FORMULA_STARTS,
    NUMBER,
)


def save_table(path: str | Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file whole, with the byte-order mark without which Excel garbles accents."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        write_csv(file, header, rows)


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. None and NaN are empty cells, and no text can run as a spreadsheet formula."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows(map(_guarded, row) for row in chain([header], rows))


def _guarded(cell: object) -> object:
    if isinstance(cell, str):
        is_formula = cell.lstrip(" ").startswith(FORMULA_STARTS) and not NUMBER.fullmatch(cell)
        return f"'{cell}" if is_formula else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell
