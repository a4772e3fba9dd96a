"""Object-level agreement between found outlines and true labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from skimage import draw

from tools.detector.datasets import Labels
from xcyt.arrays import Floats


@dataclass(frozen=True)
class Tally:
    """Counts that pool by addition. A match is a pair whose intersection over union exceeds 0.5."""

    matched: int = 0
    found: int = 0
    true: int = 0
    overlap: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.matched + other.matched,
            self.found + other.found,
            self.true + other.true,
            self.overlap + other.overlap,
        )

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(1, self.found + self.true)

    @property
    def precision(self) -> float:
        return self.matched / max(1, self.found)

    @property
    def recall(self) -> float:
        return self.matched / max(1, self.true)

    @property
    def mean_iou(self) -> float:
        return self.overlap / max(1, self.matched)


def best_matches(outlines: Sequence[Floats], truth: Labels) -> list[tuple[int, float]]:
    """For each outline, the label that it overlaps best and their intersection over union."""
    areas = np.bincount(truth.ravel())
    matches = []
    for outline in outlines:
        inside = truth[draw.polygon(outline[:, 1] - 0.5, outline[:, 0] - 0.5, truth.shape)]
        shared = np.bincount(inside, minlength=len(areas))
        shared[0] = 0
        overlaps = shared / np.maximum(len(inside) + areas - shared, 1)
        matches.append((int(overlaps.argmax()), float(overlaps.max())))
    return matches


def tally_outlines(outlines: Sequence[Floats], truth: Labels) -> Tally:
    matched = {label: iou for label, iou in best_matches(outlines, truth) if iou > 0.5}
    return Tally(len(matched), len(outlines), _count(truth), sum(matched.values()))


def tally_labels(found: Labels, truth: Labels) -> Tally:
    shape = (int(found.max()) + 1, int(truth.max()) + 1)
    pairs = np.ravel_multi_index((found.ravel(), truth.ravel()), shape)
    shared = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
    union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    overlaps = (shared / np.maximum(union, 1))[1:, 1:]
    matched = overlaps[overlaps > 0.5]
    return Tally(len(matched), _count(found), _count(truth), float(matched.sum()))


def _count(labels: Labels) -> int:
    return int(np.count_nonzero(np.bincount(labels.ravel())[1:]))
