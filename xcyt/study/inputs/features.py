"""What each column of a study's table is for, and the features' values as one matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from xcyt.arrays import Bools, Floats, Ints, group_numbers
from xcyt.statistics.columns import FEATURES, STATISTICS
from xcyt.statistics.from_table import known_name
from xcyt.study.inputs.joined_tables import Sheet, normalised
from xcyt.tables.reading import is_missing, is_number
from xcyt.tables.results import names_an_identifier
from xcyt.workflows.export import NUCLEUS_COLUMNS
from xcyt.workflows.export_archive import COLUMNS as ARCHIVE_COLUMNS

MOST_CATEGORIES = 100
BLANK = "blank"

_DATE_NAME = re.compile(r"\b(date|dob|datum|fecha)\b")
_TIME_NAME = re.compile(r"\b(born|birth\w*|taken|collected|received|day|time|when|on|at)\b")
_WRITTEN_DATE = re.compile(r"\d{4}-\d\d-\d\d\b.*|\d{1,4}([/.-])\w{1,9}\1\d{2,4}")
_FOLLOW_UP = {"recurred", "months"}
_EXCEL_DAYS = (7306, 54789)
"""Excel's numbers for the first days of 1920 and 2050."""
_BOOKKEEPING = {
    normalised(name)
    for name in {*ARCHIVE_COLUMNS, *NUCLEUS_COLUMNS, "pictures", "passed_over"}
    - {*STATISTICS, *FEATURES}
}


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Names of columns. None of those with a role is a feature.

    Attributes:
        positive: The values of `label` that are the positive class, where that is not plain.
        patient: By default, a column that is called so.
        group: Anything else whose rows must stay in one fold, such as a site.
        image: Together they tell a patient's images apart; likewise `lesion` and `examination`.
        ignored: Marks candidates that count neither as found nor as false.
        features: The only features, as names or patterns such as `worst_*`.
        exclude: Names or patterns that are not to be features.
    """

    label: str | None = None
    positive: Sequence[str] = ()
    patient: str | None = None
    group: str | None = None
    examination: Sequence[str] = ()
    image: Sequence[str] = ()
    lesion: Sequence[str] = ()
    date: str | None = None
    score: str | None = None
    ignored: str | None = None
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @property
    def with_roles(self) -> list[str]:
        """All but the score, which `views` keeps as a feature."""
        single = (self.label, self.patient, self.group, self.date, self.ignored)
        return [*filter(None, single), *self.examination, *self.image, *self.lesion]


@dataclass(frozen=True, kw_only=True, eq=False)
class Features:
    """Numbers and categories, in the table's order.

    Attributes:
        values: (rows, features). A missing number is NaN; a category is its place in `categories`.
        categories: Each feature's, a blank being one of them; empty for a number.
    """

    names: tuple[str, ...]
    values: Floats
    categories: tuple[tuple[str, ...], ...]

    def take(self, rows: Ints | Bools, columns: Sequence[int] | None = None) -> "Features":
        kept = list(range(len(self.names)) if columns is None else columns)
        return Features(
            names=tuple(self.names[column] for column in kept),
            values=self.values[:, kept][rows],
            categories=tuple(self.categories[column] for column in kept),
        )

    @property
    def blank_rows(self) -> Bools:
        blank = np.isnan(self.values)
        for column, categories in enumerate(self.categories):
            if BLANK in categories:
                blank[:, column] = self.values[:, column] == categories.index(BLANK)
        return np.asarray(blank.all(axis=1))


def is_export(sheet: Sheet) -> bool:
    """Whether it is one of Xcyt's own tables of cases or nuclei."""
    return sheet.has("units") and any(
        all(map(sheet.has, names)) for names in (STATISTICS, FEATURES)
    )


def read_features(sheet: Sheet, columns: Columns) -> tuple[Features, dict[str, str]]:
    """The features, and why each other column that was not ruled out by name is not one.

    A column that only looks like an identifier is a feature if it is asked for by its whole name.
    """
    header = sheet.table.header
    ruled_out = {*map(sheet.find, columns.with_roles), *_matching(sheet, columns.exclude)}
    wanted = _matching(sheet, columns.features) if columns.features else range(len(header))
    positions = sorted(set(wanted) - ruled_out)
    # An export's other columns are Xcyt's own answers, or are filled in only for cancers.
    bookkeeping = _BOOKKEEPING if is_export(sheet) and not columns.features else set()
    insisted = set(map(normalised, columns.features))
    # A recurrence ends the follow-up, so each of the pair gives the other away, and the diagnosis.
    follow_up = _FOLLOW_UP if set(map(known_name, header)) >= _FOLLOW_UP else set()

    values = sheet.table.matrix(positions)
    kept, categories, passed_over = [], [], {}
    for column, position in enumerate(positions):
        name = header[position]
        guess = normalised(name) not in insisted
        if guess and names_an_identifier(name):
            passed_over[name] = "an identifier"
        elif guess and _holds_dates(sheet, position, values[:, column]):
            passed_over[name] = "a date"
        elif normalised(name) in bookkeeping:
            passed_over[name] = "not a measurement"
        elif guess and known_name(name) in follow_up:
            passed_over[name] = "follow-up"
        else:
            found = _categorise(sheet, position, values[:, column])
            if why := _unusable(values[:, column], found):
                passed_over[name] = why
            elif guess and not found and _serial(values[:, column], leading=position == 0):
                passed_over[name] = "a serial number"
            else:
                kept.append(column)
                categories.append(found)
    if not kept:
        raise sheet.error("no column is left to be a feature")
    names = tuple(header[positions[column]] for column in kept)
    return Features(names=names, values=values[:, kept], categories=tuple(categories)), passed_over


def _matching(sheet: Sheet, patterns: Sequence[str]) -> list[int]:
    return [
        position
        for pattern in patterns
        for position in [
            at for at, name in enumerate(sheet.names) if fnmatchcase(name, normalised(pattern))
        ]
        or [sheet.find(pattern)]
    ]


def _categorise(sheet: Sheet, position: int, values: Floats) -> tuple[str, ...]:
    """The categories of a column of words, whose `values` become their places; () for numbers.

    A few words among many different numbers are slips, not categories.
    """
    unread = np.flatnonzero(np.isnan(values)).tolist()
    words = [row for row in unread if not is_missing(sheet.table.rows[row][position])]
    if not words:
        return ()
    numbers = values[~np.isnan(values)]
    if len(numbers) > len(words) and len(np.unique(numbers)) > 10:
        fault = sheet.table.fault(words[0], position)
        raise sheet.error(f"{sheet.table.header[position]} {fault}", words[0])
    # "None" is a finding, in a column of words.
    cells = [
        BLANK if is_missing(cell) and cell.lower() != "none" else cell
        for cell in sheet.table.texts(position)
    ]
    places = group_numbers([normalised(cell) for cell in cells])
    values[:] = places
    return tuple(cells[row] for row in np.unique(places, return_index=True)[1])


def _holds_dates(sheet: Sheet, position: int, values: Floats) -> bool:
    """Whether a column is named as a date, or holds written dates or Excel's numbers for them."""
    words = normalised(re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", " ", sheet.table.header[position]))
    if _DATE_NAME.search(words):
        return True
    days = values[~np.isnan(values)]
    if not len(days):
        cells = [cell for cell in sheet.table.texts(position) if not is_missing(cell)]
        return bool(cells) and all(map(_WRITTEN_DATE.fullmatch, cells))
    in_range = _EXCEL_DAYS[0] <= days.min() and days.max() < _EXCEL_DAYS[1]
    # A column headed by a number is a point of a spectrum.
    if not in_range or is_number(sheet.table.header[position]):
        return False
    return bool(_TIME_NAME.search(words) or (days == days.round()).all())


def _unusable(values: Floats, categories: tuple[str, ...]) -> str | None:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return "the same in every row"
    if len(categories) > min(MOST_CATEGORIES, len(values) / 2):
        return "an identifier or free text"
    return None


def _serial(values: Floats, *, leading: bool) -> bool:
    """Whether they are whole numbers, nearly all different, that run on or head the table."""
    known = values[~np.isnan(values)]
    if (known != np.round(known)).any() or len(np.unique(known)) < 0.9 * len(values):
        return False
    runs_on = np.ptp(known) < 1.05 * len(known) or (np.diff(known) > 0).all()
    return bool(runs_on or (leading and known.min() >= 1000))
