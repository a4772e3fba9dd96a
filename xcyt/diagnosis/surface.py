"""A separating surface: one plane, or a tree of planes, with a score that is zero on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xcyt.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Surface:
    """A plane, and what is decided on each side of it.

    Attributes:
        below: Divides the cases that the plane scores at or below zero; None calls them benign.
        above: Divides the others; None calls them malignant.
    """

    weights: tuple[float, ...]
    offset: float
    below: Surface | None = None
    above: Surface | None = None

    def score(self, points: Floats) -> Floats:
        """Above zero exactly where the tree says malignant, for points of shape (..., inputs).

        It is the score of one of the planes, or its negative, and it never jumps: a case that is
        close to being decided the other way by any plane scores close to zero.
        """
        own: Floats = points @ np.array(self.weights) + self.offset
        if self.below is None and self.above is None:
            return own
        below = self.below.score(points) if self.below else -np.inf
        above = self.above.score(points) if self.above else np.inf
        either_side = np.maximum(np.minimum(own, above), np.minimum(-own, below))
        return np.maximum(either_side, np.minimum(above, below))

    def planes(self) -> Iterator[Surface]:
        """Each plane of the tree on its own, the root first."""
        yield Surface(weights=self.weights, offset=self.offset)
        for side in (self.below, self.above):
            if side:
                yield from side.planes()

    def scaled(self, factor: float) -> Surface:
        """The surface with every score multiplied by `factor`."""
        return Surface(
            weights=tuple(factor * weight for weight in self.weights),
            offset=factor * self.offset,
            below=self.below and self.below.scaled(factor),
            above=self.above and self.above.scaled(factor),
        )
