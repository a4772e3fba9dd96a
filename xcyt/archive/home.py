"""The archive's folder: where it is, and what lies in it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from xcyt.archive.database import Database
from xcyt.archive.errors import DamagedError, explained
from xcyt.archive.schema import latest_format
from xcyt.atomic import replacing
from xcyt.errors import InputError


def home_folder() -> Path:
    """`XCYT_HOME`, or the user's own data folder."""
    chosen = os.environ.get("XCYT_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("xcyt", appauthor=False)


@dataclass(frozen=True)
class Home:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / "archive.sqlite"

    @property
    def images(self) -> Path:
        return self.folder / "archive.images"

    @property
    def copies(self) -> Path:
        """The database as it was before each restore or migration. They share `images`."""
        return self.folder / "archive.copies"

    @property
    def scratch(self) -> Path:
        """Work in progress stays here, where an erasure finds what a crash has left."""
        return self.folder / "archive.scratch"

    def sound_copies(self) -> list[Path]:
        return sorted(set(self.copies.glob("*.sqlite")).difference(self.damaged_copies()))

    def damaged_copies(self) -> list[Path]:
        """Archives that were set aside as damaged, with their logs, and half-written copies."""
        return sorted([*self.copies.glob("*-damaged*"), *self.copies.glob(".xcyt-*")])

    def new_copy(self, occasion: str) -> Path:
        """A name in `copies` that no file has yet."""
        stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{occasion}"
        paths = (self.copies / f"{stem}{f'-{n}' if n > 1 else ''}.sqlite" for n in count(1))
        return next(path for path in paths if not path.exists())

    @contextmanager
    def exporting(self, path: Path) -> Iterator[Path]:
        """Write a file of patients' data whole, for its owner only, and never into the archive."""
        target = path.resolve()
        ours = (self.images, self.copies, self.scratch)
        if target.parent == self.folder.resolve() or target.parent in map(Path.resolve, ours):
            raise InputError(f"{path}: choose a place outside the archive's own folder")
        with replacing(path) as temporary:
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

    def open(self) -> Database:
        """The database, created or brought to the latest format if need be."""
        with explained(self.folder):
            # To SQLite an empty file is a new database, which would hide the loss of every case.
            empty = not self.database.exists() or not self.database.stat().st_size
            if empty and any(self.images.glob("*.tif")):
                raise DamagedError(self.database, "it is missing or empty, but its images remain")
        self.prepare()
        database = Database(self.database)
        try:
            if 0 < database.format < latest_format() and not database.read_only:
                database.copy_to(self.new_copy(f"format-{database.format}"))
            database.migrate()
        except BaseException:
            database.close()
            raise
        return database
