"""Checks on outlines that came from elsewhere: that each lies on a nucleus, and on its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from xcyt.imaging.field import Field
from xcyt.nuclei import geometry
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source
from xcyt.nuclei.overlap import same_nucleus
from xcyt.nuclei.snake import profiles

_FEWEST_JUDGED, _MOST_JUDGED = 7, 32
_POINTS = 24
_PROBES = np.array([-0.7, -0.5, -0.3, 0.25, 0.35, 0.45], np.float32)
"""In radii from an outline: three inside it, and three outside."""
_LEAST_EVENNESS = 0.7
"""Of the brightening across an outline, its mean over its standard deviation along the way."""


def misplaced(field: Field, nuclei: Sequence[Nucleus]) -> bool:
    """Whether most of the drawn and imported outlines miss the nuclei, as another picture's do.

    All the way round a nucleus, the picture is brighter outside than inside.
    """
    given = (each for each in nuclei if each.source is not Source.DETECTED and each.counts)
    sample = list(islice(given, _MOST_JUDGED))
    if len(sample) < _FEWEST_JUDGED:
        return False
    rings = geometry.as_rings([nucleus.outline for nucleus in sample], _POINTS)
    grey = profiles(field, rings, geometry.normals(rings) * geometry.radii(rings), _PROBES)
    inside, outside = np.split(grey, 2, axis=2)
    brightening = (outside - inside).mean(axis=2)
    evenness = brightening.mean(axis=1) / (brightening.std(axis=1) + 1)
    return bool(np.median(evenness) < _LEAST_EVENNESS)


def counted_once(nuclei: Sequence[Nucleus], earlier: Sequence[Nucleus] = ()) -> list[Nucleus]:
    """The nuclei, with each excluded that outlines the same one as another before it."""
    live = [nucleus for nucleus in (*earlier, *nuclei) if nucleus.excluded is None]
    outlines = [nucleus.outline for nucleus in live]
    repeats = {live[later] for later in same_nucleus(outlines, outlines)[0]}
    return [
        replace(nucleus, excluded=Exclusion.CROWDED) if nucleus in repeats else nucleus
        for nucleus in nuclei
    ]
