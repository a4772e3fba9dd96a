"""Writes and reads the versions of a case: the working one, and each that was signed."""

import sqlite3
from collections.abc import Callable
from functools import cache, partial
from secrets import token_hex

import numpy as np

from xcyt.archive.case_record import Content, case_from, content_of, outlines_of
from xcyt.archive.case_rows import update_row
from xcyt.archive.encoding import (
    checked,
    document_json,
    from_json,
    json_of,
    keep_document,
    pack,
    pack_nucleus,
    read_document,
    unpack,
    unpack_nuclei,
    with_checksum,
    with_members,
)
from xcyt.archive.errors import UnreadableError
from xcyt.archive.images import Images
from xcyt.archive.signature import Letterhead, Signature
from xcyt.archive.worklist import listed_columns, patient_key
from xcyt.arrays import Pixels
from xcyt.assessment.model import Model
from xcyt.assessment.result import Assessment
from xcyt.case import Case
from xcyt.diagnosis.profile import Profile

WORKING = 0


def write_working(db: sqlite3.Connection, images: Images, before: Case | None, after: Case) -> str:
    """Turn the working version from `before` into `after`, and return the new revision.

    An edit shares every nucleus that it did not touch, so only the other objects are written.
    """
    old_keys = _nucleus_keys(_row(db, after.id, WORKING)) if before else []
    key_of = dict(zip(map(id, outlines_of(before) if before else []), old_keys, strict=True))
    nuclei = outlines_of(after)
    added = {id(nucleus): nucleus for nucleus in nuclei if id(nucleus) not in key_of}
    first_key = db.execute("SELECT coalesce(max(key), 0) + 1 FROM nuclei").fetchone()[0]
    key_of.update({identity: first_key + offset for offset, identity in enumerate(added)})
    db.executemany(
        "INSERT INTO nuclei VALUES (?, ?, ?)",
        ((key_of[identity], after.id, pack_nucleus(new)) for identity, new in added.items()),
    )
    keys = [key_of[id(nucleus)] for nucleus in nuclei]
    digests = [images.keep(outlined.field.pixels) for outlined in after.fields]
    content = content_of(after, digests, partial(keep_document, db))
    db.execute(
        "REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            after.id,
            WORKING,
            patient_key(after.details.patient_id),
            " ".join(field.image for field in content.fields),
            keep_document(db, after.profile) if after.profile else None,
            pack(content),
            with_checksum(np.array(keys, "<i8").tobytes()),
        ),
    )
    _drop_unsigned_nuclei(db, after.id, set(old_keys).difference(keys))
    return _revise(db, after.id, content)


def revert(db: sqlite3.Connection, case_id: str) -> None:
    """Make the latest signed version the working one again."""
    old_keys = _nucleus_keys(_row(db, case_id, WORKING))
    _copy(db, case_id, latest_signed(db, case_id), WORKING)
    _drop_unsigned_nuclei(db, case_id, set(old_keys))
    _revise(db, case_id, read_content(db, case_id, WORKING))


def read_case(
    db: sqlite3.Connection, pixels: Callable[[str], Pixels], case_id: str, number: int
) -> Case:
    row = _row(db, case_id, number)
    records = dict(db.execute("SELECT key, record FROM nuclei WHERE case_id = ?", (case_id,)))
    profiles = cache(partial(read_document, db, Profile))
    return case_from(
        unpack(Content, row["content"]),
        case_id=case_id,
        nuclei=unpack_nuclei(map(records.get, _nucleus_keys(row))),
        profile=profiles(row["profile"]) if row["profile"] else None,
        pixels=pixels,
        profiles=profiles,
    )


def read_content(db: sqlite3.Connection, case_id: str, number: int) -> Content:
    return unpack(Content, _row(db, case_id, number)["content"])


def latest_signed(db: sqlite3.Connection, case_id: str) -> int:
    """The number of the latest signed version; 0 if there is none."""
    query = "SELECT coalesce(max(number), 0) FROM signatures WHERE case_id = ?"
    return int(db.execute(query, (case_id,)).fetchone()[0])


def freeze(db: sqlite3.Connection, case_id: str, signature: Signature) -> None:
    """Keep the working version for good, under a signature."""
    _copy(db, case_id, WORKING, signature.version)
    write_signature(db, case_id, signature)


def write_signature(db: sqlite3.Connection, case_id: str, signature: Signature) -> None:
    """The model and the letterhead are the same in thousands of signatures, so are kept apart."""
    db.execute(
        "REPLACE INTO signatures VALUES (?, ?, ?, ?, ?, ?)",
        (
            case_id,
            signature.version,
            keep_document(db, signature.assessment.model),
            keep_document(db, signature.letterhead),
            pack(signature, without=("assessment", "letterhead")),
            pack(signature.assessment, without=("model",)),
        ),
    )


def read_signature(db: sqlite3.Connection, case_id: str, number: int) -> Signature:
    query = "SELECT * FROM signatures WHERE case_id = ? AND number = ?"
    row = db.execute(query, (case_id, number)).fetchone()
    if row is None:
        raise UnreadableError("a signature is missing")
    model = document_json(db, Model, row["model"])
    whole = with_members(
        json_of(Signature, row["signature"]),
        assessment=with_members(json_of(Assessment, row["assessment"]), model=model),
        letterhead=document_json(db, Letterhead, row["letterhead"]),
    )
    return from_json(Signature, whole)


def images_in_use(db: sqlite3.Connection) -> set[str]:
    rows = db.execute("SELECT images FROM versions")
    return {digest for row in rows for digest in row["images"].split()}


def _copy(db: sqlite3.Connection, case_id: str, source: int, target: int) -> None:
    db.execute(
        """REPLACE INTO versions SELECT case_id, ?, patient_key, images, profile, content,
        nucleus_keys FROM versions WHERE case_id = ? AND number = ?""",
        (target, case_id, source),
    )


def _revise(db: sqlite3.Connection, case_id: str, content: Content) -> str:
    # Random, not counted: a restored backup could repeat a count.
    revision = token_hex(8)
    update_row(db, case_id, revision=revision, **listed_columns(content))
    return revision


def _drop_unsigned_nuclei(db: sqlite3.Connection, case_id: str, keys: set[int]) -> None:
    query = "SELECT nucleus_keys FROM versions WHERE case_id = ? AND number != ?"
    unsigned = keys.difference(*map(_nucleus_keys, db.execute(query, (case_id, WORKING))))
    db.executemany("DELETE FROM nuclei WHERE key = ?", ((key,) for key in unsigned))


def _row(db: sqlite3.Connection, case_id: str, number: int) -> sqlite3.Row:
    query = "SELECT * FROM versions WHERE case_id = ? AND number = ?"
    row: sqlite3.Row | None = db.execute(query, (case_id, number)).fetchone()
    if row is None:
        raise UnreadableError("a version of a case is missing")
    return row


def _nucleus_keys(row: sqlite3.Row) -> list[int]:
    keys: list[int] = np.frombuffer(checked(row["nucleus_keys"]), "<i8").tolist()
    return keys
