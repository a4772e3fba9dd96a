"""A fitted classifier: from a case's values to its score, its probability and its call."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Floats
from xcyt.diagnosis.densities import Parzen
from xcyt.diagnosis.surface import Surface

BENIGN_BELOW, MALIGNANT_ABOVE = 0.3, 0.7


class Call(StrEnum):
    BENIGN = "benign"
    INDETERMINATE = "indeterminate"
    MALIGNANT = "malignant"


def call_for(probability: float) -> Call:
    if probability < BENIGN_BELOW:
        return Call.BENIGN
    return Call.MALIGNANT if probability > MALIGNANT_ABOVE else Call.INDETERMINATE


def with_prior(probability: ArrayLike, prior: float) -> Floats:
    """Probabilities that assume equal priors, moved to another prior by Bayes' rule."""
    even: Floats = np.asarray(probability, float)
    return even * prior / (even * prior + (1 - even) * (1 - prior))


@dataclass(frozen=True, kw_only=True)
class Plane:
    """score = weights . values of the inputs + offset"""

    inputs: tuple[str, ...]
    weights: tuple[float, ...]
    offset: float


@dataclass(frozen=True, kw_only=True)
class Classifier:
    """A separating surface with the densities of its scores.

    Its methods take `values` of shape (..., 30) or, for the visual features, (..., 9).

    Attributes:
        columns: Where each of the `inputs` lies among the values.
        resampled: The surface as refitted on each of some bootstrap samples, on the same scale.
        midpoint: Of the inputs, halfway between the two classes' medians.
    """

    inputs: tuple[str, ...]
    columns: tuple[int, ...]
    surface: Surface
    resampled: tuple[Surface, ...]
    midpoint: tuple[float, ...]
    parzen: Parzen

    @property
    def benign_scores(self) -> tuple[float, ...]:
        return self.parzen.benign_scores

    @property
    def malignant_scores(self) -> tuple[float, ...]:
        return self.parzen.malignant_scores

    def score(self, values: ArrayLike) -> Floats:
        """Above zero on the malignant side."""
        return self.surface.score(self._points(values))

    def probability(self, score: ArrayLike) -> Floats:
        """Of malignancy, with equal priors. It never falls as the score rises, nor is 0 or 1."""
        return self.parzen.probability(score)

    def densities(self, score: ArrayLike) -> tuple[Floats, Floats]:
        """The benign and the malignant cases' density at each score."""
        return self.parzen.densities(score)

    def fit_sd(self, values: ArrayLike) -> Floats:
        """How far the score would move had the model been fitted on other, similar cases."""
        points = self._points(values)
        spread: Floats = np.std([surface.score(points) for surface in self.resampled], axis=0)
        return spread

    def plane_at(self, values: ArrayLike) -> Plane:
        """The plane that gives one case its score: of several, the one that decides it."""
        point = self._points(values)
        score = self.surface.score(point)
        planes = [plane.scaled(sign) for plane in self.surface.planes() for sign in (1, -1)]
        deciding = min(planes, key=lambda plane: float(abs(plane.score(point) - score)))
        return Plane(inputs=self.inputs, weights=deciding.weights, offset=deciding.offset)

    def shares(self, values: ArrayLike) -> dict[str, float]:
        """Each input's part of one case's score; they add up to it.

        Each is counted from a borderline case: the point of the plane that is reached from
        `midpoint` by moving every input by the same amount of score.
        """
        plane = self.plane_at(values)
        weights, midpoint = np.array(plane.weights), np.array(self.midpoint)
        midpoint_score = weights @ midpoint + plane.offset
        shares = weights * (self._points(values) - midpoint) + midpoint_score / len(weights)
        return dict(zip(self.inputs, shares.tolist(), strict=True))

    def _points(self, values: ArrayLike) -> Floats:
        return np.asarray(values, float)[..., self.columns]
