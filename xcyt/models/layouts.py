"""Finds which column of a table holds what, from its header or from the UCI layouts."""

import re
from collections.abc import Mapping
from itertools import product

import numpy as np

from xcyt.errors import InputError
from xcyt.models.visual import GRADE_NAMES, GRADES
from xcyt.nuclei.names import FEATURES, STATISTICS
from xcyt.tables import Table, is_missing

_SUMMARY_SPELLINGS = {
    "mean": ("mean", "average", "avg", "1"),
    "se": ("se", "error", "standard error", "stderr", "sem", "2"),
    "worst": ("worst", "extreme", "largest", "3"),
}
_FEATURE_SPELLINGS = {"fractal_dimension": ("fractal dim",), "concave_points": ("concave pts",)}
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
    "malignant": (),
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


def find_columns(table: Table) -> dict[str, int]:
    """The position of each column that Xcyt knows, under Xcyt's name for it.

    It has all 30 statistics or all nine grades, or else this raises `InputError`.
    """
    if not table.header:
        return {name: position for position, name in enumerate(_headerless(table))}
    columns: dict[str, int] = {}
    for position, heading in enumerate(table.header):
        name = _NAMES.get(_key(heading))
        if name in columns and name in (*STATISTICS, *GRADE_NAMES):
            first = table.header[columns[name]]
            raise InputError(f'{table.name}: "{first}" and "{heading}" are both {name}; remove one')
        if name:
            columns.setdefault(name, position)
    _require_whole_set(table, columns)
    return columns


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _known_names() -> dict[str, str]:
    names = {_key(grade.label): grade.name for grade in GRADES}
    names |= {_key(name): name for name in GRADE_NAMES}
    for name, spellings in _OTHER_SPELLINGS.items():
        names |= {_key(spelling): name for spelling in (name, *spellings)}
    for (summary, summaries), feature in product(_SUMMARY_SPELLINGS.items(), FEATURES):
        for words in product(summaries, (feature, *_FEATURE_SPELLINGS.get(feature, ()))):
            for ordered in (words, words[::-1]):
                names[_key("".join(ordered))] = f"{summary}_{feature}"
    return names


_NAMES = _known_names()


def _require_whole_set(table: Table, columns: Mapping[str, int]) -> None:
    lacking = [
        [name for name in names if name not in columns] for names in (STATISTICS, GRADE_NAMES)
    ]
    if not all(lacking):
        return
    for names, absent in zip((STATISTICS, GRADE_NAMES), lacking, strict=True):
        if len(absent) < len(names):
            more = f" and {len(absent) - 3} more" if len(absent) > 3 else ""
            raise InputError(f"{table.name}: there is no column for {', '.join(absent[:3])}{more}")
    raise InputError(
        f"{table.name}: the header names neither the 30 statistics (mean_radius, ...) "
        "nor the nine grades (clump_thickness, ...)"
    )


def _headerless(table: Table) -> tuple[str, ...]:
    """The names that the columns have in the layout of this width."""
    if table.width in (len(STATISTICS), len(GRADE_NAMES)):
        return STATISTICS if table.width == len(STATISTICS) else GRADE_NAMES
    if table.width == len(_DIAGNOSTIC) and _holds(table, 1, {"m", "b", "malignant", "benign"}):
        return _DIAGNOSTIC
    if table.width == len(_PROGNOSTIC) and _holds(table, 1, {"r", "n"}):
        return _PROGNOSTIC
    if table.width == len(_UCI_GRADES):
        classes = {"2", "4", "benign", "malignant"}
        last, second = _holds(table, 10, classes), _holds(table, 1, classes)
        if last != second:
            return _UCI_GRADES if last else _GROUPED_GRADES
        raise InputError(
            f"{table.name}: cannot tell whether the class (2 or 4) is the second column or the "
            "last; add a header row"
        )
    raise InputError(
        f"{table.name}: there is no header, and these {table.width} columns are not one of the "
        "UCI layouts; add a header row"
    )


def _holds(table: Table, column: int, words: set[str]) -> bool:
    """Whether a column has only those words, but for blanks and the odd slip."""
    cells = [cell.lower() for cell in table.texts(column) if not is_missing(cell)]
    return not cells or bool(np.mean([cell in words for cell in cells]) >= 0.95)
