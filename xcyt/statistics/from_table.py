"""Reads cases from a table: the 30 statistics or the nine visual grades of each row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.grades import GRADE_NAMES, GRADES, HIGHEST_GRADE, LOWEST_GRADE
from xcyt.statistics.labels import (
    DIAGNOSES,
    RECURRENCES,
    YES_NO,
    coded,
    refuse_reversed,
    refuse_reversed_follow_up,
)
from xcyt.tables.reading import Table, heading_key, is_missing, plain_word, read_table

_SUMMARY_SPELLINGS = {
    "mean": ("mean", "average", "avg", "1"),
    "se": ("se", "error", "standard error", "stderr", "sem", "2"),
    "worst": ("worst", "extreme", "largest", "3"),
}
_FEATURE_SPELLINGS = {
    "fractal_dimension": ("fractal dim",),
    "concave_points": ("concave pts", "nconcave"),
}
_OTHER_SPELLINGS = {
    "clump_thickness": ("cl thickness",),
    "cell_size_uniformity": ("uniformity cell size", "cell size", "size uniformity"),
    "cell_shape_uniformity": ("uniformity cell shape", "cell shape", "shape uniformity"),
    "marginal_adhesion": ("marg adhesion",),
    "epithelial_cell_size": ("epith c size", "epithelial size", "single epithelial size"),
    "bland_chromatin": ("bl cromatin",),
    "mitoses": ("mitosis",),
    "units": (),
    "synthetic": (),
    "specimen": (),
    "cause": (),
    "malignant": ("is malignant", "malignancy"),
    "benign": ("is benign",),
    "diagnosis": ("class", "target", "label", "confirmed diagnosis"),
    "patient": ("patient id", "mrn"),
    "id": ("case", "case id", "id number", "sample", "sample code number", "accession"),
    "recurred": ("recurrence",),
    "months": ("time", "follow up months", "disease free months"),
    "tumour_size_cm": ("tumor size cm", "tumour size", "tumor size", "tsize"),
    "positive_nodes": ("nodes", "lymph node status", "lymph nodes", "pnodes"),
}

_DIAGNOSTIC = ("id", "diagnosis", *STATISTICS)
_PROGNOSTIC = ("id", "recurred", "months", *STATISTICS, "tumour_size_cm", "positive_nodes")
_UCI_GRADES = ("id", *GRADE_NAMES, "diagnosis")
_GROUPED_GRADES = ("id", "diagnosis", *GRADE_NAMES)

_PREFIX = re.compile(r"^\w+[.$]")
"""What R puts before the columns of a matrix inside a data frame: `x.radius_mean`."""
_PLACEHOLDER = re.compile(r"(v|x|var|col|column)[ ._]?(\d+)", re.IGNORECASE)
_NODE = re.compile("(axillary)?(lymph)?node")
_MAY_BE_ZERO = np.array([name.startswith("se_") or "concav" in name for name in STATISTICS])


def find_columns(table: Table) -> dict[str, int]:
    """The position of each column that Xcyt knows, under Xcyt's name for it.

    It has all 30 statistics or all nine grades, or else this raises `InputError`.
    """
    if not table.header:
        return {name: position for position, name in enumerate(_headerless(table))}
    columns: dict[str, int] = {}
    unnamed = _by_placeholders(table)
    for position, heading in enumerate(table.header):
        name = unnamed.get(position) or known_name(heading)
        if name is None and (bare := known_name(_PREFIX.sub("", heading))) in _MEASURED:
            name = bare
        if heading == "y" and any(other.startswith("x.") for other in table.header):
            name = "diagnosis"
        if name in columns and name in _MEASURED:
            first = table.header[columns[name]]
            raise table.error(f'"{first}" and "{heading}" are both {name}; remove one')
        if name and (name not in columns or heading_key(heading) == heading_key(name)):
            columns[name] = position
    _require_whole_set(table, columns)
    return columns


def known_name(heading: str) -> str | None:
    """Xcyt's name for a column with this heading; None if it has none."""
    return _NAMES.get(heading_key(heading))


def _known_names() -> dict[str, str]:
    names = {heading_key(grade.label): grade.name for grade in GRADES}
    names |= {heading_key(name): name for name in GRADE_NAMES}
    for name, spellings in _OTHER_SPELLINGS.items():
        names |= {heading_key(spelling): name for spelling in (name, *spellings)}
    for (summary, summaries), feature in product(_SUMMARY_SPELLINGS.items(), FEATURES):
        for words in product(summaries, (feature, *_FEATURE_SPELLINGS.get(feature, ()))):
            for ordered in (words, words[::-1]):
                names[heading_key("".join(ordered))] = f"{summary}_{feature}"
    return names


_NAMES = _known_names()
_MEASURED = frozenset((*STATISTICS, *GRADE_NAMES))


def _by_placeholders(table: Table) -> dict[int, str]:
    """Names for the columns `V1, V2, ...`, where they make one of the headerless layouts."""
    found = {at: int(m[2]) for at, m in enumerate(map(_PLACEHOLDER.fullmatch, table.header)) if m}
    in_order = list(found.values()) == list(range(1, len(found) + 1))
    if len(found) < len(GRADE_NAMES) or not in_order:
        return {}
    rows = [[row[at] for at in found] for row in table.rows[:1000]]
    unnamed = replace(table, header=(), rows=rows)
    return dict(zip(found, _headerless(unnamed), strict=True)) if rows else {}


def _require_whole_set(table: Table, columns: Mapping[str, int]) -> None:
    lacking = {
        names: [name for name in names if name not in columns]
        for names in (STATISTICS, GRADE_NAMES)
    }
    if not all(lacking.values()):
        return
    for names, absent in lacking.items():
        if len(absent) < len(names):
            more = f" and {len(absent) - 3} more" if len(absent) > 3 else ""
            raise table.error(f"there is no column for {', '.join(absent[:3])}{more}")
    raise table.error(
        "the header names neither the 30 statistics (mean_radius, ...) "
        "nor the nine grades (clump_thickness, ...)"
    )


def _headerless(table: Table) -> tuple[str, ...]:
    """The names that the columns have in the layout of this width."""
    if table.width in (len(STATISTICS), len(GRADE_NAMES)):
        return STATISTICS if table.width == len(STATISTICS) else GRADE_NAMES
    if table.width == len(_DIAGNOSTIC) and _holds(
        table, 1, {word for word in DIAGNOSES if word.isalpha()}
    ):
        return _DIAGNOSTIC
    if table.width == len(_PROGNOSTIC) and _holds(table, 1, {"r", "n"}):
        return _PROGNOSTIC
    if table.width == len(_UCI_GRADES):
        classes = {"2", "4", "benign", "malignant"}
        last, second = _holds(table, 10, classes), _holds(table, 1, classes)
        if last != second:
            return _UCI_GRADES if last else _GROUPED_GRADES
        raise table.error(
            "cannot tell whether the class (2 or 4) is the second column or the "
            "last; add a header row"
        )
    raise table.error(
        f"there is no header, and these {table.width} columns are not one of the "
        "UCI layouts; add a header row"
    )


def _holds(table: Table, column: int, words: set[str]) -> bool:
    """Whether a column has only those words, but for blanks and the odd slip."""
    cells = [cell.lower() for cell in table.texts(column) if not is_missing(cell)]
    return not cells or bool(np.mean([cell in words for cell in cells]) >= 0.95)


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """A table's cases, in its order.

    Attributes:
        values: (n, 30) statistics, or (n, 9) grades if `visual`. A row with a reason is all NaN.
        reasons: For each row, why it cannot be used, or None.
        columns: Where the table has each column that Xcyt knows.
        of_node: Whether each row is of a lymph node.
    """

    table: Table
    columns: Mapping[str, int]
    visual: bool
    values: Floats
    reasons: list[str | None]
    of_node: Bools

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def usable(self) -> Bools:
        return ~np.isnan(self.values[:, 0])

    @property
    def units(self) -> list[str]:
        """Each row's entry in the `units` column; empty where there is none."""
        cells = self.texts("units")
        words = {cell: plain_word(cell) for cell in set(cells)}
        return [words[cell] for cell in cells]

    @property
    def synthetic(self) -> Bools:
        return np.isin([cell.casefold() for cell in self.texts("synthetic")], ("true", "yes", "1"))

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
        """Each row's confirmed diagnosis: 1, 0, or NaN where the table gives none.

        Raises:
            InputError: A label is no known word, two columns disagree, or they look reversed.
        """
        no_yes = {word: not yes for word, yes in YES_NO.items()}
        # Beside a column of yes and no, one called "class" or "target" may hold anything.
        lenient = "malignant" in self.columns or "benign" in self.columns
        stated = [
            self._coded("malignant", DIAGNOSES | YES_NO, "1 or 0"),
            self._coded("benign", DIAGNOSES | no_yes, "1 or 0"),
            self._coded("diagnosis", DIAGNOSES, None if lenient else '"benign" or "malignant"'),
        ]
        labels: Floats = np.fmax.reduce(stated)
        for row in np.flatnonzero(labels > np.fmin.reduce(stated))[:1].tolist():
            raise self.table.error("one column says benign and another says malignant", row)
        refuse_reversed(self.values, labels, self.name)
        return labels

    def recurred(self) -> Floats:
        """1, 0, or NaN where the table does not say. Raises `InputError` as `malignant` does."""
        recurred = self._coded("recurred", RECURRENCES, '"yes" or "no"')
        risks = [self.amounts("tumour_size_cm"), self.amounts("positive_nodes")]
        if not self.visual:
            risks.append(self.values[:, STATISTICS.index("worst_area")])
        refuse_reversed_follow_up(risks, self.amounts("months"), recurred, self.name)
        return recurred

    def amounts(self, name: str) -> Floats:
        """A column such as `months`, which the table may lack: NaN where it is missing."""
        if name not in self.columns:
            return np.full(len(self.values), np.nan)
        amounts = self.table.numbers(self.columns[name])
        given = np.array([bool(cell) for cell in self.texts(name)]) & self.usable
        for row in np.flatnonzero(given & ~(amounts >= 0)).tolist():
            fault = "is negative" if amounts[row] < 0 else self.table.fault(row, self.columns[name])
            raise self.table.error(f"{name} {fault}", row)
        return amounts

    def _coded(self, name: str, words: Mapping[str, bool], wanted: str | None) -> Floats:
        """A column in that vocabulary. Any other word is an error that says what is `wanted`."""
        cells = self.texts(name)
        meanings = coded(cells, words.get)
        for row in np.flatnonzero(np.isnan(meanings) & self.usable).tolist():
            if cells[row] and wanted:
                raise self.table.error(f'{name} is "{cells[row][:40]}"; write {wanted}', row)
        return meanings


def read_rows(path: Path | str) -> Rows:
    """Read a table of cases. A faulty row gets a reason; a faulty table raises `InputError`."""
    table = read_table(path)
    columns = find_columns(table)
    if not table.rows:
        raise table.error("there are no rows below the header")
    table = replace(table, header=table.header or tuple(columns))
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
            name = f"line {table.lines[row]}"
            fault = "has no numbers: is it a row of units or a note?"
        elif np.isnan(value):
            fault = table.fault(row, columns[name])
        elif visual:
            fault = "is missing" if value == 0 else f"is {value:g}, not a whole number from 1 to 10"
        else:
            fault = f"is {value:g}, which no nuclei can give"
        reasons[row] = f"{name} {fault}"
        values[row] = np.nan
    of_node = np.zeros(len(values), bool)
    for name in columns.keys() & {"specimen", "cause"}:  # Xcyt's own exports have the second.
        cells = table.texts(columns[name])
        nodes = {cell for cell in set(cells) if _NODE.fullmatch(heading_key(cell))}
        for row in (row for row, cell in enumerate(cells) if cell in nodes):
            reasons[row] = "it is of a lymph node, and the models are for the breast"
            values[row], of_node[row] = np.nan, True
    return Rows(
        table=table, columns=columns, visual=visual, values=values, reasons=reasons, of_node=of_node
    )
