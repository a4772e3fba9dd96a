"""Writes and reads the versions of a case: the working one, and each that was signed."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import count
from secrets import token_hex

import numpy as np
from sqlalchemy import bindparam, delete, func, select, update

from xcyt.archive.case_as_json import Content, case_from, content_of, outlines_of
from xcyt.archive.cases_table import update_row
from xcyt.archive.database.tables import nuclei, pictures, signatures, versions
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import (
    checked,
    from_json,
    json_of,
    pack,
    pack_nucleus,
    unpack,
    unpack_nuclei,
    with_checksum,
    with_members,
)
from xcyt.archive.errors import UnreadableError
from xcyt.archive.history import next_number
from xcyt.archive.images import Images
from xcyt.archive.keys import patient_key
from xcyt.archive.settings import document_json, keep_document, read_document, withdraw_references
from xcyt.archive.signature import Letterhead, Signature
from xcyt.archive.stored_case import Status
from xcyt.archive.worklist import listed_columns
from xcyt.arrays import Pixels
from xcyt.assessment.model import Model
from xcyt.assessment.result import Assessment
from xcyt.case import Case, Specimen
from xcyt.diagnosis.profile import Profile, fingerprint
from xcyt.nuclei.index import changed_span

WORKING = 0

_LAST_SIGNED_NUCLEUS = select(func.coalesce(func.max(signatures.c.last_nucleus), 0)).where(
    signatures.c.case_id == bindparam("case")
)
_DROP_UNSIGNED_NUCLEI = delete(nuclei).where(
    nuclei.c.case_id == bindparam("case"), nuclei.c.number > _LAST_SIGNED_NUCLEUS.scalar_subquery()
)
_DROP_NUCLEUS = _DROP_UNSIGNED_NUCLEI.where(nuclei.c.number == bindparam("gone"))


def write_working(
    db: Transaction, images: Images, status: Status, before: Case | None, after: Case
) -> str:
    """Turn the working version from `before` into `after`, and return the new revision.

    An edit shares every nucleus and profile that it did not touch, so only the rest is written.
    """
    old = _row(db, after.id, WORKING) if before else None
    old_images = old.images.split() if old else []
    digests = [images.keep(db, each.field.pixels, in_use=old_images) for each in after.fields]
    stored = {} if before is None or old is None else _profile_digests(before, old)

    def keep(profile: Profile) -> str:
        return stored.get(id(profile)) or keep_document(db, profile)

    content = content_of(after, digests, keep)
    keys = _write_nuclei(db, before, nucleus_keys(old) if old else [], after)
    owner = patient_key(after.details.patient_id)
    columns = {
        "patient_key": owner,
        "images": " ".join(digests),
        "profile": keep(after.profile) if after.profile else None,
        "content": pack(content),
        "nucleus_keys": with_checksum(np.array(keys, "<i8").tobytes()),
    }
    if old:
        db.run(update(versions).filter_by(case_id=after.id, number=WORKING), [columns])
    else:
        db.run(versions.insert(), [columns | {"case_id": after.id, "number": WORKING}])
    if digests != old_images or _slide_keys(after) != _slide_keys(before):
        _list_pictures(db, after.id, content, [fingerprint(each.field) for each in after.fields])
    if before and before.details.specimen is Specimen.BREAST is not after.details.specimen:
        withdraw_references(db, [after.id])
    # A report belongs to the patient that it was signed for, whatever an amendment has typed.
    return _revise(
        db, after.id, content, **{"patient_key": owner} if status is Status.DRAFT else {}
    )


def revert(db: Transaction, case_id: str) -> None:
    """Make the latest signed version the working one again."""
    signed = _row(db, case_id, latest_signed(db, case_id))
    content = unpack(Content, signed.content)
    known = dict(
        db.run(select(pictures.c.image, pictures.c.fingerprint).filter_by(case_id=case_id))
    )
    _list_pictures(db, case_id, content, [known.get(each.image, "") for each in content.fields])
    columns = signed._asdict() | {"number": WORKING}
    db.run(update(versions).filter_by(case_id=case_id, number=WORKING).values(columns))
    db.run(_DROP_UNSIGNED_NUCLEI, [{"case": case_id}])
    _revise(db, case_id, content)


def read_cases(
    db: Transaction, images: Images, case_id: str, *numbers: int, held: Iterable[Pixels] = ()
) -> list[Case]:
    """Versions of one case, by number. They share the objects that they have in common.

    Pictures that are `held` already are not read again.
    """
    rows = [_row(db, case_id, number) for number in numbers]
    contents = [unpack(Content, row.content) for row in rows]
    known = {images.digest(pixels): pixels for pixels in held}
    wanted = {field.image for content in contents for field in content.fields} - known.keys()
    with images.decoding(db, wanted) as decoded:
        records = dict(db.run(select(nuclei.c.number, nuclei.c.record).filter_by(case_id=case_id)))
        keys = list({key for row in rows for key in nucleus_keys(row)})
        by_key = dict(zip(keys, unpack_nuclei(map(records.get, keys)), strict=True))
        known |= {digest: decoded(digest) for digest in wanted}
    profiles = cache(partial(read_document, db, Profile))
    return [
        case_from(
            content,
            case_id=case_id,
            nuclei=[by_key[key] for key in nucleus_keys(row)],
            profile=profiles(row.profile) if row.profile else None,
            pixels=known.__getitem__,
            profiles=profiles,
        )
        for row, content in zip(rows, contents, strict=True)
    ]


def read_content(db: Transaction, case_id: str, number: int) -> Content:
    return unpack(Content, _row(db, case_id, number).content)


def latest_signed(db: Transaction, case_id: str) -> int:
    """The number of the latest signed version; 0 if there is none."""
    return next_number(db, signatures, case_id) - 1


def freeze(db: Transaction, case_id: str, signature: Signature) -> None:
    """Keep the working version for good, under a signature."""
    which = {"case_id": case_id, "number": signature.version}
    db.run(versions.insert(), [_row(db, case_id, WORKING)._asdict() | which])
    # The model and the letterhead are the same in thousands of signatures, so are kept apart.
    columns = {
        "model": keep_document(db, signature.assessment.model),
        "letterhead": keep_document(db, signature.letterhead),
        "last_nucleus": next_number(db, nuclei, case_id) - 1,
    }
    db.run(signatures.insert(), [which | columns | signature_records(signature)])


def signature_records(signature: Signature) -> dict[str, bytes | str]:
    diagnosis = signature.assessment.diagnosis
    return {
        "computer_call": diagnosis.call.value if diagnosis else "",
        "signature": pack(signature, without=("assessment", "letterhead")),
        "assessment": pack(signature.assessment, without=("model",)),
    }


def read_signature(db: Transaction, case_id: str, number: int) -> Signature:
    row = db.first(select(signatures).filter_by(case_id=case_id, number=number))
    if row is None:
        raise UnreadableError("a signature is missing")
    model = document_json(db, Model, row.model)
    whole = with_members(
        json_of(Signature, row.signature),
        assessment=with_members(json_of(Assessment, row.assessment), model=model),
        letterhead=document_json(db, Letterhead, row.letterhead),
    )
    return from_json(Signature, whole)


def images_in_use(db: Transaction) -> set[str]:
    """The digests that any version has. It reads format 1's tables too."""
    return {digest for row in db.column(select(versions.c.images)) for digest in row.split()}


def nucleus_keys(version: Row) -> list[int]:
    keys: list[int] = np.frombuffer(checked(version.nucleus_keys), "<i8").tolist()
    return keys


def _write_nuclei(db: Transaction, before: Case | None, old: list[int], after: Case) -> list[int]:
    """Add and delete the rows in which the two differ, and return the keys of `after`'s."""
    earlier, outlines = outlines_of(before) if before else [], outlines_of(after)
    if len(earlier) != len(old):
        raise UnreadableError("a case's list of nuclei is not whole")
    gone, come = changed_span(earlier, outlines)
    key_of = dict(zip(map(id, earlier[gone]), old[gone], strict=True))
    if added := {id(each): each for each in outlines[come] if id(each) not in key_of}:
        key_of.update(zip(added, count(next_number(db, nuclei, after.id)), strict=False))
        db.add_many(
            nuclei, [(after.id, key_of[each], pack_nucleus(new)) for each, new in added.items()]
        )
    keys = old.copy()
    keys[gone] = [key_of[id(each)] for each in outlines[come]]
    if dropped := set(old[gone]).difference(keys):
        db.run(_DROP_NUCLEUS, [{"case": after.id, "gone": key} for key in dropped])
    return keys


def _profile_digests(case: Case, version: Row) -> dict[int, str | None]:
    """By identity, the digests under which a stored version's profiles are kept."""
    digests = {id(case.profile): version.profile}
    if any(outlined.profile for outlined in case.fields):
        fields = zip(case.fields, unpack(Content, version.content).fields, strict=True)
        digests |= {id(outlined.profile): stored.profile for outlined, stored in fields}
    return digests


def _slide_keys(case: Case | Content | None) -> list[str]:
    return [slide.key for slide in case.slides] if case else []


def _list_pictures(
    db: Transaction, case_id: str, content: Content, fingerprints: Sequence[str]
) -> None:
    listed = [*zip((each.image for each in content.fields), fingerprints, strict=True)]
    listed += [("", key) for key in _slide_keys(content)]
    db.run(delete(pictures).filter_by(case_id=case_id))
    rows = [
        {"case_id": case_id, "number": number, "image": image, "fingerprint": key}
        for number, (image, key) in enumerate(listed)
    ]
    db.run(pictures.insert(), rows)


def _revise(db: Transaction, case_id: str, content: Content, **columns: str) -> str:
    # Random, not counted: a restored backup could repeat a count.
    revision = token_hex(8)
    update_row(db, case_id, revision=revision, **listed_columns(content), **columns)
    return revision


def _row(db: Transaction, case_id: str, number: int) -> Row:
    if (row := db.first(select(versions).filter_by(case_id=case_id, number=number))) is None:
        raise UnreadableError("a version of a case is missing")
    return row
