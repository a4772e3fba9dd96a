"""Checks a laboratory's references against one another, and its link against known cancers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.models.diagnosis import Call
from xcyt.models.domain import size_spread
from xcyt.models.estimate import estimate
from xcyt.models.link import Link, benign_logs, from_references, logs, without_one
from xcyt.models.model import shipped_model
from xcyt.models.profile import NOMINAL_UM_PER_PX, Profile, Reference, off_scale
from xcyt.nuclei.names import STATISTICS

FEWEST_REFERENCES = 3
"""Fewer cannot be checked against one another."""

_OUTLYING_SDS = 3.5
_COMPARED = {
    "mean_radius": "Off-scale: its nuclei are {:.2g} times the usual size, as if from another "
    "objective",
    "mean_texture": "Its texture is {:.2g} times the usual, as if from another stain or camera",
    "mean_smoothness": "Its outlines are {:.2g} times as rough as usual, as if not of nuclei",
}
_LOOKS_MALIGNANT = "Looks malignant beside the other references"
_PLAINLY_MALIGNANT = 0.7
"""For the low end of its interval. Setting aside the merely largest would bias the link."""
_MALIGNANT_SPREAD = 0.32
"""Of `size_spread`, which averages 0.19 in benign cases and 0.36 in cancers."""
_MISSED_SHARE = 0.1


@dataclass(frozen=True, kw_only=True, eq=False)
class Standing:
    """What a set of references gives.

    Attributes:
        link: None while there are too few references, or no more than half are sound.
        doubts: For each reference, why it is set aside; None where it is used.
        cancer_calls: What the link calls each confirmed cancer; empty with no link.
        distrust: Why the link may give no benign call, and what to do.
    """

    link: Link | None
    doubts: tuple[str | None, ...]
    cancer_calls: tuple[Call, ...] = ()
    distrust: str | None = None

    @property
    def sound(self) -> Bools:
        return np.array([doubt is None for doubt in self.doubts], dtype=bool)


def weigh(references: Floats, cancers: Floats | None = None) -> Standing:
    """Link (n, 30) confirmed-benign rows to the cohort, and check that on (m, 30) cancers."""
    standing = Standing(link=None, doubts=_doubts(references))
    sound = references[standing.sound]
    if len(references) < FEWEST_REFERENCES or 2 * len(sound) <= len(references):
        return standing
    link = from_references(sound)
    calls: Sequence[Call] = ()
    if cancers is not None and len(cancers):
        calls = estimate(shipped_model().diagnosis, link.apply(cancers), link).calls
    return replace(standing, link=link, cancer_calls=tuple(calls), distrust=_distrust(sound, calls))


@lru_cache(maxsize=64)
def standing_of(references: tuple[Reference, ...], cancers: tuple[Reference, ...]) -> Standing:
    """`weigh`, for a profile's own lists."""
    return weigh(statistics_of(references), statistics_of(cancers))


def scale_conflict(profile: Profile, link: Link) -> str | None:
    """Why the profile's microns and its references cannot both be right, if they cannot."""
    if profile.um_per_px is None or profile.cohort_px_per_px is None:
        return None
    scale = profile.cohort_px_per_px * np.exp(link.shift[STATISTICS.index("mean_radius")])
    if not off_scale(profile.um_per_px, scale):
        return None
    size = "large" if profile.um_per_px > NOMINAL_UM_PER_PX * scale else "small"
    return (
        f"At {profile.um_per_px:.3g} µm a pixel, the references of the profile {profile.name} have "
        f"nuclei too {size} to be benign epithelium. Correct its scale, or use references from "
        "its own objective."
    )


def statistics_of(references: Sequence[Reference]) -> Floats:
    return np.array([reference.statistics for reference in references]).reshape(-1, 30)


def _doubts(references: Floats) -> tuple[str | None, ...]:
    doubts: list[str | None] = [None] * len(references)
    if len(references) < FEWEST_REFERENCES:
        return tuple(doubts)
    _, covariance = benign_logs()
    measured = logs(references)
    for name, words in reversed(_COMPARED.items()):
        column = STATISTICS.index(name)
        excess = measured[:, column] - np.median(measured[:, column])
        for row in np.flatnonzero(excess**2 > _OUTLYING_SDS**2 * covariance[column, column]):
            doubts[row] = words.format(np.exp(excess[row]))
    # One cancer can hide another by swelling the mean, so those left are looked at again.
    while len(kept := np.flatnonzero([doubt is None for doubt in doubts])) >= FEWEST_REFERENCES:
        linked, link = without_one(from_references(references[kept]), references[kept])
        plain = estimate(shipped_model().diagnosis, linked, link).low > _PLAINLY_MALIGNANT
        if not plain.any():
            break
        for row in kept[plain]:
            doubts[row] = _LOOKS_MALIGNANT
    return tuple(doubts)


def _distrust(references: Floats, cancer_calls: Sequence[Call]) -> str | None:
    missed = cancer_calls.count(Call.BENIGN)
    if missed > _MISSED_SHARE * len(cancer_calls):
        return (
            f"The link calls {missed} of {len(cancer_calls)} confirmed cancers benign, so it "
            "gives no benign calls. Its references may be atypical: use consecutive benign cases."
        )
    if size_spread(references).mean() > _MALIGNANT_SPREAD:
        return (
            "The references' nuclei vary in size as a cancer's do, so the link gives no benign "
            "calls. Check that they are benign, and that only epithelial nuclei are outlined."
        )
    return None
