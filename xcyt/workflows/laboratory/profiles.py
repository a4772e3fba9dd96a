"""Finds, creates and edits a laboratory's profiles, and suggests one for a picture."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from xcyt.archive.in_use import stored_profiles
from xcyt.archive.stored_case import Status, StoredCase, same_evidence
from xcyt.assessment.references import basis_of, from_a_scan, in_use, usual_selection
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
from xcyt.workflows.analyze import with_field_profile, with_profile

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


def profiles_for(images: int, names: str | Sequence[str] | None) -> list[Profile | None]:
    """The profile of each of so many images, from no name, one for all, or one for each."""
    given = [names] if isinstance(names, str) else list(names or ())
    if len(given) > 1 and len(given) != images:
        raise InputError(
            f"name one profile, or one for each image: {len(given)} given for {images}"
        )
    found = {name: find_profile(name) for name in given}
    return (
        [found[name] for name in given] if len(given) > 1 else [*found.values(), None][:1] * images
    )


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


def create(archive: Archive, described: Profile) -> Profile:
    """Store the first version of a profile that has no references yet.

    Raises:
        InputError: The name is blank or taken, or a value is not possible.
    """
    profile = _checked(replace(described, name=" ".join(described.name.split())))
    if not 0 < len(profile.name) <= _LONGEST_NAME:
        raise InputError(f"a profile needs a name of at most {_LONGEST_NAME} characters")
    if taken := profile_named(profile.name, (*BUILT_IN, *archive.profiles.all())):
        raise InputError(f"there is already a profile called {taken.name}")
    archive.profiles.put(profile)
    return profile


def edit(archive: Archive, profile: Profile, described: Profile) -> Profile:
    """Store `described` as the next version. Once it has references, microns only label sizes."""
    return put_next_version(archive, profile, _checked(described))


def put_next_version(archive: Archive, profile: Profile, changed: Profile) -> Profile:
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
    """An unsigned case under the latest versions of its profiles; itself if it has those.

    It keeps its own version of one that is gone, or that no longer fits its pictures.
    """

    def latest(own: Profile | None) -> Profile | None:
        newer = None if own is None or own.built_in else archive.profiles.get(own.name)
        fields = (each.field for each in case.fields if case.profile_of(each) == own)
        return newer if newer and not any(contradiction(each, newer) for each in fields) else own

    changed = case
    if (newest := latest(case.profile)) != case.profile:
        changed = with_profile(changed, newest)
    for each in case.fields:
        if (newest := latest(each.profile)) != each.profile:
            changed = with_field_profile(changed, each.id, newest)
    return changed


def as_amended(archive: Archive, signed: Case | None, case: Case) -> Case:
    """An amendment of `signed`, if it is one, under the profiles that are to judge it.

    It keeps the report's own versions, so that only the correction moves a number. But new evidence
    needs a version that can judge it, which one that an earlier Xcyt measured cannot.
    """
    if signed is None or all(map(_can_judge, case.profiles)) or same_evidence(signed, case):
        return case
    return up_to_date(archive, case)


def _can_judge(profile: Profile) -> bool:
    used = in_use(profile.references, usual_selection(profile.references))
    return profile.built_in or basis_of(used, profile.name).classifier is not None


def load_up_to_date(archive: Archive, case_id: str) -> StoredCase:
    """A case as the window would show it: a draft is `up_to_date`. Nothing is stored."""
    stored = archive.load(case_id)
    if stored.status is Status.DRAFT:
        return replace(stored, case=up_to_date(archive, stored.case))
    return replace(stored, case=as_amended(archive, stored.before_amendment, stored.case))


def likely_profile(field: Field, profiles: Iterable[Profile], *, last: str = "") -> Profile | None:
    """The profile to offer for a new picture; None where the choice would be a guess.

    A matching scale counts for more than a matching size, and the profile that was `last` used
    breaks a tie, as between two objectives on one camera. Having been used last does not speak
    for a camera's profile when the field is from a slide, nor for a scanner's when it is not.
    """

    def evidence(profile: Profile) -> tuple[bool, bool, bool]:
        same_scale = own_scale(field)[0] is not None and profile.um_per_px is not None
        other_kind = profile.image_size is not None if field.region else _of_scans(profile)
        return same_scale, profile.has_size_of(field), profile.name == last and not other_kind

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


def sole_profile(case: Case, profiles: Iterable[Profile]) -> Profile | None:
    """The one profile that a case's pictures could be from, if their size or scale speaks for it.

    Two objectives on one camera leave none. A scanner's profile is no rival for a camera's picture.
    """
    fields = [outlined.field for outlined in case.fields]
    fitting = [
        each
        for each in profiles
        if not any(contradiction(field, each) for field in fields) and not _of_scans(each)
    ]
    certain = fields and len(fitting) == 1 and not case.slides
    return fitting[0] if certain and all(likely_profile(f, fitting) for f in fields) else None


def _of_scans(profile: Profile) -> bool:
    return bool(profile.references) and all(map(from_a_scan, profile.references))


def unnamed_references(archive: Archive) -> set[str]:
    """The ids of the profiles' cases that are drafts naming nobody, and so are not for signing."""
    ids = (case_id for profile in archive.profiles.all() for case_id in profile.case_ids)
    return {
        entry.case_id
        for entry in archive.entries(ids)
        if entry.status is Status.DRAFT
        and not (entry.patient_id or entry.patient_name or entry.accession)
    }


def _checked(profile: Profile) -> Profile:
    if profile.um_per_px is not None:
        check_um_per_px(profile.um_per_px)
    if profile.bit_depth is not None and profile.bit_depth not in BIT_DEPTHS:
        raise InputError(f"a camera's bit depth is one of {', '.join(map(str, BIT_DEPTHS))}")
    return replace(
        profile,
        stain=" ".join(profile.stain.split()),
        fixation=" ".join(profile.fixation.split()),
        cohort_px_per_px=profile.cohort_px_per_px
        if profile.references
        else nominal_scale(profile.um_per_px),
    )
