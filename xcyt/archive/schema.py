"""The archive's tables, as the steps that lead from each format to the next.

A change to a table is one more step at the end of `MIGRATIONS`. Earlier steps never change.
The records inside the tables are upgraded in `migrations`.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing

APPLICATION_ID = int.from_bytes(b"Xcyt")

_FORMAT_1 = """
-- One row a case: its state, and copies of what the worklist shows and searches.
CREATE TABLE cases (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    revision TEXT NOT NULL DEFAULT '',
    created TEXT NOT NULL,
    patient_key TEXT NOT NULL DEFAULT '',
    name_key TEXT NOT NULL DEFAULT '',
    words TEXT NOT NULL DEFAULT '',
    patient_id TEXT NOT NULL DEFAULT '',
    patient_name TEXT NOT NULL DEFAULT '',
    accession TEXT NOT NULL DEFAULT '',
    taken_on TEXT,
    category TEXT,
    first_field TEXT NOT NULL DEFAULT '',
    model TEXT REFERENCES documents,
    reason TEXT NOT NULL DEFAULT '',
    follow_up BLOB
);
CREATE INDEX cases_of_patient ON cases (patient_key);

-- Number 0 is the case as it stands, and each later number is one that was signed.
CREATE TABLE versions (
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    patient_key TEXT NOT NULL,
    images TEXT NOT NULL,
    profile TEXT REFERENCES documents,
    content BLOB NOT NULL,
    nucleus_keys BLOB NOT NULL,
    PRIMARY KEY (case_id, number)
);

-- A row never changes, so the versions of a case share those that they have in common.
CREATE TABLE nuclei (
    key INTEGER PRIMARY KEY,
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    record BLOB NOT NULL
);
CREATE INDEX nuclei_of_case ON nuclei (case_id);

CREATE TABLE signatures (
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    model TEXT NOT NULL REFERENCES documents,
    letterhead TEXT NOT NULL REFERENCES documents,
    signature BLOB NOT NULL,
    assessment BLOB NOT NULL,
    PRIMARY KEY (case_id, number)
);

CREATE TABLE history (
    key INTEGER PRIMARY KEY,
    case_id TEXT NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    time TEXT NOT NULL,
    account TEXT NOT NULL,
    action TEXT NOT NULL,
    note TEXT NOT NULL,
    version INTEGER
);
CREATE INDEX history_of_case ON history (case_id);

-- Profiles, models and letterheads, each kept once under the hash of the JSON first written.
CREATE TABLE documents (digest TEXT PRIMARY KEY, kind TEXT NOT NULL, json BLOB NOT NULL);

CREATE TABLE profiles (name TEXT PRIMARY KEY, document TEXT NOT NULL REFERENCES documents);

-- The model and the letterhead now in use.
CREATE TABLE choices (kind TEXT PRIMARY KEY, document TEXT NOT NULL REFERENCES documents);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)
"""


def _create_format_1(db: sqlite3.Connection) -> None:
    # `executescript` would commit, and a migration is one transaction.
    for statement in _FORMAT_1.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _to_format_2(db: sqlite3.Connection) -> None:
    """The tables are the same. The new number keeps 0.1.0 from records that it cannot read."""


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_create_format_1, _to_format_2]


def latest_format() -> int:
    return len(MIGRATIONS)


def format_of(db: sqlite3.Connection) -> int:
    """The database's format; 0 while it has no tables."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def columns_of(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The names of each table's columns."""
    query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    columns = "SELECT name FROM pragma_table_info(?)"
    return {
        table: [row[0] for row in db.execute(columns, (table,))] for (table,) in db.execute(query)
    }


def has_its_tables(db: sqlite3.Connection) -> bool:
    """Whether the database has the tables and columns of the format that it claims."""
    with closing(sqlite3.connect(":memory:")) as blank:
        for step in MIGRATIONS[: format_of(db)]:
            step(blank)
        return columns_of(db) == columns_of(blank)


def migrate(db: sqlite3.Connection) -> None:
    """Bring the database to the latest format, inside the caller's transaction."""
    for step in MIGRATIONS[format_of(db) :]:
        step(db)
    db.execute(f"PRAGMA user_version = {latest_format()}")
