"""Kaplan-Meier curves of disease-free survival, month by month for ten years."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.statistics.intervals import wilson_interval

LAST_MONTH = 120
FEWEST_AT_RISK = 10
"""A curve stops where fewer patients than this remain: past its data it would read as a cure."""


@dataclass(frozen=True, kw_only=True)
class Curve:
    """The chance of no recurrence for each month from 0, so that every curve shares its `years`.

    Attributes:
        low: With `high`, the 95% band.
        at_risk: How many were still followed and disease-free as that month began.
    """

    years: tuple[float, ...]
    disease_free: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    at_risk: tuple[int, ...]


class LifeTable(NamedTuple):
    """Arrays of shape (..., 121), for months 0 to 120. It runs on flat past its last patient."""

    disease_free: Floats
    at_risk: Ints


def life_table(months: Floats, recurred: Bools, groups: Bools | None = None) -> LifeTable:
    """The Kaplan-Meier estimate, with times counted in whole months, rounded up.

    Args:
        groups: (..., n), the members of each group that is to have a curve; else all are one.
    """
    members = np.ones(len(months), bool) if groups is None else groups
    at_risk = _lasting(months, members)[..., :-1]
    events = -np.diff(_lasting(months, members & recurred))
    disease_free = np.cumprod(1 - events / np.maximum(at_risk, 1), axis=-1, dtype=np.float64)
    return LifeTable(disease_free, at_risk)


def _lasting(months: Floats, members: Bools) -> Ints:
    """(..., 122): how many members last into each month from 0 to 121.

    A product of matrices would count them too, but BLAS's threads stall on a busy computer.
    """
    order = months.argsort()
    earlier = np.cumulative_sum(members[..., order], axis=-1, include_initial=True)
    ended = np.ceil(months[order]).searchsorted(np.arange(LAST_MONTH + 2))
    return np.asarray(earlier[..., -1:] - earlier[..., ended])


def kaplan_meier(months: Floats, recurred: Bools, *, alternatives: Floats | None = None) -> Curve:
    """The curve of one group, as far as ten patients remain.

    The band is Wilson's interval on Peto's effective number of patients. Unlike Greenwood's, it
    does not collapse where there are no events, and it widens as patients are lost to follow-up.

    Args:
        alternatives: (k, 121) curves that might as well have been this one. The band takes in
            their spread.
    """
    disease_free, at_risk = life_table(months, recurred)
    effective = at_risk / np.maximum(np.r_[1, disease_free[:-1]], 1 / len(months))
    low, high = wilson_interval(disease_free * effective, effective)
    if alternatives is not None:
        least, most = np.quantile(alternatives, (0.025, 0.975), axis=0)
        low = disease_free - np.hypot(disease_free - low, np.maximum(disease_free - least, 0))
        high = disease_free + np.hypot(high - disease_free, np.maximum(most - disease_free, 0))
    shown = at_risk >= FEWEST_AT_RISK
    return Curve(
        years=tuple((np.flatnonzero(shown) / 12).tolist()),
        disease_free=tuple(disease_free[shown].tolist()),
        low=tuple(low.clip(0, disease_free)[shown].tolist()),
        high=tuple(high.clip(disease_free, 1)[shown].tolist()),
        at_risk=tuple(at_risk[shown].tolist()),
    )


def survival_brier(disease_free: Floats, months: Floats, recurred: Bools, *, month: int) -> float:
    """The Brier score of each patient's predicted chance of being disease-free at `month`.

    Patients lost before then are stood in for by weighting the others (Graf et al. 1999).
    """
    ended = np.ceil(months)
    # The chance of still being followed as each month begins. Within a month recurrences come
    # first, so those patients were not there to be lost in it.
    followed = np.r_[1, life_table(ended - recurred, ~recurred).disease_free]
    free, failed = ended > month, recurred & (ended <= month)
    errors = np.r_[
        (1 - disease_free[free]) ** 2 / followed[month + 1],
        disease_free[failed] ** 2 / followed[ended[failed].astype(np.intp)],
    ]
    return float(errors.sum() / len(months))
