"""A laboratory's own plane and densities, fitted to its confirmed benign and malignant cases.

The classes are normal in the logarithms of the inputs, with one covariance, so no unit matters.
The Wisconsin cohort is the conjugate (normal-inverse-Wishart) prior for that covariance and for the
difference between the classes. How many cases it is worth is averaged over `_PRIOR_CASES` by the
evidence: many where the laboratory's cases spread as the cohort's do, and two where they do not.

The densities are fitted to the score that each case gets while its patient is left out.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats, Ints
from xcyt.diagnosis.classifier import Classifier
from xcyt.diagnosis.surface import Surface
from xcyt.statistics.cohorts import diagnostic_cohort, with_largest_area
from xcyt.statistics.columns import LARGEST_AREA, VALUES

ROW_INPUTS = (LARGEST_AREA, "worst_smoothness", "mean_texture")
"""The published plane's, with the upper tail of size in place of the worst of 16."""
PICTURE_INPUTS = (LARGEST_AREA, "mean_smoothness", "mean_texture")
"""As Xcyt measures smoothness, its mean parts real pictures better than its worst does."""
FEWEST_OF_EACH = 8
"""Patients of each class. With five, the densities are too unsure to give calls."""

_PRIOR_CASES = np.array([2.0, 8.0, 32.0, 128.0])
_LEAST_PARTING_T = 2.5
"""Of the held-out scores. Shuffled labels reach it about once in a hundred."""
_DEFINITE_PROBABILITY = 0.75
_MOST_MISSED = 0.025
"""Of the other class, the share that may score beyond a definite call."""
_LEAST_SD = 0.05
"""Of held-out scores, in within-class SDs. It matters only if the cases are copies."""
_MOST_SEPARATION = 8.0


@dataclass(frozen=True, kw_only=True)
class ProfileClassifier(Classifier):
    """A plane in the logarithms of the inputs, whose score is the log odds of malignancy.

    Attributes:
        source: The name of the profile, or table, whose cases these are.
        values: Each case's `VALUES`.
        scores: Each case's, with its patient held out.
        separation: The distance between the classes' held-out scores, in their standard deviation.
        covariance: Of the plane's weights and offset, by the jackknife.
        spreads: The within-class standard deviation of each input's logarithm.
        agreement: The distance between the classes along the cohort's own plane, in standard
            deviations. It is negative if the cancers look the more benign.
    """

    source: str
    inputs: tuple[str, ...]
    columns: tuple[int, ...]
    surface: Surface
    midpoint: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]
    malignant: tuple[bool, ...]
    scores: tuple[float, ...]
    separation: float
    covariance: tuple[tuple[float, ...], ...]
    spreads: tuple[float, ...]
    agreement: float

    @property
    def benign_scores(self) -> tuple[float, ...]:
        return tuple(np.compress(~self.cases[1], self.scores).tolist())

    @property
    def malignant_scores(self) -> tuple[float, ...]:
        return tuple(np.compress(self.cases[1], self.scores).tolist())

    @cached_property
    def cases(self) -> tuple[Floats, Bools]:
        return np.array(self.values), np.array(self.malignant)

    @property
    def parts(self) -> bool:
        """Whether the held-out scores tell the classes apart better than chance could."""
        return self.separation > _LEAST_PARTING_T * math.sqrt(self._inverse_count)

    @property
    def reversed(self) -> bool:
        """Whether the cancers look the more benign, as they do if the labels were swapped.

        Of a labelling and its reverse, at most one is ever used.
        """
        plainly = self.agreement < -_LEAST_PARTING_T * math.sqrt(self._inverse_count)
        return plainly or (self.parts and self.agreement <= 0)

    def probability(self, score: ArrayLike) -> Floats:
        """Averaged over what the densities' centre and slope might be, given so few cases.

        It keeps 1/(n + 2) from 0 and from 1, which is all that n cases can show.
        """
        log_odds, count = np.asarray(score, float), self._inverse_count
        slope_variance = count / self._sd**2 + 2 / (len(self.scores) - 2)
        variance = self._sd**2 * count / 4 + slope_variance * log_odds**2
        probability: Floats = 1 / (1 + np.exp(-log_odds / np.sqrt(1 + np.pi / 8 * variance)))
        return probability.clip(self._least, 1 - self._least)

    def probability_with_interval(self, scores: Floats) -> Floats:
        """At the limit of what its cases can show, the truth may lie anywhere beyond."""
        found, least = self.probability(scores), self._least
        found[found[:, 1] <= least, 1] = least / 100
        found[found[:, 2] >= 1 - least, 2] = 1 - least / 100
        return found

    def densities(self, score: ArrayLike) -> tuple[Floats, Floats]:
        benign, malignant = (
            np.exp(-((np.asarray(score, float) / self._sd - side * self._sd / 2) ** 2) / 2)
            / (self._sd * math.sqrt(2 * math.pi))
            for side in (-1, 1)
        )
        return benign, malignant

    def definite(self, score: Floats) -> Bools:
        """Where the odds are at least three to one, and few of the other class score so far out."""
        beyond = np.abs(score) / self._sd + self._sd / 2 > NormalDist().inv_cdf(1 - _MOST_MISSED)
        return beyond & (self.probability(np.abs(score)) > _DEFINITE_PROBABILITY)

    def fit_sd(self, values: ArrayLike) -> Floats:
        points = self.points(values)
        points = np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
        return np.asarray(np.sqrt(np.vecdot(points @ np.array(self.covariance), points).clip(0)))

    def points(self, values: ArrayLike) -> Floats:
        return _logs(super().points(values))

    @property
    def _sd(self) -> float:
        """Of each class's scores. As they are log odds, it is also the separation."""
        return _score_sd(self.separation)

    @property
    def _least(self) -> float:
        return 1 / (len(self.scores) + 2)

    @property
    def _inverse_count(self) -> float:
        cancers = sum(self.malignant)
        return 1 / cancers + 1 / (len(self.malignant) - cancers)


def patient_counts(malignant: Bools, patients: Ints) -> tuple[int, int]:
    """How many patients have a benign case, and how many a malignant one."""
    return len(np.unique(patients[~malignant])), len(np.unique(patients[malignant]))


def fit_profile_classifier(
    values: Floats,
    malignant: Bools,
    patients: Ints,
    *,
    source: str,
    inputs: tuple[str, ...] = ROW_INPUTS,
) -> ProfileClassifier:
    """Fit (n, 31) `VALUES` of at least two patients of each class, in time linear in n."""
    columns = tuple(VALUES.index(name) for name in inputs)
    logs, prior = _logs(values[:, columns]), _prior(columns)
    centre = logs.mean(axis=0)
    points = np.c_[logs - centre, np.ones(len(logs))]
    patient = np.unique(patients, return_inverse=True)[1]

    # Each class's sums of products hold its count, mean and scatter. The first set is of all the
    # cases, and each other leaves one patient out.
    left_out = np.zeros((patient.max() + 2, 2, points.shape[1], points.shape[1]))
    np.add.at(left_out, (patient + 1, malignant.astype(int)), _outer(points))
    planes, spreads = _planes(left_out.sum(axis=0) - left_out, *prior)
    held_out = np.vecdot(planes[patient + 1], points)

    means = np.array([held_out[~malignant].mean(), held_out[malignant].mean()])
    sd = max(float(np.std(held_out - means[malignant.astype(int)], ddof=2)), _LEAST_SD)
    sd = max(sd, (means[1] - means[0]) / _MOST_SEPARATION)
    separation = float(means[1] - means[0]) / sd
    to_log_odds = _score_sd(separation) / sd
    planes[:, -1] -= means.mean() + planes[:, :-1] @ centre
    planes *= to_log_odds
    jackknife = np.cov(planes[1:], rowvar=False, ddof=0) * patient.max()

    difference, covariance = prior
    along = logs @ np.linalg.solve(covariance, difference)
    within = math.sqrt((along[malignant].var() + along[~malignant].var()) / 2) + 1e-9
    return ProfileClassifier(
        source=source,
        inputs=inputs,
        columns=columns,
        surface=Surface(weights=tuple(planes[0, :-1].tolist()), offset=float(planes[0, -1])),
        midpoint=tuple(((logs[malignant].mean(0) + logs[~malignant].mean(0)) / 2).tolist()),
        values=tuple(map(tuple, values.tolist())),
        malignant=tuple(malignant.tolist()),
        scores=tuple(((held_out - means.mean()) * to_log_odds).round(4).tolist()),
        separation=separation,
        covariance=tuple(map(tuple, jackknife.tolist())),
        spreads=tuple(spreads[0].tolist()),
        agreement=float(along[malignant].mean() - along[~malignant].mean()) / within,
    )


def _planes(
    products: Floats, prior_difference: Floats, prior_covariance: Floats
) -> tuple[Floats, Floats]:
    """The posterior plane of each of m sets of cases, and its inputs' standard deviations.

    Args:
        products: (m, 2, k + 1, k + 1), each class's sum of outer products of (inputs, 1).

    Returns:
        (m, k + 1) weights and offsets, which score in within-class standard deviations; (m, k).
    """
    counts = products[..., -1, -1]
    means = products[..., :-1, -1] / counts[..., None]
    scatter = (products[..., :-1, :-1] - counts[..., None, None] * _outer(means)).sum(axis=1)
    inputs = len(prior_difference)
    surprise = means[:, 1] - means[:, 0] - prior_difference

    # From here the second axis runs over the prior's strengths.
    own_variance = (1 / counts).sum(axis=1, keepdims=True)
    variance = own_variance + 4 / _PRIOR_CASES
    before = _PRIOR_CASES[:, None, None] * prior_covariance
    after = before + scatter[:, None] + _outer(surprise)[:, None] / variance[..., None, None]
    cases_after = _PRIOR_CASES + counts.sum(axis=1, keepdims=True) - 1
    evidence = (
        _log_wishart_norm(before, _PRIOR_CASES + inputs + 1)
        - _log_wishart_norm(after, cases_after + inputs + 1)
        - inputs / 2 * np.log(variance)
    )
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)

    covariance = np.einsum("ms,msij->mij", shares / cases_after, after)
    own_share = 1 - (shares * own_variance / variance).sum(axis=1, keepdims=True)
    difference = prior_difference + own_share * surprise
    weights = np.linalg.solve(covariance, difference[..., None])[..., 0]
    weights /= np.sqrt(np.vecdot(weights, difference))[:, None]
    offsets = -np.vecdot(weights, means.mean(axis=1))
    return np.c_[weights, offsets], np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))


def _log_wishart_norm(scale: Floats, freedom: Floats) -> Floats:
    """The log of an inverse-Wishart density's constant, less the terms that every prior shares."""
    halves = (freedom[..., None] - np.arange(scale.shape[-1])) / 2
    gammas = np.vectorize(math.lgamma)(halves).sum(axis=-1)
    return np.asarray(freedom / 2 * np.linalg.slogdet(scale).logabsdet - gammas)


@cache
def _prior(columns: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The cohort's malignant mean less its benign mean, and its within-class covariance."""
    cohort = diagnostic_cohort()
    logs = _logs(with_largest_area(cohort.statistics)[:, columns])
    means = np.array([logs[~cohort.malignant].mean(axis=0), logs[cohort.malignant].mean(axis=0)])
    return means[1] - means[0], np.cov(logs - means[cohort.malignant.astype(int)], rowvar=False)


def _score_sd(separation: float) -> float:
    """Classes that do not part still get a finite scale, so that they can be drawn."""
    return max(separation, 0.1)


def _logs(values: Floats) -> Floats:
    return np.log(np.maximum(values, 1e-12))


def _outer(vectors: Floats) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :]
