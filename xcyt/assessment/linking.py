"""Finds the link that puts one case in the cohort's units."""

from dataclasses import dataclass

from xcyt.case import Case
from xcyt.models.link import IDENTITY, Link, from_microns
from xcyt.models.profile import NOMINAL_UM_PER_PX, Reference, fingerprint
from xcyt.models.references import FEWEST_REFERENCES, scale_conflict, standing_of

WANTS_REFERENCES = "confirmed-benign references"
"""Stands in every reason that references would answer, and in no other."""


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
    missing: str | None = None
    distrust: str | None = None


def link_for(case: Case) -> CaseLink:
    """The narrowest link that the case's profile and scale allow. No case is its own reference."""
    profile = case.profile
    fields = [outlined.field for outlined in case.fields]
    title = "No profile" if profile is None else profile.title
    if profile is not None and all(field.cohort_px_per_px for field in fields):
        if profile.built_in:
            return CaseLink(basis=title, link=IDENTITY)
        standing = standing_of(_others(profile.references, case), _others(profile.cancers, case))
        if standing.link is not None:
            if conflict := scale_conflict(profile, standing.link):
                return CaseLink(basis=title, missing=conflict)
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
            f"or at least {FEWEST_REFERENCES} {WANTS_REFERENCES} other than this case."
        )
    else:
        unknown = next((field.name for field in fields if not field.um_per_px), "")
        missing = (
            f"The scale of {unknown or 'the picture'} is unknown, and the size of the nuclei "
            "decides the call. Give the size of a pixel in microns, or choose a profile that "
            f"has it or has {WANTS_REFERENCES}."
        )
    return CaseLink(basis=f"{title} (scale unknown)", missing=missing)


def _others(references: tuple[Reference, ...], case: Case) -> tuple[Reference, ...]:
    pictures = {fingerprint(outlined.field) for outlined in case.fields}
    return tuple(
        reference
        for reference in references
        if reference.case_id != case.id and pictures.isdisjoint(reference.fingerprints)
    )
