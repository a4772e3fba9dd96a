"""Finds, creates and edits a laboratory's profiles, and suggests one for a picture."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from xcyt.archive.in_use import stored_profiles
from xcyt.archive.stored import Status
from xcyt.case import Case
from xcyt.diagnosis.profile import (
    SYNTHETIC,
    WISCONSIN,
    Profile,
    check_um_per_px,
    contradiction,
    nominal_scale,
    own_scale,
)
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.workflows.analyze import with_profile

if TYPE_CHECKING:
    from xcyt.archive.store import Archive

BUILT_IN = (WISCONSIN, SYNTHETIC)

BIT_DEPTHS = (10, 12, 14, 16)
_LONGEST_NAME = 60


def find_profile(name: str | None) -> Profile | None:
    """A built-in profile, or the latest version of one of the laboratory's; None for no name."""
    if name is None:
        return None
    return profile_named(name, BUILT_IN) or require_profile(name, stored_profiles())


def profile_named(name: str, profiles: Iterable[Profile]) -> Profile | None:
    """Letter case and spacing do not tell profiles apart."""
    wanted = name.casefold().split()
    return next((each for each in profiles if each.name.casefold().split() == wanted), None)


def require_profile(name: str, stored: list[Profile]) -> Profile:
    """One of the laboratory's own, or an error that lists them."""
    if profile := profile_named(name, stored):
        return profile
    if profile_named(name, BUILT_IN):
        raise InputError(f"the profile {name} is built in, and cannot be changed")
    known = ", ".join(each.name for each in (WISCONSIN, *stored))
    raise InputError(f'there is no profile "{name}"; there are: {known}')


def create(
    archive: Archive, name: str, *, um_per_px: float | None = None, bit_depth: int | None = None
) -> Profile:
    """Store the first version of a profile.

    Raises:
        InputError: The name is blank or taken, or a value is not possible.
    """
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InputError(f"a profile needs a name of at most {_LONGEST_NAME} characters")
    if taken := profile_named(name, (*BUILT_IN, *archive.profiles.all())):
        raise InputError(f"there is already a profile called {taken.name}")
    _check(um_per_px, bit_depth)
    profile = Profile(
        name=name,
        um_per_px=um_per_px,
        cohort_px_per_px=nominal_scale(um_per_px),
        bit_depth=bit_depth,
    )
    archive.profiles.put(profile)
    return profile


def edit(
    archive: Archive,
    profile: Profile,
    *,
    um_per_px: float | None,
    image_size: tuple[int, int] | None,
    bit_depth: int | None,
) -> Profile:
    """Store the next version. References fix the scale, so with them microns only label sizes."""
    _check(um_per_px, bit_depth)
    edited = replace(profile, um_per_px=um_per_px, image_size=image_size, bit_depth=bit_depth)
    if not profile.case_ids:
        edited = replace(edited, cohort_px_per_px=nominal_scale(um_per_px))
    return succeed(archive, profile, edited)


def succeed(archive: Archive, profile: Profile, changed: Profile) -> Profile:
    """Store `changed` as the version after `profile`, unless nothing has changed.

    Raises:
        XcytError: `profile` is no longer the latest version.
    """
    changed = replace(changed, version=profile.version)
    if changed == profile:
        return profile
    changed = replace(changed, version=profile.version + 1)
    archive.profiles.put(changed, after=profile)
    return changed


def up_to_date(archive: Archive, case: Case) -> Case:
    """An unsigned case under the latest version of its profile; itself if it has that.

    It keeps its own version where the profile is gone, or no longer fits its pictures.
    """
    if case.profile is None or case.profile.built_in:
        return case
    latest = archive.profiles.get(case.profile.name)
    if latest is None or latest == case.profile:
        return case
    if any(contradiction(outlined.field, latest) for outlined in case.fields):
        return case
    return with_profile(case, latest)


def likely_profile(field: Field, profiles: Iterable[Profile], *, last: str = "") -> Profile | None:
    """The profile to offer for a new picture; None where the choice would be a guess.

    A matching scale counts for more than a matching size, and the profile that was `last` used
    breaks a tie, as between two objectives on one camera.
    """

    def evidence(profile: Profile) -> tuple[bool, bool, bool]:
        same_scale = own_scale(field)[0] is not None and profile.um_per_px is not None
        same_size = sorted(profile.image_size or ()) == sorted((field.width, field.height))
        return same_scale, same_size, profile.name == last

    possible = [each for each in profiles if not contradiction(field, each)]
    best = max(map(evidence, possible), default=())
    likeliest = [each for each in possible if evidence(each) == best]
    return likeliest[0] if any(best) and len(likeliest) == 1 and not field.synthetic else None


def profile_to_offer(
    case: Case, field: Field, profiles: Iterable[Profile], *, last: str = ""
) -> Profile | None:
    """The `likely_profile` of a field, among those that no field of its case contradicts."""
    fields = [outlined.field for outlined in case.fields]
    fitting = [each for each in profiles if not any(contradiction(f, each) for f in fields)]
    return likely_profile(field, fitting, last=last)


def unnamed_references(archive: Archive) -> set[str]:
    """The ids of the profiles' cases that are drafts naming nobody, and so are not for signing."""
    ids = (case_id for profile in archive.profiles.all() for case_id in profile.case_ids)
    return {
        entry.case_id
        for entry in archive.entries(ids)
        if entry.status is Status.DRAFT
        and not (entry.patient_id or entry.patient_name or entry.accession)
    }


def _check(um_per_px: float | None, bit_depth: int | None) -> None:
    if um_per_px is not None:
        check_um_per_px(um_per_px)
    if bit_depth is not None and bit_depth not in BIT_DEPTHS:
        raise InputError(f"a camera's bit depth is one of {', '.join(map(str, BIT_DEPTHS))}")
