"""Removes cases for good: those in the bin, or every trace of a patient."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain

from sqlalchemy import bindparam, delete, select

from xcyt.archive import cleanup, redaction, settings
from xcyt.archive.backups.backup import SUFFIX, kept_backup
from xcyt.archive.database import tables
from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.database.tables import cases, documents, versions
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.encoding import pack
from xcyt.archive.errors import DamagedError, explained
from xcyt.archive.exchange import outbox, set_aside
from xcyt.archive.exchange.folders import results_folder
from xcyt.archive.keys import name_words, patient_key, short_id
from xcyt.archive.location import FORMAT
from xcyt.archive.patients import cases_of, unidentified_namesakes
from xcyt.archive.people import require_administrator
from xcyt.archive.redaction import Text
from xcyt.archive.store import Archive
from xcyt.archive.stored_case import Status
from xcyt.archive.worklist import Entry, entries
from xcyt.diagnosis.profile import Profile, Reference
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress

_FORMER = "The archive that this computer used before the server"


@dataclass(frozen=True, kw_only=True)
class Emptied:
    """`images_kept` belong to deleted cases that a kept copy of the archive still has."""

    cases: int
    images_kept: int

    @property
    def summary(self) -> str:
        words = f"Cases deleted: {self.cases:,}."
        if self.images_kept:
            words += (
                " A copy of the archive in archive.copies still has some of them, with "
                f"{self.images_kept:,} of their images. Delete that copy, or erase the patient."
            )
        return words


def empty_bin(archive: Archive, case_ids: Collection[str]) -> Emptied:
    """Delete those of these cases that are still in the bin."""
    with archive.database.writing(alone=True) as db:
        require_administrator(db, "empty the bin")
        rows = db.run(
            select(cases.c.id, versions.c.images)
            .join(versions)
            .where(cases.c.status == Status.BINNED)
        )
        wanted = set(case_ids)
        binned = {row.id: row.images for row in rows if row.id in wanted}
        _delete(db, set(binned))
    archive.home.clear_debris()
    deleted = " ".join(binned.values()).split()
    kept = cleanup.sweep_images(archive.home, archive.database, archive.images, deleted=deleted)
    return Emptied(cases=len(binned), images_kept=kept)


def is_recorded(archive: Archive, patient_id: str) -> bool:
    """Whether any case, order or message has this identifier, in the archive or a kept copy."""
    key = patient_key(patient_id)
    with _local_archive(archive, patient_id) as local:
        databases = chain([archive.database], _copies(archive, local))
        return bool(key) and any(_holds(database, key) for database in databases)


def notes_on_copies(archive: Archive, patient_id: str) -> list[str]:
    """Sentences on what an erasure does on this computer, beyond the archive's own cases."""
    notes = []
    with _local_archive(archive, patient_id) as local:
        if local is None and archive.home.database.exists():
            notes.append(f"{_FORMER} has this identifier under another name, and is left alone.")
        if local and archive.shared and (former := cases_of(local, patient_id)):
            notes.append(f"{_FORMER} has cases of this patient, which go too: {len(former):,}.")
        if local and local.home.damaged_copies():
            notes.append(
                "The damaged archive that was kept aside cannot be searched, and goes too."
            )
    return notes


def texts_to_review(archive: Archive, patient_id: str) -> list[Text]:
    """The free text of other patients' cases that were once filed under this one."""
    key = patient_key(patient_id)
    with archive.database.reading() as db:
        misfiled = redaction.misfiled(db, key)
        return [text for case_id in misfiled for text in redaction.texts_of(db, case_id, key)]


def cases_to_erase(
    archive: Archive, patient_id: str, case_ids: Collection[str] = ()
) -> tuple[list[Entry], list[Entry]]:
    """The cases that `erase_patient` would delete, and others with the name but no identifier."""
    with archive.database.reading() as db:
        unidentified = _unidentified(db, patient_key(patient_id), case_ids)
    own = cases_of(archive, patient_id)
    to_erase = own + [each for each in archive.entries(sorted(unidentified)) if each not in own]
    names = sorted({each.patient_name for each in to_erase})
    namesakes = [other for name in names for other in unidentified_namesakes(archive, name)]
    return to_erase, [each for each in dict.fromkeys(namesakes) if each not in to_erase]


def erase_patient(
    archive: Archive,
    patient_id: str,
    *,
    case_ids: Collection[str] = (),
    texts: Collection[str] | None = None,
    progress: Progress | None = None,
) -> None:
    """Leave nothing of a patient in the archive and its kept copies, signed reports included.

    A signed case is that of the patient it was last signed for. Kept copies that are damaged
    cannot be searched, so they are deleted whole. A server's archive has as one more copy the
    archive that this computer used before it.

    Args:
        case_ids: Cases of theirs that lack the identifier.
        texts: Which of `texts_to_review` to erase; by default, those that are suspect.
    """
    key = patient_key(patient_id)
    reviewed = [] if texts is None else texts_to_review(archive, patient_id)
    chosen = {each.text: each.text in (texts or ()) for each in reviewed}
    # As a write, so that a read-only archive refuses before any copy is touched.
    with archive.database.writing() as db:
        require_administrator(db, "erase a patient")
        to_erase = _own_cases(db, key) | _unidentified(db, key, case_ids)
        _check_withdrawals_sent(db, key)
    # The archive itself comes last, so that after a fault the patient is there to erase again.
    with _local_archive(archive, patient_id) as local:
        unsearchable = local.home.damaged_copies() if local else []
        for done, copy in enumerate(_copies(archive, local, to_change=True)):
            if progress:
                progress(done, done + 2)
            try:
                copy.migrate()
                with copy.writing() as db:
                    _erase(db, key, to_erase, chosen)
                copy.scrub()
            except DamagedError:
                if copy.path == archive.home.database:
                    raise
                unsearchable.append(copy.path)
        with explained(archive.home.copies):
            for path in unsearchable:
                path.unlink(missing_ok=True)
        if local and archive.shared:
            cleanup.sweep_images(local.home, local.database, local.images)
    with archive.database.writing(alone=True) as db:
        # A case may have been signed for someone else since the lock was last held.
        _check_withdrawals_sent(db, key)
        handed_over = outbox.results_where(db, tables.results.c.patient_key == key)
        _erase(db, key, _unidentified(db, key, case_ids), chosen)
        cleanup.begin_erasure(db)
    try:
        if folder := results_folder(archive.home, archive.database):
            folder.take_back(each for each in handed_over if not each.kind.withdraws)
        cleanup.finish_erasure(archive.home, archive.database, archive.images)
    except XcytError as error:
        raise XcytError(
            "The patient's cases are deleted, but traces may remain in the files until Xcyt "
            f"next starts and finishes the erasure. What stopped it: {error}"
        ) from error


def _check_withdrawals_sent(db: Transaction, key: str) -> None:
    """Erasing one that waits would leave a wrong report standing in the hospital's records."""
    unsent = tables.results.c.patient_key == key, tables.results.c.sent == ""
    for result in outbox.results_where(db, *unsent) if outbox.is_sending(db) else []:
        if result.kind.withdraws:
            raise InputError(
                "The hospital has not yet been sent the withdrawal of case "
                f"{short_id(result.case_id)}'s report. Let the results go first, then erase"
            )


@contextmanager
def _local_archive(archive: Archive, patient_id: str) -> Iterator[Archive | None]:
    """The archive in this computer's folder; None if it has none, or the ID is another's there."""
    if not archive.shared:
        yield archive
        return
    if not archive.home.database.exists():
        yield None
        return
    try:
        with Archive(archive.home.folder) as former:
            others = _are_two_people(cases_of(former, patient_id), cases_of(archive, patient_id))
            yield None if others else former
    except DamagedError as error:
        if error.path != archive.home.database:
            raise
        raise XcytError(
            f"{_FORMER} is damaged ({error.cause}), and may hold the patient. Delete {error.path}, "
            "then erase again"
        ) from error


def _are_two_people(one: list[Entry], other: list[Entry]) -> bool:
    """Whether both lists have names, and they share neither a name nor a case."""
    if {each.case_id for each in one} & {each.case_id for each in other}:
        return False
    names, other_names = (
        {frozenset(name_words(each.patient_name)) for each in listed if each.patient_name}
        for listed in (one, other)
    )
    return bool(names and other_names) and names.isdisjoint(other_names)


def _holds(database: Database, key: str) -> bool:
    # A copy of format 1 has versions alone.
    current = getattr(database, "format", FORMAT) == FORMAT
    held = (versions, tables.orders, tables.lost_reports) if current else (versions,)
    with database.reading() as db:
        found = any(db.first(select(t.c.patient_key).filter_by(patient_key=key)) for t in held)
        return found or (current and bool(set_aside.about_patient(db, key)))


def _copies(
    archive: Archive, local: Archive | None, *, to_change: bool = False
) -> Iterator[SqliteDatabase]:
    files = [*local.home.sound_copies(), *[local.home.database] * archive.shared] if local else []
    for path in files:
        with closing(SqliteDatabase(path)) as copy:
            yield copy
    for path in sorted(archive.home.copies.glob(f"*{SUFFIX}")):
        with kept_backup(path, archive.home, keep_changes=to_change) as copy:
            yield copy


def _own_cases(db: Transaction, key: str) -> set[str]:
    return set(db.column(select(cases.c.id).filter_by(patient_key=key))) if key else set()


def _unidentified(db: Transaction, key: str, case_ids: Collection[str]) -> set[str]:
    """Those of the cases that are nobody else's."""
    query = select(cases.c.id).where(cases.c.id.in_(case_ids))
    others = set(db.column(query.where(cases.c.patient_key.not_in(["", key]))))
    if others.difference(redaction.misfiled(db, key)):
        raise InputError(
            "Only a case with no identifier can be erased with this patient, and one of these "
            "is another patient's"
        )
    return set(case_ids) - others


def _erase(db: Transaction, key: str, case_ids: set[str], chosen: dict[str, bool]) -> None:
    to_erase = _own_cases(db, key) | case_ids
    messages = set_aside.about_patient(db, key, entries(db, to_erase))
    db.run(delete(tables.set_aside).where(tables.set_aside.c.id.in_(messages)))
    _delete(db, to_erase)
    # A remembered folder may have been named for the patient.
    db.run(
        delete(tables.settings).where(tables.settings.c.key.endswith("_folder", autoescape=True))
    )
    for case_id in redaction.misfiled(db, key):
        found = redaction.texts_of(db, case_id, key)
        texts = {each.text for each in found if chosen.get(each.text, each.suspect)}
        redaction.redact(db, case_id, key, texts)
    # Another patient's case may have begun as this one's, and a lost report is of no case.
    for table in (tables.orders, tables.results, tables.lost_reports):
        db.run(delete(table).filter_by(patient_key=key))


def _delete(db: Transaction, case_ids: set[str]) -> None:
    rows = [{"gone": case_id} for case_id in case_ids]
    db.run(delete(cases).where(cases.c.id == bindparam("gone")), rows)
    db.run(delete(tables.settings).where(tables.settings.c.value.contains(bindparam("gone"))), rows)
    settings.withdraw_references(db, case_ids)

    def nameless(reference: Reference) -> Reference:
        gone = reference.case_id in case_ids
        return (
            replace(reference, case_id="erased", fingerprints=(), revision="")
            if gone
            else reference
        )

    # In the earlier versions that other cases use, the reference keeps its numbers alone, so that
    # none of theirs moves. It keeps its digest, and takes the one that it would be saved under
    # today, so a window that still holds the old value cannot write it back.
    kind = Profile.__name__
    for digest in db.column(select(documents.c.digest).filter_by(kind=kind)) if rows else []:
        profile = settings.read_document(db, Profile, digest)
        if not case_ids.isdisjoint(profile.case_ids):
            cleaned = pack(replace(profile, references=tuple(map(nameless, profile.references))))
            for name in {digest, sha256(pack(profile)).hexdigest()}:
                db.put(documents, digest=name, kind=kind, json=cleaned)
