"""Reads a table's labels and patients, and deals folds that keep each patient's rows together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from xcyt.arrays import Bools, Ints, group_numbers
from xcyt.errors import InputError
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_table import find_columns
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.statistics.labels import DIAGNOSES, RECURRENCES, refuse_reversed, yes_or_no
from xcyt.study.inputs.features import Columns, Features, is_export, read_features
from xcyt.study.inputs.joined_tables import Sheet, normalised, quoted, read_sheet
from xcyt.training.folds import folds

FOLDS = 10
FEWEST_PATIENTS = 5
"""Of each class: a training fold must have enough to be divided again for tuning."""

_PATIENT_NAMES = (
    "patient",
    "patient id",
    "patientid",
    "patient no",
    "mrn",
    "subject",
    "subject id",
)
_WORDS = {word: means for word, means in (RECURRENCES | DIAGNOSES).items() if not word.isdecimal()}
_POSITIVE_WORDS = {word for word, means in _WORDS.items() if means}
_NEGATIVE_WORDS = _WORDS.keys() - _POSITIVE_WORDS


@dataclass(frozen=True, kw_only=True)
class Source:
    """What a study was run on, as every result says.

    Attributes:
        classes: Which rows are positive, in words.
        split_by: The columns whose rows stay in one fold; with none, each row is its own patient.
        not_features: The columns that were passed over, and why.
        left_out: How many rows were, for each reason.
    """

    table: str
    rows: int
    positives: int
    patients: int
    classes: str
    split_by: tuple[str, ...]
    features: int
    not_features: dict[str, str]
    left_out: dict[str, int]


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    positive: Bools
    known: Bools
    classes: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Cases:
    """Labelled rows.

    Attributes:
        patients: A number from 0 for each row's patient, or for its group of patients.
    """

    sheet: Sheet
    columns: Columns
    features: Features
    positive: Bools
    patients: Ints
    source: Source


def read_cases(paths: Sequence[Path], columns: Columns) -> Cases:
    """The rows that have a label and a feature; InputError if no study could be run on them."""
    sheet = read_sheet(paths, columns.with_roles)
    columns = with_patient(sheet, columns)
    labels = read_labels(sheet, columns)
    kept, left_out = labels.known.copy(), {}

    def leave_out(why: str, rows: Bools) -> None:
        if rows.any():
            left_out[why] = int(rows.sum())
            kept[rows] = False

    leave_out("with no label", ~labels.known)
    if is_export(sheet):
        for why, rows in _incomparable(sheet, kept):
            leave_out(why, rows & kept)
    features, not_features = read_features(sheet.take(kept), columns)
    measured, blank = ~features.blank_rows, np.zeros_like(kept)
    blank[kept] = ~measured
    leave_out("with no feature", blank)

    sheet, positive = sheet.take(kept), labels.positive[kept]
    split_by = tuple(filter(None, (columns.patient, columns.group)))
    patients = merged(members(sheet, columns.patient), members(sheet, columns.group))
    require_patients(sheet, positive, patients, labels.classes)
    return Cases(
        sheet=sheet,
        columns=columns,
        features=features.take(measured),
        positive=positive,
        patients=patients,
        source=Source(
            table=sheet.table.name,
            rows=len(sheet),
            positives=int(positive.sum()),
            patients=int(patients.max()) + 1,
            classes=labels.classes,
            split_by=split_by,
            features=len(features.names),
            not_features=not_features,
            left_out=left_out,
        ),
    )


def shuffled(cases: Cases, seed: int) -> Cases:
    """The cases with their labels permuted, as a control on which no method should beat chance."""
    return replace(
        cases,
        positive=np.random.default_rng(seed).permutation(cases.positive),
        source=replace(cases.source, classes=f"{cases.source.classes}, shuffled"),
    )


def with_patient(sheet: Sheet, columns: Columns) -> Columns:
    """The columns, with the patient's filled in if the table plainly has one."""
    found = (sheet.table.header[sheet.find(name)] for name in _PATIENT_NAMES if sheet.has(name))
    return replace(columns, patient=columns.patient or next(found, None))


def read_labels(sheet: Sheet, columns: Columns) -> Labels:
    if columns.label is None:
        raise sheet.error("name the column of labels with --label")
    cells = sheet.texts(columns.label)
    numbers = sheet.table.numbers(sheet.find(columns.label))
    values = [
        normalised(cell) if np.isnan(n) else f"{n:g}"
        for cell, n in zip(cells, numbers, strict=True)
    ]
    counts = Counter(filter(None, values))
    seen = sorted(counts)
    if len(seen) < 2:
        has = f"only one class, {quoted(seen)}" if seen else "no labels"
        raise sheet.error(f'the column "{columns.label}" has {has}')
    chosen = {normalised(value) for value in columns.positive} or _plainly_positive(counts)
    if not chosen or not chosen < set(seen):
        raise sheet.error(
            f'the column "{columns.label}" has {quoted(seen)}; '
            "say with --positive which of them, short of all, are the positive class"
        )
    _check_direction(sheet, sheet.find(columns.label), values)
    rest = [value for value in seen if value not in chosen]
    return Labels(
        positive=np.array([value in chosen for value in values]),
        known=np.array([bool(value) for value in values]),
        classes=f"{columns.label} {quoted(sorted(chosen))} against {quoted(rest)}",
    )


def _check_direction(sheet: Sheet, label: int, values: Sequence[str]) -> None:
    """Refuse diagnoses that look reversed, in a table of the 30 statistics or the nine grades."""
    try:
        known = find_columns(sheet.table)
    except InputError:
        return
    names = STATISTICS if set(STATISTICS) <= known.keys() else GRADE_NAMES
    if label == known.get("malignant"):
        malignant = [DIAGNOSES.get(value, yes_or_no(value)) for value in values]
    elif label == known.get("diagnosis") or "benign" in values:
        malignant = [DIAGNOSES.get(value) for value in values]
    else:
        return
    measured = sheet.table.matrix([known[name] for name in names])
    refuse_reversed(measured, np.array(malignant, float), sheet.table.name)


def members(sheet: Sheet, name: str | None) -> Ints:
    """Equal numbers for rows with one value in the column. A blank is like no other row."""
    keys = sheet.keys([name] if name else [])
    return group_numbers([key if any(key) else row for row, key in enumerate(keys)])


def merged(*numberings: Ints) -> Ints:
    """Numbers that are equal for any rows that one of the numberings puts together."""
    rows = np.arange(len(numberings[0]))
    firsts = [np.unique(same, return_index=True)[1][same] for same in numberings]
    links = np.tile(rows, len(firsts)), np.concatenate(firsts)
    graph = coo_array((np.ones(len(links[0])), links), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def require_patients(sheet: Sheet, positive: Bools, patients: Ints, classes: str) -> None:
    have = [len(np.unique(patients[rows])) for rows in (positive, ~positive)]
    if min(have) < FEWEST_PATIENTS:
        raise sheet.error(
            f"too few patients: {have[0]} positive and {have[1]} negative ({classes}); "
            f"at least {FEWEST_PATIENTS} of each are needed"
        )


def patient_folds(
    positive: Bools, patients: Ints, *, count: int = FOLDS, seed: int = 0
) -> list[tuple[Ints, Ints]]:
    """Training and test rows, with the patients of each class, and of both, spread evenly."""
    share = np.bincount(patients, positive)[patients] / np.bincount(patients)[patients]
    return folds(np.floor(share) + np.ceil(share), groups=patients, count=count, seed=seed)


def _plainly_positive(counts: Counter[str]) -> set[str]:
    """The positive labels: a word such as "malignant", the greater number, or the rarer word."""
    if named := _POSITIVE_WORDS & counts.keys():
        others = counts.keys() - named
        if len(others) == 1 or all(value.split()[0] in _NEGATIVE_WORDS for value in others):
            return named
    if len(counts) != 2:
        return set()
    if len(unnamed := counts.keys() - _NEGATIVE_WORDS) == 1:
        return unnamed
    try:
        return {max(counts, key=float)}
    except ValueError:
        return {min(sorted(counts), key=counts.__getitem__)}


def _incomparable(sheet: Sheet, kept: Bools) -> Iterator[tuple[str, Bools]]:
    """The rows of an export that would differ from the rest for a reason other than biology."""
    if sheet.has("synthetic"):
        synthetic = np.array(sheet.texts("synthetic")) == "yes"
        if (kept & ~synthetic).any():
            yield "that are synthetic", synthetic
    if sheet.has("counted"):
        yield "that do not count", np.array(sheet.texts("counted")) == "no"
    units = np.array(sheet.texts("units"))
    for usual, _ in Counter(filter(None, units[kept])).most_common(1):
        yield f'in units other than "{usual}"', (units != usual) & (units != "")
