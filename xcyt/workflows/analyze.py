"""From picture files to an assessed case, and the edits that change a case's scale."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from xcyt.assessment import Assessment, assess
from xcyt.assessment.model import Model
from xcyt.assessment.sampling import is_scanned
from xcyt.case import Case, Confirmation, Details, Findings, OutlinedField, Specimen
from xcyt.diagnosis.profile import SYNTHETIC, TYPED, Profile, calibrated
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.reader import read_field, read_fields
from xcyt.imaging.slide import Slide, is_slide
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.detection.zoom import likely_zooms
from xcyt.nuclei.geometry import as_outline
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source
from xcyt.nuclei.outline_checks import counted_once
from xcyt.nuclei.repeats import CountedNuclei, counted_again, without_repeats
from xcyt.nuclei.snake import refine
from xcyt.progress import Progress
from xcyt.statistics.labels import yes_or_no

if TYPE_CHECKING:
    from xcyt.workflows.scan import SampledField

Outlines = Sequence[Nucleus | ArrayLike]
_NO_FINDINGS = Findings()
_ONE_FIELD_PX = 1024
"""A slide with no longer side is taken whole."""


def stated_findings(
    *,
    confirmed: str | None,
    cancer_confirmed: bool,
    er: bool | str | None,
    pr: bool | str | None,
    **numbers: Any,
) -> Findings:
    """`Findings` from a command's options, where receptors and what is confirmed may be words.

    Raises:
        InputError: A word is not known, or a number is impossible.
    """

    def positive(name: str, given: bool | str | None) -> bool | None:
        said = None if given is None else yes_or_no(str(given))
        if said is None and given is not None:
            raise InputError(f'{name} is "{given}", and must be positive or negative')
        return said

    kind = re.sub("[ _]", "-", (confirmed or ("cancer" if cancer_confirmed else "nothing")).lower())
    if kind not in list(Confirmation):
        raise InputError(f'"{confirmed}" cannot be confirmed: say in-situ, invasive or spread')
    return Findings(
        confirmed=Confirmation(kind), er=positive("ER", er), pr=positive("PR", pr), **numbers
    )


def stated_specimen(words: str) -> Specimen:
    """The specimen that a command's option names, or InputError."""
    name = re.sub("[-_]", " ", words.lower())
    if name not in list(Specimen):
        raise InputError(f'"{words}" is not a specimen: say breast or axillary-node')
    return Specimen(name)


def analyze(
    fields: Sequence[Field | SampledField],
    outlines: Sequence[Outlines | None] | None = None,
    *,
    profile: Profile | Sequence[Profile | None] | None = None,
    as_drawn: bool = False,
    findings: Findings = _NO_FINDINGS,
    specimen: Specimen = Specimen.BREAST,
    model: Model | None = None,
) -> tuple[Case, Assessment]:
    """The `outlined_case` with the clinician's findings, and its assessment."""
    case = replace(
        outlined_case(fields, outlines, profile=profile, as_drawn=as_drawn),
        findings=findings,
        details=Details(specimen=specimen),
    )
    return case, assess(case, model)


def outlined_case(
    fields: Sequence[Field | SampledField],
    outlines: Sequence[Outlines | None] | None = None,
    *,
    profile: Profile | Sequence[Profile | None] | None = None,
    as_drawn: bool = False,
) -> Case:
    """Outline and measure the fields of one case.

    Args:
        fields: One that a scan chose brings its nuclei, and its slide, with it.
        outlines: For each field, its rough outlines; where there are none, nuclei are detected.
        profile: One for all the fields, or one for each. None leaves only their own microns.
        as_drawn: Leaves given outlines as they are. The measuring protocol runs either way.

    Raises:
        InputError: A field contradicts the profile, or an outline is not one.
    """
    if outlines is not None and len(outlines) != len(fields):
        raise InputError(f"there are {len(fields)} pictures but {len(outlines)} sets of outlines")
    profiles = profile if isinstance(profile, Sequence) else [profile] * max(len(fields), 1)
    case = Case(profile=next(iter(profiles), None))
    earlier: list[CountedNuclei] = []
    for field, given, own in zip(fields, outlines or [None] * len(fields), profiles, strict=False):
        if not isinstance(field, Field):
            if given is not None:
                raise InputError(f"{field.slide.name}: a scan finds its own outlines")
            case = _with_sampled(case, field, own)
            continue
        field = calibrated(field, own or _profile_with(case, field))
        nuclei = counted_once(_nuclei(field, given, as_drawn=as_drawn))
        case = with_field(case, field, without_repeats(field, nuclei, earlier), own)
        earlier.append(CountedNuclei(field, case.fields[-1].nuclei))
    return case


def _with_sampled(case: Case, sampled: SampledField, own: Profile | None) -> Case:
    slide = sampled.slide
    if slide not in case.slides:
        if twin := next((each for each in case.slides if each.key == slide.key), None):
            raise InputError(f"{slide.path} is the same slide as {twin.path}")
        case = replace(case, slides=(*case.slides, slide))
    case = with_field(case, sampled.field, sampled.nuclei, own)
    return case.with_outlined(replace(case.fields[-1], slide=slide.key))


def with_field(
    case: Case, field: Field, nuclei: Sequence[Nucleus] = (), own: Profile | None = None
) -> Case:
    """The case with one more field, calibrated and measured, under its `own` profile if it has one.

    Raises:
        InputError: The field contradicts the case's profile, or only one of them is synthetic.
    """
    profile = _profile_with(case, field)
    own = None if own == profile or field.synthetic else own
    added = at_scale(
        OutlinedField(field=field, nuclei=tuple(nuclei), profile=own),
        calibrated(field, own or profile),
    )
    return replace(case, profile=profile).with_fields((*case.fields, added))


def with_new_field(case: Case, field: Field) -> Case:
    """As `with_field`, but raises InputError for a picture that the case has already."""
    for outlined in case.fields:
        if field.region is None and np.array_equal(outlined.field.pixels, field.pixels):
            raise InputError(
                f"{field.name} is the same picture as the field {outlined.field.name}, so its "
                "nuclei would count twice."
            )
    return with_field(case, field)


def new_to_case(case: Case, field_id: str, nuclei: Sequence[Nucleus]) -> list[Nucleus]:
    """Nuclei for one of the case's fields, with each excluded that another field counts."""
    others = [CountedNuclei(each.field, each.nuclei) for each in case.fields if each.id != field_id]
    return without_repeats(case.outlined(field_id).field, nuclei, others)


def without_field(case: Case, field_id: str) -> Case:
    """The case less a field. A nucleus that counted there now counts in any other that shows it."""
    gone = case.outlined(field_id)
    fields = [each for each in case.fields if each is not gone]
    counted = cache(lambda each: CountedNuclei(each.field, each.nuclei))
    for at, outlined in enumerate(fields):
        if any(each.excluded is Exclusion.REPEATED for each in outlined.nuclei):
            others = (counted(each) for each in fields if each is not outlined)
            nuclei = counted_again(outlined.field, outlined.nuclei, counted(gone), others)
            fields[at] = outlined.with_nuclei(nuclei)
    return case.with_fields(tuple(fields))


def with_profile(case: Case, profile: Profile | None) -> Case:
    """The case under another profile, measured again if its scale changes.

    A synthetic case keeps the samples' own, and a field that has its own profile keeps that.

    Raises:
        InputError: One of its fields contradicts the profile.
    """
    if case.synthetic:
        profile = SYNTHETIC
    fields = tuple(
        at_scale(each, calibrated(each.field, each.profile or profile)) for each in case.fields
    )
    return replace(case, profile=profile, fields=fields)


def with_field_profile(case: Case, field_id: str, profile: Profile | None) -> Case:
    """The case with one field under a profile of its own; with None, under the case's again.

    Raises:
        InputError: The field contradicts the profile.
    """
    own = None if profile and case.profile and profile.name == case.profile.name else profile
    outlined = replace(case.outlined(field_id), profile=own)
    return _with_calibrated(case, outlined, calibrated(outlined.field, own or case.profile))


def with_scale(case: Case, field_id: str, um_per_px: float | None, *, source: str = "") -> Case:
    """The case with one field's own scale set, or made unknown.

    Args:
        source: Where the scale came from, if it was not typed.

    Raises:
        InputError: The scale contradicts the case's profile.
    """
    outlined = case.outlined(field_id)
    bare, profile = (
        replace(outlined.field, um_per_px=None, scale_source="", overruled_um_per_px=None),
        case.profile_of(outlined),
    )
    field = calibrated(bare, profile, um_per_px=um_per_px, source=source or TYPED)
    return _with_calibrated(case, outlined, field)


def detected_at_scale(before: Case, after: Case) -> Case:
    """`after`, with nuclei found anew in each field whose scale differs from `before`.

    What is found depends on the scale, and a profile's references were found at its own. Outlines
    that a person has reviewed or touched stay, as do a scan's.
    """
    for old, new in zip(before.fields, after.fields, strict=True):
        found = all(each.source is Source.DETECTED and not each.edited for each in new.nuclei)
        untouched = found and new.nuclei and not (after.reviewed or new.deleted or is_scanned(new))
        if untouched and likely_zooms(old.field) != likely_zooms(new.field):
            nuclei = measured(new.field, new_to_case(after, new.id, detect(new.field)))
            after = after.with_nuclei(new.id, nuclei)
    return after


def _with_calibrated(case: Case, outlined: OutlinedField, field: Field) -> Case:
    """No outline moves, so a review of them stands."""
    return replace(case.with_outlined(at_scale(outlined, field)), reviewed=case.reviewed)


def _profile_with(case: Case, field: Field) -> Profile | None:
    """The case's profile once the field has joined it."""
    if case.fields and case.synthetic != field.synthetic:
        raise InputError(
            f"{field.name or 'The picture'}: synthetic samples and real pictures cannot be fields "
            "of one case"
        )
    if field.synthetic:
        return SYNTHETIC
    return None if case.profile == SYNTHETIC else case.profile


def at_scale(outlined: OutlinedField, field: Field) -> OutlinedField:
    """The outlines on the field as it is now calibrated; itself if nothing changes."""
    nuclei = outlined.nuclei
    if field.cohort_px_per_px != outlined.field.cohort_px_per_px:
        nuclei = tuple(replace(nucleus, features=None) for nucleus in nuclei)
    nuclei = measured(field, nuclei)
    if field is outlined.field and nuclei == outlined.nuclei:
        return outlined
    return replace(outlined, field=field, nuclei=nuclei)


def _nuclei(field: Field, given: Outlines | None, *, as_drawn: bool) -> list[Nucleus]:
    if given is None:
        return detect(field)
    nuclei = [
        each if isinstance(each, Nucleus) else Nucleus(outline=as_outline(each)) for each in given
    ]
    rough = [nucleus.outline for nucleus in nuclei]
    pairs = zip(nuclei, rough if as_drawn else refine(field, rough), strict=True)
    return [replace(nucleus, outline=outline, features=None) for nucleus, outline in pairs]


def open_field(
    path: str | Path, *, profile: Profile | None = None, um_per_px: float | None = None
) -> Field:
    """A picture, or all of a small slide."""
    field = read_field(path, bit_depth=profile.bit_depth if profile else None)
    return calibrated(field, profile, um_per_px=um_per_px)


def open_fields(
    paths: Iterable[str | Path],
    *,
    profile: Profile | None = None,
    um_per_px: float | None = None,
    progress: Progress | None = None,
) -> list[Field | SampledField]:
    """Every scene of each file as a field, and the sample of each slide's scan.

    `imaging.folder.case_files` says which of a case's files to give. `progress` follows the scan
    of each slide.
    """
    fields: list[Field | SampledField] = []
    for path in paths:
        slide = Slide(path) if is_slide(path) else None
        if slide and max(slide.width, slide.height) > _ONE_FIELD_PX:
            from xcyt.workflows.scan import sample_fields, scan_slide

            scan = scan_slide(slide, profile=profile, um_per_px=um_per_px, progress=progress)
            fields += (
                replace(each, field=calibrated(each.field, profile, um_per_px=um_per_px))
                for each in sample_fields(slide, scan)
            )
        else:
            read = read_fields(path, bit_depth=profile.bit_depth if profile else None)
            fields += (calibrated(field, profile, um_per_px=um_per_px) for field in read)
    return fields
