"""Pairs up each patient's findings, and adds features that aggregate over them."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from xcyt.arrays import Floats, Ints, group_numbers
from xcyt.study.inputs.features import Features
from xcyt.study.inputs.labelled_rows import Cases, members

MOST_PAIRS = 4_000_000


class Relation(Enum):
    """Where a rule may look, in the words that introduce the finding there."""

    ITSELF = ""
    SAME_EXAMINATION = "the same examination has another finding"
    EARLIER = "an earlier examination has a finding"


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairs:
    """Each `row`, in order, with each `other` row that it is related to."""

    row: Ints
    other: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Related:
    """Pairs of one patient's findings.

    Attributes:
        history: Each finding with itself and all that could be known at the time: no later one.
        visit: Each finding with itself and the rest of its examination.
        by_relation: Only those relations that some pair has.
    """

    history: Pairs
    visit: Pairs
    by_relation: dict[Relation, Pairs]


def relate(cases: Cases) -> Related:
    """Each patient's pairs of findings. An examination is its column, else its date."""
    sheet, columns = cases.sheet, cases.columns
    if columns.patient is None:
        raise sheet.error("name the column of patients with --patient")
    patient = members(sheet, columns.patient)
    time = sheet.times(columns.date) if columns.date else np.zeros(len(sheet))
    visits = zip(patient.tolist(), time.tolist(), sheet.keys(columns.examination), strict=True)
    examination = group_numbers(visits)

    sizes = np.bincount(patient)
    if (sizes**2).sum() > MOST_PAIRS:
        raise sheet.error(
            f'"{columns.patient}" has up to {sizes.max():,} rows a patient, which makes over '
            f"{MOST_PAIRS:,} pairs of findings; is it the right column?"
        )
    rows_of = np.split(np.argsort(patient, kind="stable"), np.cumsum(sizes)[:-1])
    row = np.repeat(np.arange(len(patient)), sizes[patient])
    other = np.concatenate([rows_of[each] for each in patient])

    same = examination[row] == examination[other]
    history, visit, itself, beside, earlier = (
        Pairs(row=row[kept], other=other[kept])
        for kept in (
            time[other] <= time[row],
            same,
            row == other,
            same & (row != other),
            time[other] < time[row],
        )
    )
    relations = zip(Relation, (itself, beside, earlier), strict=True)
    by_relation = {relation: pairs for relation, pairs in relations if len(pairs.row)}
    return Related(history=history, visit=visit, by_relation=by_relation)


def with_aggregates(features: Features, related: Related) -> Features:
    """Add, over the examination and over the patient so far, the count of findings, each number's
    mean and each category's commonest. One that only repeats a column is left out."""
    names, categories = list(features.names), list(features.categories)
    columns = list(features.values.T)
    seen = {column.tobytes() for column in columns}

    def add(name: str, values: Floats, kinds: tuple[str, ...]) -> None:
        if values.tobytes() not in seen and np.nanmin(values) < np.nanmax(values):
            seen.add(values.tobytes())
            names.append(name)
            columns.append(values)
            categories.append(kinds)

    for scope, pairs in (("examination", related.visit), ("patient", related.history)):
        add(f"{scope}'s findings", np.bincount(pairs.row).astype(float), ())
        for name, values, kinds in zip(
            features.names, features.values.T, features.categories, strict=True
        ):
            if kinds:
                add(f"{scope}'s commonest {name}", _commonest(values, len(kinds), pairs), kinds)
            else:
                add(f"{scope}'s mean {name}", _mean(values, pairs), ())
    return Features(
        names=tuple(names), values=np.column_stack(columns), categories=tuple(categories)
    )


def _mean(values: Floats, pairs: Pairs) -> Floats:
    """Each row's mean over its related rows; exact where their values are all equal."""
    own = np.nan_to_num(values)
    known = np.bincount(pairs.row, ~np.isnan(values[pairs.other]))
    gaps = np.bincount(pairs.row, np.nan_to_num(values[pairs.other] - own[pairs.row]))
    return np.where(known > 0, own + gaps / known.clip(1), np.nan)


def _commonest(values: Floats, kinds: int, pairs: Pairs) -> Floats:
    """The commonest category among each row's related rows. A tie goes to its own."""
    cells = pairs.row * kinds + values[pairs.other].astype(np.intp)
    votes = np.bincount(cells, 1 + 0.5 * (pairs.row == pairs.other), len(values) * kinds)
    return np.asarray(votes.reshape(-1, kinds).argmax(axis=1), float)
