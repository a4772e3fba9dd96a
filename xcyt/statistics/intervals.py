"""Normal quantiles, and the confidence interval of a proportion."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Floats

Z_90 = NormalDist().inv_cdf(0.95)
"""Half the width of a 90% interval, in standard deviations."""

Z_95 = 1.959964


def wilson_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The 95% interval of a share; 0 to 1 where there were no trials."""
    k, n = np.asarray(successes, float), np.asarray(trials, float)
    variance = np.divide(k * (n - k), n, out=np.zeros(np.broadcast(k, n).shape), where=n > 0)
    centre = (k + Z_95**2 / 2) / (n + Z_95**2)
    reach = Z_95 * np.sqrt(variance + Z_95**2 / 4) / (n + Z_95**2)
    return np.clip(centre - reach, 0, 1), np.clip(centre + reach, 0, 1)


@dataclass(frozen=True)
class Share:
    """So many out of so many."""

    count: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        low, high = wilson_interval(self.count, self.total)
        return float(low), float(high)
