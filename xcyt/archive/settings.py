"""What a laboratory keeps for all of its cases: profiles, the model and the letterhead."""

import sqlite3
from collections.abc import Collection
from typing import TypeVar

from xcyt.archive.database import Database
from xcyt.archive.encoding import keep_document, read_document
from xcyt.assessment.model import Model, shipped_model
from xcyt.diagnosis.profile import Profile

T = TypeVar("T")


class Profiles:
    """The latest version of each of the laboratory's profiles. A case keeps the one it used."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Profile]:
        with self._database.reading() as db:
            return _all_profiles(db)

    def get(self, name: str) -> Profile | None:
        with self._database.reading() as db:
            row = db.execute("SELECT document FROM profiles WHERE name = ?", (name,)).fetchone()
            return read_document(db, Profile, row["document"]) if row else None

    def put(self, profile: Profile) -> None:
        with self._database.writing() as db:
            _put_profile(db, profile)

    def remove(self, name: str) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM profiles WHERE name = ?", (name,))


class Models:
    """The model that new cases are assessed with."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def current(self) -> Model:
        with self._database.reading() as db:
            return current_model(db)

    def adopt(self, model: Model) -> None:
        with self._database.writing() as db:
            if model == shipped_model():
                db.execute("DELETE FROM choices WHERE kind = ?", (Model.__name__,))
            else:
                choose(db, model)


def current_model(db: sqlite3.Connection) -> Model:
    return chosen(db, Model) or shipped_model()


def choose(db: sqlite3.Connection, value: object) -> None:
    row = (type(value).__name__, keep_document(db, value))
    db.execute("REPLACE INTO choices VALUES (?, ?)", row)


def chosen(db: sqlite3.Connection, kind: type[T]) -> T | None:
    row = db.execute("SELECT document FROM choices WHERE kind = ?", (kind.__name__,)).fetchone()
    return read_document(db, kind, row["document"]) if row else None


def withdraw_references(db: sqlite3.Connection, case_ids: Collection[str]) -> None:
    """Give each profile that rests on one of these cases a next version that does not."""
    for profile in _all_profiles(db):
        if (successor := profile.without(case_ids)) is not profile:
            _put_profile(db, successor)


def _all_profiles(db: sqlite3.Connection) -> list[Profile]:
    rows = db.execute("SELECT document FROM profiles ORDER BY name COLLATE NOCASE").fetchall()
    return [read_document(db, Profile, row["document"]) for row in rows]


def _put_profile(db: sqlite3.Connection, profile: Profile) -> None:
    db.execute("REPLACE INTO profiles VALUES (?, ?)", (profile.name, keep_document(db, profile)))
