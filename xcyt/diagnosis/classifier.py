"""A fitted classifier: from a case's values to its score, its probability and its call."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats
from xcyt.diagnosis.densities import Parzen
from xcyt.diagnosis.surface import Surface
from xcyt.statistics.cohorts import diagnostic_cohort, with_largest_area

BENIGN_BELOW, MALIGNANT_ABOVE = 0.3, 0.7
"""Between these probabilities a call is always indeterminate."""

_NORMAL_ERRORS = np.array([NormalDist().inv_cdf((node + 0.5) / 32) for node in range(32)])
"""Equally likely values of a standard normal error."""


class Call(StrEnum):
    BENIGN = "benign"
    INDETERMINATE = "indeterminate"
    MALIGNANT = "malignant"


def with_prior(probability: ArrayLike, prior: float) -> Floats:
    """Probabilities that assume equal priors, moved to another prior by Bayes' rule."""
    even: Floats = np.asarray(probability, float)
    return even * prior / (even * prior + (1 - even) * (1 - prior))


@dataclass(frozen=True, kw_only=True)
class Plane:
    """score = weights . points + offset"""

    inputs: tuple[str, ...]
    weights: tuple[float, ...]
    offset: float


class Classifier(ABC):
    """A separating surface with the densities of its scores: the cohort's, or a profile's.

    Its methods take (..., 31) `VALUES` or, for the visual grades, (..., 9) grades.

    Attributes:
        columns: Where each of the `inputs` lies among the values.
        midpoint: The point halfway between the two classes.
        source: The profile or table whose cases it was fitted on; empty for the cohort's.
    """

    inputs: tuple[str, ...]
    columns: tuple[int, ...]
    surface: Surface
    midpoint: tuple[float, ...]
    source: str = ""

    @property
    @abstractmethod
    def benign_scores(self) -> tuple[float, ...]: ...

    @property
    @abstractmethod
    def malignant_scores(self) -> tuple[float, ...]: ...

    @cached_property
    def cases(self) -> tuple[Floats, Bools]:
        """The (n, 31) values that a case's are compared with, and which of them are malignant."""
        cohort = diagnostic_cohort()
        return with_largest_area(cohort.statistics), cohort.malignant

    def points(self, values: ArrayLike) -> Floats:
        """(..., inputs) coordinates in the space that the surface divides."""
        return np.asarray(values, float)[..., self.columns]

    def score(self, values: ArrayLike) -> Floats:
        """Above zero on the malignant side."""
        return self.surface.score(self.points(values))

    @abstractmethod
    def probability(self, score: ArrayLike) -> Floats:
        """Of malignancy, with equal priors. It never falls as the score rises, nor is 0 or 1."""

    def probability_with_interval(self, scores: Floats) -> Floats:
        """(n, 3) scores, each with the ends of its interval, as probabilities."""
        return self.probability(scores)

    def averaged_probability(self, score: Floats, sd: float) -> Floats:
        """The mean probability of (n,) scores that each have a normal error."""
        return np.asarray(self.probability(score[:, None] + sd * _NORMAL_ERRORS).mean(axis=1))

    @abstractmethod
    def densities(self, score: ArrayLike) -> tuple[Floats, Floats]:
        """The benign and the malignant cases' density at each score."""

    @abstractmethod
    def definite(self, score: Floats) -> Bools:
        """Whether each score is far enough from the other class for a definite call."""

    @abstractmethod
    def fit_sd(self, values: ArrayLike) -> Floats:
        """How far the score would move had the surface been fitted on other, similar cases."""

    def plane_at(self, values: ArrayLike) -> Plane:
        """The plane that gives one case its score: of several, the one that decides it."""
        point = self.points(values)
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
        shares = weights * (self.points(values) - midpoint) + midpoint_score / len(weights)
        return dict(zip(self.inputs, shares.tolist(), strict=True))


@dataclass(frozen=True, kw_only=True)
class CohortClassifier(Classifier):
    """A surface found by linear programming, with Parzen densities, in the cohort's units.

    Attributes:
        resampled: The surface as refitted on each of some bootstrap samples, on the same scale.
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

    def probability(self, score: ArrayLike) -> Floats:
        return self.parzen.probability(score)

    def densities(self, score: ArrayLike) -> tuple[Floats, Floats]:
        return self.parzen.densities(score)

    def definite(self, score: Floats) -> Bools:
        probability = self.probability(score)
        return (probability < BENIGN_BELOW) | (probability > MALIGNANT_ABOVE)

    def fit_sd(self, values: ArrayLike) -> Floats:
        points = self.points(values)
        spread: Floats = np.std([surface.score(points) for surface in self.resampled], axis=0)
        return spread
