"""How unlike the slide's usual epithelial nucleus each one is, in the way that a cancer's is.

No size carries between laboratories, so the yardstick is the slide itself. Atypia only orders
the review: on a slide that is all cancer, most of it is usual. It goes by size and by the contrast
of chromatin, which are greater in the cancers of the cohort and of real laboratories alike.
"""

import numpy as np

from xcyt.arrays import Floats, Ints
from xcyt.nuclei.measurement.features import FEATURES
from xcyt.nuclei.nucleus import Exclusion
from xcyt.workflows.scan.nuclei import EXCLUSIONS, SlideNuclei

_TEXTURE = list(FEATURES).index("texture")
_TEXTURE_WEIGHT, _MOST_TEXTURE_SDS = 0.5, 3.0
_LEAST_LOG_SD = 0.15
"""A slide of few or very even nuclei must not make an ordinary difference look large."""
_HALF_TRUSTED = [EXCLUSIONS.index(Exclusion.CROWDED), EXCLUSIONS.index(Exclusion.UNSURE)]
"""A cancer's nuclei are often left out for these reasons, but so are clumps and debris."""
_TAIL_FREEDOM = 8
"""Of the t distribution that allows for a wrong outline now and then."""
_BETWEEN_GROUPS = 0.25
"""The share of a benign nucleus's variance that it has in common with its group."""


def nucleus_atypia(nuclei: SlideNuclei) -> Floats:
    """In standard deviations of the nuclei that count; NaN for one that is unfit to judge by."""
    texture = nuclei.features[:, _TEXTURE].astype(float)
    doubted = np.isin(nuclei.excluded, _HALF_TRUSTED) & nuclei.epithelial & np.isfinite(texture)
    usual = nuclei.counted if nuclei.counted.any() else doubted
    if not usual.any():
        return np.full(len(nuclei), np.nan)

    def standardised(logs: Floats) -> Floats:
        apart = logs - np.median(logs[usual])
        return np.asarray(apart / max(1.4826 * np.median(np.abs(apart[usual])), _LEAST_LOG_SD))

    size = standardised(2 * np.log(nuclei.diameters.astype(float)))
    chromatin = standardised(np.log(texture + 1)).clip(-_MOST_TEXTURE_SDS, _MOST_TEXTURE_SDS)
    atypia = (size + _TEXTURE_WEIGHT * chromatin) / np.hypot(1, _TEXTURE_WEIGHT)
    atypia[doubted & (atypia > 0)] /= 2
    return np.where(nuclei.counted | doubted, atypia, np.nan)


def group_atypia(atypia: Floats, labels: Ints, count: int) -> Floats:
    """A score for each of `count` groups from its nuclei's; minus infinity if none has one.

    It is that of the group's most telling part: its worst nucleus alone, or its worst few, less
    what the worst few of so many would show by chance. So many somewhat atypical nuclei outrank one
    strange outline, and neither one cancer cell nor twenty are lost in a benign sheet.
    """
    known = np.flatnonzero(np.isfinite(atypia))
    known = known[np.lexsort((-atypia[known], labels[known]))]
    own, values = labels[known], atypia[known]
    values = np.sign(values) * np.sqrt(_TAIL_FREEDOM * np.log1p(values**2 / _TAIL_FREEDOM))
    first = np.searchsorted(own, own)
    taken = np.arange(len(own)) - first + 1
    above = (taken - 0.375) / (np.bincount(own)[own] + 0.25)  # Blom's.
    by_chance = 4.91 * ((1 - above) ** 0.14 - above**0.14)  # Tukey's normal quantile.
    excess = values - np.sqrt(1 - _BETWEEN_GROUPS) * by_chance
    totals = excess.cumsum()
    means = np.where(taken == 1, values, (totals - totals[first] + excess[first]) / taken)
    scores = np.full(count, -np.inf)
    np.maximum.at(scores, own, means / np.sqrt(_BETWEEN_GROUPS + (1 - _BETWEEN_GROUPS) / taken))
    return scores
