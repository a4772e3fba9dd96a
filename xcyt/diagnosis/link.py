"""The link from a laboratory's measurements to the cohort's, with its uncertainty.

Each statistic is multiplied by a factor, and the factors' logarithms are jointly normal. That one
form is the identity for the cohort's own camera, broad where only microns are known, and narrower
with each confirmed-benign reference.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from xcyt.arrays import Floats
from xcyt.diagnosis.classifier import Classifier
from xcyt.diagnosis.profile import COHORT_UM_PER_PX_RANGE, NOMINAL_UM_PER_PX
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, LENGTH_POWER, STATISTICS, SUMMARIES
from xcyt.statistics.intervals import Z_90

LENGTH_POWERS = np.tile([float(LENGTH_POWER.get(name, 0)) for name in FEATURES], len(SUMMARIES))
"""The power of length in each of the 30 statistics."""

APPEARANCE_SD = 0.2
"""How far stain, camera and fixation are taken to move the log of a feature that has no size."""

_MOST_WORTH = 100
"""No link is surer than this many references would make it: the cohort's own benign mean has an
error, and one factor a statistic only approximates what another laboratory does."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Link:
    """Cohort units are the measured statistics times `exp(shift)`.

    Attributes:
        shift: (30,).
        covariance: (30, 30), of the shift's error.
        references: How many cases it was estimated from.
    """

    shift: Floats
    covariance: Floats
    references: int = 0

    @property
    def exact(self) -> bool:
        return not self.covariance.any()

    @property
    def nominal(self) -> bool:
        """Whether it rests on microns alone."""
        return not self.exact and not self.references

    @property
    def margin(self) -> Floats:
        """(30,) factors by which each linked statistic may be out, nine times in ten."""
        return np.exp(Z_90 * np.sqrt(self.covariance.diagonal()))

    def apply(self, statistics: Floats) -> Floats:
        """(..., 30) measured statistics in cohort units."""
        return statistics * np.exp(self.shift)

    def errors(self, draws: int) -> Floats:
        """(draws, 30) factors by which the true link may differ from this one; seeded."""
        variances, axes = np.linalg.eigh(self.covariance)
        root = axes * np.sqrt(variances.clip(0)) @ axes.T
        errors: Floats = np.random.default_rng(0).standard_normal((draws, len(root))) @ root
        return np.exp(errors)

    def score_range(self, classifier: Classifier, linked: Floats) -> tuple[Floats, Floats]:
        """The 90% interval that the link alone puts on the score of each of (n, 30) rows.

        The rows are moved along the error that changes their score most, and scored again. That
        keeps the skew: an error in scale can add far more area than it can take away.
        """
        score = classifier.score(linked)
        if self.exact:
            return score, score
        columns = list(classifier.columns)
        covariance = self.covariance[np.ix_(columns, columns)]
        moved, inputs = linked.copy(), linked[:, columns]

        def score_at(error: Floats) -> Floats:
            moved[:, columns] = inputs * np.exp(error)
            return classifier.score(moved)

        sds = np.sqrt(covariance.diagonal())
        up, down = (
            np.stack([score_at(sign * step) for step in np.diag(sds)], axis=1) for sign in (1, -1)
        )
        slopes = (up - down) / (2 * sds)
        pull = slopes @ covariance
        spread = np.sqrt((pull * slopes).sum(axis=1, keepdims=True))
        error = Z_90 * pull / np.maximum(spread, 1e-12)
        low, high = score_at(-error), score_at(error)
        # A factor adds more than it takes away, so errors across that line lift both ends.
        lift = ((up + down) / 2 - score[:, None]).sum(axis=1) - ((low + high) / 2 - score) / Z_90**2
        return low + lift.clip(0), high + lift.clip(0)


IDENTITY = Link(shift=np.zeros(30), covariance=np.zeros((30, 30)))


def from_microns(scale_error: float = 1.0) -> Link:
    """The link where only microns are known: the cohort's pixel may be anywhere in its range.

    Args:
        scale_error: The nominal scale over the one at which the nuclei were measured.
    """
    scale_sd = max(abs(math.log(end / NOMINAL_UM_PER_PX)) for end in COHORT_UM_PER_PX_RANGE) / Z_90
    feature = np.tile(np.arange(len(FEATURES)), len(SUMMARIES))
    same_sizeless_feature = (feature[:, None] == feature) & (LENGTH_POWERS == 0)
    return Link(
        shift=LENGTH_POWERS * math.log(scale_error),
        covariance=scale_sd**2 * np.outer(LENGTH_POWERS, LENGTH_POWERS)
        + APPEARANCE_SD**2 * same_sizeless_feature,
    )


def from_references(references: Floats) -> Link:
    """The link that gives (n, 30) confirmed-benign cases the cohort's benign mean logs."""
    shift = benign_logs()[0] - logs(references).mean(axis=0)
    return replace(uncertainty_of(len(references)), shift=shift)


def uncertainty_of(references: int) -> Link:
    """The link with no shift that is as uncertain as one from so many references."""
    mean, covariance = benign_logs()
    covariance = covariance * (1 / references + 1 / _MOST_WORTH)
    return Link(shift=np.zeros_like(mean), covariance=covariance, references=references)


def without_one(link: Link, references: Floats) -> tuple[Floats, Link]:
    """Some of a link's own (n, 30) references, each put in cohort units by all the others.

    With them comes the uncertainty of doing so.
    """
    others = link.references - 1
    shifts = (link.references * link.shift - (benign_logs()[0] - logs(references))) / others
    return references * np.exp(shifts), uncertainty_of(others)


def logs(statistics: Floats) -> Floats:
    """Logarithms of (..., 30) statistics. A concavity may be zero, so it counts as very small."""
    floored: Floats = np.maximum(statistics, _FLOORS)
    return np.log(floored, out=floored)


@cache
def benign_logs() -> tuple[Floats, Floats]:
    """The mean and covariance of the logs of the cohort's benign cases."""
    cohort = diagnostic_cohort()
    values = logs(cohort.statistics[~cohort.malignant])
    return values.mean(axis=0), np.cov(values, rowvar=False)


_FLOORS = np.array([0.002 if "concav" in name else 1e-12 for name in STATISTICS])
