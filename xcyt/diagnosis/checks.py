"""Whether a case is like enough to a classifier's own cases for its answer to mean anything."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.diagnosis.classifier import Classifier
from xcyt.diagnosis.profile_classifier import ProfileClassifier
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.appearance import Appearance
from xcyt.statistics.columns import FEATURES, VALUES

_COHORT_LIMITS = {
    "mean_radius": (0.95, 2.0),
    "worst_area": (0.9, 5.0),
    "mean_compactness": (0, 1.3),
    "mean_concavity": (0, 1.5),
    "mean_symmetry": (0, 1.5),
    "mean_fractal_dimension": (0, 1.5),
    "mean_smoothness": (0, 1.4),
    "worst_smoothness": (0.6, 1.5),
    "mean_texture": (0.6, 1.5),
}
"""Multiples of the cohort's least and greatest. A cancer's nuclei can dwarf its largest."""
_SIZES = (
    ("mean_area", "mean_radius", 2),
    ("mean_perimeter", "mean_radius", 1),
    ("worst_area", "worst_radius", 2),
)
_WORSTS = tuple((f"worst_{name}", f"mean_{name}", 1) for name in FEATURES[:5])
_PROPORTIONS = np.transpose(
    [(VALUES.index(over), VALUES.index(under), power) for over, under, power in _SIZES + _WORSTS]
)
"""Each is one column over a power of another."""
_BEYOND_MEANS_SDS, _BEYOND_RANGE_SDS = 3.5, 0.5
"""An input is unlike the references' if it lies so many within-class standard deviations beyond
both classes' means, and so many beyond every reference."""
_QUARTILE_SDS, _QUARTILE_VARIANCE, _BEYOND_CHANCE = 0.674, 1.86, 3.3
"""A normal sample's lower quartile, n times its variance, and a limit in its standard errors."""
_APPEARANCE_MARGINS = Appearance(
    brightness=0.1,
    red_light=0.08,
    blue_light=0.08,
    red_stain=0.2,
    blue_stain=0.2,
    edge_width=0.12,
    area=0.4,
)
"""The least by which a picture may differ from all the references; more if they vary more.
Changing the magnification twofold moves `edge_width` by over 0.4, and `area` by 1.39."""


def unlike_known_cases(classifier: Classifier, values: Floats) -> list[Reason | None]:
    """For each of (n, 31) rows, the first reason that it cannot be judged; grades have none."""
    reasons: list[Reason | None] = [None] * len(values)
    if values.shape[1] != len(VALUES):
        return reasons
    cause = Cause.UNLIKE_REFERENCES if classifier.source else Cause.UNLIKE_COHORT
    for row in np.flatnonzero(_impossible(values, classifier.cases[0])).tolist():
        reasons[row] = Reason(Cause.IMPOSSIBLE)
    for name, low, high in _limits(classifier):
        column = VALUES.index(name)
        known = classifier.cases[0][:, column]
        span = {"statistic": name, "least": float(known.min()), "most": float(known.max())}
        for row in np.flatnonzero((values[:, column] < low) | (values[:, column] > high)).tolist():
            facts = span | {"value": float(values[row, column]), "source": classifier.source}
            reasons[row] = reasons[row] or Reason(cause, facts)  # type: ignore[arg-type]
    return reasons


def below_benign_cases(classifier: ProfileClassifier, values: Floats) -> str | None:
    """An input in which (n, 31) rows, taken together, lie lower than even benign cases could.

    No mix of benign cases and cancers has a lower quartile under that of the benign ones. Rows in
    smaller units do, though each alone may pass, and their cancers would be called benign.
    """
    if not len(values):
        return None
    known, malignant = classifier.cases
    logs = classifier.points(known)
    lower_class = np.minimum(logs[~malignant].mean(axis=0), logs[malignant].mean(axis=0))
    below = (
        lower_class - np.quantile(classifier.points(values), 0.25, axis=0)
    ) / classifier.spreads
    fewer = min(malignant.sum(), (~malignant).sum())
    chance = math.sqrt(1 / fewer + _QUARTILE_VARIANCE / len(values))
    too_low = below.max() > _QUARTILE_SDS + _BEYOND_CHANCE * chance
    return classifier.inputs[below.argmax()] if too_low else None


def unlike_picture(found: Appearance, known: Sequence[Appearance]) -> tuple[str, float] | None:
    """The quality in which a field differs most from all the references, if too much.

    With it comes the ratio of the field's to their median.
    """
    values, references = np.array(found), np.array(known)
    margins = np.maximum(_APPEARANCE_MARGINS, references.std(axis=0))
    beyond = np.maximum(references.min(axis=0) - values, values - references.max(axis=0)) / margins
    if not (beyond > 1).any():
        return None
    worst = int(np.nanargmax(beyond))
    return found._fields[worst], float(np.exp(values[worst] - np.median(references[:, worst])))


def of_other_sharpness(known: Sequence[Appearance]) -> Bools:
    """Which references have edges so unlike the others' that they are of another objective."""
    apart = np.array([each.edge_width for each in known])
    apart = np.abs(apart - np.median(apart))
    robust_sd = 1.4826 * np.median(apart)
    return np.asarray(apart > 2 * _APPEARANCE_MARGINS.edge_width + 2 * robust_sd)


def _limits(classifier: Classifier) -> Iterator[tuple[str, float, float]]:
    """The name, least and greatest value of each statistic that is checked."""
    known, malignant = classifier.cases
    if not isinstance(classifier, ProfileClassifier):
        for name, (below, above) in _COHORT_LIMITS.items():
            column = known[:, VALUES.index(name)]
            yield name, below * column.min(), above * column.max()
        return
    for name, logs, sd in zip(
        classifier.inputs, classifier.points(known).T, classifier.spreads, strict=True
    ):
        means, either_way = (
            np.array([logs[~malignant].mean(), logs[malignant].mean()]),
            sd * np.array([[-1], [1]]),
        )
        reached = np.c_[
            means + _BEYOND_MEANS_SDS * either_way, logs + _BEYOND_RANGE_SDS * either_way
        ]
        yield name, np.exp(reached.min()), np.exp(reached.max())


def _impossible(values: Floats, known: Floats) -> Bools:
    """Whether no nuclei could give each row: its sizes disagree, or a worst is far below its mean.

    Each proportion is taken against the known cases' usual one, so no column's unit matters.
    """
    over, under, powers = _PROPORTIONS
    own, usual = (rows[:, over] / rows[:, under] ** powers for rows in (values, known))
    sizes, worsts = np.split(own / np.median(usual, axis=0), [len(_SIZES)], axis=1)
    return np.asarray((np.abs(np.log2(sizes)) > 1).any(axis=1) | (worsts < 0.5).any(axis=1))
