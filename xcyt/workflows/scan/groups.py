"""Gathers a slide's epithelial nuclei into groups, and ranks them by atypia.

Atypia is how unlike the slide's usual epithelial nucleus one is, in the way that a cancer's is. No
size carries between laboratories, so the yardstick is the slide itself. Atypia only orders the
review: on a slide that is all cancer, most of it is usual. It goes by size and by the contrast of
chromatin, which are greater in the cancers of the cohort and of real laboratories alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
import shapely

from xcyt.arrays import Floats, Ints
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import Exclusion
from xcyt.workflows.scan.nuclei import EXCLUSIONS, SlideNuclei

_TOUCHING = 2.0
"""Two cells cohere if their nuclei's centres are within so many of their mean diameter."""
_MOST_NUCLEI = 48
_AT_ONCE = 20_000

# In diameters of the slide's usual nucleus.
_WIDEST = 24
_MARGIN = 2
_LEAST_SIDE = 10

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


@dataclass(frozen=True, kw_only=True, eq=False)
class Group:
    """Epithelial cells that cohere, or one that lies alone. A large sheet is several groups.

    Attributes:
        rank: 1 for the most atypical of the slide.
        region: A frame round it, which may overlap another group's.
        members: Indices into the scan's nuclei. No nucleus is in two groups.
        counted: How many of them count.
        atypia: What it is ranked by. Under about 3 it is like the rest of the slide.
        diameter_px: The mean of its nuclei.
    """

    rank: int
    region: SlideRegion
    members: Ints
    counted: int
    atypia: float
    diameter_px: float


class Groups(Sequence[Group]):
    """The groups that can be judged, most atypical first. Each is made when asked for.

    Attributes:
        ranks: For each nucleus of the scan, the rank of its group; 0 if it is in none.
        scores: Each group's `atypia`.
    """

    def __init__(
        self, nuclei: SlideNuclei, atypia: Floats, clusters: Ints, whole: SlideRegion
    ) -> None:
        self._nuclei, self._whole = nuclei, whole
        members = np.flatnonzero(clusters >= 0)
        self._usual_px = float(np.median(nuclei.diameters[members])) if len(members) else 0.0
        labels = _divided(clusters[members], nuclei.centres[members], _WIDEST * self._usual_px)
        count = int(labels.max(initial=-1)) + 1
        scores = group_atypia(atypia[members], labels, count)
        usable = np.flatnonzero(np.isfinite(scores))
        ranked = usable[np.argsort(-scores[usable], kind="stable")]
        self.scores = scores[ranked]
        rank_of = np.zeros(count, np.intp)
        rank_of[ranked] = np.arange(1, len(ranked) + 1)
        self.ranks: Ints = np.zeros(len(nuclei), np.intp)
        self.ranks[members] = rank_of[labels]
        self._by_rank = np.argsort(self.ranks, kind="stable")
        self._ends = np.bincount(self.ranks, minlength=1).cumsum()

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, at: int) -> Group: ...
    @overload
    def __getitem__(self, at: slice) -> list[Group]: ...
    def __getitem__(self, at: int | slice) -> Group | list[Group]:
        places = range(len(self))[at]
        return self._group(places) if isinstance(places, int) else list(map(self._group, places))

    def _group(self, at: int) -> Group:
        members = self._by_rank[self._ends[at] : self._ends[at + 1]]
        return Group(
            rank=at + 1,
            region=self._frame(self._nuclei.outlines(members).reshape(-1, 2)),
            members=members,
            counted=int(self._nuclei.counted[members].sum()),
            atypia=float(self.scores[at]),
            diameter_px=float(self._nuclei.diameters[members].mean()),
        )

    def _frame(self, points: Floats) -> SlideRegion:
        whole, low, high = self._whole, points.min(axis=0), points.max(axis=0)
        extent = np.array([whole.width, whole.height])
        wanted = np.maximum(high - low + 2 * _MARGIN * self._usual_px, _LEAST_SIDE * self._usual_px)
        size = np.minimum(wanted.round(), extent)
        corner = ((low + high - size) / 2).round().clip(0, extent - size)
        x, y, width, height = map(int, (*corner, *size))
        return SlideRegion(slide=whole.slide, x=x, y=y, width=width, height=height)


def cohering(nuclei: SlideNuclei) -> Ints:
    """For each nucleus, the number of its whole cluster of epithelial cells, or -1."""
    members = np.flatnonzero(nuclei.epithelial)
    pairs = _touching(nuclei.centres[members], nuclei.diameters[members].astype(float))
    clusters = np.full(len(nuclei), -1)
    clusters[members] = np.unique(_roots(pairs, len(members)), return_inverse=True)[1]
    return clusters


def _roots(pairs: Ints, count: int) -> Ints:
    """For each item, the first that (2, n) pairs connect it to.

    SciPy would take longer to import than this takes on any slide, and hold up the first results.
    """
    roots = np.arange(count)
    while (pairs := pairs[:, roots[pairs[0]] != roots[pairs[1]]]).size:
        np.minimum.at(roots, roots[pairs].max(axis=0), roots[pairs].min(axis=0))
        while (roots != (above := roots[roots])).any():
            roots = above
    return roots


def _touching(centres: Floats, diameters: Floats) -> Ints:
    """(2, pairs) indices. Each nucleus looks as far as its own size allows, for smaller ones."""
    points = shapely.points(centres)
    tree, found = shapely.STRtree(points), [np.empty((2, 0), np.intp)]
    for first in range(0, len(points), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        reach = _TOUCHING * diameters[part, None]
        pairs = tree.query(shapely.box(*(centres[part] - reach).T, *(centres[part] + reach).T))
        pairs[0] += first
        apart = np.hypot(*(centres[pairs[0]] - centres[pairs[1]]).T)
        found.append(pairs[:, apart < _TOUCHING * diameters[pairs].mean(axis=0)])
    return np.hstack(found)


def _divided(clusters: Ints, centres: Floats, widest_px: float) -> Ints:
    """New labels, by which each cluster is halved across its length until it suits one field."""
    labels = clusters.copy()
    while len(labels):
        sizes = np.bincount(labels)
        low, high = np.full((len(sizes), 2), np.inf), np.zeros((len(sizes), 2))
        np.minimum.at(low, labels, centres)
        np.maximum.at(high, labels, centres)
        too_large = (sizes > _MOST_NUCLEI) | ((high - low).max(axis=1) > widest_px)
        if not too_large.any():
            break
        members = np.flatnonzero(too_large[labels])
        own = labels[members]
        order = np.lexsort((centres[members, (high - low).argmax(axis=1)[own]], own))
        members, own = members[order], own[order]
        far_half = np.arange(len(own)) - np.searchsorted(own, own) >= sizes[own] // 2
        labels[members[far_half]] = (len(sizes) + too_large.cumsum() - 1)[own[far_half]]
    return labels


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
