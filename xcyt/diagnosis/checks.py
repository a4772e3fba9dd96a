"""Whether statistics are near enough to the cohort's for the plane's answer to mean anything."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.diagnosis.link import IDENTITY, Link, logs
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS, in_words

_SMALL = (
    "These may be lymphocytes or fragments, or the scale may be of another objective. Outline "
    "whole epithelial nuclei, and check the scale"
)
_LARGE = (
    "These may be clumps or whole cells, or the scale may be of another objective. Outline "
    "single nuclei, and check the scale"
)
_FLAT = (
    "These may be lymphocytes, red cells or stain, or the picture may be too dark, pale or "
    "blurred to show chromatin. Outline epithelial nuclei in a sharp, well-lit picture"
)
_HARSH = (
    "The outlines may take in background, or the picture's contrast may have been raised. Check "
    "the outlines, and use the camera's own file"
)
_SMOOTH = "These may be bubbles or drawn shapes. Outline epithelial nuclei"
_RAGGED = (
    "These may be clumps, fragments or crushed nuclei. Split or leave out those outlines, and "
    "keep whole, separate nuclei"
)


@dataclass(frozen=True)
class _Limit:
    """How far past the cohort's extreme a statistic may go: a factor below or above one.

    Attributes:
        firm: Whether it is so generous already that an uncertain link does not widen it.
    """

    statistic: str
    factor: float
    advice: str
    firm: bool = False


# Size has far more room above than below, since a cancer's nuclei can dwarf the cohort's largest.
_LIMITS = (
    _Limit("mean_radius", 0.95, _SMALL),
    _Limit("mean_radius", 2.0, _LARGE, firm=True),
    _Limit("worst_area", 0.9, _SMALL),
    _Limit("worst_area", 5.0, _LARGE, firm=True),
    _Limit("mean_compactness", 1.3, _RAGGED),
    _Limit("mean_concavity", 1.5, _RAGGED),
    _Limit("mean_symmetry", 1.5, _RAGGED),
    _Limit("mean_fractal_dimension", 1.5, _RAGGED),
    _Limit("mean_smoothness", 1.4, _RAGGED),
    _Limit("worst_smoothness", 1.5, _RAGGED),
    _Limit("mean_texture", 0.6, _FLAT),
    _Limit("mean_texture", 1.5, _HARSH),
    _Limit("worst_smoothness", 0.6, _SMOOTH),
)
_FEWEST_TO_JUDGE = 10
_BY_OTHER_PROGRAMS = ("mean_texture", "worst_smoothness")
"""The plane's inputs that another camera or another snake moves, though the lengths are right."""
_OF_LIKE_SHAPE = "times those of the cohort's nuclei of like shape"
_RADIUS = STATISTICS.index("mean_radius")
_SHAPES = [
    STATISTICS.index(f"{summary}_{feature}")
    for summary in ("mean", "se", "worst")
    for feature in ("compactness", "concavity", "concave_points", "fractal_dimension")
]


def far_from_cohort(linked: Floats, link: Link = IDENTITY) -> list[str | None]:
    """For each of (n, 30) rows in cohort units, why it is unlike any case there, or None.

    A row is given the benefit of the link's uncertainty.
    """
    cohort = diagnostic_cohort().statistics
    reasons: list[str | None] = [None] * len(linked)
    for limit in reversed(_LIMITS):  # The first that applies is the one that stays.
        column = STATISTICS.index(limit.statistic)
        values, least, most = linked[:, column], cohort[:, column].min(), cohort[:, column].max()
        margin = 1 if limit.firm else link.margin[column]
        if limit.factor < 1:
            beyond = values * margin < limit.factor * least
        else:
            beyond = values / margin > limit.factor * most
        for row in np.flatnonzero(beyond).tolist():
            reasons[row] = (
                f"Unlike any case in the cohort: {in_words(limit.statistic).lower()} is "
                f"{values[row]:.3g}, where the cohort's runs from {least:.3g} to {most:.4g}. "
                f"{limit.advice}."
            )
    return reasons


def impossible(statistics: Floats) -> list[str | None]:
    """For each of (n, 30) rows in any one unit of length, why no nuclei could give it, or None."""
    mean, _, worst = (
        dict(zip(FEATURES, part, strict=True)) for part in np.split(statistics.T, 3, axis=0)
    )
    radius = mean["radius"]
    faults = {
        "its area, perimeter and radius do not fit one another": _apart(
            mean["area"], np.pi * radius**2
        )
        | _apart(mean["perimeter"], 2 * np.pi * radius)
        | _apart(worst["area"], np.pi * worst["radius"] ** 2),
        "a worst value is far below its mean": np.any(
            [worst[name] < 0.7 * mean[name] for name in FEATURES[:5]], axis=0
        ),
    }
    reasons: list[str | None] = [None] * len(statistics)
    for fault, rows in reversed(faults.items()):
        for row in np.flatnonzero(rows).tolist():
            reasons[row] = f"No nuclei could give this row: {fault}. Check its columns."
    return reasons


def size_spread(statistics: Floats) -> Floats:
    """The log of worst area over mean area, of (..., 30) statistics. No scale changes it."""
    worst, mean = (statistics[..., STATISTICS.index(f"{each}_area")] for each in ("worst", "mean"))
    spread: Floats = np.log(worst / mean)
    return spread


def too_varied_for_benign(linked: Floats) -> list[str | None]:
    """For each of (n, 30) rows, why it cannot be called benign however small, or None.

    This is how a cancer looks through too weak an objective, and how a small-celled one may look.
    """
    cohort = diagnostic_cohort()
    most = np.quantile(size_spread(cohort.statistics[~cohort.malignant]), 0.99)
    finding = (
        "The nuclei are small, but vary in size more than in 99 of 100 benign cases. Check that "
        "the scale is this objective's, and leave out lymphocytes, bare nuclei and fragments. If "
        "nothing is amiss, this may be a small-celled cancer, which size cannot show."
    )
    return [finding if varied else None for varied in size_spread(linked) > most]


def out_of_scale(statistics: Floats) -> list[str | None]:
    """For each of (n, 30) rows, why its size does not go with its shape in the cohort, or None.

    It holds for rows measured as the cohort's were, and not for this program's own measurements.
    """
    expected, ratios = _size_against_shape(statistics)
    odd = (ratios < 0.64) | ((ratios > 1.8) & (expected < 13))
    return [
        f"Its lengths are {ratio:.2g} {_OF_LIKE_SHAPE}. Check its units and its objective."
        if is_odd
        else None
        for ratio, is_odd in zip(ratios.tolist(), odd.tolist(), strict=True)
    ]


def foreign_units(statistics: Floats, link: Link = IDENTITY) -> str | None:
    """Why (n, 30) rows taken together are plainly not in the cohort's units, if they are not.

    A table of large cancers is not foreign, so size is judged against shape, which has no unit:
    the rows that are shaped like small nuclei should be small. Rows that a link has put in
    those units are given the benefit of its uncertainty.
    """
    if len(statistics) < _FEWEST_TO_JUDGE:
        return None
    far = sum(reason is not None for reason in far_from_cohort(statistics, link))
    if 2 * far > len(statistics):
        return f"{far:,} of its {len(statistics):,} rows are unlike any case in the cohort"
    expected, ratios = _size_against_shape(statistics)
    small_shaped = ratios[expected < 14]
    margin = link.margin[_RADIUS]
    if np.median(ratios) < 0.8 / margin:
        return f"its lengths are about {np.median(ratios):.2g} {_OF_LIKE_SHAPE}"
    if 2 * len(small_shaped) >= _FEWEST_TO_JUDGE and np.median(small_shaped) > 1.35 * margin:
        return f"its lengths are about {np.median(small_shaped):.2g} {_OF_LIKE_SHAPE}"
    for name in _BY_OTHER_PROGRAMS:
        column = STATISTICS.index(name)
        cohort, margin = diagnostic_cohort().statistics[:, column], link.margin[column]
        typical = np.median(statistics[:, column])
        if not cohort.min() / margin <= typical <= cohort.max() * margin:
            return f"its typical {in_words(name).lower()}, {typical:.3g}, is in no case there"
    return None


def _size_against_shape(statistics: Floats) -> tuple[Floats, Floats]:
    """The mean radius that each row's shape has in the cohort, and its own over that."""
    weights = _radius_from_shape()
    expected = np.exp(logs(statistics)[:, _SHAPES] @ weights[1:] + weights[0])
    return expected, statistics[:, _RADIUS] / expected


@cache
def _radius_from_shape() -> Floats:
    """The cohort's regression of log radius on the logs of shape, the intercept first."""
    cohort = logs(diagnostic_cohort().statistics)
    design = np.column_stack([np.ones(len(cohort)), cohort[:, _SHAPES]])
    return np.asarray(np.linalg.lstsq(design, cohort[:, _RADIUS])[0])


def _apart(values: Floats, expected: Floats) -> Bools:
    return (values < expected / 2) | (values > expected * 2)
