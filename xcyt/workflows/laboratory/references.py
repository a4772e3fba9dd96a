"""Adds confirmed cases to a profile, from the archive or from a folder, and measures them again."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from secrets import token_hex
from statistics import median_low

import numpy as np

from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.keys import short_id
from xcyt.archive.patients import cases_of, cases_with_picture
from xcyt.archive.store import Archive
from xcyt.archive.stored_case import Status, StoredCase
from xcyt.assessment import FEWEST_NUCLEI
from xcyt.assessment.references import (
    appearances,
    basis_of,
    fingerprints,
    from_a_scan,
    in_use,
    is_current,
    prepared_otherwise,
    selection_of,
    unlike_field,
    usual_selection,
)
from xcyt.assessment.sampling import is_scanned, not_a_smear, picked_among, sample_of
from xcyt.case import Case, Details, OutlinedField, Specimen
from xcyt.diagnosis.profile import (
    FROM_RED_CELLS,
    Profile,
    Reference,
    contradiction,
    nominal_scale,
    own_scale,
)
from xcyt.diagnosis.reason_wording import explain
from xcyt.errors import InputError, XcytError
from xcyt.imaging.folder import CaseFiles, cases_in
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.editing import reconcile
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Source
from xcyt.nuclei.outline_checks import misplaced
from xcyt.progress import Progress, tracked
from xcyt.statistics.appearance import Appearance
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.from_nuclei import case_values, counted_features
from xcyt.workflows.analyze import at_scale, open_fields, outlined_case
from xcyt.workflows.laboratory.profiles import put_next_version

MOST_CASES = 500
"""From one folder."""
FULL_CLASS = 200
"""Each case stores its version of the profile, so unbounded growth would cost quadratic room."""
_FIRST_LOOK = 7
"""How many cases of a folder set the scale of a profile that has none."""
_FEWEST_FOR_SIZE = 3
_RADIUS = FEATURES.index("radius")


@dataclass(frozen=True, kw_only=True)
class AddedFolder:
    """A profile after a folder was added, and a line for each case that could not be used."""

    profile: Profile
    added: int
    refused: tuple[str, ...]


def record_follow_up(archive: Archive, case_id: str, follow_up: FollowUp) -> list[str]:
    """Store a follow-up, and let the case join or leave its profiles as that says.

    A change of only its note or dates leaves the profiles alone, and so does not undo the adding
    or removing of the case by hand.

    Returns:
        For each profile that a confirmed case could not join, the reason.
    """
    stored = archive.load(case_id)
    case, before, refusals = stored.case, stored.follow_up, list[str]()
    names = {profile.name for each in case.fields if (profile := case.profile_of(each))}
    members = {profile.name for profile in archive.profiles.all() if case_id in profile.case_ids}
    archive.set_follow_up(case_id, follow_up)
    if (before.diagnosis, before.reference) == (follow_up.diagnosis, follow_up.reference):
        return refusals
    for profile in archive.profiles.all():
        if not follow_up.reference or case.details.specimen is not Specimen.BREAST:
            put_next_version(archive, profile, profile.without([case_id]))
        elif follow_up.diagnosis and profile.name in names | members:
            try:
                if profile.name not in members:
                    _require_alike(case, profile)
                add_cases(archive, profile, [case_id])
            except XcytError as error:
                cause = str(error).removesuffix(".")
                refusals.append(f"It has not joined the profile {profile.name}. {cause}.")
    return refusals


def add_cases(archive: Archive, profile: Profile, case_ids: Sequence[str]) -> Profile:
    """The next version, with each of these confirmed cases as a reference.

    Where its class has `FULL_CLASS` references already, a case takes the place of the oldest.

    Raises:
        InputError: A case cannot serve; the profile is unchanged.
    """
    changed = profile
    for case_id in dict.fromkeys(case_ids):
        if case_id in profile.case_ids:
            continue
        revision, stored = _revision(archive, case_id), archive.load(case_id)
        if stored.follow_up.diagnosis is None:
            raise InputError("Record the case's confirmed diagnosis in its follow-up first")
        if not stored.status.in_force:
            raise InputError(f"A case that is {stored.status} cannot be a reference")
        malignant = stored.follow_up.diagnosis is Confirmed.MALIGNANT
        fields = _fields_for(_detected_anew(archive, stored), profile)
        changed = _with_scale(changed, [fields], malignant)
        reference = _reference(stored.case, fields, changed, malignant)
        hers = {entry.case_id for entry in cases_of(archive, stored.case.details.patient_id)}
        patient = next((each.patient for each in changed.references if each.case_id in hers), None)
        changed = _joined(
            changed, replace(reference, patient=patient or reference.patient, revision=revision)
        )
        oldest, *later = (each for each in changed.references if each.malignant == malignant)
        if len(later) >= FULL_CLASS:
            changed = changed.without([oldest.case_id])
    return put_next_version(archive, profile, changed)


def remove_cases(archive: Archive, profile: Profile, case_ids: Collection[str]) -> Profile:
    """The next version, without these references. The cases stay in the archive."""
    if not set(case_ids) <= set(profile.case_ids):
        raise InputError(f"the profile {profile.name} does not rest on that case")
    return put_next_version(archive, profile, profile.without(case_ids))


def measure_again(
    archive: Archive, profile: Profile, progress: Progress | None = None
) -> AddedFolder:
    """The next version, with its references measured as their outlines now stand.

    What an earlier detector found is detected anew. A case that no longer serves is dropped.
    """
    references, refused = [], []
    for old in tracked(profile.references, progress):
        (entry,) = archive.entries([old.case_id])
        revision = entry.revision
        if not entry.status.in_force:
            refused.append(f"{short_id(old.case_id)}: it is {entry.status}")
            continue
        if is_current(old) and old.revision == revision:
            references.append(old)
            continue
        case = _detected_anew(archive, archive.load(old.case_id))
        try:
            new = _reference(case, _fields_for(case, profile), profile, old.malignant)
            references.append(replace(new, patient=old.patient, revision=revision))
        except InputError as error:
            refused.append(f"{short_id(old.case_id)}: {error}")
    changed = put_next_version(archive, profile, replace(profile, references=tuple(references)))
    return AddedFolder(profile=changed, added=0, refused=tuple(refused))


def add_folder(
    archive: Archive,
    profile: Profile,
    folder: Path,
    diagnosis: Confirmed,
    *,
    progress: Progress | None = None,
) -> AddedFolder:
    """Find the nuclei in each picture, or subfolder, and add it as one confirmed case.

    Each is kept as a draft, so that its outlines can be reviewed and measured again. If the work
    is cancelled or fails, those drafts go to the bin and the profile is unchanged.
    """
    entries, passed_over = cases_in(folder)
    if len(entries) > MOST_CASES:
        raise InputError(f"{folder}: it holds {len(entries):,} cases; choose at most {MOST_CASES}")
    if progress:
        progress(0, len(entries))
    malignant = diagnosis is Confirmed.MALIGNANT
    changed = profile
    if not profile.references and not profile.um_per_px:
        changed = _with_scale(profile, list(_readable(entries, profile)), malignant)

    bare = replace(changed, references=())
    refused = [*passed_over, *(f"{e.name}/{name}" for e in entries for name in e.passed_over)]
    kept, sizes = [], dict[str, set[tuple[int, int]]]()
    try:
        for entry in tracked(entries, progress):
            try:
                case = replace(_read(entry, bare), details=_set_up_details(diagnosis, profile))
                changed = _joined(changed, _reference(case, case.fields, changed, malignant))
            except InputError as error:
                cause = entry.cause(error)
                refused.append(cause if cause.startswith(entry.name) else f"{entry.name}: {cause}")
                continue
            _bin_leftovers(archive, case, profile)
            archive.add(case)
            kept.append(case.id)
            archive.set_follow_up(case.id, FollowUp(diagnosis=diagnosis))
            *others, added = changed.references
            changed = replace(
                changed, references=(*others, replace(added, revision=_revision(archive, case.id)))
            )
            sizes[case.id] = {(each.field.width, each.field.height) for each in case.fields}
        if kept and not profile.references:
            changed = replace(changed, image_size=profile.image_size or _one_size(changed, sizes))
        changed = put_next_version(archive, profile, changed if kept else profile)
    except BaseException:
        for case_id in kept:
            archive.bin(case_id)
        raise
    return AddedFolder(profile=changed, added=len(kept), refused=tuple(refused))


def _reference(
    case: Case, fields: Sequence[OutlinedField], profile: Profile, malignant: bool
) -> Reference:
    """The fields of a case measured at the profile's scale, or InputError if they cannot serve."""
    if case.synthetic:
        raise InputError("A synthetic sample says nothing about a microscope")
    if case.details.specimen is not Specimen.BREAST:
        raise InputError("A lymph node cannot be a reference for aspirates of the breast")
    if why := prepared_otherwise(case, profile):
        raise InputError(explain(why).removesuffix("."))
    sample = sample_of(case, fields)
    if sample.unfinished:
        raise InputError(explain(sample.unfinished).removesuffix("."))
    fields = sample.fields
    if cause := not_a_smear([each for each in fields if each.nuclei]):
        raise InputError(cause)
    for outlined in fields:
        if cause := contradiction(outlined.field, profile):
            raise InputError(f"{outlined.field.name}: {cause}")
        if misplaced(outlined.field, outlined.nuclei):
            raise InputError(f"Most of the outlines on {outlined.field.name} do not lie on nuclei")
    fields = [
        at_scale(each, replace(each.field, cohort_px_per_px=profile.cohort_px_per_px))
        for each in fields
    ]
    features, looks = counted_features(fields), list(appearances(fields).values())
    if len(features) < FEWEST_NUCLEI or not looks:
        raise InputError(
            f"A reference needs {FEWEST_NUCLEI} nuclei that count, and this has {len(features)}"
        )
    values = case_values(features, picked_among(case, fields))
    *statistics, largest_area = (float(f"{value:.5g}") for value in values)
    return Reference(
        case_id=case.id,
        fingerprints=fingerprints(fields),
        nuclei=len(features),
        statistics=tuple(statistics),
        largest_area=largest_area,
        malignant=malignant,
        patient=token_hex(8),
        appearance=Appearance(*np.median(looks, axis=0).tolist()),
        selection=selection_of(fields),
        reviewed=case.reviewed,
    )


def _require_alike(case: Case, profile: Profile) -> None:
    """Raise InputError if a fitted profile's references are all of another light, stain or focus.

    One such reference would let the profile judge every picture like it.
    """
    used = in_use(profile.references, usual_selection(profile.references))
    if basis_of(used, profile.name).classifier and (
        why := unlike_field(_fields_for(case, profile), used, profile.name, any_size=True)
    ):
        raise InputError(
            f"{explain(why)} If they are, choose Laboratory > Use this case as a reference"
        )


def _revision(archive: Archive, case_id: str) -> str:
    return "".join(entry.revision for entry in archive.entries([case_id]))


def _joined(profile: Profile, reference: Reference) -> Profile:
    for each in profile.references:
        if not set(each.fingerprints).isdisjoint(reference.fingerprints):
            other = "malignant" if each.malignant else "benign"
            conflict = f", but as {other}; remove case {short_id(each.case_id)} if that is wrong"
            raise InputError(
                "The profile already has a case with this picture"
                + conflict * (each.malignant != reference.malignant)
            )
    return replace(profile, references=(*profile.references, reference))


def _fields_for(case: Case, profile: Profile) -> list[OutlinedField]:
    """The fields that are under this profile, or under none.

    Of a case with both a scan's groups and picked fields, the kind that most references have.
    """
    names = {
        each: own.name if (own := case.profile_of(each)) else profile.name for each in case.fields
    }
    fields = [each for each, name in names.items() if name == profile.name]
    if names and not fields and not case.synthetic:
        other = next(iter(names.values()))
        raise InputError(f"The case is from the microscope of another profile, {other}")
    scanned = 2 * sum(map(from_a_scan, profile.references)) >= len(profile.references)
    return [each for each in fields if is_scanned(each) == scanned] or fields


def _detected_anew(archive: Archive, stored: StoredCase) -> Case:
    """The case with today's detections in place of an earlier detector's. A draft keeps them."""
    case = stored.case
    for each in stored.case.fields:
        untouched = (n for n in each.nuclei if n.source is Source.DETECTED and not n.edited)
        if any(nucleus.selection_version != SELECTION_VERSION for nucleus in untouched):
            nuclei = reconcile(each.nuclei, detect(each.field), deleted=each.deleted)
            case = case.with_nuclei(each.id, measured(each.field, nuclei))
    if case is not stored.case and stored.status is Status.DRAFT:
        archive.save(stored.case, case)
    return case


def _with_scale(
    profile: Profile, cases: Sequence[Sequence[OutlinedField]], malignant: bool
) -> Profile:
    """A profile that has no scale, with the microns that most of these cases state.

    Failing those, it takes the scale at which their nuclei are as large as the cohort's of their
    class. The model does not depend on it: it only lets the snake work at its usual size.
    """
    if profile.cohort_px_per_px or profile.references:
        return profile
    scales = [own_scale(fields[0].field) for fields in cases if fields]
    stated = [scale for scale, source in scales if scale and source != FROM_RED_CELLS]
    if 2 * len(stated) > len(cases):
        um_per_px = median_low(stated)
        return replace(profile, um_per_px=um_per_px, cohort_px_per_px=nominal_scale(um_per_px))
    radii_px = [
        np.mean(features[:, _RADIUS]) / (each.field.cohort_px_per_px or 1)
        for fields in cases
        for each in fields
        if len(features := counted_features([each]))
    ]
    cohort = diagnostic_cohort()
    usual = np.median(cohort.statistics[cohort.malignant == malignant, _RADIUS])
    return replace(
        profile, cohort_px_per_px=float(usual / np.median(radii_px)) if radii_px else 1.0
    )


def _readable(entries: Sequence[CaseFiles], profile: Profile) -> Iterator[Sequence[OutlinedField]]:
    """The fields of the first few cases. One that cannot be read is refused in its own turn."""
    for entry in islice(entries, _FIRST_LOOK):
        with suppress(InputError):
            yield _read(entry, profile).fields


def _read(entry: CaseFiles, profile: Profile) -> Case:
    return outlined_case(open_fields(entry.paths, profile=profile), profile=profile)


def _set_up_details(diagnosis: Confirmed, profile: Profile) -> Details:
    return Details(notes=f"Confirmed {diagnosis}, added to the profile {profile.name}.")


def _bin_leftovers(archive: Archive, case: Case, profile: Profile) -> None:
    """Bin the drafts of this case that an earlier set-up left, which validation would count again.

    It may have been killed, or have had the two folders the wrong way round.
    """
    untouched = [_set_up_details(diagnosis, profile) for diagnosis in Confirmed]
    for entry in cases_with_picture(archive, case.fields[0].field):
        left = entry.status is Status.DRAFT and entry.case_id not in profile.case_ids
        if left and archive.details(entry.case_id) in untouched:
            archive.bin(entry.case_id)


def _one_size(profile: Profile, sizes: dict[str, set[tuple[int, int]]]) -> tuple[int, int] | None:
    """The size that the pictures of all the references in use have, if there are enough to tell."""
    used = in_use(profile.references, usual_selection(profile.references))
    seen = {size for each in used for size in sizes[each.case_id]}
    return seen.pop() if len(seen) == 1 and len(used) >= _FEWEST_FOR_SIZE else None
