"""One SQLite file: opening it safely, and transactions on it from any thread."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue

from xcyt.archive import schema
from xcyt.archive.errors import DamagedError, explained
from xcyt.atomic import replacing
from xcyt.errors import XcytError

BUSY_SECONDS = 5.0


class Database:
    """Lends a connection to each transaction, so that a long read never holds up an edit."""

    def __init__(self, path: Path, *, name: Path | None = None) -> None:
        """Check the file, writing nothing. Messages call it `name`, if it came out of another."""
        self.path = path
        self.name = name or path
        self.read_only = not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        try:
            self.format = self._checked_format()
        except XcytError:
            self.close()
            raise

    def migrate(self) -> None:
        """Make the database ready for use."""
        if self.format < schema.latest_format() and not (self.read_only and self.format):
            with self.writing() as db:
                schema.migrate(db)
            self.format = schema.latest_format()
        if not self.read_only:
            with self.connection() as db:
                db.execute("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The database as it was at one moment."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction: on the disk when the block ends, and undone if it raises."""
        with self.connection() as db:
            db.execute("BEGIN IMMEDIATE")
            self._refuse_if_newer(schema.format_of(db))
            yield db
            db.execute("COMMIT")

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction, for the statements that allow none."""
        with explained(self.name):
            try:
                db = self._idle.get_nowait()
            except Empty:
                db = self._connect()
            try:
                yield db
            finally:
                db.rollback()
                self._idle.put(db)

    def copy_to(self, path: Path) -> None:
        """Write the database as it stands to a new file, with none of its deleted content."""
        with replacing(path) as temporary, self.connection() as db:
            temporary.chmod(0o600)
            db.execute("VACUUM INTO ?", (str(temporary),))

    def check(self) -> None:
        """Read every page, and raise DamagedError at the first that is out of order."""
        with self.reading() as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise DamagedError(self.name, "its pages are out of order")

    def scrub(self) -> None:
        """Rebuild the file and empty its log, so that no deleted byte is left in either."""
        with self.connection() as db:
            db.execute("VACUUM")
            with closing(db.execute("PRAGMA wal_checkpoint(TRUNCATE)")) as result:
                if result.fetchone()["busy"]:
                    raise XcytError(f"{self.name}: another window is busy with the archive")

    def _connect(self) -> sqlite3.Connection:
        # Reading with a log needs the right to write beside it, unless there is no log to read.
        settled = self.read_only and not Path(f"{self.path}-wal").exists()
        mode = "ro&immutable=1" if settled else "ro" if self.read_only else "rw"
        db = sqlite3.connect(
            f"{self.path.absolute().as_uri()}?mode={mode}",
            uri=True,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        db.row_factory = sqlite3.Row
        try:
            db.executescript(
                """PRAGMA synchronous = FULL; PRAGMA checkpoint_fullfsync = ON;
                PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;
                PRAGMA journal_size_limit = 8000000"""
            )
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _checked_format(self) -> int:
        with self.reading() as db:
            used = db.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0]
            if used and db.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
                raise DamagedError(self.name, "it is another program's database")
            self._refuse_if_newer(schema.format_of(db))
            if not schema.has_its_tables(db):
                raise DamagedError(self.name, "its tables are not those of its format")
            return schema.format_of(db)

    def _refuse_if_newer(self, found: int) -> None:
        if found > schema.latest_format():
            raise XcytError(
                f"{self.name}: the archive is from a newer version of Xcyt (format {found}; this "
                f"one reads up to {schema.latest_format()}). Update Xcyt to open it"
            )
