"""A screening table: candidates, the images and patients they lie in, and the true lesions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xcyt.arrays import Bools, Floats, Ints, group_numbers
from xcyt.study.inputs.features import Columns, Features, read_features
from xcyt.study.inputs.joined_tables import Key, Sheet, read_sheet
from xcyt.study.inputs.labelled_rows import (
    Labels,
    Source,
    members,
    merged,
    read_labels,
    require_patients,
    with_patient,
)

NO_LESION = -1
_NO = ("", "0", "no", "false")


@dataclass(frozen=True, kw_only=True, eq=False)
class Population:
    """Everyone in the study, with or without a candidate. Each array has an entry a patient.

    Attributes:
        lesions: How many true lesions each has.
        labelled: False for a new patient, whose truth is not known.
        groups: Numbers that are equal for patients who must share a fold.
        lesions_listed: Whether a table gave the lesions that have no candidate.
    """

    names: tuple[str, ...]
    images: Ints
    lesions: Ints
    labelled: Bools
    groups: Ints
    lesions_listed: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidates:
    """Each array has an entry a candidate.

    Attributes:
        evidence: Their given scores, or else their features.
        lesion: The number of the true lesion that each marks, or `NO_LESION`.
        counted: Whether it is known to be true or false, and is not to be ignored.
        new: Whether it comes from a table that is only to be answered.
    """

    sheet: Sheet
    evidence: Floats | Features
    patient: Ints
    image: Ints
    lesion: Ints
    counted: Bools
    new: Bools
    population: Population
    source: Source

    @property
    def positive(self) -> Bools:
        return np.not_equal(self.lesion, NO_LESION)


def read_candidates(
    paths: Sequence[Path],
    columns: Columns,
    *,
    listed: Sequence[Path] = (),
    new: Sequence[Path] = (),
) -> Candidates:
    """Read labelled candidates.

    Args:
        listed: Tables of images or lesions, which add those that have no candidate.
        new: Tables of other patients' candidates, without labels, to be answered.
    """
    sheet = read_sheet([*paths, *new], columns.with_roles)
    columns = with_patient(sheet, columns)
    if not (columns.patient or columns.image):
        raise sheet.error("name the column of patients with --patient, or of images with --image")
    is_new = sheet.origins >= len(paths)
    labels = _labels(sheet, columns)
    ignored = _marked(sheet, [columns.ignored] if columns.ignored else [])
    counted = labels.known & ~ignored & ~is_new
    positive = labels.positive & counted

    # The candidates come first in each list, so that they keep their rows.
    patients, names = _patients(sheet, columns)
    images = list(zip(patients, sheet.keys(columns.image), strict=True))
    lesions = _lesions(sheet, columns, patients, positive)
    labelled = {patients[row] for row in np.flatnonzero(labels.known & ~is_new)}
    lesions_listed = False
    for path in listed:
        listing = read_sheet([path], columns.with_roles)
        more, more_names = _patients(listing, columns)
        patients, names = patients + more, names + more_names
        labelled.update(more)
        has_lesions = bool(columns.lesion) and all(map(listing.has, columns.lesion))
        if not has_lesions or all(map(listing.has, columns.image)):
            images += zip(more, listing.keys(columns.image), strict=True)
        if has_lesions:
            lesions_listed = True
            lesions += _lesions(
                listing, columns, more, _listed_true(listing, columns, sheet, positive)
            )

    number = group_numbers(patients)
    patient, number_of = number[: len(sheet)], dict(zip(patients, number.tolist(), strict=True))
    for row in np.flatnonzero(is_new).tolist():
        if patients[row] in labelled:
            raise sheet.error(f'the patient "{names[row]}" is among the labelled ones too', row)
    split_by = (columns.patient or ", ".join(columns.image), *filter(None, [columns.group]))
    population = Population(
        names=tuple(names[row] for row in np.unique(number, return_index=True)[1]),
        images=_tally(images, number_of).clip(1),
        lesions=_tally(lesions, number_of),
        labelled=np.array([key in labelled for key in number_of]),
        groups=_groups(sheet, columns, patient, len(number_of)),
        lesions_listed=lesions_listed,
    )
    require_patients(sheet, positive[counted], population.groups[patient][counted], labels.classes)

    not_features: dict[str, str] = {}
    evidence: Floats | Features
    if columns.score:
        evidence = sheet.numbers(columns.score)
    else:
        evidence, not_features = read_features(sheet, columns)
        for row in np.flatnonzero(is_new & evidence.blank_rows)[:1].tolist():
            raise sheet.error("this candidate has none of the labelled table's features", row)
    left_out = {
        "with no label": ~labels.known & ~is_new,
        "that are ignored": labels.known & ignored,
    }
    lesion = np.full(len(sheet), NO_LESION)
    lesion[positive] = group_numbers(lesions)[: positive.sum()]
    return Candidates(
        sheet=sheet,
        evidence=evidence,
        patient=patient,
        image=group_numbers(images)[: len(sheet)],
        lesion=lesion,
        counted=counted,
        new=is_new,
        population=population,
        source=Source(
            table=sheet.table.name,
            rows=int(counted.sum()),
            positives=int(positive.sum()),
            patients=int(population.labelled.sum()),
            classes=labels.classes,
            split_by=split_by,
            features=len(evidence.names) if isinstance(evidence, Features) else 0,
            not_features=not_features,
            left_out={why: int(rows.sum()) for why, rows in left_out.items() if rows.any()},
        ),
    )


def _labels(sheet: Sheet, columns: Columns) -> Labels:
    if columns.label or not columns.lesion:
        return read_labels(sheet, columns)
    return Labels(
        positive=_marked(sheet, columns.lesion),
        known=np.ones(len(sheet), bool),
        classes=f"candidates with a {', '.join(columns.lesion)} other than 0 or blank",
    )


def _marked(sheet: Sheet, names: Sequence[str]) -> Bools:
    """Whether each row has something other than a blank, a zero or a no in all of the columns."""
    return np.array([bool(key) and not set(key) & set(_NO) for key in sheet.keys(names)])


def _listed_true(listing: Sheet, columns: Columns, sheet: Sheet, positive: Bools) -> Bools:
    """A listed lesion is a true one, unless its label is not one that true candidates have."""
    if columns.label is None or not listing.has(columns.label):
        return _marked(listing, columns.lesion)
    labels = sheet.keys([columns.label])
    true = {labels[row] for row in np.flatnonzero(positive)}
    return np.array([key in true for key in listing.keys([columns.label])])


def _patients(sheet: Sheet, columns: Columns) -> tuple[list[Key], list[str]]:
    """Each row's patient, and how it is spelt. With no such column, each image is a patient."""
    names = [columns.patient] if columns.patient else columns.image
    keys = sheet.keys(names)
    for row, key in enumerate(keys):
        if not any(key):
            raise sheet.error(f"{names[0]} is missing", row)
    return keys, [" ".join(cells) for cells in zip(*map(sheet.texts, names), strict=True)]


def _lesions(
    sheet: Sheet, columns: Columns, patients: list[Key], true: Bools
) -> list[tuple[Key, object]]:
    """The lesion of each true row; one that names none is a lesion by itself."""
    keys = sheet.keys(columns.lesion)
    return [(patients[row], keys[row] if any(keys[row]) else row) for row in np.flatnonzero(true)]


def _tally(things: Sequence[tuple[Key, object]], number_of: dict[Key, int]) -> Ints:
    """How many different things each patient has."""
    return np.bincount([number_of[patient] for patient, _ in set(things)], minlength=len(number_of))


def _groups(sheet: Sheet, columns: Columns, patient: Ints, count: int) -> Ints:
    groups = np.arange(count)
    if columns.group:
        groups[patient] = count + merged(patient, members(sheet, columns.group))
    return group_numbers(groups.tolist())
