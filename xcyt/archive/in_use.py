"""Reads the laboratory's profiles and model without opening the whole archive.

Importing SQLAlchemy would take a quarter of the time that `xcyt analyze` may, so these two queries
are plain SQL that both databases run. `settings` uses the same two.
"""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from xcyt.archive import location
from xcyt.archive.encoding import unpack
from xcyt.archive.errors import explained, explained_on_server
from xcyt.assessment.model import Model, shipped_model
from xcyt.diagnosis.profile import Profile

T = TypeVar("T")

PROFILES = "SELECT json FROM profiles LEFT JOIN documents ON digest = document"
MODEL = """SELECT json FROM choices LEFT JOIN documents ON digest = document
    WHERE choices.kind = 'Model'"""


def profiles_from(records: list[bytes]) -> list[Profile]:
    return sorted((unpack(Profile, each) for each in records), key=lambda p: p.name.casefold())


def model_from(records: list[bytes]) -> Model:
    return unpack(Model, records[0]) if records else shipped_model()


def stored_profiles() -> list[Profile]:
    """The latest version of each of the laboratory's profiles, by name."""
    return _read(PROFILES, profiles_from)


def current_model() -> Model:
    """The laboratory's own model if it has adopted one, and otherwise the shipped one."""
    return _read(MODEL, model_from)


def _read(query: str, parse: Callable[[list[bytes]], T]) -> T:
    if address := location.configured_address():
        name = location.without_password(address)
        with explained_on_server(name), location.connect_to_server(address) as server:
            return parse([record for (record,) in server.execute(query)])
    location.check_not_lost(home := location.home_folder())
    path = home / location.DATABASE_FILE
    if not path.exists():
        return parse([])
    uri = location.file_uri(path.absolute(), read_only=location.is_read_only(path))
    with explained(path), closing(location.connect_to_file(uri)) as db:
        rows = db.execute(query).fetchall() if location.format_of_file(db, path) else []
        return parse([record for (record,) in rows])
