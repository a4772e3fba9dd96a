"""Looks for a cancer that pooling would hide: in one field, or in a group of large nuclei."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from xcyt.arrays import Floats
from xcyt.diagnosis.classifier import Call, Classifier, call_for
from xcyt.diagnosis.estimate import estimate
from xcyt.diagnosis.link import Link
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.from_nuclei import summarise

_AREA = FEATURES.index("area")
_SHARES = (0.01, 0.05, 0.1, 0.2, 0.33)
_FEWEST = 3
_LOG_AREA_SD_RANGE = (0.10, 0.22)
"""Within one benign population. An estimate outside it is chance, or the tumour's own spread."""
_CLEARANCE_SDS = 0.6


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some of a case's nuclei, scored as if they were all of it."""

    words: str
    score: float
    score_high: float
    probability: float
    high: float
    call: Call

    @property
    def band(self) -> Call:
        """Its call by the probability alone, whether or not the link could overturn that."""
        return call_for(self.probability)


def scored(classifier: Classifier, link: Link, parts: Sequence[tuple[str, Floats]]) -> list[Part]:
    """Score each part, given as its description and its (n, 10) features."""
    if not parts:
        return []
    statistics = link.apply(np.array([summarise(features) for _, features in parts]))
    found = estimate(classifier, statistics, link, protocol_sd=SCORE_SD)
    return [
        Part(
            words=words,
            score=float(found.score[row]),
            score_high=float(found.score_high[row]),
            probability=float(found.probability[row]),
            high=float(found.high[row]),
            call=call,
        )
        for row, ((words, _), call) in enumerate(zip(parts, found.calls, strict=True))
    ]


def suspect_groups(classifier: Classifier, link: Link, features: Floats) -> list[Part]:
    """The distinct groups of large nuclei, among (n, 10), that are not benign on their own."""
    groups = [
        (f"A distinct group of {len(group)} large nuclei", group)
        for group in _large_groups(features)
    ]
    return [part for part in scored(classifier, link, groups) if part.band is not Call.BENIGN]


def _large_groups(features: Floats) -> list[Floats]:
    """The groups of largest nuclei that are too large to be the others' tail.

    The largest of any population exceed its median. A group is distinct when it exceeds the
    rest's median by clearly more than that.
    """
    count = len(features)
    rows = np.argsort(features[:, _AREA], kind="stable")
    areas = np.log(features[rows, _AREA])
    sizes = {max(math.ceil(share * count), _FEWEST) for share in _SHARES}
    groups = []
    for size in sorted(size for size in sizes if 2 * size < count):
        rest, group = areas[:-size], areas[-size:]
        usual_excess, kept_sd = _split_normal(size / count)
        sd = np.clip(rest.std() / kept_sd, *_LOG_AREA_SD_RANGE)
        if (group.mean() - rest[len(rest) // 2]) / sd > usual_excess + _CLEARANCE_SDS:
            groups.append(features[rows[-size:]])
    return groups


def _split_normal(share: float) -> tuple[float, float]:
    """Of a standard normal: its top share's lead over the rest's median, and the rest's SD."""
    normal = NormalDist()
    cut = normal.inv_cdf(1 - share)
    rest_mean = -normal.pdf(cut) / (1 - share)
    excess = normal.pdf(cut) / share - normal.inv_cdf((1 - share) / 2)
    return excess, math.sqrt(1 + cut * rest_mean - rest_mean**2)
