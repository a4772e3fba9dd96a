"""Reports that the hospital has, and that a restored backup lacks.

Each is noted until the next result for its specimen, which is then a correction. A note belongs to
no case, since the backup may lack the case too.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import delete, select

from xcyt.archive.database.tables import lost_reports
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.keys import accession_key, patient_key
from xcyt.case import Category, Details


class FiledUnder(NamedTuple):
    """What the hospital tells reports apart by. A case with no accession goes by its id."""

    patient_key: str
    accession_key: str
    order_key: str


class Note(NamedTuple):
    control_id: str
    category: Category


Notes = dict[FiledUnder, Note | None]
"""None where the hospital's last message was a withdrawal."""


def filed_under(case_id: str, details: Details) -> FiledUnder:
    accession = accession_key(details.accession) or case_id
    return FiledUnder(patient_key(details.patient_id), accession, patient_key(details.order_number))


def notes(db: Transaction, *, apart_from: Collection[str]) -> Notes:
    """Those that the archive holds, but for the messages with these control IDs."""
    return {
        FiledUnder(*specimen): Note(control_id, category)
        for *specimen, control_id, category in db.run(select(lost_reports))
        if control_id not in apart_from
    }


def keep(db: Transaction, found: Notes) -> None:
    for specimen, note in found.items():
        if note:
            db.put(lost_reports, **specimen._asdict(), **note._asdict())
        else:
            forget(db, specimen)


def category_sent(db: Transaction, specimen: FiledUnder) -> Category | None:
    """The category of this specimen's lost report, if it has one."""
    category = db.value(select(lost_reports.c.category).filter_by(**specimen._asdict()))
    return Category(category) if category else None


def forget(db: Transaction, specimen: FiledUnder) -> bool:
    """Drop the note of this specimen's lost report. Returns whether there was one."""
    statement = delete(lost_reports).filter_by(**specimen._asdict())
    return bool(db.run(statement.returning(lost_reports.c.control_id)))
