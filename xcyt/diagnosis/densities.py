"""Parzen densities of the two classes' scores, and the probability that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from xcyt.arrays import Bools, Floats

_KNOTS = 64  # This many evenly spaced scores, and as many quantiles.
_DECIMALS = 5


@dataclass(frozen=True, kw_only=True)
class Parzen:
    """Each class's scores under Gaussian kernels of one width, and Bayes' rule on their densities.

    Attributes:
        log_odds: Of malignancy at each of the scores in `knots`, with equal priors. Never falls.
    """

    benign_scores: tuple[float, ...]
    malignant_scores: tuple[float, ...]
    width: float
    knots: tuple[float, ...]
    log_odds: tuple[float, ...]

    def probability(self, score: ArrayLike) -> Floats:
        log_odds = np.interp(np.asarray(score, float), *self._curve)
        probability: Floats = 1 / (1 + np.exp(-log_odds))
        return probability

    def densities(self, score: ArrayLike) -> tuple[Floats, Floats]:
        at = np.asarray(score, float)
        benign, malignant = (
            np.exp(_log_kernels(at, np.array(scores), self.width)).mean(axis=-1)
            for scores in (self.benign_scores, self.malignant_scores)
        )
        return benign, malignant

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        return np.array(self.knots), np.array(self.log_odds)


def fit_parzen(scores: Floats, malignant: Bools) -> Parzen:
    """Estimate the densities, and tame their ratio.

    Left alone, the ratio turns back wherever one stray case has a kernel to itself, and in the
    tails the class with the wider kernel always wins. So both classes share one width, the
    geometric mean of what Scott's rule gives each; the probability is made monotone by isotonic
    regression; and it keeps 1/(n + 2) from 0 and from 1, which is all that n cases can show.
    """
    from scipy.optimize import isotonic_regression
    from scipy.special import expit, logit, logsumexp

    scores = scores.round(_DECIMALS)
    classes = scores[~malignant], scores[malignant]
    scott = [part.std() * len(part) ** -0.2 for part in classes]
    # Graded features can give every case of a class the same score.
    width = max(float(np.sqrt(np.prod(scott))), float(scores.std()) / 20, 10.0**-_DECIMALS)

    evenly = np.linspace(scores.min() - width, scores.max() + width, _KNOTS)
    knots = np.unique(
        np.r_[evenly, np.quantile(scores, np.linspace(0, 1, _KNOTS))].round(_DECIMALS)
    )
    log_benign, log_malignant = (
        logsumexp(_log_kernels(knots, part, width), axis=-1) - np.log(len(part)) for part in classes
    )
    mass = (np.exp(log_benign) + np.exp(log_malignant) + 1e-12) * np.gradient(knots)
    rising = isotonic_regression(expit(log_malignant - log_benign), weights=mass).x
    probability = (len(scores) * rising + 1) / (len(scores) + 2)
    return Parzen(
        benign_scores=tuple(classes[0].tolist()),
        malignant_scores=tuple(classes[1].tolist()),
        width=round(width, _DECIMALS),
        knots=tuple(knots.tolist()),
        log_odds=tuple(logit(probability).round(_DECIMALS).tolist()),
    )


def _log_kernels(at: Floats, scores: Floats, width: float) -> Floats:
    distance = (at[..., None] - scores) / width
    return -(distance**2) / 2 - float(np.log(width * np.sqrt(2 * np.pi)))
