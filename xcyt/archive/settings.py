"""What belongs to no one case: profiles, the model, the letterhead and preferences."""

from collections.abc import Collection
from hashlib import sha256
from typing import TypeVar

from sqlalchemy import delete, select

from xcyt.archive import in_use
from xcyt.archive.database.tables import choices, documents, profiles, settings
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.encoding import from_json, json_of, pack
from xcyt.archive.errors import ConflictError
from xcyt.archive.people import require_pathologist
from xcyt.assessment.model import Model, shipped_model
from xcyt.diagnosis.profile import Profile

T = TypeVar("T")
ARCHIVES_OWN = ""
"""The account of the settings that belong to no person."""


class Profiles:
    """The latest version of each of the laboratory's profiles. A case keeps the one it used."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Profile]:
        with self._database.reading() as db:
            return in_use.profiles_from(db.column(in_use.PROFILES))

    def get(self, name: str) -> Profile | None:
        with self._database.reading() as db:
            return _profile(db, name)

    def put(self, profile: Profile, *, after: Profile | None = None) -> None:
        """Store a profile's latest version.

        Raises:
            ConflictError: `after` is given, and is no longer the latest version.
        """
        with self._database.writing(alone=True) as db:
            require_pathologist(db, "change a profile")
            if after is not None and _profile(db, profile.name) != after:
                raise ConflictError(
                    f"the profile {after.name} has been changed elsewhere; try again"
                )
            _put_profile(db, profile)

    def remove(self, name: str) -> None:
        with self._database.writing(alone=True) as db:
            require_pathologist(db, "remove a profile")
            db.run(delete(profiles).where(profiles.c.name == name))


class Models:
    """The model that new cases are assessed with."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def current(self) -> Model:
        with self._database.reading() as db:
            return current_model(db)

    def adopt(self, model: Model) -> None:
        with self._database.writing() as db:
            require_pathologist(db, "change the model")
            if model == shipped_model():
                db.run(delete(choices).where(choices.c.kind == Model.__name__))
            else:
                choose(db, model)


def current_model(db: Transaction) -> Model:
    return in_use.model_from(db.column(in_use.MODEL))


def choose(db: Transaction, value: object) -> None:
    db.put(choices, kind=type(value).__name__, document=keep_document(db, value))


def chosen(db: Transaction, kind: type[T]) -> T | None:
    digest = db.value(select(choices.c.document).where(choices.c.kind == kind.__name__))
    return read_document(db, kind, digest) if digest else None


def withdraw_references(db: Transaction, case_ids: Collection[str]) -> None:
    """Give each profile that rests on one of these cases a next version that does not."""
    for profile in in_use.profiles_from(db.column(in_use.PROFILES)):
        if (successor := profile.without(case_ids)) is not profile:
            require_pathologist(db, "change a case that is a profile's reference")
            _put_profile(db, successor)


def setting(db: Transaction, account: str, key: str) -> str | None:
    value: str | None = db.value(select(settings.c.value).filter_by(account=account, key=key))
    return value


def set_setting(db: Transaction, account: str, key: str, value: str | None) -> None:
    if value is None:
        db.run(delete(settings).filter_by(account=account, key=key))
    else:
        db.put(settings, account=account, key=key, value=value)


def keep_document(db: Transaction, value: object) -> str:
    """Store a value that many cases share, once, and return its digest."""
    record = pack(value)
    digest = sha256(record).hexdigest()
    if not db.first(select(documents.c.kind).where(documents.c.digest == digest)):
        db.add_if_new(documents, digest=digest, kind=type(value).__name__, json=record)
    return digest


def read_document(db: Transaction, kind: type[T], digest: str) -> T:
    return from_json(kind, document_json(db, kind, digest))


def document_json(db: Transaction, kind: type, digest: str) -> bytes:
    return json_of(kind, db.value(select(documents.c.json).where(documents.c.digest == digest)))


def _profile(db: Transaction, name: str) -> Profile | None:
    digest = db.value(select(profiles.c.document).where(profiles.c.name == name))
    return read_document(db, Profile, digest) if digest else None


def _put_profile(db: Transaction, profile: Profile) -> None:
    db.put(profiles, name=profile.name, document=keep_document(db, profile))
