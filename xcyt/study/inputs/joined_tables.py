"""One or more tables as a single sheet of named columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np

from xcyt.archive.keys import patient_key
from xcyt.arrays import Bools, Floats, Ints
from xcyt.errors import InputError
from xcyt.statistics.from_table import find_columns
from xcyt.tables.dates import parse_date
from xcyt.tables.reading import Table, is_missing, plain_word, read_table

Key = tuple[str, ...]
"""What identifies a patient, an image or a lesion: its cell in each of some columns."""

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d([-/.]\d\d)?")


@dataclass(frozen=True, kw_only=True, eq=False)
class Sheet:
    """A table whose rows may have come from several files.

    Attributes:
        origins: For each row, its place in `files`.
    """

    table: Table
    files: tuple[str, ...]
    origins: Ints

    def __len__(self) -> int:
        return len(self.table.rows)

    def has(self, name: str) -> bool:
        return normalised(name) in self.names

    @cached_property
    def names(self) -> list[str]:
        return [normalised(heading) for heading in self.table.header]

    def find(self, name: str) -> int:
        """A column's position, by its name or by its number from 1."""
        if self.names.count(normalised(name)) > 1:
            raise self.error(f'there is more than one column "{name}"')
        if self.has(name):
            return self.names.index(normalised(name))
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        near = get_close_matches(name, self.table.header, 3) or self.table.header[:8]
        raise self.error(f'there is no column "{name}" (it has {quoted(near)})')

    def texts(self, name: str) -> list[str]:
        """A column, with empty text for all that is missing."""
        return ["" if is_missing(cell) else cell for cell in self.table.texts(self.find(name))]

    def keys(self, names: Sequence[str]) -> list[Key]:
        """Each row's identity, in which `ab 12` is `AB12` and `7.0` is `7`."""
        columns = [
            [patient_key(re.sub(r"^(\d+)[.,]0$", r"\1", cell)) for cell in self.texts(name)]
            for name in names
        ]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self)

    def numbers(self, name: str) -> Floats:
        """A column that must have a number in every row."""
        values = self.table.numbers(self.find(name))
        for row in np.flatnonzero(np.isnan(values))[:1].tolist():
            raise self.error(f"{name} {self.table.fault(row, self.find(name))}", row)
        return values

    def times(self, name: str) -> Floats:
        """A column of dates, or of numbers, as numbers in the same order."""
        cells = self.texts(name)
        if not np.isnan(self.table.numbers(self.find(name))).any():
            return self.numbers(name)
        days = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                stamp = _YEAR_FIRST.match(cell)
                date = re.sub("[/.]", "-", stamp[0]) if stamp else parse_date(cell).isoformat()
                days[row] = np.datetime64(date, "D").astype(float)
            except (InputError, ValueError) as error:
                raise self.error(
                    f'{name} is "{cell[:40]}"; write dates as 2024-03-31', row
                ) from error
        return days

    def take(self, kept: Bools) -> "Sheet":
        rows = np.flatnonzero(kept).tolist()
        table = self.table
        lines = [table.lines[row] for row in rows]
        table = replace(table, rows=[table.rows[row] for row in rows], lines=lines)
        return replace(self, table=table, origins=self.origins[kept])

    def error(self, fault: str, row: int | None = None) -> InputError:
        if row is None:
            return self.table.error(fault)
        return InputError(f"{self.files[self.origins[row]]}, line {self.table.lines[row]}: {fault}")


def read_sheet(paths: Sequence[Path], expected: Sequence[str]) -> Sheet:
    """Join the tables by their columns' names; a column that one of them lacks is blank there.

    Args:
        expected: Names of columns, by which a header of numbers (a spectrum's masses) is known.
    """
    tables = [_headed(read_table(path), expected) for path in paths]
    return Sheet(
        table=tables[0] if len(tables) == 1 else _joined(tables),
        files=tuple(table.name for table in tables),
        origins=np.repeat(np.arange(len(tables)), [len(table.rows) for table in tables]),
    )


def normalised(name: str) -> str:
    """The name in lower case with single spaces: `Breast_density` is `breast density`."""
    return " ".join(plain_word(name).replace("_", " ").split())


def quoted(words: Sequence[str]) -> str:
    """The first six words in quotation marks, for a message."""
    return ", ".join([*(f'"{word[:30]}"' for word in words[:6]), *["…"][: len(words) > 6]])


def _headed(table: Table, expected: Sequence[str]) -> Table:
    if table.overlong:
        raise table.error("there are more cells than columns", min(table.overlong))
    if not table.header:
        first = tuple(cell.strip() for cell in table.rows[0])
        names = {normalised(name) for name in expected if not name.isdecimal()}
        if names.intersection(map(normalised, first)):
            table = replace(table, header=first, rows=table.rows[1:], lines=table.lines[1:])
        else:
            table = replace(table, header=_default_header(table))
    if not table.rows:
        raise table.error("there are no rows below the header")
    return table


def _default_header(table: Table) -> tuple[str, ...]:
    """The names of a UCI layout, or else the columns' numbers."""
    try:
        return tuple(find_columns(table))
    except InputError:
        return tuple(str(number + 1) for number in range(table.width))


def _joined(tables: Sequence[Table]) -> Table:
    header: dict[str, str] = {}
    for table in tables:
        ((commonest, times),) = Counter(map(normalised, table.header)).most_common(1)
        if times > 1:
            raise table.error(f'there is more than one column "{commonest}"')
        for heading in table.header:
            header.setdefault(normalised(heading), heading)
    rows = []
    for table in tables:
        own = {normalised(heading): position for position, heading in enumerate(table.header)}
        positions = [own.get(name) for name in header]
        rows += [["" if at is None else row[at] for at in positions] for row in table.rows]
    return Table(
        name=f"{tables[0].name} and {len(tables) - 1} more",
        header=tuple(header.values()),
        rows=rows,
        lines=[line for table in tables for line in table.lines],
    )
