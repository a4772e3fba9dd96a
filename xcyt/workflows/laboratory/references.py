"""Adds confirmed cases to a profile, from the archive or from a folder, and refits it."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np

from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.store import Archive
from xcyt.assessment import FEWEST_NUCLEI
from xcyt.assessment.references import FEWEST_REFERENCES, check_profile_references
from xcyt.case import Case, Details
from xcyt.diagnosis.link import benign_logs
from xcyt.diagnosis.profile import Profile, Reference, contradiction, fingerprint, own_scale
from xcyt.errors import InputError
from xcyt.imaging.folder import CaseFiles, cases_in
from xcyt.imaging.suitability import unsuitable
from xcyt.progress import Progress
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.from_nuclei import counted_features, summarise
from xcyt.workflows.analyze import analyze, at_scale, open_fields
from xcyt.workflows.laboratory.profiles import succeed

_RADIUS = STATISTICS.index("mean_radius")
_NEAR_ENOUGH = 0.03
"""An error in scale that is left to the link, being too small to change what the snake does."""
_MOST_PASSES = 3

MOST_CASES = 500
"""From one folder. Past about 40, further references change nothing that shows."""
_FIRST_LOOK = 7


def fitted(
    profile: Profile,
    load: Callable[[str], Case],
    *,
    references: Sequence[str],
    cancers: Sequence[str] = (),
    progress: Progress | None = None,
) -> Profile:
    """The profile resting on these cases as they now stand, all measured at its best scale.

    Args:
        load: Gives a case by its id. Only one case's pictures are held at a time.
        references: Confirmed benign. Any case with too few nuclei is dropped.
    """

    def measured(case_ids: Sequence[str], scale: float) -> tuple[Reference, ...]:
        found = []
        for done, case_id in enumerate(case_ids):
            if progress:
                progress(done, len(case_ids))
            found.append(as_reference(load(case_id), scale))
        return tuple(filter(None, found))

    scale = profile.cohort_px_per_px or 1.0
    benign = measured(references, scale)
    for _ in range(_MOST_PASSES):
        link = check_profile_references(benign, ()).link
        if link is None or abs(link.shift[_RADIUS]) < _NEAR_ENOUGH:
            break
        scale *= math.exp(link.shift[_RADIUS])
        benign = measured(references, scale)
    return replace(
        profile, cohort_px_per_px=scale, references=benign, cancers=measured(cancers, scale)
    )


def as_reference(case: Case, scale: float) -> Reference | None:
    """A case measured at `scale` cohort pixels a pixel; None if too few of its nuclei count."""
    features = counted_features(
        at_scale(each, replace(each.field, cohort_px_per_px=scale)) for each in case.fields
    )
    if len(features) < FEWEST_NUCLEI:
        return None
    return Reference(
        case_id=case.id,
        fingerprints=tuple(fingerprint(each.field) for each in case.fields),
        nuclei=len(features),
        statistics=tuple(float(f"{value:.6g}") for value in summarise(features)),
    )


def rough_scale(references: Iterable[Reference], scale: float) -> float:
    """The scale that brings the middle one of some benign cases, measured at `scale`, to size."""
    radius = np.median([reference.statistics[_RADIUS] for reference in references])
    return scale * float(np.exp(benign_logs()[0][_RADIUS]) / radius)


@dataclass(frozen=True, kw_only=True)
class Enrolment:
    """A profile after a folder was added, and a line for each case that could not be used."""

    profile: Profile
    added: int
    refused: tuple[str, ...]


def add_cases(
    archive: Archive, profile: Profile, case_ids: Sequence[str], *, progress: Progress | None = None
) -> Profile:
    """The next version, with each confirmed-benign case as a reference and each cancer as a check.

    With no ids, its cases are measured again as their outlines now stand.

    Raises:
        InputError: A case cannot serve; the profile is unchanged.
    """
    added: dict[Confirmed, list[str]] = {diagnosis: [] for diagnosis in Confirmed}
    pictures = _pictures(profile)
    for case_id in dict.fromkeys(case_ids):
        stored = archive.load(case_id)
        case, diagnosis = stored.case, stored.follow_up.diagnosis
        if diagnosis is None:
            raise InputError("Record the case's confirmed diagnosis in its follow-up first")
        if not stored.status.in_force:
            raise InputError(f"A case that is {stored.status} cannot be a reference")
        if case.profile and case.profile.name != profile.name:
            raise InputError(
                f"The case is from the microscope of another profile, {case.profile.name}"
            )
        if case_id not in profile.case_ids:
            _admit(case, profile, pictures)
            added[diagnosis].append(case_id)
    return succeed(archive, profile, _refitted(archive, profile, added, progress))


def remove_cases(archive: Archive, profile: Profile, case_ids: Collection[str]) -> Profile:
    """The next version, without these references or checks. The cases stay in the archive."""
    if not set(case_ids) <= set(profile.case_ids):
        raise InputError(f"the profile {profile.name} does not rest on that case")
    return succeed(archive, profile, profile.without(case_ids))


def add_folder(
    archive: Archive,
    profile: Profile,
    folder: Path,
    diagnosis: Confirmed,
    *,
    progress: Progress | None = None,
) -> Enrolment:
    """Find the nuclei in each picture, or subfolder, and add it as one confirmed case.

    Each is kept as a draft, so that its outlines can be reviewed and measured again. If the work
    is cancelled or fails, those drafts go to the bin and the profile is unchanged.
    """
    entries, passed_over = cases_in(folder)
    if len(entries) > MOST_CASES:
        raise InputError(f"{folder}: it holds {len(entries):,} cases; choose at most {MOST_CASES}")
    report = progress or (lambda *_: None)
    report(0, len(entries))
    working = profile
    if not profile.references and diagnosis is Confirmed.BENIGN:
        working = _after_first_look(profile, entries)
    pictures = _pictures(profile)
    refused = [*passed_over, *(f"{e.name}/{name}" for e in entries for name in e.passed_over)]
    kept, sizes = [], dict[str, set[tuple[int, int]]]()
    try:
        for done, entry in enumerate(entries):
            report(done, len(entries) + 1)
            try:
                case = _read(entry, working)
                _admit(case, working, pictures)
            except InputError as error:
                refused.append(_refusal(entry, error))
                continue
            notes = f"Confirmed {diagnosis}, added to the profile {profile.name}."
            archive.add(replace(case, details=Details(notes=notes)))
            kept.append(case.id)
            archive.set_follow_up(case.id, FollowUp(diagnosis=diagnosis))
            sizes[case.id] = {(each.field.width, each.field.height) for each in case.fields}
        if not kept:
            return Enrolment(profile=profile, added=0, refused=tuple(refused))
        changed = _refitted(
            archive, working, {diagnosis: kept}, lambda *_: report(len(entries), len(entries) + 1)
        )
        if not profile.references:
            changed = replace(changed, image_size=profile.image_size or _one_size(changed, sizes))
        profile = succeed(archive, profile, changed)
    except BaseException:
        for case_id in kept:
            archive.bin(case_id)
        raise
    return Enrolment(profile=profile, added=len(kept), refused=tuple(refused))


def _after_first_look(profile: Profile, entries: Sequence[CaseFiles]) -> Profile:
    """The profile with the scale that a few cases suggest, at which all are then outlined."""
    scale = profile.cohort_px_per_px or 1.0
    seen: list[Reference] = []
    stated: list[float] = []
    for entry in islice(entries, _FIRST_LOOK):
        try:
            case = _read(entry, profile)
        except InputError:
            continue  # It is read again with the others, and refused then.
        stated += filter(None, [own_scale(case.fields[0].field)[0]])
        seen += filter(None, [as_reference(case, scale)])
    if profile.um_per_px is None and 2 * len(stated) > len(seen):
        profile = replace(profile, um_per_px=median_low(stated))
    return replace(profile, cohort_px_per_px=rough_scale(seen, scale)) if seen else profile


def _read(entry: CaseFiles, profile: Profile) -> Case:
    return analyze(open_fields(entry.paths, profile=profile), profile=profile)[0]


def _admit(case: Case, profile: Profile, pictures: set[str]) -> None:
    """Refuse a case that cannot serve the profile; otherwise note its pictures as used."""
    if case.synthetic:
        raise InputError("A synthetic sample says nothing about a microscope")
    for outlined in case.fields:
        if cause := contradiction(outlined.field, profile):
            raise InputError(f"{outlined.field.name}: {cause}")
        if outlined.nuclei and (cause := unsuitable(outlined.field)):
            raise InputError(cause)
    if (count := len(counted_features(case.fields))) < FEWEST_NUCLEI:
        raise InputError(
            f"A reference needs {FEWEST_NUCLEI} nuclei that count, and this has {count}"
        )
    own = {fingerprint(outlined.field) for outlined in case.fields}
    if not pictures.isdisjoint(own):
        raise InputError("The profile already has a case with this picture")
    pictures |= own


def _refitted(
    archive: Archive, profile: Profile, added: dict[Confirmed, list[str]], progress: Progress | None
) -> Profile:
    benign, cancers = (
        [*(each.case_id for each in held), *added.get(diagnosis, ())]
        for held, diagnosis in (
            (profile.references, Confirmed.BENIGN),
            (profile.cancers, Confirmed.MALIGNANT),
        )
    )
    if not benign and not cancers:
        return profile
    return fitted(
        profile,
        lambda case_id: archive.load(case_id).case,
        references=benign,
        cancers=cancers,
        progress=progress,
    )


def _pictures(profile: Profile) -> set[str]:
    return {key for each in profile.references + profile.cancers for key in each.fingerprints}


def _one_size(profile: Profile, sizes: dict[str, set[tuple[int, int]]]) -> tuple[int, int] | None:
    """The size that all the sound references' pictures have, if there are enough to tell."""
    doubts = check_profile_references(profile.references, ()).doubts
    sound = [each for each, doubt in zip(profile.references, doubts, strict=True) if not doubt]
    seen = {size for each in sound for size in sizes[each.case_id]}
    return seen.pop() if len(seen) == 1 and len(sound) >= FEWEST_REFERENCES else None


def _refusal(entry: CaseFiles, error: InputError) -> str:
    cause = entry.cause(error)
    return cause if cause.startswith(entry.name) else f"{entry.name}: {cause}"
