"""Checks a laboratory's references, and finds the link that puts a case in cohort units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.assessment.model import shipped_model
from xcyt.case import Case
from xcyt.diagnosis.checks import size_spread
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.estimate import estimate
from xcyt.diagnosis.link import (
    IDENTITY,
    Link,
    benign_logs,
    from_microns,
    from_references,
    logs,
    without_one,
)
from xcyt.diagnosis.profile import NOMINAL_UM_PER_PX, Profile, Reference, fingerprint, off_scale
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.columns import STATISTICS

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
class ReferenceCheck:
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


def check_references(references: Floats, cancers: Floats | None = None) -> ReferenceCheck:
    """Link (n, 30) confirmed-benign rows to the cohort, and check that on (m, 30) cancers."""
    standing = ReferenceCheck(link=None, doubts=_doubts(references))
    sound = references[standing.sound]
    if len(references) < FEWEST_REFERENCES or 2 * len(sound) <= len(references):
        return standing
    link = from_references(sound)
    calls: Sequence[Call] = ()
    if cancers is not None and len(cancers):
        calls = estimate(shipped_model().diagnosis, link.apply(cancers), link).calls
    return replace(standing, link=link, cancer_calls=tuple(calls), distrust=_distrust(sound, calls))


@lru_cache(maxsize=64)
def check_profile_references(
    references: tuple[Reference, ...], cancers: tuple[Reference, ...]
) -> ReferenceCheck:
    """`weigh`, for a profile's own lists."""
    return check_references(statistics_of(references), statistics_of(cancers))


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


@dataclass(frozen=True, kw_only=True, eq=False)
class CaseLink:
    """A case's link, or why it has none.

    Attributes:
        basis: What the link rests on, in words.
        missing: Why there is no link, and what to do.
        distrust: Why the link may give no benign call.
    """

    basis: str
    link: Link | None = None
    missing: Reason | None = None
    distrust: str | None = None


def link_for(case: Case) -> CaseLink:
    """The narrowest link that the case's profile and scale allow. No case is its own reference."""
    profile = case.profile
    fields = [outlined.field for outlined in case.fields]
    title = "No profile" if profile is None else profile.title
    if profile is not None and all(field.cohort_px_per_px for field in fields):
        if profile.built_in:
            return CaseLink(basis=title, link=IDENTITY)
        standing = check_profile_references(
            _others(profile.references, case), _others(profile.cancers, case)
        )
        if standing.link is not None:
            if conflict := scale_conflict(profile, standing.link):
                return CaseLink(
                    basis=title, missing=Reason(Cause.DOUBTFUL_REFERENCES, {"finding": conflict})
                )
            return CaseLink(
                basis=f"{title} ({standing.link.references} references)",
                link=standing.link,
                distrust=standing.distrust,
            )
    errors = [
        field.um_per_px / NOMINAL_UM_PER_PX / field.cohort_px_per_px
        for field in fields
        if field.um_per_px and field.cohort_px_per_px
    ]
    if errors and len(errors) == len(fields):
        return CaseLink(basis=f"{title} (microns only)", link=from_microns(errors[0]))
    if profile is not None:
        missing = (
            f"The profile {profile.name} has no scale yet. Give it the size of a pixel in microns, "
            f"or at least {FEWEST_REFERENCES} confirmed-benign references other than this case."
        )
    else:
        unknown = next((field.name for field in fields if not field.um_per_px), "")
        missing = (
            f"The scale of {unknown or 'the picture'} is unknown, and the size of the nuclei "
            "decides the call. Give the size of a pixel in microns, or choose a profile that "
            "has it or has confirmed-benign references."
        )
    return CaseLink(
        basis=f"{title} (scale unknown)", missing=Reason(Cause.NO_SCALE, {"finding": missing})
    )


def _others(references: tuple[Reference, ...], case: Case) -> tuple[Reference, ...]:
    pictures = {fingerprint(outlined.field) for outlined in case.fields}
    return tuple(
        reference
        for reference in references
        if reference.case_id != case.id and pictures.isdisjoint(reference.fingerprints)
    )
