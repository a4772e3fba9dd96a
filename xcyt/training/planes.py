"""Fits the surface of a `Design`: one robust plane, parallel planes (MSM) or a tree (MSM-T).

Each function takes many sets of points and returns a surface for each, as cross-validation, the
bootstrap and the feature search need.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.diagnosis.surface import Surface
from xcyt.statistics.columns import STATISTICS, in_words
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.training.folds import LabelledCases
from xcyt.training.linear_programs import robust_plane, solve

_CLEARANCE = 1e-6  # Keeps the case that places a parallel plane off it, whatever the rounding.


class Labelled(NamedTuple):
    """(n, inputs) points of both classes, and which are malignant."""

    points: Floats
    malignant: Bools

    def take(self, rows: Bools | Ints) -> "Labelled":
        return Labelled(self.points[rows], self.malignant[rows])

    def errors(self, surface: Surface) -> int:
        return int(((surface.score(self.points) > 0) != self.malignant).sum())

    @property
    def minority(self) -> int:
        """The size of the smaller class: the errors left if these points are not divided."""
        return int(min(self.malignant.sum(), (~self.malignant).sum()))


class Growth(StrEnum):
    """How further planes are added to the first."""

    TREE = "MSM-T"
    PARALLEL = "MSM"


@dataclass(frozen=True, kw_only=True)
class Design:
    """Inputs from the 30 statistics or from the nine grades, and the planes that divide them.

    Attributes:
        planes: The most that it may have. Parallel planes come in pairs, with one more to finish.
    """

    inputs: tuple[str, ...]
    planes: int = 1
    growth: Growth = Growth.TREE

    @property
    def columns(self) -> tuple[int, ...]:
        names = STATISTICS if self.inputs[0] in STATISTICS else GRADE_NAMES
        return tuple(names.index(name) for name in self.inputs)

    def grown(self, growth: Growth) -> "Design":
        """The design with as many planes as the sources had: three pairs, or a tree of three."""
        return replace(self, growth=growth, planes=7 if growth is Growth.PARALLEL else 3)

    def labelled(self, cases: LabelledCases) -> Labelled:
        return Labelled(cases.values[:, self.columns], cases.malignant)

    def separate(self, sets: Sequence[Labelled]) -> list[Surface]:
        if self.growth is Growth.PARALLEL:
            return multisurfaces(sets, stages=(self.planes + 1) // 2)
        return trees(sets, planes=self.planes)

    def __str__(self) -> str:
        shape = "one plane" if self.planes == 1 else f"up to {self.planes} planes ({self.growth})"
        inputs = "the nine grades" if self.inputs == GRADE_NAMES else inputs_in_words(self.inputs)
        return f"{shape} on {inputs}"


XCYT_PLANE = Design(inputs=("worst_area", "worst_smoothness", "mean_texture"))
VISUAL_PLANE = Design(inputs=GRADE_NAMES)


def single_planes(sets: Iterable[Labelled]) -> list[Surface]:
    """The robust plane of each set."""
    solutions = solve(robust_plane(*labelled) for labelled in sets)
    return [
        Surface(weights=tuple(weights.tolist()), offset=offset) for weights, offset in solutions
    ]


def multisurfaces(sets: Sequence[Labelled], *, stages: int) -> list[Surface]:
    """The multisurface method (MSM): pairs of parallel planes, then one last plane.

    Each pair encloses all that the classes have in common. What lies outside is decided, and what
    lies between goes to the next stage.
    """
    planes = single_planes(sets)
    if stages == 1:
        return [_best_placed(plane, cases) for plane, cases in zip(planes, sets, strict=True)]
    overlaps = {
        index: overlap
        for index, (plane, cases) in enumerate(zip(planes, sets, strict=True))
        if (overlap := _least_overlap(plane, cases)).between.minority
    }
    later = multisurfaces([overlap.between for overlap in overlaps.values()], stages=stages - 1)
    for (index, overlap), rest in zip(overlaps.items(), later, strict=True):
        rest = on_scale_of(planes[index], rest, sets[index].points)
        planes[index] = replace(overlap.upper, below=replace(overlap.lower, above=rest))
    return planes


def trees(sets: Sequence[Labelled], *, planes: int) -> list[Surface]:
    """The multisurface method as a tree (MSM-T; Bennett 1992), of at most `planes` planes."""
    return growing_trees(sets, planes=planes)[-1]


def growing_trees(sets: Sequence[Labelled], *, planes: int) -> list[list[Surface]]:
    """The sets' trees after one plane, after two, and so on.

    Each new plane divides the leaf that holds most of the other class. One that lowers the errors
    neither itself nor through a later plane is left out.
    """
    growing = [_Tree(labelled) for labelled in sets]
    stages = []
    for _ in range(planes):
        leaves = [(tree, path) for tree in growing if (path := tree.most_mixed_leaf()) is not None]
        found = single_planes(tree.cases[path] for tree, path in leaves)
        for (tree, path), plane in zip(leaves, found, strict=True):
            tree.divide(path, plane)
        stages.append([tree.pruned()[0] for tree in growing])
    return stages


def on_scale_of(standard: Surface, surface: Surface, points: Floats) -> Surface:
    """`surface` rescaled so that its scores of `points` spread as widely as the standard's."""
    wanted, spread = standard.score(points).std(), surface.score(points).std()
    return surface.scaled(float(wanted / spread)) if wanted and spread else surface


def _best_placed(plane: Surface, cases: Labelled) -> Surface:
    """The plane moved along its normal to where it makes fewest errors, if that is anywhere.

    The robust plane weighs its two classes equally, however few of one are left in a corner.
    """
    scores, rank = np.unique(plane.score(cases.points), return_inverse=True)
    gained = np.bincount(rank, np.where(cases.malignant, -1, 1)).cumsum()[:-1]
    errors = (~cases.malignant).sum() - gained
    if not len(errors) or errors.min() >= min(cases.minority, cases.errors(plane)):
        return plane
    best = errors.argmin()
    return replace(plane, offset=plane.offset - float(scores[best : best + 2].mean()))


class _Overlap(NamedTuple):
    lower: Surface
    upper: Surface
    between: Labelled


def _least_overlap(plane: Surface, cases: Labelled) -> _Overlap:
    """The pair with fewest cases between: along the robust plane, or across a single input.

    The robust plane of an overlap is much like the one that left it, and alone would soon stall.
    """
    axes = np.diag(np.sign(plane.weights)).tolist()
    across = (on_scale_of(plane, Surface(weights=tuple(a), offset=0), cases.points) for a in axes)
    overlaps = []
    for direction in (plane, *across):
        scores = direction.score(cases.points)
        low = float(scores[cases.malignant].min()) - _CLEARANCE
        high = float(scores[~cases.malignant].max()) + _CLEARANCE
        lower, upper = (replace(direction, offset=direction.offset - end) for end in (low, high))
        overlaps.append(_Overlap(lower, upper, cases.take((low < scores) & (scores < high))))
    return min(overlaps, key=lambda overlap: len(overlap.between.points))


class _Tree:
    """A growing tree. A node's path says, for each plane on the way, whether it lies above it."""

    def __init__(self, labelled: Labelled) -> None:
        self.cases: dict[tuple[bool, ...], Labelled] = {(): labelled}
        self._planes: dict[tuple[bool, ...], Surface] = {}

    def most_mixed_leaf(self) -> tuple[bool, ...] | None:
        leaves = {p: cases.minority for p, cases in self.cases.items() if p not in self._planes}
        path = max(leaves, key=leaves.__getitem__)
        return path if leaves[path] else None

    def divide(self, path: tuple[bool, ...], plane: Surface) -> None:
        if path:
            plane = _best_placed(plane, self.cases[path])
            plane = on_scale_of(self._planes[()], plane, self.cases[()].points)
        self._planes[path] = plane
        above = plane.score(self.cases[path].points) > 0
        self.cases[(*path, False)] = self.cases[path].take(~above)
        self.cases[(*path, True)] = self.cases[path].take(above)

    def pruned(self, path: tuple[bool, ...] = ()) -> tuple[Surface, int]:
        """The surface from a divided node down, and its errors."""
        (below, below_errors), (above, above_errors) = (
            self._side((*path, side)) for side in (False, True)
        )
        return replace(self._planes[path], below=below, above=above), below_errors + above_errors

    def _side(self, path: tuple[bool, ...]) -> tuple[Surface | None, int]:
        as_leaf = int((self.cases[path].malignant != path[-1]).sum())
        if path in self._planes and (divided := self.pruned(path))[1] < as_leaf:
            return divided
        return None, as_leaf


def inputs_in_words(inputs: Sequence[str]) -> str:
    """Such as "worst area, SE radius and mean texture"."""
    *others, last = (
        in_words(name) if name.startswith("se_") else in_words(name).lower() for name in inputs
    )
    return f"{', '.join(others)} and {last}" if others else last
