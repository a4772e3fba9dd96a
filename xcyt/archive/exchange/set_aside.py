"""Messages that could not be taken, kept whole with their cause until a person has seen them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from sqlalchemy import delete, select

from xcyt.archive.database.tables import set_aside
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.encoding import checked, from_row, with_checksum
from xcyt.archive.keys import name_words, patient_key, short_id
from xcyt.archive.people import require_pathologist
from xcyt.archive.worklist import Entry
from xcyt.errors import InputError


@dataclass(frozen=True, kw_only=True)
class SetAside:
    """`source` is the name of the file that it came in."""

    id: str
    time: datetime
    source: str
    cause: str


def named_case(case_id: str) -> str:
    """How a cause names the case that stood in a message's way."""
    return f"case {short_id(case_id)}"


def identifier(message: bytes) -> str:
    return sha256(message).hexdigest()[:12]


def put(
    database: Database, message: bytes, *, source: str, cause: str, patient_ids: Iterable[str]
) -> SetAside:
    """Keep a message, once however often it comes. Erasure finds it by `patient_ids`."""
    key = identifier(message)
    with database.writing() as db:
        db.put(
            set_aside,
            id=key,
            time=db.now.isoformat(),
            source=source,
            cause=cause,
            patient_keys=" ".join(map(patient_key, patient_ids)),
            message=with_checksum(message),
        )
        return SetAside(id=key, time=db.now, source=source, cause=cause)


def listed(database: Database) -> list[SetAside]:
    """Oldest first."""
    query = select(*set_aside.c["id", "time", "source", "cause"])
    with database.reading() as db:
        found = [from_row(SetAside, row) for row in db.run(query)]
    return sorted(found, key=lambda each: (each.time, each.source))


def about_case(database: Database, case_id: str) -> list[SetAside]:
    """Those that would have changed or cancelled a case, or that claim its accession."""
    return [each for each in listed(database) if named_case(case_id) in each.cause]


def message_of(database: Database, key: str) -> bytes:
    with database.reading() as db:
        if (record := db.value(select(set_aside.c.message).filter_by(id=key))) is None:
            raise InputError(f'No message that is set aside has the id "{key}"')
        return checked(record)


def remove(database: Database, keys: Collection[str]) -> None:
    with database.writing() as db:
        require_pathologist(db, "dismiss a message")
        db.run(delete(set_aside).where(set_aside.c.id.in_(keys)))


def about_patient(db: Transaction, key: str, hers: Collection[Entry] = ()) -> list[str]:
    """The ids of the messages that have this patient's key.

    One whose identifiers could not be read is searched for the key, and for the name on each of
    her cases, and is hers too if it concerns one of those.
    """
    wanted = [words for words in (name_words(each.patient_name) for each in hers) if words]
    found = []
    for row in db.run(select(*set_aside.c["id", "cause", "patient_keys"])):
        if row.patient_keys:
            own = key in row.patient_keys.split()
        else:
            data = db.value(select(set_aside.c.message).filter_by(id=row.id)).replace(b"\0", b"")
            text = f"{data.decode(errors='replace')} {data.decode('latin-1')}"
            parts = set(map(patient_key, re.split(r"[|^~&\s]", text)))
            words = name_words(text)
            own = (bool(key) and key in parts) or any(name <= words for name in wanted)
            own |= any(named_case(each.case_id) in row.cause for each in hers)
        found += [row.id] * own
    return found
