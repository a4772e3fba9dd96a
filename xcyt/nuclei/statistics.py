"""The 30 statistics of a case, as the cohort's usual 16 nuclei would give them.

The mean of the three largest grows with the number of nuclei and a standard error shrinks, so
neither can be compared with the cohort's as it stands.
"""

from functools import cache, lru_cache

import numpy as np

from xcyt.arrays import Floats

COHORT_NUCLEI = 16
_LARGEST = 3


def summarise(features: Floats) -> Floats:
    """(n, 10) features of at least two nuclei as the 30 statistics."""
    return _summaries(np.sort(features.T, axis=-1))


def raw_worst(features: Floats) -> Floats:
    """The mean of each feature's three largest values, however many nuclei there are."""
    return np.asarray(np.sort(features, axis=0)[-_LARGEST:].mean(axis=0))


def resample(features: Floats, draws: int) -> Floats:
    """(draws, 30) statistics that another choice of as many nuclei might have given."""
    count = len(features)
    taken = min(count, 32)
    rows = features[np.argsort(features.sum(axis=1))]
    chosen = rows[np.random.default_rng(0).integers(count, size=(draws, taken))]
    spread = _summaries(np.sort(chosen.transpose(0, 2, 1), axis=-1))
    scale = np.sqrt(taken / (count - 1))
    return np.maximum(summarise(features) + scale * (spread - spread.mean(axis=0)), 0)


def _summaries(ordered: Floats) -> Floats:
    """(..., 10, n) values in rising order as (..., 30)."""
    count = ordered.shape[-1]
    mean = ordered.mean(axis=-1)
    sd = ordered.std(axis=-1, ddof=1)
    worst = ordered @ _worst_weights(count, min(count, COHORT_NUCLEI))
    if count < COHORT_NUCLEI:
        worst += sd * (_normal_worst(COHORT_NUCLEI) - _normal_worst(count))
    return np.concatenate([mean, sd / np.sqrt(COHORT_NUCLEI), worst], axis=-1)


@lru_cache(maxsize=64)
def _worst_weights(count: int, chosen: int) -> Floats:
    """Each rank's share in the mean of the largest three of `chosen`, drawn out of `count`."""
    below = np.arange(count, dtype=np.float64)
    above = below[::-1]
    ways = sum(
        _choose(above, larger) * _choose(below, chosen - 1 - larger)
        for larger in range(min(_LARGEST, chosen))
    )
    return np.asarray(ways / np.sum(ways))


def _choose(n: Floats, k: int) -> Floats:
    taken = np.arange(k)[:, None]
    return np.asarray((np.maximum(n - taken, 0) / (taken + 1)).prod(axis=0))


@cache
def _normal_worst(count: int) -> float:
    from statistics import NormalDist

    quantiles = [NormalDist().inv_cdf((rank + 0.5) / 2000) for rank in range(2000)]
    return float(quantiles @ _worst_weights(len(quantiles), count))
