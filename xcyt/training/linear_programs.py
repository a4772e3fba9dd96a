"""The linear programs: the robust separating plane and the recurrence surface.

Both minimise a weighted sum of violations of linear inequalities,

    minimise  cost . max(0, target - rows @ coefficients)

and both are solved through the dual,

    maximise  target . u   subject to  rows.T @ u = 0,  0 <= u <= cost

which has one constraint for each coefficient instead of one for each case. The multipliers of those
constraints are the coefficients, and where one may not be positive its "= 0" becomes ">= 0".
Programs are solved several at a time, side by side, because one alone takes less time to solve than
to hand to the solver.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.errors import XcytError

_SIDE_BY_SIDE = 16
# Where classes are separable, every separating plane is optimal. This much give in the dual's
# constraints picks the one with the least weights, and so the widest margin; it moves no other.
_TIE_BREAK = 1e-5
_EARLY_RECURRENCE_COST = 0.1  # The delta of Mangasarian, Street and Wolberg (1995).


@dataclass(frozen=True, kw_only=True, eq=False)
class Program:
    """Asks that `sign * (points @ weights + offset) >= target` for each of n points.

    Attributes:
        cost: (n,), of missing the target by one unit.
        never_positive: How many weights, from the first, must be zero or less.
    """

    points: Floats
    sign: Floats
    target: Floats
    cost: Floats
    never_positive: int = 0


def robust_plane(points: Floats, malignant: Bools) -> Program:
    """The plane of Bennett and Mangasarian (1992), which scores malignant points above zero.

    minimise  mean over malignant of max(0, 1 - score)  +  mean over benign of max(0, 1 + score)
    """
    class_size = np.where(malignant, malignant.sum(), (~malignant).sum())
    return Program(
        points=points,
        sign=np.where(malignant, 1.0, -1.0),
        target=np.ones(len(points)),
        cost=1 / class_size,
    )


def recurrence_surface(points: Floats, months: Floats, recurred: Bools, *, pooled: bool) -> Program:
    """Recurrence surface approximation (RSA), whose score is a predicted time in months.

    minimise  mean over recurrences of max(0, score - months)
            + mean over the others  of max(0, months - score)
            + delta * mean over recurrences of max(0, months - score)

    The pooled form takes the first two terms as one mean over all the cases.
    """
    recurrences = int(recurred.sum())
    group_size = np.where(recurred, recurrences, len(months) - recurrences)
    cost = np.full(len(months), 1 / len(months)) if pooled else 1 / group_size
    sign = np.r_[np.where(recurred, -1.0, 1.0), np.ones(recurrences)]
    return Program(
        points=np.r_[points, points[recurred]],
        sign=sign,
        target=sign * np.r_[months, months[recurred]],
        cost=np.r_[cost, np.full(recurrences, _EARLY_RECURRENCE_COST / recurrences)],
    )


def solve(programs: Iterable[Program]) -> Iterator[tuple[Floats, float]]:
    """Each program's weights and offset, in order."""
    waiting = iter(programs)
    while batch := list(islice(waiting, _SIDE_BY_SIDE)):
        yield from _solve_together(batch)


def _solve_together(programs: list[Program]) -> Iterator[tuple[Floats, float]]:
    import cvxpy as cp
    from scipy.sparse import block_diag

    # Standard units, and costs near 1, keep the solver's tolerances meaningful.
    centres = [program.points.mean(axis=0) for program in programs]
    spreads = [np.where(np.ptp(p.points, axis=0) > 0, p.points.std(axis=0), 1) for p in programs]
    rows = [
        np.c_[(program.points - centre) / spread, np.ones(len(program.sign))].T * program.sign
        for program, centre, spread in zip(programs, centres, spreads, strict=True)
    ]
    target = np.concatenate([program.target for program in programs])
    cost = np.concatenate([program.cost / program.cost.mean() for program in programs])

    u = cp.Variable(len(cost), bounds=[0, cost])
    give = _TIE_BREAK * np.concatenate([np.r_[np.ones(len(block) - 1), 0] for block in rows])
    signed = np.concatenate([np.arange(p.points.shape[1] + 1) < p.never_positive for p in programs])
    slack = cp.Variable(len(give), bounds=[-give, np.where(signed, np.inf, give)])
    balance = block_diag(rows, format="csc") @ u == slack
    dual = cp.Problem(cp.Maximize(target @ u), [balance])
    dual.solve(solver=cp.HIGHS, presolve="off")
    if dual.status != cp.OPTIMAL:
        raise XcytError(f"the linear program could not be solved ({dual.status})")

    ends = np.cumsum([len(block) for block in rows])
    solutions = np.split(balance.dual_value, ends[:-1])
    for coefficients, centre, spread in zip(solutions, centres, spreads, strict=True):
        weights = coefficients[:-1] / spread
        yield weights, float(coefficients[-1] - weights @ centre)
