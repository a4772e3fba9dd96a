"""The archive's database as one SQLite file."""

import errno
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from threading import Lock

from sqlalchemy.dialects import sqlite

from xcyt.archive import location
from xcyt.archive.database import format_1, tables
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.errors import DamagedError, explained, parsing
from xcyt.archive.location import FORMAT, connect_to_file
from xcyt.errors import XcytError

_COLUMNS = {
    0: {},
    1: format_1.COLUMNS,
    FORMAT: {table.name: table.c.keys() for table in tables.metadata.sorted_tables},
}


class SqliteDatabase(Database):
    name: Path
    insert = staticmethod(sqlite.insert)
    _explained = staticmethod(explained)

    def __init__(self, path: Path, *, name: Path | None = None) -> None:
        """Check the file, writing nothing. Messages call it `name`, if it came out of another."""
        self.path = path
        self.name = name or path
        self.account = location.system_account()
        self.read_only = location.is_read_only(path)
        self._uri = location.file_uri(path.absolute(), read_only=self.read_only)
        self._watcher: sqlite3.Connection | None = None
        self._watching = Lock()
        super().__init__("sqlite", lambda: connect_to_file(self._uri))
        with self.explained(), closing(connect_to_file(self._uri)) as db:
            db.execute("BEGIN")
            self.format = location.format_of_file(db, self.name)
            if _columns(db) != _COLUMNS.get(self.format):
                raise DamagedError(self.name, "its tables are not those of its format")

    def migrate(self) -> None:
        """Bring the tables to today's format, in one transaction."""
        if self.format == FORMAT:
            return
        read_only = self.read_only
        if read_only and self.format:
            self._copy_into_memory()
        with self.connection() as db:
            # One damaged reference must not keep every other case from opening.
            db.run("PRAGMA foreign_keys = OFF")
            self._begin_writing(db, alone=True)
            # Another window may have got here first.
            if (found := db.value("PRAGMA user_version")) == 0:
                tables.metadata.create_all(db.connection)
                db.run(f"PRAGMA application_id = {location.APPLICATION_ID}")
            elif found == 1:
                with parsing():
                    format_1.upgrade(db)
            db.run(f"PRAGMA user_version = {FORMAT}")
            db.run("COMMIT")
            db.run("PRAGMA foreign_keys = ON")
        self.format, self.read_only = FORMAT, read_only

    def use_log(self) -> None:
        """Let readers and a writer work at once."""
        if not self.read_only:
            with self.connection() as db:
                db.run("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        with self._watching:
            if self._watcher:
                self._watcher.close()
                self._watcher = None
        super().close()

    def copy_to(self, path: Path) -> None:
        """Write the database as it stands to a new file, with none of its deleted content."""
        with self.connection() as db:
            path.touch(mode=0o600)
            db.run("VACUUM INTO :path", [{"path": str(path)}])

    def take_turn(self, db: Transaction, key: str) -> None:
        """There is only ever one writer."""

    def change_token(self) -> object:
        # SQLite counts, for each connection, the commits of all the others.
        with self._watching, self.explained():
            if self._watcher is None:
                self._watcher, self._watch = connect_to_file(self._uri), token_hex(4)
            return self._watch, self._watcher.execute("PRAGMA data_version").fetchone()[0]

    def check(self) -> None:
        # A new connection, since one in use would answer from the pages that it has cached.
        with self.explained(), closing(connect_to_file(self._uri)) as db:
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise DamagedError(self.name, "its pages are out of order")
        super().close()

    def scrub(self) -> None:
        with self.connection() as db:
            db.run("VACUUM")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise XcytError(f"{self.name}: another window is busy with the archive")

    def _begin_writing(self, db: Transaction, alone: bool) -> None:
        if self.read_only:
            raise PermissionError(errno.EROFS, "")
        db.run("BEGIN IMMEDIATE")
        location.check_format(self.name, db.value("PRAGMA user_version"))
        db.account, db.role = self.account, "administrator"
        db.now = datetime.now().astimezone().replace(microsecond=0)

    def _copy_into_memory(self) -> None:
        """An old archive that cannot be written is read through a migrated copy."""
        uri = f"file:{token_hex(8)}?mode=memory&cache=shared"
        with self.explained(), closing(connect_to_file(self._uri)) as source:
            # The copy lasts as long as this connection to it.
            self._memory = connect_to_file(uri)
            source.backup(self._memory)
        super().close()
        self._uri, self.read_only = uri, False


def _columns(db: sqlite3.Connection) -> dict[str, list[str]]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    columns = "SELECT name FROM pragma_table_info(?)"
    return {
        table: [row[0] for row in db.execute(columns, (table,))] for (table,) in db.execute(query)
    }
