"""The whole archive as one file, and back, from and to either kind of database."""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path

from sqlalchemy import delete, select

from xcyt.archive import location
from xcyt.archive.backups import encryption
from xcyt.archive.backups.verify import Verified, verified_images, verify, verify_records
from xcyt.archive.database import tables
from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.errors import DamagedBackupError, DamagedError, UnreadableError, explained
from xcyt.archive.exchange import lost_reports, outbox
from xcyt.archive.home import Home
from xcyt.archive.images import ImageFolder, Images
from xcyt.archive.keys import short_id
from xcyt.archive.people import require_administrator
from xcyt.archive.settings import ARCHIVES_OWN, set_setting
from xcyt.archive.store import Archive
from xcyt.archive.versions import images_in_use
from xcyt.archive.zip_file import ZIP_FAULTS, add, reading_bundle, writing_bundle
from xcyt.atomic import replacing, write_errors
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress, part_of

SUFFIX = ".xcytbackup"
LAST_GOOD = "archive.last_backup"
_KIND = "backup"
_MOST_NAMED = 20
_DATABASE = "archive.sqlite"
_LABORATORY = (tables.cases, tables.profiles, tables.choices)
_Files = Callable[[str], bytes]


@dataclass(frozen=True, kw_only=True)
class BackedUp:
    cases: int
    path: Path

    @property
    def summary(self) -> str:
        return f"Cases backed up: {self.cases:,}."


@dataclass(frozen=True, kw_only=True)
class Restored:
    """`kept` is the archive that was replaced, unless that was empty. `faults` came with it.

    `lost` names the cases that had a signed report or an addendum which the backup lacks.
    """

    cases: int
    kept: Path | None
    faults: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        words = f"Cases restored: {self.cases:,}."
        if self.faults:
            words += f" Records or images that are missing or damaged: {len(self.faults):,}."
        if self.lost:
            named = ", ".join(self.lost[:_MOST_NAMED]) + " and others" * (
                len(self.lost) > _MOST_NAMED
            )
            words += f" Cases with signed work that the backup lacks: {len(self.lost):,} ({named})."
        return f"{words} The archive as it was is kept as {self.kept}" if self.kept else words


def back_up(
    archive: Archive, path: Path, *, encrypt_to: str = "", progress: Progress | None = None
) -> BackedUp:
    """Check and write the archive as it stands at this moment. Work on it can go on meanwhile.

    Args:
        encrypt_to: A public key from `new_key`.

    Raises:
        XcytError: Something is damaged. A file that was at `path` is left as it is.
        DamagedBackupError: The same, but `path` was new, and now holds all that could be read.
    """
    if encrypt_to:
        encryption.recipient(encrypt_to)
    with archive.home.exporting(path) as temporary, archive.home.working() as folder:
        plain = folder / "plain" if encrypt_to else temporary
        found = _write(archive, plain, folder, path, progress)
        if found.faults and path.exists():
            raise XcytError(f"{path}: not replaced. {_damage(found)} Back up under another name")
        if encrypt_to:
            encryption.encrypt(plain, temporary, encrypt_to)
    if found.faults:
        raise DamagedBackupError(
            f"{path}: it holds only what could be read. {_damage(found)} Keep your earlier backups"
        )
    # The backup is good whether or not that can be noted.
    with suppress(XcytError), archive.database.writing() as db:
        set_setting(db, ARCHIVES_OWN, LAST_GOOD, db.now.isoformat())
    return BackedUp(cases=found.cases, path=path)


def verify_backup(path: Path, *, key: Path | None = None) -> Verified:
    """Check every record and image of a backup, as a restore would, and change nothing."""
    with ExitStack() as stack:
        return _opened(stack, path, Home(location.home_folder()), key, None)[2]


def restore(
    path: Path,
    folder: Path | None = None,
    *,
    key: Path | None = None,
    progress: Progress | None = None,
) -> Restored:
    """Replace an archive, sound or damaged, by a backup or by one of its own kept copies.

    The file is checked whole before anything changes, and the present archive is kept in
    `copies`. Close this process's `Archive` first: it opens again by itself when next used.

    Args:
        folder: That of an SQLite archive; None for the archive that is configured.
        key: The file with the secret key of an encrypted backup.
    """
    home = Home(folder or location.home_folder())
    with ExitStack() as stack:
        archive = None
        with suppress(DamagedError):
            opened = stack.enter_context(Archive(folder))
            opened.database.check()
            archive = opened
        if archive:
            with archive.database.writing() as db:
                require_administrator(db, "restore a backup")
        incoming, files, found = _opened(stack, path, home, key, part_of(progress, 0, 0.4))
        rest, lost = part_of(progress, 0.4, 1), set[str]()
        if archive is None:
            kept: Path | None = _replace_damaged(home, incoming, files, found, rest)
        else:
            if found.faults and _in_use(archive) and not verify(archive).faults:
                raise InputError(
                    f"{path}: this backup is damaged ({found.faults[0]}), and the archive is not. "
                    "To see what it holds, restore it with XCYT_HOME set to an empty folder"
                )
            had, has = _signed_work(archive.database), _signed_work(incoming)
            lost = {had[each] for each in had.keys() - has.keys()}
            kept = _replace(archive, incoming, files, found, rest)
    return Restored(
        cases=found.cases, kept=kept, faults=tuple(found.faults), lost=tuple(sorted(lost))
    )


@contextmanager
def kept_backup(path: Path, home: Home, *, keep_changes: bool) -> Iterator[SqliteDatabase]:
    """The database in a backup that a server's restore has kept.

    With `keep_changes` the backup is then written anew, less the images that it no longer uses.
    """
    with home.working() as folder:
        _unpack_database(path, unpacked := folder / _DATABASE)
        with closing(SqliteDatabase(unpacked, name=path)) as database:
            yield database
            if not keep_changes:
                return
            with database.reading() as db:
                used = {f"images/{digest}.tif" for digest in images_in_use(db)}
        with (
            replacing(path) as temporary,
            writing_bundle(temporary, _KIND) as new,
            reading_bundle(path, _KIND) as old,
            write_errors(path),
        ):
            new.write(unpacked, _DATABASE)
            for name in sorted(used.intersection(old.namelist())):
                add(new, name, old.read(name))


def _signed_work(database: Database) -> dict[tuple[str, str, int], str]:
    """Each signature and addendum, with its case's accession or else its id."""
    with database.reading() as db:
        return {
            (table.name, case_id, number): accession or short_id(case_id)
            for table in (tables.signatures, tables.addenda)
            for case_id, number, accession in db.run(
                select(table.c.case_id, table.c.number, tables.cases.c.accession).join(tables.cases)
            )
        }


def _damage(found: Verified) -> str:
    return (
        f"Records or images that are missing or damaged in the archive: {len(found.faults):,} "
        f"({found.faults[0]}). `xcyt cases verify` lists them."
    )


def _write(
    archive: Archive, path: Path, folder: Path, name: Path, progress: Progress | None
) -> Verified:
    """Write the ZIP file at `path`, working in `folder`. Messages call it `name`."""
    archive.database.check()
    (snapshot := folder / _DATABASE).touch(mode=0o600)
    with writing_bundle(path, _KIND) as bundle, archive.database.reading() as db:
        # Any row that this copy refuses is damage in the archive, so it goes by that name.
        with closing(SqliteDatabase(snapshot, name=Path(archive.name))) as copy:
            copy.migrate()
            with copy.writing() as target:
                found = verify_records(db, copy_to=target, progress=part_of(progress, 0, 0.3))
                # Once this is restored, it is the archive's latest backup.
                if not found.faults:
                    set_setting(target, ARCHIVES_OWN, LAST_GOOD, target.now.isoformat())
        files = verified_images(found, partial(archive.images.file, db), progress)
        with write_errors(name):
            bundle.write(snapshot, _DATABASE)
        for digest, data in files:
            with write_errors(name):
                add(bundle, f"images/{digest}.tif", data)
    return found


def _opened(
    stack: ExitStack, path: Path, home: Home, key: Path | None, progress: Progress | None
) -> tuple[SqliteDatabase, _Files, Verified]:
    """A backup's database in today's format, a reader of its images, and the check of both."""
    folder = stack.enter_context(home.working())
    incoming = folder / _DATABASE
    if path.resolve().parent == home.copies.resolve() and path.suffix == ".sqlite":
        with closing(SqliteDatabase(path)) as copy:
            copy.copy_to(incoming)
        images: Path | zipfile.Path = home.images
    else:
        if decrypted := folder / "plain" if encryption.is_encrypted(path) else None:
            encryption.decrypt(path, decrypted, key)
        _unpack_database(path, incoming, decrypted)
        images = zipfile.Path(stack.enter_context(zipfile.ZipFile(decrypted or path)), "images/")

    def file(digest: str) -> bytes:
        try:
            if sha256(data := (images / f"{digest}.tif").read_bytes()).hexdigest() == digest:
                return data
        except ZIP_FAULTS:
            pass
        raise UnreadableError("an image is missing or damaged")

    try:
        database = stack.enter_context(closing(SqliteDatabase(incoming, name=path)))
        if not database.format:
            raise DamagedError(path, "it is empty")
        database.check()
        database.migrate()
        with database.reading() as db:
            found = verify_records(db, progress=part_of(progress, 0, 0.3))
    except DamagedError as error:
        raise InputError(f"{path}: this backup is damaged: {error.cause}") from error
    found.images = {key: found.images[key] for key, _ in verified_images(found, file, progress)}
    return database, file, found


def _unpack_database(path: Path, to: Path, decrypted: Path | None = None) -> None:
    to.touch(mode=0o600)
    with (
        reading_bundle(path, _KIND, decrypted=decrypted) as bundle,
        bundle.open(_DATABASE) as source,
        explained(to.parent),
        to.open("wb") as target,
    ):
        shutil.copyfileobj(source, target)


def _in_use(archive: Archive) -> bool:
    with archive.database.reading() as db:
        return any(db.first(select(table).limit(1)) for table in _LABORATORY)


def _replace(
    archive: Archive, incoming: Database, files: _Files, found: Verified, progress: Progress
) -> Path | None:
    """One transaction, so that no edit slips in between the copy and the replacement."""
    with archive.database.writing(alone=True) as db, incoming.reading() as source:
        kept = _keep(archive) if _in_use(archive) else None
        latest, lost = outbox.progress_of_all(db), outbox.reports_missing_from(source, db)
        for table in reversed(tables.metadata.sorted_tables):
            if not (table is tables.people and archive.shared):
                db.run(delete(table))
        verify_records(source, copy_to=db, progress=part_of(progress, 0, 0.3))
        outbox.after_restore(db, latest)
        lost_reports.keep(db, lost)
        _add_images(db, archive.images, files, found, progress)
    return kept


def _keep(archive: Archive) -> Path:
    """Put the archive among its copies: a file as it is, and a server's as a backup."""
    if isinstance(archive.database, SqliteDatabase):
        return archive.home.keep_copy(archive.database.copy_to, "before-restore", ".sqlite")
    return archive.home.keep_copy(
        lambda path: _write(archive, path, path.parent, path, None), "before-restore", SUFFIX
    )


def _replace_damaged(
    home: Home, incoming: SqliteDatabase, files: _Files, found: Verified, progress: Progress
) -> Path:
    home.prepare()
    with incoming.writing() as db:
        outbox.after_restore(db, {})
        _add_images(db, ImageFolder(home.images), files, found, progress)
    incoming.close()
    kept = home.new_copy("damaged")
    with explained(home.folder):
        for path in home.folder.glob(f"{home.database.name}*"):
            path.rename(f"{kept}{path.name.removeprefix(home.database.name)}")
        incoming.path.rename(home.database)
    return kept


def _add_images(
    db: Transaction, images: Images, files: _Files, found: Verified, progress: Progress
) -> None:
    for _, data in verified_images(found, files, progress):
        images.add_file(db, data)
