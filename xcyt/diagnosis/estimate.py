"""From scores and their errors to probabilities, intervals and calls, for many rows at once."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.diagnosis.classifier import Call, Classifier, call_for
from xcyt.diagnosis.link import IDENTITY, Link
from xcyt.statistics.intervals import Z_90

_NODES = np.array([NormalDist().inv_cdf((node + 0.5) / 32) for node in range(32)])
"""Equally likely values of a standard normal error."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimates:
    """(n,) arrays; the intervals hold 90%.

    Attributes:
        unsettled: Whether the link's own interval reaches across a probability of one half.
    """

    score: Floats
    score_low: Floats
    score_high: Floats
    probability: Floats
    low: Floats
    high: Floats
    unsettled: Bools

    @property
    def calls(self) -> list[Call]:
        """Definite only outside the middle band, and where the link could not overturn it."""
        return [
            Call.INDETERMINATE if unsettled else call_for(probability)
            for probability, unsettled in zip(
                self.probability.tolist(), self.unsettled.tolist(), strict=True
            )
        ]


def estimate(
    classifier: Classifier,
    values: Floats,
    link: Link = IDENTITY,
    *,
    protocol_sd: float = 0.0,
    sampling_sd: Floats | float = 0.0,
) -> Estimates:
    """Score (n, k) rows that `link` has already put in cohort units.

    The interval takes in all four errors. The probability is averaged over the link's and the
    protocol's only: the cohort's own scores, from which the densities come, already carry the
    choice of nuclei and the fit.
    """
    score = classifier.score(values)
    link_low, link_high = link.score_range(classifier, values)
    below = np.hypot((score - link_low).clip(0) / Z_90, protocol_sd)
    above = np.hypot((link_high - score).clip(0) / Z_90, protocol_sd)
    if link.exact and not protocol_sd:
        probability = classifier.probability(score)
    else:
        errors = _NODES * np.where(_NODES < 0, below[:, None], above[:, None])
        probability = classifier.probability(score[:, None] + errors).mean(axis=1)
    other = np.hypot(classifier.fit_sd(values), sampling_sd)
    score_low = score - Z_90 * np.hypot(below, other)
    score_high = score + Z_90 * np.hypot(above, other)
    return Estimates(
        score=score,
        score_low=score_low,
        score_high=score_high,
        probability=probability,
        low=np.minimum(classifier.probability(score_low), probability),
        high=np.maximum(classifier.probability(score_high), probability),
        unsettled=(classifier.probability(link_low) < 0.5)
        & (classifier.probability(link_high) > 0.5),
    )
