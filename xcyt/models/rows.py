"""Cases as the rows of a table: of the 30 statistics, or of the nine visual grades."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.errors import InputError
from xcyt.models.layouts import find_columns
from xcyt.models.visual import GRADE_NAMES, HIGHEST_GRADE, LOWEST_GRADE
from xcyt.nuclei.names import STATISTICS
from xcyt.tables import Table, is_missing, read_table

_YES_NO = {"1": 1, "0": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
# Not 0 and 1: in a column called "target" or "class", either can mean malignant.
_DIAGNOSES = {"malignant": 1, "benign": 0, "m": 1, "b": 0, "4": 1, "2": 0}
_RECURRENCES = {**_YES_NO, "r": 1, "n": 0}
_MAY_BE_ZERO = np.array([name.startswith("se_") or "concav" in name for name in STATISTICS])


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """A table's cases, in its order.

    Attributes:
        values: (n, 30) statistics, or (n, 9) grades if `visual`. A row with a reason is all NaN.
        reasons: For each row, why it cannot be used, or None.
        columns: Where the table has each column that Xcyt knows.
    """

    table: Table
    columns: Mapping[str, int]
    visual: bool
    values: Floats
    reasons: list[str | None]

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def usable(self) -> Bools:
        return ~np.isnan(self.values[:, 0])

    @property
    def units(self) -> list[str]:
        """Each row's entry in the `units` column; empty where there is none."""
        return self.texts("units")

    @property
    def patients(self) -> list[str]:
        """Whose each row is: the patient if the table says, else the case; empty if neither."""
        pairs = zip(self.texts("patient"), self.texts("id"), strict=True)
        return [patient or case for patient, case in pairs]

    def texts(self, name: str) -> list[str]:
        """A column that the table may lack, with empty text for all that is missing."""
        if name not in self.columns:
            return [""] * len(self.values)
        return ["" if is_missing(cell) else cell for cell in self.table.texts(self.columns[name])]

    def malignant(self) -> Floats:
        """Each row's confirmed diagnosis: 1, 0, or NaN where the table gives none."""
        if "malignant" in self.columns:
            return self._coded("malignant", _YES_NO, "1 or 0")
        return self._coded("diagnosis", _DIAGNOSES, '"benign" or "malignant"')

    def recurred(self) -> Floats:
        """1, 0, or NaN where the table does not say."""
        return self._coded("recurred", _RECURRENCES, '"yes" or "no"')

    def amounts(self, name: str) -> Floats:
        """A column such as `months`, which the table may lack: NaN where it is missing."""
        if name not in self.columns:
            return np.full(len(self.values), np.nan)
        amounts = self.table.numbers(self.columns[name])
        given = np.array([bool(cell) for cell in self.texts(name)]) & self.usable
        for row in np.flatnonzero(given & ~(amounts >= 0)).tolist():
            fault = "is negative" if amounts[row] < 0 else self.table.fault(row, self.columns[name])
            raise self._error(row, f"{name} {fault}")
        return amounts

    def _coded(self, name: str, codes: Mapping[str, int], wanted: str) -> Floats:
        cells = self.texts(name)
        coded = np.array([codes.get(cell.lower(), np.nan) for cell in cells], float)
        for row in np.flatnonzero(np.isnan(coded) & self.usable).tolist():
            if cells[row]:
                raise self._error(row, f'{name} is "{cells[row][:40]}"; write {wanted}')
        return coded

    def _error(self, row: int, fault: str) -> InputError:
        return InputError(f"{self.name}, line {self.table.lines[row]}: {fault}")


def read_rows(path: Path | str) -> Rows:
    """Read a table of cases. A faulty row gets a reason; a faulty table raises `InputError`."""
    table = read_table(path)
    columns = find_columns(table)
    if not table.rows:
        raise InputError(f"{table.name}: there are no rows below the header")
    visual = not all(name in columns for name in STATISTICS)
    names = GRADE_NAMES if visual else STATISTICS
    values = table.matrix([columns[name] for name in names])
    if visual:
        valid = np.isin(values, range(LOWEST_GRADE, HIGHEST_GRADE + 1))
    else:
        valid = (values > 0) | ((values == 0) & _MAY_BE_ZERO)

    reasons: list[str | None] = [None] * len(values)
    for row in np.flatnonzero(~valid.all(axis=1)).tolist():
        first = int(valid[row].argmin())
        name, value = names[first], values[row, first]
        if np.isnan(values[row]).all() and row not in table.overlong:
            name, fault = (
                f"line {table.lines[row]}",
                "has no numbers: is it a row of units or a note?",
            )
        elif np.isnan(value):
            fault = table.fault(row, columns[name])
        elif visual:
            fault = "is missing" if value == 0 else f"is {value:g}, not a whole number from 1 to 10"
        else:
            fault = f"is {value:g}, which no nuclei can give"
        reasons[row] = f"{name} {fault}"
        values[row] = np.nan
    return Rows(table=table, columns=columns, visual=visual, values=values, reasons=reasons)
