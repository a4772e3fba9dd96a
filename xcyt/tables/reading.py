"""Reads tables as people, spreadsheets and R save them."""

import csv
import gzip
import io
import locale
import math
import re
import unicodedata
import zlib
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from pydantic_core import SchemaValidator, core_schema

from xcyt.arrays import Floats
from xcyt.errors import InputError

MAX_TABLE_MB = 128
"""Of text, unpacked: about half a million rows of the 30 statistics."""

_MOST_LINES, _LONGEST_LINE_MB = 2_000_000, 2
_MOST_CELLS = 50_000_000  # Short rows are padded, so a small file can hold a vast table.
_DELIMITERS = "\t;|,"  # The comma is last because it may also be the decimal mark.
_WORKBOOK_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", locale.getencoding(), "cp1252"]
"""Preferred, since a few accents among numbers are too little to tell code pages apart."""
_OPENING_ROWS, _OPENING_CHARACTERS = 200, 2**20  # The layout is judged on these.
_MISSING = frozenset({"", "?", "-", "–", "—", ".", "na", "n/a", "#n/a", "nan", "null", "none"})
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median", "sd"})
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_WIDE_SIGNS = str.maketrans("\u2212\uff0d\uff0b\uff0e\uff0c", "--+.,")  # Typeset and CJK input.
_QUOTED = re.compile(r'"[^"\r\n]*"')
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,'’\s])\d{3}((?P=mark)\d{3})*([.,]\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")  # 1,250: thousands or decimals?


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """The cells of a file, without its titles, comments and blank rows.

    Attributes:
        header: The columns' names; empty if the file has none.
        rows: All of one length.
        lines: Each row's line in the file.
        overlong: The rows that had more cells than there are columns, so may be misaligned.
        skipped: By line, why each blank row, comment, repeated header or total is no row.
    """

    name: str
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    overlong: frozenset[int] = frozenset()
    skipped: Mapping[int, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.header or self.rows[0])

    def texts(self, column: int | str) -> list[str]:
        """A column, by position or name, without the padding or `write_csv`'s guard."""
        cells = map(str.strip, map(itemgetter(self._position(column)), self.rows))
        return [
            cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell for cell in cells
        ]

    def numbers(self, column: int | str) -> Floats:
        """A column, by position or name, with NaN for each cell that is not plainly a number."""
        return self.matrix([column])[:, 0]

    def matrix(self, columns: Sequence[int | str]) -> Floats:
        """(rows, columns): the `numbers` of several columns, much faster than one at a time."""
        positions = [self._position(column) for column in columns]
        decimal, other = (",", ".") if self._marks[","] > self._marks["."] else (".", ",")
        # Only a table that keeps to one decimal mark shows what the other mark means.
        grouping = other if self._marks[decimal] and not self._marks[other] else None
        values = array("d")
        for cells in zip(*(map(itemgetter(at), self.rows) for at in positions), strict=True):
            values.fromlist(_row_numbers(cells, decimal, other, grouping))
        matrix = np.frombuffer(values).reshape(len(self.rows), len(positions))
        matrix[np.isinf(matrix)] = np.nan
        matrix[list(self.overlong)] = np.nan
        return matrix

    def fault(self, row: int, column: int | str) -> str:
        """Why `numbers` has NaN there, as words that follow the column's name."""
        cell = self.rows[row][self._position(column)].strip()
        if row in self.overlong:
            return f"cannot be found: line {self.lines[row]} has more cells than there are columns"
        if is_missing(cell):
            return "is missing"
        if _EITHER.fullmatch(cell):
            return f'is "{cell}", which could be thousands or decimals'
        return f'is "{cell[:40]}", which is not a number'

    def error(self, fault: str, row: int | None = None) -> InputError:
        """An error that names the file, and a row's line."""
        line = "" if row is None else f", line {self.lines[row]}"
        return InputError(f"{self.name}{line}: {fault}")

    def _position(self, column: int | str) -> int:
        if not isinstance(column, str):
            return column
        if column not in self.header:
            raise self.error(f'there is no column "{column}"')
        return self.header.index(column)

    @cached_property
    def _marks(self) -> Counter[str]:
        """How often a point and a comma are seen where they can only be the decimal mark."""
        cells = (cell.strip() for cell in islice(chain.from_iterable(self.rows), 10_000))
        plain = (cell for cell in cells if NUMBER.fullmatch(cell) and not _EITHER.fullmatch(cell))
        return Counter(mark for cell in plain for mark in ".," if mark in cell)


def parse_number(text: str) -> float:
    """A typed number. A point and a comma are both the decimal mark, under any locale."""
    if not NUMBER.fullmatch(cell := _tidy(text)) or not math.isfinite(value := _decimal(cell)):
        raise InputError(f'"{text.strip()[:40]}" is not a number')
    return value


def plain_word(cell: str) -> str:
    """A cell as words are compared: in lower case and usual letters, with no closing full stop."""
    word = unicodedata.normalize("NFKC", cell).strip().casefold()
    return word.removesuffix(".") if word[-2:-1].isalpha() else word


def heading_key(heading: str) -> str:
    """What the spellings of a heading share: `Mean_Radius` is `meanradius`."""
    return re.sub(r"[\W_]", "", heading.casefold())


def is_missing(cell: str) -> bool:
    """Whether a cell is one of the usual ways to say that there is no value."""
    return cell.strip().lower() in _MISSING


def read_table(path: Path | str) -> Table:
    """Read a workbook, or text separated by commas, semicolons, tabs, bars or spaces.

    The text may be in any encoding, and packed as `.gz`.

    Raises:
        InputError: One line naming the file and the cause.
    """
    path = Path(path)
    try:
        data = _bytes_of(path)
        if data.startswith(_WORKBOOK_SIGNATURES):
            from xcyt.tables.workbook import sheet_rows

            return _laid_out(path.name, enumerate(sheet_rows(data), start=1))
        return _laid_out(path.name, _records(data))
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path.name}: {getattr(error, 'strerror', None) or error}") from error


def _bytes_of(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MAX_TABLE_MB * 2**20 + 1)
    if len(data) > MAX_TABLE_MB * 2**20:
        raise InputError(f"a table may be at most {MAX_TABLE_MB} MB; split it")
    return data


def _records(data: bytes) -> Iterator[tuple[int, Sequence[str]]]:
    """The line and the cells of each row of text, blank ones too."""
    from charset_normalizer import from_bytes

    if max(data.count(b"\n"), data.count(b"\r")) > _MOST_LINES:
        raise InputError(f"a table may have at most {_MOST_LINES:,} lines; split it")
    _check_cells(max(map(data.count, f"{_DELIMITERS} ".encode())))
    if max(map(len, data.splitlines()), default=0) > _LONGEST_LINE_MB * 2**20:
        raise InputError(f"a line of a table may be at most {_LONGEST_LINE_MB} MB")
    text = from_bytes(data, cp_isolation=_USUAL_ENCODINGS).best() or from_bytes(data).best()
    opening = str(text)[:_OPENING_CHARACTERS]
    if text is None or opening.count("\0") > 1 + len(opening) // 1000:
        raise InputError("it is neither a table of text nor a workbook")
    delimiter = _delimiter(opening)
    encoded = str(text).replace("\0", "\ufffd").encode(errors="replace")
    source = io.TextIOWrapper(io.BytesIO(encoded), "utf-8-sig")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    line, width = 1, 0
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, delimiter, width or len(cells)):
                raise InputError(f"a quotation mark on line {line} is never closed")
            yield line, cells
            line, width = reader.line_num + 1, len(cells) or width
    except csv.Error as error:
        raise InputError(f"line {line} is not a row of a table ({error})") from error


def _check_cells(count: int) -> None:
    if count > _MOST_CELLS:
        raise InputError(f"a table may have at most {_MOST_CELLS:,} cells; split it")


def _delimiter(opening: str) -> str:
    """The delimiter that splits most of the opening lines into one number of cells."""
    lines = list(islice(filter(str.strip, _QUOTED.sub("_", opening).splitlines()), _OPENING_ROWS))

    def agreeing_lines(delimiter: str) -> int:
        lines_with = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(lines_with.values(), default=0)

    best = max(_DELIMITERS, key=agreeing_lines)
    return " " if 2 * sum(_is_spaced(line, best) for line in lines) > len(lines) else best


def _is_spaced(line: str, rival: str) -> bool:
    """Whether spaces part a line's numbers, as in R, and `rival` is at most a decimal mark."""
    cells = list(filter(None, line.split(" ")))
    words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    return len(cells) > max(2, len(words)) and not any(rival in word for word in words)


def _swallows_rows(cells: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether a cell of several lines has, after its first, one as wide as a row of the table."""
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= max(width - 1, 3) for line in later_lines)


def _is_comment(cells: Sequence[str]) -> bool:
    """A row that begins with `#####` and no words is data that was too wide for Excel's column."""
    first = cells[0]
    if first.startswith("###"):
        return bool(first.strip("# ")) or len(cells) < 3
    return first.startswith("```") or (first.startswith(("# ", "## ")) and len(cells) < 3)


def _laid_out(name: str, records: Iterable[tuple[int, Sequence[str]]]) -> Table:
    """Drop the titles, take the header if there is one, and bring the rows to one length."""
    rows, lines, skipped = [], [], {}
    for line, cells in records:
        if not any(map(str.strip, cells)):
            skipped[line] = "blank row"
        elif _is_comment(cells):
            skipped[line] = "comment"
        else:
            rows.append(tuple(cells))
            lines.append(line)
    if not rows:
        raise InputError("the table is empty")
    start = _past_titles(rows[:_OPENING_ROWS])
    first, opening = rows[start], rows[start : start + _OPENING_ROWS]
    has_header = _is_header(first, opening[1:]) or _only_numbers_columns(first)
    names = ("", *first) if has_header and _has_row_names(first, opening[1:]) else first
    usual = Counter(map(_used_width, opening)).most_common(1)[0][0]
    width = _used_width(names) if has_header else usual
    _check_cells(width * len(rows))

    named = has_header and not _only_numbers_columns(first)
    headings = {cell.strip().casefold() for cell in first}
    body: list[tuple[str, ...]] = []
    body_lines, overlong = [], set[int]()
    for row, line in zip(rows[start:], lines[start:], strict=True):
        leading = next(filter(None, map(str.strip, row))).casefold()
        if has_header and (
            row is first or (named and leading in headings and _same_cells(row, first))
        ):
            if [*map(plain_word, row)][:width] != [*map(plain_word, first)][:width]:
                raise InputError(f"line {line} starts a table whose columns are in another order")
            skipped[line] = "repeats the header"
            continue
        if len(row) != width:
            if _used_width(row) > width:
                overlong.add(len(body))
            row = row[:width] + ("",) * (width - len(row))
        body.append(row)
        body_lines.append(line)
    while has_header and len(body) > 1 and _is_summary(body[-1], body[0]):
        body.pop()
        overlong.discard(len(body))
        skipped[body_lines.pop()] = "sums up the rows above"
    return Table(
        name=name,
        header=tuple(cell.strip() for cell in names[:width]) if named else (),
        rows=body,
        lines=body_lines,
        overlong=frozenset(overlong),
        skipped={at: why for at, why in sorted(skipped.items()) if lines[start] < at <= lines[-1]},
    )


def _same_cells(row: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two rows have the same words, in any order."""
    return {*map(plain_word, row), ""} == {*map(plain_word, other), ""}


def _is_summary(row: Sequence[str], first: Sequence[str]) -> bool:
    """Whether a row starts with a word such as "Total", unlike the table's first row."""
    at, cell = next((at, cell) for at, cell in enumerate((*row, "?")) if cell.strip())
    return plain_word(cell).rstrip(":") in _SUMMARIES and plain_word(first[at]) not in _SUMMARIES


def _only_numbers_columns(row: Sequence[str]) -> bool:
    """Whether a row is `1, 2, 3, ...` or `0, 1, 2, ...`, which names no column."""
    cells = [cell.strip() for cell in row[: _used_width(row)]]
    runs = ([str(first + step) for step in range(len(cells))] for first in (0, 1))
    return len(cells) >= 9 and cells in runs


def _has_row_names(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether each row starts with a name of its own that has no heading, as R writes tables."""
    if len(below) < 2 or any(len(row) != len(header) + 1 or not row[-1].strip() for row in below):
        return False
    names = [row[0] for row in below]
    if all(map(str.isdecimal, names)):
        return names == sorted(set(names), key=int)
    return len(set(names)) == len(names) and not any(map(is_number, names))


def _past_titles(opening: Sequence[Sequence[str]]) -> int:
    """The first row that begins with a number, or is about as full as the fullest."""
    filled = [[cell for cell in row if cell.strip()] for row in opening]
    most = max(map(len, filled))
    return next(
        index
        for index, cells in enumerate(filled)
        if len(cells) > max(most / 2, min(most - 1, 2))
        or is_number(cells[0])
        or len(cells) + 1 == most == _used_width(opening[index])
    )


def _used_width(row: Sequence[str]) -> int:
    """The length of a row without its trailing empty cells."""
    return next(width for width in range(len(row), 0, -1) if row[width - 1].strip())


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has words where the rows below have numbers, and more than a slip of them."""
    headings = sum(
        any(is_number(row[column]) for row in below[:5] if column < len(row))
        for column, cell in enumerate(first)
        if not is_missing(cell) and not is_number(cell)
    )
    return 4 * headings >= sum(map(is_number, first))


def _tidy(cell: str) -> str:
    return cell.strip().translate(_WIDE_SIGNS)


def is_number(cell: str) -> bool:
    """Whether a cell is written as a number, with any decimal or grouping mark."""
    return bool(NUMBER.fullmatch(cell := _tidy(cell)) or _GROUPED.fullmatch(cell))


def _decimal(cell: str) -> float:
    return float(cell.replace(",", "."))


_floats: Callable[[Sequence[str]], list[float]] = SchemaValidator(
    core_schema.list_schema(core_schema.float_schema(), fail_fast=True)
).validate_python
"""Reads texts as `float` does, in a third of the time."""


def _row_numbers(
    cells: Sequence[str], decimal: str, other: str, grouping: str | None
) -> list[float]:
    text = "\0".join(cells)
    if other not in text and "_" not in text:  # Else it could be misread.
        try:
            return _floats(cells if decimal == "." else text.replace(",", ".").split("\0"))
        except ValueError:
            pass
    return [_cell_number(cell, decimal, grouping) for cell in cells]


def _cell_number(cell: str, decimal: str, grouping: str | None) -> float:
    cell = _tidy(cell)
    if (either := _EITHER.fullmatch(cell)) and either["mark"] != decimal:
        return float(cell.replace(grouping, "")) if grouping else math.nan
    if NUMBER.fullmatch(cell):
        return _decimal(cell)
    if grouped := _GROUPED.fullmatch(cell):
        return _decimal(cell.replace(grouped["mark"], ""))
    return math.nan
