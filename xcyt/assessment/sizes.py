"""The nuclei's sizes in microns, and what puts a scale in doubt.

`counted` has fields with the (n, 10) features of their nuclei that count.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment.result import NuclearSizes
from xcyt.case import OutlinedField
from xcyt.diagnosis.profile import FROM_RED_CELLS
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.columns import FEATURES

_LEAST_MEAN_UM, _MOST_MEAN_UM = 3.5, 25
"""About half a red cell, and over three."""
_AREA = FEATURES.index("area")


def nuclear_sizes(counted: Mapping[OutlinedField, Floats]) -> NuclearSizes | None:
    """None if any field's scale is unknown, or there are not two nuclei."""
    diameters = np.concatenate([np.empty(0), *_diameters_by_scale(counted).values()])
    if len(diameters) < 2 or any(each.field.um_per_px is None for each in counted):
        return None
    return NuclearSizes(
        mean_um=float(np.mean(diameters)),
        sd_um=float(np.std(diameters, ddof=1)),
        largest_um=float(diameters.max()),
        approximate=any(each.field.scale_source == FROM_RED_CELLS for each in counted),
        credible=not doubtful_scales(counted),
    )


def doubtful_scales(counted: Mapping[OutlinedField, Floats]) -> list[Reason]:
    """Each scale is judged by its own fields, so that a right one cannot hide a wrong one."""
    return [
        Reason(Cause.DOUBTFUL_SCALE, {"um_per_px": um_per_px, "mean_um": float(diameters.mean())})
        for um_per_px, diameters in _diameters_by_scale(counted).items()
        if len(diameters) > 1 and not _LEAST_MEAN_UM <= diameters.mean() <= _MOST_MEAN_UM
    ]


def overruled_scales(fields: Iterable[OutlinedField]) -> list[Reason]:
    """Each scale that was given for files which state another, as one objective's for all."""
    pairs = ((each.field.um_per_px, each.field.overruled_um_per_px) for each in fields)
    return [
        Reason(Cause.OVERRULED_SCALE, {"um_per_px": given, "own": own})
        for given, own in dict.fromkeys(pairs)
        if given and own
    ]


def _diameters_by_scale(counted: Mapping[OutlinedField, Floats]) -> dict[float, Floats]:
    parts = defaultdict(list)
    for each, features in counted.items():
        if um_per_px := each.field.um_per_px:
            um_per_unit = um_per_px / (each.field.cohort_px_per_px or 1)
            parts[um_per_px].append(2 * np.sqrt(features[:, _AREA] / np.pi) * um_per_unit)
    return {um_per_px: np.concatenate(each) for um_per_px, each in parts.items()}
