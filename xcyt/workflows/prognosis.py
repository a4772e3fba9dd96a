"""Five- and ten-year figures for the rows of a table, for `xcyt prognosis`."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from xcyt.assessment.prognosis import UNSUITED
from xcyt.assessment.result import Units
from xcyt.case import Category, Confirmation
from xcyt.diagnosis.classifier import Call
from xcyt.prognosis.from_table import InputRows, read_inputs
from xcyt.prognosis.predict import (
    INPUTS,
    NoPrognosis,
    Reason,
    disease_free,
    inputs_used,
    out_of_range,
)
from xcyt.prognosis.recurrence import WORST_AREA, PrognosisModel
from xcyt.statistics.labels import DIAGNOSES, label_word, yes_or_no
from xcyt.tables.reading import Table, is_missing
from xcyt.tables.results import identifier_columns

COLUMNS = (
    *(f"{figure}_{years}y" for years in (5, 10) for figure in ("disease_free", "low", "high")),
    *("reason", "rests_on"),
)
_NOTHING_KNOWN = "No finding is given."
_CYTOLOGY_ALONE = "From cytology alone: it knows nothing of stage, and may stop before ten years."

_KINDS = {
    Confirmation.SPREAD: re.compile(r"spread|metastatic|distant|\bm1\b|\bstage.?(iv|4)\b"),
    Confirmation.INVASIVE: re.compile(r"(?<!non)(?<!non.)(invasive|infiltrating)|\bi[dl]c\b"),
    Confirmation.IN_SITU: re.compile(r"in.?situ|\b[dl]cis\b|non.?invasive"),
}
"""The words for each kind of cancer. Of several in one cell, the first here counts."""
_NO_SPREAD = re.compile(r"\b(no|non|not|without)\W?(distant )?(spread|metasta\w+)")


@dataclass(frozen=True, kw_only=True)
class TablePrognosis:
    """The `COLUMNS` of each row, and the headings of the table's columns that played no part."""

    rows: list[list[object]]
    passed_over: list[str]


def table_prognosis(table: Table, model: PrognosisModel) -> TablePrognosis:
    """Each row is taken as an invasive cancer without distant spread, unless it says otherwise.

    Raises:
        InputError: No column is one of the `INPUTS`, or `read_inputs` refuses the table.
    """
    read = read_inputs(table)
    if not read.faults and np.isnan(read.values).all():
        raise table.error(f"it gives none of {', '.join(INPUTS)}")
    inputs = read.values
    # As for a case: not in other units, nor where the needle may have missed the cancer.
    no_area = read.say("call", Call.BENIGN, "")
    no_area |= read.say("category", Category.BENIGN, Category.INSUFFICIENT)
    if "units" in read.columns:
        no_area |= ~read.say("units", "", Units.COHORT)
    inputs[no_area, INPUTS.index(WORST_AREA)] = np.nan

    used = inputs_used(inputs)
    refused = (
        dict.fromkeys(np.flatnonzero(~used.any(axis=1)).tolist(), _NOTHING_KNOWN)
        | {row: str(why) for row, why in enumerate(out_of_range(inputs)) if why}
        | read.faults
        | unsuited_rows(read)
    )
    given = np.ones(len(inputs), bool)
    given[list(refused)] = False
    figures = np.full((len(inputs), 6), np.nan)
    chances = disease_free(inputs[given], model, np.array([60, 120]))
    figures[given] = chances.transpose(1, 2, 0).reshape(-1, 6).round(4)

    sets = list(map(tuple, used.tolist()))
    words = {each: " ".join(compress(INPUTS, each)) for each in set(sets)}
    rows: list[list[object]] = figures.tolist()
    for row, (cells, each) in enumerate(zip(rows, sets, strict=True)):
        caution = _CYTOLOGY_ALONE if words[each] == WORST_AREA else None
        cells += (refused[row], None) if row in refused else (caution, words[each])
    taken = {*read.columns.values(), *identifier_columns(table)}
    return TablePrognosis(
        rows=rows, passed_over=[name for at, name in enumerate(table.header) if at not in taken]
    )


def _kind(cell: str) -> Confirmation | None:
    """What a cell says is confirmed; None if it is blank or its words are not known."""
    word = _NO_SPREAD.sub("", label_word(cell))
    if kind := next((kind for kind, words in _KINDS.items() if words.search(word)), None):
        return kind
    cancer = DIAGNOSES.get(word, False if word == Confirmation.NOTHING else yes_or_no(word))
    return None if cancer is None else Confirmation.CANCER if cancer else Confirmation.NOTHING


def unsuited_rows(read: InputRows) -> dict[int, str]:
    """By row, the reason for those that are said to be no cancer, in situ or spread."""
    cells = {
        name: read.table.texts(read.columns[name])
        for name in ("confirmed", "diagnosis", "histology")
        if name in read.columns
    }
    benign, cancer = (
        [word for word, kind in DIAGNOSES.items() if kind is each] for each in (False, True)
    )
    malignant = read.say("diagnosis", *cancer) | read.say("call", Call.MALIGNANT)
    malignant |= read.say("category", Category.MALIGNANT)
    no_cancer = str(NoPrognosis(reason=Reason.NO_CANCER))
    unsuited = {kind: str(NoPrognosis(reason=reason)) for kind, reason in UNSUITED.items()}
    refused = dict.fromkeys(np.flatnonzero(read.say("diagnosis", *benign)).tolist(), no_cancer)
    for name, column in cells.items():
        kinds = {cell: _kind(cell) for cell in set(column) if not is_missing(cell)}
        for row, cell in enumerate(column):
            if (kind := kinds.get(cell)) in unsuited:
                refused[row] = unsuited[kind]
            elif name == "confirmed" and kind is Confirmation.NOTHING and not malignant[row]:
                refused[row] = no_cancer
            elif name == "confirmed" and kind is None and cell in kinds:
                refused[row] = f'confirmed is "{cell[:40]}", not in-situ, invasive or spread'
    return refused
