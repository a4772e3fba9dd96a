"""The 30 statistics of a case, as the cohort's usual 16 nuclei, each snaked once, would give them.

The mean of the three largest grows with the number of nuclei and a standard error shrinks, so
neither can be compared with the cohort's as it stands.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain
from operator import itemgetter
from statistics import NormalDist
from weakref import WeakKeyDictionary

import numpy as np

from xcyt.arrays import Floats
from xcyt.imaging.field import Field
from xcyt.nuclei.index import Column
from xcyt.nuclei.measurement.protocol import RUN_SCATTER
from xcyt.nuclei.nucleus import Nucleus, Outlined
from xcyt.statistics.columns import FEATURES

COHORT_NUCLEI = 16
_LARGEST = 3
_MOST_RESAMPLED = 32
_AREA = FEATURES.index("area")
_TAIL_RANKS = np.array([2, 3, 4])
"""From the largest. The very largest is left out, so that no single outline decides a call."""
_BENIGN_LOG_AREA_SD = 0.2
"""Among the nuclei of a benign aspirate."""
_COHORT_FEATURES = itemgetter(*FEATURES)
_SCATTER = np.array([RUN_SCATTER.get(feature, 0.0) for feature in FEATURES])
_NOT_COUNTED = (-math.inf,) * len(FEATURES)
_gathered: WeakKeyDictionary[Field, Column] = WeakKeyDictionary()


def counted_features(fields: Iterable[Outlined]) -> Floats:
    """(n, 10) values of the cohort's features, in its order, for the nuclei that count."""
    parts = [np.empty((0, len(FEATURES)))]
    for outlined in fields:
        column = _gathered.setdefault(outlined.field, Column(_feature_rows, len(FEATURES)))
        rows = column.of(outlined.nuclei)
        parts.append(rows[rows[:, 0] != _NOT_COUNTED[0]])
    return np.concatenate(parts)


def _feature_rows(nuclei: Sequence[Nucleus]) -> Floats:
    rows = (
        _NOT_COUNTED if each.excluded or each.features is None else _COHORT_FEATURES(each.features)
        for each in nuclei
    )
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, len(FEATURES))


def summarise(features: Floats) -> Floats:
    """(n, 10) features of at least two nuclei as the 30 statistics."""
    return _summaries(_ordered(features))


def case_values(features: Floats, among: float | None = None) -> Floats:
    """(n, 10) features of at least four nuclei as the 31 `VALUES`: the statistics and the tail."""
    return np.append(summarise(features), largest_area(features, among))


def largest_area(features: Floats, among: float | None = None) -> float:
    """The upper tail of size among (n, 10) features of at least four nuclei.

    If they were picked as the most atypical of a larger number, `among` is that number.
    """
    descending = np.sort(features[:, _AREA])[::-1]
    return float(_largest_area(descending[_TAIL_RANKS - 1], among or len(features)))


def raw_worst(features: Floats) -> Floats:
    """The mean of each feature's three largest values, however many nuclei there are."""
    return np.asarray(_ordered(features)[:, -_LARGEST:].mean(axis=1))


def resample(features: Floats, draws: int) -> Floats:
    """(draws, 31) `VALUES` that another choice of as many nuclei might have given.

    It is a seeded bootstrap about `summarise`, whatever the rows' order. Of many nuclei it draws
    a few and shrinks the spread by the root of the ratio, so its cost does not grow.
    """
    count = len(features)
    taken = min(count, _MOST_RESAMPLED)
    by_size = features[np.argsort(features.sum(axis=1))]
    chosen = by_size[np.random.default_rng(0).integers(count, size=(draws, taken))]
    spread = _summaries(_ordered(chosen))
    errors = math.sqrt(taken / (count - 1)) * (spread - spread.mean(axis=0))
    statistics = np.maximum(summarise(features) + errors, 0)

    # The tail needs a sample of full size, but of that only how often each large nucleus is drawn.
    largest = np.sort(features[:, _AREA])[::-1][:_MOST_RESAMPLED]
    chances = np.append(np.full(len(largest) - 1, 1 / count), 0)  # The last takes all the rest.
    drawn = np.random.default_rng(0).multinomial(count, chances, draws).cumsum(axis=1)
    ranks = (drawn[:, None, :] < _TAIL_RANKS[:, None]).sum(axis=2)
    return np.column_stack([statistics, _largest_area(largest[ranks], count)])


def _largest_area(tail: Floats, count: float) -> Floats:
    """The geometric mean of (..., 3) areas at `_TAIL_RANKS`, as if they were the worst of 16.

    Extremes grow with the count, so the growth that a benign smear would show is taken out.
    """
    quantiles = (count + 1 - _TAIL_RANKS - 0.375) / (count + 0.25)  # Blom's.
    growth = np.mean([NormalDist().inv_cdf(each) for each in quantiles]) - _normal_worst(
        COHORT_NUCLEI
    )
    return np.asarray(np.exp(np.log(tail).mean(axis=-1) - _BENIGN_LOG_AREA_SD * growth))


def _ordered(features: Floats) -> Floats:
    """(..., n, 10) as (..., 10, n) in rising order, with each feature's values side by side."""
    return np.sort(np.ascontiguousarray(features.swapaxes(-1, -2)))


def _summaries(ordered: Floats) -> Floats:
    """(..., 10, n) values in rising order as (..., 30).

    From 16 nuclei up, the expected worst of 16 is exact. What fewer nuclei cannot show, and the
    scatter that averaging the snake's runs took out, are added as a normal population would.
    """
    count = ordered.shape[-1]
    seen = min(count, COHORT_NUCLEI)
    mean = ordered.mean(axis=-1)
    sd = ordered.std(axis=-1, ddof=1)
    single_run_sd = np.hypot(sd, _SCATTER * mean)
    worst = ordered @ _worst_weights(count, seen)
    worst += sd / _expected_sd(seen) * (_normal_worst(COHORT_NUCLEI) - _normal_worst(seen))
    worst += (single_run_sd - sd) * _normal_worst(COHORT_NUCLEI)
    return np.concatenate([mean, single_run_sd / math.sqrt(COHORT_NUCLEI), worst], axis=-1)


@lru_cache(maxsize=64)
def _worst_weights(count: int, chosen: int) -> Floats:
    """Each rank's share in the mean of the largest three of `chosen`, drawn out of `count`."""
    below = np.arange(count, dtype=np.float64)
    above = below[::-1]
    ways = np.zeros(count)
    for larger in range(min(_LARGEST, chosen)):
        ways += _choose(above, larger) * _choose(below, chosen - 1 - larger)
    return np.asarray(ways / ways.sum())


def _choose(n: Floats, k: int) -> Floats:
    taken = np.arange(k)[:, None]
    return np.asarray((np.maximum(n - taken, 0) / (taken + 1)).prod(axis=0))


@cache
def _normal_worst(count: int) -> float:
    """The expected mean of the largest three of so many standard normal values."""
    population = [NormalDist().inv_cdf((rank + 0.5) / 1000) for rank in range(1000)]
    return float(population @ _worst_weights(len(population), count))


def _expected_sd(count: int) -> float:
    """The expected standard deviation of so many standard normal values: a little under 1."""
    return math.sqrt(2 / (count - 1)) * math.gamma(count / 2) / math.gamma((count - 1) / 2)
