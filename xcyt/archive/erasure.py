"""Removes cases for good: those in the bin, or every trace of a patient."""

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from xcyt.archive import cleanup, settings, versions
from xcyt.archive.database import Database
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.errors import explained
from xcyt.archive.store import Archive
from xcyt.archive.stored import Status
from xcyt.archive.worklist import patient_key
from xcyt.diagnosis.profile import Profile
from xcyt.errors import XcytError
from xcyt.progress import Progress

ERASED = "[erased]"


def empty_bin(archive: Archive, case_ids: Collection[str]) -> int:
    """Delete those of these cases that are still in the bin, and return how many that was."""
    with archive.database.writing() as db:
        rows = db.execute("SELECT id FROM cases WHERE status = ?", (Status.BINNED,))
        binned = {row["id"] for row in rows}.intersection(case_ids)
        _delete(db, binned)
    cleanup.sweep_images(archive.home, archive.database)
    return len(binned)


def is_recorded(archive: Archive, patient_id: str) -> bool:
    """Whether any version of any case has this identifier, in the archive or a kept copy."""
    for path in (archive.home.database, *archive.home.sound_copies()):
        with closing(Database(path)) as database, database.reading() as db:
            if _versions_of(db, patient_key(patient_id)):
                return True
    return False


def erase_patient(
    archive: Archive,
    patient_id: str,
    *,
    case_ids: Collection[str] = (),
    progress: Progress | None = None,
) -> None:
    """Leave nothing of a patient in the archive's folder, signed reports included.

    The patient's cases are those with the identifier, if there is one, and `case_ids`. Kept
    copies that are damaged cannot be searched, so they are deleted whole.
    """
    key = patient_key(patient_id)
    copies = archive.home.sound_copies()
    # As a write, so that a read-only archive refuses before any copy is touched.
    with archive.database.writing() as db:
        doomed = _cases_of(db, key).union(case_ids)
    # The archive itself comes last, so that after a fault the patient is there to erase again.
    for done, path in enumerate(copies):
        if progress:
            progress(done, len(copies) + 1)
        with closing(Database(path)) as copy:
            copy.migrate()
            with copy.writing() as db:
                _erase(db, key, doomed)
            copy.scrub()
    with explained(archive.home.copies):
        for path in archive.home.damaged_copies():
            path.unlink()
    with archive.database.writing() as db:
        _erase(db, key, doomed)
        cleanup.begin_erasure(db)
    try:
        cleanup.finish_erasure(archive.home, archive.database)
    except XcytError as error:
        raise XcytError(
            "The patient's cases are deleted, but traces may remain in the files until Xcyt "
            f"next starts and finishes the erasure. What stopped it: {error}"
        ) from error


def _cases_of(db: sqlite3.Connection, key: str) -> set[str]:
    rows = db.execute("SELECT id FROM cases WHERE patient_key = nullif(?, '')", (key,))
    return {row["id"] for row in rows}


def _versions_of(db: sqlite3.Connection, key: str) -> list[sqlite3.Row]:
    query = "SELECT case_id, number FROM versions WHERE patient_key = nullif(?, '')"
    return db.execute(query, (key,)).fetchall()


def _erase(db: sqlite3.Connection, key: str, case_ids: set[str]) -> None:
    _delete(db, _cases_of(db, key) | case_ids)
    # A remembered folder may have been named for the patient.
    db.execute("DELETE FROM settings WHERE key GLOB '*_folder'")
    for case_id, number in _versions_of(db, key):
        _redact(db, case_id, number)


def _delete(db: sqlite3.Connection, case_ids: set[str]) -> None:
    rows = [(case_id,) for case_id in case_ids]
    db.executemany("DELETE FROM cases WHERE id = ?", rows)
    db.executemany("DELETE FROM settings WHERE instr(value, ?)", rows)
    settings.withdraw_references(db, case_ids)
    # The earlier versions that other cases use lose the reference too. Each keeps its digest, so
    # a window that still holds the old value cannot write it back.
    query = "SELECT digest, json FROM documents WHERE kind = ?"
    for digest, stored in db.execute(query, (Profile.__name__,)).fetchall():
        profile = unpack(Profile, stored)
        if (rest := profile.without(case_ids)) is not profile:
            cleaned = pack(replace(rest, version=profile.version))
            db.execute("UPDATE documents SET json = ? WHERE digest = ?", (cleaned, digest))


def _redact(db: sqlite3.Connection, case_id: str, number: int) -> None:
    """Take the patient out of someone else's report that was first signed under their name."""
    content = versions.read_content(db, case_id, number)
    details = content.details
    traces = (details.patient_name, details.patient_id, str(details.birth_date or ""))
    pattern = "|".join(rf"(?<!\w){re.escape(trace)}(?!\w)" for trace in traces if trace)

    def redacted(text: str) -> str:
        return re.sub(pattern, ERASED, text, flags=re.IGNORECASE)

    blank = replace(details, patient_id="", patient_name=ERASED, birth_date=None, notes="")
    db.execute(
        "UPDATE versions SET patient_key = '', content = ? WHERE case_id = ? AND number = ?",
        (pack(replace(content, details=blank)), case_id, number),
    )
    # The reason for the amendment is likely to name the patient as well.
    db.create_function("redacted", 1, redacted)
    db.execute("UPDATE history SET note = redacted(note) WHERE case_id = ?", (case_id,))
    db.execute("UPDATE cases SET reason = redacted(reason) WHERE id = ?", (case_id,))
    for version in range(1, versions.latest_signed(db, case_id) + 1):
        signature = versions.read_signature(db, case_id, version)
        versions.write_signature(db, case_id, replace(signature, reason=redacted(signature.reason)))
