"""How unlike the slide's usual epithelial nucleus each one is, in the way that a cancer's is.

No size carries between laboratories, so the yardstick is the slide itself. Atypia only orders
the review: on a slide that is all cancer, most of it is usual.
"""

import numpy as np

from xcyt.arrays import Floats, Ints
from xcyt.workflows.scan.nuclei import SlideNuclei

_LEAST_LOG_AREA_SD = 0.15


def nucleus_atypia(nuclei: SlideNuclei) -> Floats:
    """In standard deviations of the nuclei that count; NaN for one that does not count."""
    atypia = np.full(len(nuclei), np.nan)
    if nuclei.counted.any():
        size = 2 * np.log(nuclei.diameters[nuclei.counted])
        size -= np.median(size)
        atypia[nuclei.counted] = size / max(1.4826 * np.median(np.abs(size)), _LEAST_LOG_AREA_SD)
    return atypia


def group_atypia(atypia: Floats, labels: Ints, count: int) -> Floats:
    """One score for each of `count` groups, from its nuclei's."""
    known = np.isfinite(atypia)
    sizes = np.bincount(labels[known], minlength=count)
    totals = np.bincount(labels[known], atypia[known], count)
    return np.where(sizes, totals / np.sqrt(0.3 * sizes**2 + sizes + 1e-9), -np.inf)
