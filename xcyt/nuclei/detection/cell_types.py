"""From the network's chances to one cell type a nucleus, in the light of the rest of its field.

A small-celled cancer taken for lymphocytes is the worst mistake, so a nucleus is given a type that
does not count only when it is very unlikely to be epithelial. The weights and limits were chosen
on NuCLS's validation hospitals and on rendered smears.
"""

import numpy as np

from xcyt.arrays import Floats
from xcyt.nuclei.detection.network import Proposals
from xcyt.nuclei.nucleus import CellType

# Limits on the log odds of being epithelial.
_EPITHELIAL = 0.0
_NOT_EPITHELIAL = -1.3
_INFLAMMATORY = -1.8

_OWN, _ALIKE, _SIZE = 0.5, 0.5, 2.5
"""The weights of a nucleus's own log odds, of those of its size, and of its log size."""
_MOST_AGAINST = 0.5
"""How far the field may lower the log odds. Small epithelial nuclei do lie among white cells."""
_ALIKE_WITHIN = 0.15
"""In log diameter."""
_SIZE_STEPS = 32


def cell_types(found: Proposals) -> list[CellType]:
    """Each one's type: unknown if it may be epithelial, other if it is not and is nothing else."""
    if not len(found):
        return []
    log_odds = epithelial_log_odds(found)
    _, inflammatory, stromal, other = found.type_chances.T
    white_cell = inflammatory > stromal + other
    rules = {
        CellType.EPITHELIAL: log_odds >= _EPITHELIAL,
        CellType.UNKNOWN: log_odds >= np.where(white_cell, _INFLAMMATORY, _NOT_EPITHELIAL),
        CellType.INFLAMMATORY: white_cell,
        CellType.STROMAL: stromal >= np.maximum(inflammatory, other),
        CellType.OTHER: np.ones(len(found), bool),
    }
    kinds = list(rules)
    return [kinds[first] for first in np.argmax(list(rules.values()), axis=0)]


def epithelial_log_odds(found: Proposals) -> Floats:
    """The log odds that each is epithelial.

    The network's view of each is weighed with its view of the field's other nuclei of that size,
    and with how that size compares with that of the plainly epithelial ones. No scale is needed.
    """
    chance = found.type_chances[:, 0].clip(1e-3, 1 - 1e-3)
    own, size = np.log(chance / (1 - chance)), np.log(found.diameters)
    steps = np.linspace(size.min(), size.max(), _SIZE_STEPS)
    nearness = np.exp(-(((steps[:, None] - size) / _ALIKE_WITHIN) ** 2) / 2) + 1e-12
    alike = np.interp(size, steps, nearness @ own / nearness.sum(axis=1))
    plain = chance**3
    # With few plainly epithelial nuclei, there is little to compare a size with.
    larger = (size * plain.sum() - size @ plain) / (plain.sum() + 2)
    return np.asarray(np.maximum(_OWN * own + _ALIKE * alike + _SIZE * larger, own - _MOST_AGAINST))
