"""The whole archive as one file, and back."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from xcyt.archive.database import Database
from xcyt.archive.errors import DamagedError, explained
from xcyt.archive.home import Home
from xcyt.archive.images import Images
from xcyt.archive.schema import columns_of
from xcyt.archive.store import Archive
from xcyt.archive.versions import images_in_use
from xcyt.archive.zip_file import add, reading_bundle, writing_bundle
from xcyt.errors import InputError, XcytError
from xcyt.progress import Progress

SUFFIX = ".xcytbackup"
_KIND = "backup"
_DATABASE = "archive.sqlite"


@dataclass(frozen=True, kw_only=True)
class BackedUp:
    """`lost_images` were missing or damaged in the archive; the backup holds all the rest."""

    cases: int
    lost_images: int

    @property
    def summary(self) -> str:
        words = f"Cases backed up: {self.cases:,}."
        if self.lost_images:
            words += (
                f" Images left out because they are missing or damaged: {self.lost_images:,}."
                " Keep your earlier backups, which may hold them."
            )
        return words


@dataclass(frozen=True, kw_only=True)
class Restored:
    """`kept` is the archive that was replaced, unless that was empty."""

    cases: int
    kept: Path | None

    @property
    def summary(self) -> str:
        words = f"Cases restored: {self.cases:,}."
        return f"{words} The archive as it was is kept as {self.kept}" if self.kept else words


def back_up(archive: Archive, path: Path, *, progress: Progress | None = None) -> BackedUp:
    """Write the archive as it stands at this moment. Work on it can go on meanwhile."""
    # The snapshot lies beside the backup if the archive's own folder cannot be written to.
    folder = path.parent if archive.database.read_only else archive.home.scratch
    with (
        archive.home.exporting(path) as temporary,
        writing_bundle(temporary, _KIND) as bundle,
        _scratch_file(folder) as snapshot,
    ):
        archive.database.copy_to(snapshot)
        with closing(Database(snapshot)) as copy, copy.reading() as db:
            cases, digests = _count(db), sorted(images_in_use(db))
        bundle.write(snapshot, _DATABASE)
        lost = 0
        for done, digest in enumerate(digests):
            if progress:
                progress(done, len(digests))
            try:
                add(bundle, f"images/{digest}.tif", archive.images.file(digest))
            except DamagedError:
                lost += 1
        if lost and path.exists():
            raise XcytError(
                f"{path}: not replaced, since it may hold images that are now damaged in the "
                "archive. Back up under another name"
            )
    return BackedUp(cases=cases, lost_images=lost)


def restore(path: Path, folder: Path, *, progress: Progress | None = None) -> Restored:
    """Replace the archive in `folder`, sound or damaged, by a backup or one of its kept copies.

    The file is checked whole before anything changes, and the present archive is kept in
    `copies`. Close this process's `Archive` first: it opens again by itself when next used.
    """
    home = Home(folder)
    home.prepare()
    # Looked at before the backup's images arrive, which would make a new archive seem gutted.
    sound = _is_sound(home)
    with _scratch_file(home.scratch) as incoming:
        if path.resolve() in [copy.resolve() for copy in home.sound_copies()]:
            with closing(Database(path)) as copy:
                copy.copy_to(incoming)
        else:
            _unpack(path, incoming, Images(home.images), progress)
        cases = _make_ready(incoming, path)
        if not sound:
            return Restored(cases=cases, kept=_replace_damaged(home, incoming))
        return Restored(cases=cases, kept=_replace_sound(home, incoming))


def _is_sound(home: Home) -> bool:
    try:
        with closing(home.open()) as database:
            database.check()
    except DamagedError:
        return False
    return True


def _unpack(path: Path, database: Path, images: Images, progress: Progress | None) -> None:
    """Images go straight in: each is named by its hash, so none can displace another."""
    with reading_bundle(path, _KIND) as bundle:
        with bundle.open(_DATABASE) as source, explained(database.parent):
            database.touch(mode=0o600)
            with database.open("wb") as target:
                shutil.copyfileobj(source, target)
        names = [name for name in bundle.namelist() if name.startswith("images/")]
        for done, name in enumerate(names):
            if progress:
                progress(done, len(names))
            images.add_file(bundle.read(name))


def _make_ready(incoming: Path, source: Path) -> int:
    """Check the backup's database, bring it to the latest format, and count its cases."""
    try:
        with closing(Database(incoming, name=source)) as database:
            if not database.format:
                raise DamagedError(source, "it is empty")
            database.check()
            database.migrate()
            with database.reading() as db:
                return _count(db)
    except DamagedError as error:
        raise InputError(f"{source}: this backup is damaged: {error.cause}") from error


def _replace_sound(home: Home, incoming: Path) -> Path | None:
    """One transaction, so that no edit slips in between the copy and the replacement."""
    kept = None
    with closing(home.open()) as database, database.connection() as db:
        db.execute("PRAGMA foreign_keys = OFF")
        db.execute("ATTACH ? AS incoming", (str(incoming),))
        db.execute("BEGIN IMMEDIATE")
        tables = list(columns_of(db))
        if any(db.execute(f"SELECT count(*) FROM main.{table}").fetchone()[0] for table in tables):
            kept = home.new_copy("before-restore")
            database.copy_to(kept)
        for table in tables:
            db.execute(f"DELETE FROM main.{table}")
            db.execute(f"INSERT INTO main.{table} SELECT * FROM incoming.{table}")
        db.execute("COMMIT")
    return kept


def _replace_damaged(home: Home, incoming: Path) -> Path:
    kept = home.new_copy("damaged")
    with explained(home.folder):
        for path in home.folder.glob(f"{home.database.name}*"):
            path.rename(f"{kept}{path.name.removeprefix(home.database.name)}")
        incoming.rename(home.database)
    return kept


def _count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM cases").fetchone()[0])


@contextmanager
def _scratch_file(folder: Path) -> Iterator[Path]:
    path = folder / f".xcyt-{token_hex(6)}.sqlite"
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
