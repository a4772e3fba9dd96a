"""Reads the inputs of a prognosis from a table's columns."""

import re
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.prognosis.predict import INPUTS
from xcyt.prognosis.recurrence import WORST_AREA
from xcyt.prognosis.stage import GRADE, NODES, TUMOUR_SIZE
from xcyt.statistics.from_table import find_columns
from xcyt.statistics.labels import coded, yes_or_no
from xcyt.tables.reading import Table, heading_key, is_missing, is_number, parse_number

_SIZE_MM, _BARE_SIZE = "tumour_size_mm", "tumour_size"
_SIZES = ("tumour size", "tumor size", "size", "tsize", "tumour diameter", "tumor diameter")
_SPELLINGS = {
    TUMOUR_SIZE: [size + unit for size, unit in product(_SIZES, ("cm", "in cm"))],
    _SIZE_MM: [size + unit for size, unit in product(_SIZES, ("mm", "in mm"))],
    _BARE_SIZE: _SIZES,
    NODES: (
        *("positive nodes", "nodes", "nodes positive", "pnodes", "lymph nodes"),
        *("positive lymph nodes", "lymph node status", "lymph nodes examined positive"),
    ),
    GRADE: (
        "grade",
        "tgrade",
        "tumour grade",
        "tumor grade",
        "neoplasm histologic grade",
        "histological grade",
        "histologic grade",
    ),
    "er": ("er", "er status", "oestrogen receptor", "estrogen receptor"),
    "pr": ("pr", "pgr", "pr status", "pgr status", "progesterone receptor"),
    "age_years": ("age years", "age", "age at diagnosis", "age in years"),
    WORST_AREA: ("worst area", "area worst", "area 3"),
    **{
        name: (name,)
        for name in ("confirmed", "diagnosis", "histology", "call", "category", "units")
    },
}
_UNKNOWN = frozenset({"unknown", "not known", "nk", "gx", "nx", "not done", "pending"})
_GRADES = {
    prefix + word: grade
    for grade in (1, 2, 3)
    for prefix, word in product(("", "g", "grade "), (str(grade), "i" * grade))
}
_UNITS: dict[str, dict[str, float]] = {
    TUMOUR_SIZE: {"cm": 1, "mm": 0.1},
    _SIZE_MM: {"cm": 10, "mm": 1},
    "age_years": dict.fromkeys(("y", "yrs", "years"), 1.0),
}
_WITH_UNIT = re.compile(r"(\d{1,3}(?:[.,]\d{1,2})?)\s*([a-z]+)")
_CM_AT_MOST = 20
_MM_USUALLY_OVER = 6
"""In any series of invasive cancers most are larger, and in centimetres most are smaller."""
_FEWEST_TO_DOUBT = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class InputRows:
    """A table's patients, in its order.

    Attributes:
        values: (n, 7) `INPUTS`, with NaN for what is not known or cannot be read.
        faults: By row, the first cell that cannot be read.
        columns: Where the table has each input, and those that say what kind of case a row is.
    """

    table: Table
    values: Floats
    faults: dict[int, str]
    columns: dict[str, int]

    def say(self, name: str, *words: str) -> Bools:
        """(n,): the rows that have one of the words in a column that the table may lack."""
        if name not in self.columns:
            return np.zeros(len(self.values), bool)
        cells = self.table.texts(self.columns[name])
        return np.equal(coded(cells, lambda word: word.replace(" ", "-") in words), 1)


def read_inputs(table: Table) -> InputRows:
    """Whichever of the `INPUTS` the table has. A blank is "not known", never zero.

    Raises:
        InputError: Two columns give one input, or a column's unit or coding is in doubt.
    """
    columns = _columns(table)
    values, faults = np.full((len(table.rows), len(INPUTS)), np.nan), dict[int, str]()
    for name, position in columns.items():
        if name == GRADE:
            found = coded(table.texts(position), _GRADES.get)
        elif name in ("er", "pr"):
            found = _receptors(table, name, columns)
        elif name in (*INPUTS, _SIZE_MM):
            found = _amounts(table, name, position)
        else:
            continue
        values[:, INPUTS.index(TUMOUR_SIZE if name == _SIZE_MM else name)] = found
        cells = table.texts(position)
        blank = {cell for cell in set(cells) if is_missing(cell) or cell.casefold() in _UNKNOWN}
        for row in np.flatnonzero(np.isnan(found)).tolist():
            if cells[row] not in blank:
                faults.setdefault(row, f"{name} {_fault(table, name, row, position)}")
    faults |= {row: f"the findings {table.fault(row, 0)}" for row in table.overlong}
    values[list(table.overlong)] = np.nan
    return InputRows(table=table, values=values, faults=faults, columns=columns)


def _columns(table: Table) -> dict[str, int]:
    if not table.header:
        return {name: at for name, at in find_columns(table).items() if name in _SPELLINGS}
    names = {
        heading_key(each): name for name, spellings in _SPELLINGS.items() for each in spellings
    }
    columns: dict[str, int] = {}
    for position, heading in enumerate(table.header):
        if (name := names.get(heading_key(heading))) in columns:
            first = table.header[columns[name]]
            raise table.error(f'"{first}" and "{heading}" are both {name}; remove one')
        if name:
            columns[name] = position
    if TUMOUR_SIZE in columns:
        columns.pop(_SIZE_MM, None)
    elif _BARE_SIZE in columns and _SIZE_MM not in columns:
        if WORST_AREA not in columns:  # The Wisconsin table is in centimetres, and does not say so.
            raise table.error(
                f'"{table.header[columns[_BARE_SIZE]]}" has no unit; '
                f"call it {TUMOUR_SIZE} or {_SIZE_MM}"
            )
        columns[TUMOUR_SIZE] = columns[_BARE_SIZE]
    columns.pop(_BARE_SIZE, None)
    return columns


def _receptors(table: Table, name: str, columns: dict[str, int]) -> Floats:
    cells = table.texts(columns[name])
    levels = coded(cells, lambda word: is_number(word) and word not in ("0", "1"))
    _refuse_many(
        levels == 1, table, f"{name} has other numbers than 1 and 0; write positive or negative"
    )
    # A dash is the usual blank, except beside plus signs.
    signed = any("+" in table.texts(columns[each]) for each in ("er", "pr") if each in columns)
    signs = dict.fromkeys("-–−", False) if signed else {}
    return coded(cells, lambda word: signs.get(word, yes_or_no(word)))


def _amounts(table: Table, name: str, position: int) -> Floats:
    # Findings repeat, so one row is read for each distinct cell.
    distinct = {row[position]: row for row in table.rows}
    numbers = replace(table, rows=list(distinct.values()), overlong=frozenset()).numbers(position)
    read, units = dict(zip(distinct, numbers.tolist(), strict=True)), _UNITS.get(name, {})
    for cell in distinct:
        if (typed := _WITH_UNIT.fullmatch(cell.strip().casefold())) and typed[2] in units:
            read[cell] = parse_number(typed[1]) * units[typed[2]]
    amounts = np.array([read[row[position]] for row in table.rows], float)
    if name == TUMOUR_SIZE:
        cause = f"many sizes are over {_CM_AT_MOST} cm; for millimetres, call the column {_SIZE_MM}"
        _refuse_many(amounts > _CM_AT_MOST, table, cause)
    if name == _SIZE_MM:
        bare = [read[row[position]] for row in table.rows if is_number(row[position])]
        if len(bare) >= _FEWEST_TO_DOUBT and np.median(bare) < _MM_USUALLY_OVER:
            raise table.error(
                f"most sizes are under {_MM_USUALLY_OVER} mm; for centimetres, call "
                f"the column {TUMOUR_SIZE}, or else write mm after each"
            )
    if name == NODES:
        heading = table.header[position] if table.header else NODES
        if heading != NODES and (amounts == 1).sum() >= 3 and not (amounts > 1).any():
            raise table.error(
                f'"{heading}" has only 0 and 1, as if it said whether any node is '
                f"positive; give the number of them, and call the column {NODES}"
            )
        amounts[amounts % 1 > 0] = np.nan
    return amounts / 10 if name == _SIZE_MM else amounts


def _refuse_many(odd: Bools, table: Table, cause: str) -> None:
    """So many odd cells mean another scale, on which the cells that look right are wrong too."""
    if odd.sum() >= max(_FEWEST_TO_DOUBT, len(odd) / 5):
        raise table.error(f"{cause}")


def _fault(table: Table, name: str, row: int, position: int) -> str:
    wanted = {GRADE: "1, 2 or 3", NODES: "a whole number"} | dict.fromkeys(
        ("er", "pr"), "positive or negative"
    )
    if name not in wanted:
        return table.fault(row, position)
    return f'is "{table.rows[row][position].strip()[:40]}", which is not {wanted[name]}'
