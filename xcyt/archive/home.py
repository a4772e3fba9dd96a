"""The archive's folder and what lies in it. With a server, it holds only work in progress."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import TypeVar

from xcyt.archive import location
from xcyt.archive.database.sqlite import SqliteDatabase
from xcyt.archive.database.transactions import Database
from xcyt.archive.encoding import from_json, to_json
from xcyt.archive.errors import DamagedError, UnreadableError, explained
from xcyt.archive.location import FORMAT
from xcyt.atomic import PART_PREFIX, replacing
from xcyt.errors import InputError, XcytError

T = TypeVar("T")
_PART_NOTE = "part-file"


@dataclass(frozen=True)
class Home:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / location.DATABASE_FILE

    @property
    def images(self) -> Path:
        return self.folder / location.IMAGES_FOLDER

    @property
    def copies(self) -> Path:
        """The database as it was before each restore or migration. They share `images`."""
        return self.folder / "archive.copies"

    @property
    def scratch(self) -> Path:
        """Work in progress stays here, where the next start finds what a crash has left."""
        return self.folder / "archive.scratch"

    def read_choice(self, stem: str, database: Database, kind: type[T], what: str) -> T | None:
        """What `write_choice` kept. If it is damaged, the error asks for `what` again."""
        path = self._choices_file(stem, database)
        try:
            return from_json(kind, path.read_bytes()) if path.exists() else None
        except UnreadableError:
            raise XcytError(f"{path}: it cannot be read. Choose {what} again") from None

    def write_choice(self, stem: str, database: Database, value: object | None) -> None:
        """Keep a dataclass that this computer alone has chosen, or forget it with None."""
        path = self._choices_file(stem, database)
        if value is None:
            path.unlink(missing_ok=True)
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(to_json(value))

    def folder_outside(self, given: Path) -> Path:
        """A folder that a person has chosen, resolved. It must exist, and lie outside this one."""
        folder = given.expanduser().resolve()
        if not folder.is_dir():
            raise InputError(f"{given}: there is no such folder")
        if folder.is_relative_to(self.folder.resolve()):
            raise InputError(f"{given}: choose a place outside the archive's own folder")
        return folder

    def _choices_file(self, stem: str, database: Database) -> Path:
        """Each server has one of its own."""
        which = f"-{short_hash(str(database.name))}" if database.shared else ""
        return self.folder / f"{stem}{which}.json"

    def sound_copies(self) -> list[Path]:
        """The kept copies that can be searched. It reads each of them through."""
        return [path for path in sorted(self.copies.glob("*.sqlite")) if _is_sound(path)]

    def damaged_copies(self) -> list[Path]:
        """Every other file among the copies: damaged archives, their logs, truncated copies."""
        sound = tuple(path.name for path in self.sound_copies())
        files = sorted(self.copies.glob("*.sqlite*"))
        return [path for path in files if not path.name.startswith(sound)]

    def new_copy(self, occasion: str, suffix: str = ".sqlite") -> Path:
        """A name in `copies` that no file has yet."""
        stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{occasion}"
        paths = (self.copies / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        return next(path for path in paths if not path.exists())

    def keep_copy(self, write: Callable[[Path], object], occasion: str, suffix: str) -> Path:
        """Add the file that `write` makes to `copies`, whole or not at all."""
        with self.working() as folder:
            with explained(folder):
                (copy := folder / "copy").touch(mode=0o600)
            write(copy)
            with explained(self.copies):
                with copy.open("rb+") as written:
                    os.fsync(written.fileno())
                self.copies.mkdir(mode=0o700, exist_ok=True)
                return copy.rename(self.new_copy(occasion, suffix))

    @contextmanager
    def working(self) -> Iterator[Path]:
        """A private folder for one job. If the job is killed, `clear_debris` deletes it."""
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.scratch.mkdir(mode=0o700, exist_ok=True)
        folder = self.scratch / token_hex(6)
        lock = folder.with_suffix(".lock")
        try:
            lock.touch(mode=0o600)
        except OSError:
            # A read-only archive can still be exported and backed up.
            with TemporaryDirectory() as elsewhere:
                yield Path(elsewhere)
            return
        try:
            with explained(self.scratch):
                held = _locked(lock)
                folder.mkdir(mode=0o700)
            with closing(held):
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)

    def clear_debris(self) -> bool:
        """Delete what killed jobs left here and beside their output. True if there was any."""
        found = False
        with explained(self.scratch):
            # Xcyt 0.1.0 wrote its copies in place.
            for path in self.copies.glob(f"{PART_PREFIX}*"):
                path.unlink(missing_ok=True)
                found = True
            for path in sorted(self.scratch.glob("*")):
                if _is_running(path.with_suffix(".lock")):
                    continue
                found = True
                with suppress(OSError):
                    part = Path(os.fsdecode((path / _PART_NOTE).read_bytes()))
                    if part.name.startswith(PART_PREFIX):
                        part.unlink()
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        return found

    @contextmanager
    def exporting(self, path: Path) -> Iterator[Path]:
        """Write a file of patients' data whole, for its owner only, and never into the archive."""
        target = path.resolve()
        ours = (self.folder, self.images, self.copies, self.scratch)
        if target.parent in map(Path.resolve, ours):
            raise InputError(f"{path}: choose a place outside the archive's own folder")
        with self.working() as folder, replacing(path) as temporary:
            (folder / _PART_NOTE).write_bytes(os.fsencode(temporary))
            # A memory stick's file system has no permissions to set.
            with suppress(PermissionError):
                temporary.chmod(0o600)
            yield temporary

    def prepare(self) -> None:
        """Make whatever is missing, for its owner's eyes only."""
        with explained(self.folder):
            for folder in (self.folder, self.images, self.copies, self.scratch):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.database.exists():
                self.database.touch(mode=0o600)

    def open(self) -> SqliteDatabase:
        """The database, created or brought to today's format if need be."""
        location.check_not_lost(self.folder)
        if not (self.database.exists() and location.is_read_only(self.database)):
            self.prepare()
        database = SqliteDatabase(self.database)
        try:
            if 0 < database.format < FORMAT and not database.read_only:
                self.keep_copy(database.copy_to, f"format-{database.format}", ".sqlite")
            database.migrate()
            database.use_log()
        except BaseException:
            database.close()
            raise
        return database


def short_hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:6]


def _is_sound(path: Path) -> bool:
    # One that was set aside as damaged is not opened, since that could change it.
    if "-damaged" in path.name:
        return False
    try:
        with closing(SqliteDatabase(path)) as copy:
            copy.check()
            return copy.format > 0
    except DamagedError:
        return False


def _locked(lock: Path) -> sqlite3.Connection:
    """Takes SQLite's lock on a file, which the system gives back however the process ends."""
    held = sqlite3.connect(lock, timeout=0)
    try:
        held.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 1"""
        )
    except sqlite3.Error:
        held.close()
        raise
    return held


def _is_running(lock: Path) -> bool:
    try:
        # An empty one is about to be taken.
        if not lock.stat().st_size:
            return True
        _locked(lock).close()
    except FileNotFoundError:
        return False
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
