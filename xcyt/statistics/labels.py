"""The words in which tables give a diagnosis or a yes, and the check that labels make sense."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from xcyt.arrays import Floats
from xcyt.errors import InputError
from xcyt.statistics.columns import STATISTICS
from xcyt.tables.reading import plain_word


def _vocabulary(true: str, false: str) -> dict[str, bool]:
    return dict.fromkeys(true.split(), True) | dict.fromkeys(false.split(), False)


YES_NO = _vocabulary(
    "1 yes y true t positive pos + ja oui si sí wahr vrai verdadero",
    "0 no n false f negative neg nein non falsch faux falso",
)
# Not 0 and 1, nor yes and no: in a column called "target" or "class", either can mean malignant.
DIAGNOSES = _vocabulary(
    "malignant malign maligne maligno malin m cancer carcinoma positive 4 c5 b5",
    "benign benigne bénin benigno b normal healthy control negative 2 c2 b2",
)
"""Each word for a confirmed diagnosis, and whether it means malignant. 2 and 4 are UCI's codes."""
RECURRENCES = YES_NO | _vocabulary("r recurred recurrence recur", "nonrecur censored")

_LEAST_AREA, _LEAST_Z = 0.35, -1.9
"""Labels look reversed under both: three cases of each class wholly the wrong way round are."""


def label_word(cell: str) -> str:
    """A cell as the vocabularies spell it: ` Malignant` is `malignant`, and `1.0` is `1`."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", plain_word(cell))


def yes_or_no(cell: str) -> bool | None:
    """Whether a cell says yes (`1`, `true`, `positive`); None if it says neither yes nor no."""
    return YES_NO.get(label_word(cell))


def coded(cells: Sequence[str], meaning: Callable[[str], float | None]) -> Floats:
    """The `meaning` of each cell's `label_word`, with NaN for None."""
    meanings = {cell: meaning(label_word(cell)) for cell in set(cells)}
    return np.array([meanings[cell] for cell in cells], float)


def refuse_reversed(values: Floats, malignant: Sequence[float] | Floats, source: str) -> None:
    """Raise `InputError` if the cases labelled benign plainly look worse than the malignant ones.

    Only ranks are compared, so any units will do. Classes that merely do not part are let by.

    Args:
        values: (n, 30) statistics, ranked by worst area; (n, 9) grades, by their sum; or (n,)
            numbers that are greater in cancers. A row with NaN is left out.
        malignant: For each row 1, 0, or NaN where it is not known.
        source: What the message calls the table or the folders.
    """
    graded = values.ndim == 2 and values.shape[1] != len(STATISTICS)
    if values.ndim == 2:
        values = values.sum(axis=1) if graded else values[:, STATISTICS.index("worst_area")]
    if _plainly_lower(values, np.asarray(malignant, float)):
        raise InputError(
            f"{source}: the labels look reversed, since the cases called benign have "
            f"{'higher grades' if graded else 'larger nuclei'} than those called malignant. "
            "Check which is which"
        )


def refuse_reversed_follow_up(
    risks: Sequence[Floats], months: Floats, recurred: Floats, source: str
) -> None:
    """Raise `InputError` if those said to have recurred had both longer times and lower risk.

    Args:
        risks: Columns that are greater in worse cancers, such as size and nodes; NaN if missing.
    """
    if _plainly_lower(-months, recurred) and any(
        _plainly_lower(risk, recurred, least_area=0.45) for risk in risks
    ):
        raise InputError(
            f"{source}: the labels look reversed, since the patients said to have recurred had "
            "milder cancers and longer follow-up. In `recurred`, 1 means that it came back"
        )


def _plainly_lower(values: Floats, labels: Floats, least_area: float = _LEAST_AREA) -> bool:
    """Whether the values labelled 1 rank below those labelled 0, by Mann and Whitney's test."""
    ones, zeros = (np.sort(values[(labels == label) & ~np.isnan(values)]) for label in (1, 0))
    if not (pairs := len(ones) * len(zeros)):
        return False
    below = np.searchsorted(zeros, ones, "left") + np.searchsorted(zeros, ones, "right")
    area = below.sum() / 2 / pairs
    error = np.sqrt((len(ones) + len(zeros) + 1) / (12 * pairs))
    return bool(area < least_area and (area - 0.5) / error < _LEAST_Z)
