"""Exports and imports one case as a file, with or without the patient's details."""

import dataclasses
import io
from dataclasses import dataclass, replace
from pathlib import Path
from secrets import token_hex

import numpy as np
from PIL import Image

from xcyt.archive import history
from xcyt.archive.burnt_in_text import without_text
from xcyt.archive.case_as_json import (
    Content,
    FieldContent,
    case_from,
    content_of,
    outlines_of,
)
from xcyt.archive.cases_table import row_of
from xcyt.archive.encoding import StoredNucleus, from_json, to_json, upgraded_json
from xcyt.archive.errors import UnreadableError
from xcyt.archive.patients import clash
from xcyt.archive.reporting import records
from xcyt.archive.signature import Opinion
from xcyt.archive.store import Archive, StoredCase
from xcyt.archive.zip_file import add, format_of, reading_bundle, writing_bundle
from xcyt.arrays import Pixels
from xcyt.assessment import assess
from xcyt.assessment.model import Model
from xcyt.assessment.references import fingerprints
from xcyt.assessment.sampling import by_slide, is_scanned, rejected_up_to, unsampled_slides
from xcyt.case import Case, CaseSlide, Details, Narrative, OutlinedField
from xcyt.diagnosis.profile import FROM_RED_CELLS, Profile, Reference, own_scale
from xcyt.errors import InputError
from xcyt.imaging.field import SlideRegion
from xcyt.imaging.reader import field_from_bytes
from xcyt.nuclei.nucleus import Nucleus, Outline
from xcyt.statistics.columns import FEATURES
from xcyt.statistics.grades import GRADE_NAMES

SIDES = ("Left", "Right")
STAINS = ("Papanicolaou", "May-Grünwald-Giemsa", "Diff-Quik", "H&E")
FIXATIONS = ("Alcohol-fixed", "Air-dried", "Liquid-based")

SUFFIX = ".xcytcase"
MOST_PIXELS = 1_000_000_000
_LEAST_SCALE = 1e-4
_KIND = "case file"
_CASE = "case.json"
_THIS_CASE = "this case"
_SENDERS = " (sender's)"


def anonymous(case: Case) -> Case:
    """The case with no date, and no text that was typed, burnt into a picture or a file's name."""
    details = case.details
    kept = Details(
        side=details.side if details.side in SIDES else "",
        stain=details.stain if details.stain in STAINS else "",
        fixation=details.fixation if details.fixation in FIXATIONS else "",
        sex=details.sex,
        specimen=details.specimen,
        examination=details.examination,
        imaging=details.imaging,
    )
    fields = tuple(_nameless(case, outlined, n) for n, outlined in enumerate(case.fields, start=1))
    narrative = Narrative(adequacy=case.narrative.adequacy)
    aged = replace(case, findings=case.known_findings)  # The dates go, and a curve needs the age.
    # That a slide gave no field bars a benign call, wherever the case goes.
    unseen = tuple(CaseSlide(key=token_hex(16), name="a slide") for _ in unsampled_slides(case))
    return replace(aged, details=kept, narrative=narrative, fields=fields, slides=unseen)


def _with_pathless_slides(case: Case) -> Case:
    """A path tells of the sender's folders, and could send the reader's computer to a server."""
    return replace(case, slides=tuple(replace(slide, path="") for slide in case.slides))


def with_unlinked_profiles(case: Case, *, known_as: str) -> Case:
    """The case with profiles that hold no key to any other patient's case or picture.

    A reference that is this very case must stay recognisable, so that it never judges itself.
    """
    own = {*fingerprints(case.fields), *(each.slide for each in case.fields)}

    def is_this_case(reference: Reference) -> bool:
        return reference.case_id == case.id or not own.isdisjoint(reference.fingerprints)

    def unlinked(profile: Profile | None) -> Profile | None:
        if profile is None:
            return None
        # Patients keep their order, which decides the folds that they are held out in.
        patients = sorted({each.patient for each in profile.references})
        ranks = {patient: f"{rank:06}" for rank, patient in enumerate(patients)}
        references = tuple(
            replace(
                each,
                case_id=known_as if is_this_case(each) else f"elsewhere {number}",
                fingerprints=(),
                patient=ranks[each.patient],
                revision="",
            )
            for number, each in enumerate(profile.references, start=1)
        )
        return replace(profile, references=references)

    fields = tuple(replace(each, profile=unlinked(each.profile)) for each in case.fields)
    return replace(case, id=known_as, fields=fields, profile=unlinked(case.profile))


def _nameless(case: Case, outlined: OutlinedField, number: int) -> OutlinedField:
    field = outlined.field
    # A scale's source can quote a file. One that is lent or rough must still be known as such.
    exact = own_scale(field)[0] and field.scale_source != FROM_RED_CELLS
    source = "the sender's file" if exact else field.scale_source
    field = replace(
        field,
        pixels=field.pixels if is_scanned(outlined) else without_text(field.pixels),
        name=f"Field {number}",
        scale_source=source,
        region=_placeless(case, outlined),
    )
    return replace(outlined, field=field, slide="")


def _placeless(case: Case, outlined: OutlinedField) -> SlideRegion | None:
    """All that its assessment needs of a group's place: its rank among those not rejected."""
    region = outlined.field.region
    if not (region and region.rank):
        return None
    rank, out_of = (
        each - rejected_up_to(case, outlined.slide, each)
        for each in (region.rank, region.out_of or 0)
    )
    number = next(n for n, groups in enumerate(by_slide(case.fields), 1) if outlined in groups)
    return replace(region, slide=f"Slide {number}", x=0, y=0, rank=max(rank, 1), out_of=out_of)


@dataclass(frozen=True, kw_only=True)
class CaseFile:
    """The content of `case.json`.

    Attributes:
        opinion: The sender's report in words, if the case was signed.
        referral: The key under which an answer finds the sender's case.
        answers: The `referral` of the file that this case was imported from, if it was.
        replies: The opinions that were given on it since, for that sender.
    """

    content: Content
    nuclei: tuple[StoredNucleus, ...]
    profile: Profile | None
    model: Model
    opinion: str
    field_profiles: dict[str, Profile] = dataclasses.field(default_factory=dict)
    referral: str = ""
    answers: str = ""
    replies: tuple[Opinion, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Imported:
    """The new draft, or the case that the file's opinions were `attached` to."""

    case_id: str
    summary: str
    attached: bool = False


def export_case(archive: Archive, case_id: str, path: Path, *, identifiers: bool) -> str:
    """Write a case with its images, outlines, profile and model.

    Returns:
        A sentence on the pictures in which text was covered; empty if there are none.
    """
    stored = archive.load(case_id)
    case = with_unlinked_profiles(stored.case, known_as=_THIS_CASE)
    case = _with_pathless_slides(case) if identifiers else anonymous(case)
    opinion = ""
    if signature := stored.signed_as_is:
        who = f" by {signature.signer} on {signature.time.date()}" if identifiers else ""
        opinion = f"It was signed as {signature.category}{who}"
        opinion += "." if stored.status.in_force else ", and later voided."
    if identifiers and (addenda := archive.addenda(case_id)):
        # The reader gets a draft, which can have no addenda, so they join its ancillary tests.
        later = (
            f"Addendum by {each.author} on {each.time.date()}: {each.text}" for each in addenda
        )
        tests = "\n".join([case.narrative.ancillary_tests, *later]).strip()
        case = replace(case, narrative=case.narrative.with_texts({"ancillary_tests": tests}))
    with archive.database.reading() as db:
        answers = row_of(db, case_id).referral
    replies = _replies(archive, stored, identifiers=identifiers) if answers else ()
    profiles = [each.profile for each in case.fields if each.profile]
    names = [f"field-{n}.png" for n in range(1, len(case.fields) + 1)]
    content = content_of(case, names, lambda profile: str(profiles.index(profile)))
    file = CaseFile(
        content=content,
        nuclei=tuple(map(_without_id, outlines_of(case))),
        profile=case.profile,
        field_profiles={str(profiles.index(each)): each for each in profiles},
        model=stored.model,
        opinion=opinion,
        referral=records.referral_key(case_id),
        answers=answers,
        replies=replies,
    )
    with archive.home.exporting(path) as temporary, writing_bundle(temporary, _KIND) as bundle:
        add(bundle, _CASE, to_json(file), compress=True)
        for field, outlined in zip(content.fields, case.fields, strict=True):
            png = io.BytesIO()
            Image.fromarray(outlined.field.pixels).save(png, "PNG", compress_level=1)
            add(bundle, field.image, png.getvalue())
    if not archive.database.read_only:
        with archive.database.writing() as db:
            note = "with identifiers" if identifiers else "without identifiers"
            row_of(db, case_id, lock=True)
            history.record(db, case_id, history.Action.EXPORTED, note)
    pairs = zip(stored.case.fields, case.fields, strict=True)
    covered = sum(own.field.pixels is not sent.field.pixels for own, sent in pairs)
    return f"Pictures in which text was covered with grey: {covered:,}." * bool(covered)


def _replies(archive: Archive, stored: StoredCase, *, identifiers: bool) -> tuple[Opinion, ...]:
    """This laboratory's opinions on an imported case. Typed text goes only with identifiers."""
    given = [each for each in archive.opinions(stored.case.id) if not each.from_file]
    if (signed := stored.signed_as_is) and stored.status.in_force:
        comment = stored.case.narrative.conclusion or stored.case.details.notes
        given.append(
            Opinion(
                author=signed.signer,
                account="",
                time=signed.time,
                category=signed.category,
                comment=comment,
            )
        )
    return tuple(replace(each, account="", comment=each.comment * identifiers) for each in given)


def import_case(archive: Archive, path: Path) -> Imported:
    """Add a case file as a new draft, which is assessed with the sender's profile and model.

    A file that answers one exported from this archive adds its opinions to that case instead.
    """
    with reading_bundle(path, _KIND) as bundle:
        data = bundle.read(_CASE)
        file = from_json(CaseFile, data if format_of(bundle) > 1 else upgraded_json(CaseFile, data))
        if attached := _attach_replies(archive, file):
            return attached
        _check_parts(file)
        pngs = [bundle.read(field.image) for field in file.content.fields]
        if sum(map(_pixel_count, pngs)) > MOST_PIXELS:
            raise InputError(f"{path}: its fields hold more than {MOST_PIXELS:,} pixels")
        named = zip(file.content.fields, pngs, strict=True)
        images = {field.image: _pixels(png) for field, png in named}
        case = case_from(
            file.content,
            case_id=_THIS_CASE,
            nuclei=[replace(nucleus, id=token_hex(8)) for nucleus in file.nuclei],
            profile=file.profile,
            pixels=images.__getitem__,
            profiles=file.field_profiles.__getitem__,
        )
        _check_assessable(case, file.model)
    case_id = token_hex(16)
    # The review and the category are the reader's to give afresh.
    case = replace(with_unlinked_profiles(case, known_as=case_id), reviewed=False, category=None)
    fields = tuple(replace(each, profile=_senders(each.profile)) for each in case.fields)
    case = _with_pathless_slides(replace(case, fields=fields, profile=_senders(case.profile)))
    words = ["Imported as a new draft.", file.opinion]
    if clash(archive, case.details):
        notes = f"{case.details.notes}\nThe sender's patient identifier: {case.details.patient_id}"
        case = replace(case, details=replace(case.details, patient_id="", notes=notes.strip()))
        words.append("Its patient identifier is someone else's here, so was moved to the notes.")
    if file.model != archive.models.current():
        words.append(f"It is assessed with the sender's model, {file.model.version}.")
    summary = " ".join(filter(None, words))
    archive.add(case, model=file.model, origin=summary, referral=file.referral)
    return Imported(case_id=case_id, summary=summary)


def _senders(profile: Profile | None) -> Profile | None:
    """Renamed, so that the case never moves to, or joins, a profile here of the same name."""
    if profile is None or profile.built_in:
        return profile
    return replace(profile, name=profile.name.removesuffix(_SENDERS) + _SENDERS)


def _attach_replies(archive: Archive, file: CaseFile) -> Imported | None:
    if not file.replies:
        return None
    with archive.database.writing() as db:
        if (case_id := records.referred_case(db, file.answers)) is None:
            return None
        replies = [replace(each, from_file=True) for each in file.replies]
        new = [each for each in replies if records.add_opinion(db, case_id, each)]
    words = "; ".join(f"{each.category}, by {each.author}" for each in new)
    summary = f"A second opinion is attached to the original case: {words}."
    summary = summary if new else "The original case has this second opinion already."
    return Imported(case_id=case_id, summary=summary, attached=True)


def _check_parts(file: CaseFile) -> None:
    fields = file.content.fields
    counts = [count for field in fields for count in (field.nuclei, field.deleted)]
    distinct = len({field.id for field in fields}) == len(fields)
    if sum(counts) != len(file.nuclei) or min(counts, default=0) < 0 or not distinct:
        raise UnreadableError("its outlines do not match its fields")
    keys = [slide.key for slide in file.content.slides]
    placed = all(field.region and field.slide in keys for field in fields if field.slide)
    if not (placed and all(keys)) or len(set(keys) - {f.id for f in fields}) < len(keys):
        raise UnreadableError("its slides do not match its fields")
    if not all(len(n.outline) >= 3 and np.isfinite(n.outline).all() for n in file.nuclei):
        raise UnreadableError("an outline is not three or more points")
    if any(n.features is not None and {*FEATURES} - n.features.keys() for n in file.nuclei):
        raise UnreadableError("a nucleus lacks some of its features")
    scaled: tuple[FieldContent | Profile, ...] = (
        *fields,
        *filter(None, [file.profile]),
        *file.field_profiles.values(),
    )
    scales = [scale for each in scaled for scale in (each.um_per_px, each.cohort_px_per_px)]
    if not all(scale is None or _LEAST_SCALE < scale < 1 / _LEAST_SCALE for scale in scales):
        raise UnreadableError("a scale is not one that a microscope can have")


def _pixel_count(png: bytes) -> int:
    """From the header alone, so that a picture past the limit is never unpacked."""
    if not png.startswith(b"\x89PNG") or png[12:16] != b"IHDR":
        raise UnreadableError("a field is not a PNG picture")
    return int.from_bytes(png[16:20]) * int.from_bytes(png[20:24])


def _check_assessable(case: Case, model: Model) -> None:
    """Keep out of the archive a case whose parts do not fit together, and which would not open."""
    if len(case.findings.grades) != len(GRADE_NAMES):
        raise UnreadableError("it does not have the nine grades")
    try:
        assess(case, model)
        model.diagnosis.score(model.diagnosis.cases[0])  # The case itself may not need it yet.
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise UnreadableError("its model or its profile does not fit its measurements") from None


def _without_id(nucleus: Nucleus | Outline) -> Nucleus:
    """The id would tie an anonymous file to the sender's case."""
    return replace(nucleus if isinstance(nucleus, Nucleus) else Nucleus(outline=nucleus), id="")


def _pixels(png: bytes) -> Pixels:
    try:
        return field_from_bytes(png, "a field").pixels
    except InputError as error:
        raise UnreadableError(str(error)) from error
