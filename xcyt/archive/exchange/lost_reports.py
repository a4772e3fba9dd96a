"""Reports that the hospital has, and that a restored backup lacks.

Each is noted until the next result for its specimen, which is then a correction. The notes are
among the archive's own settings, since the backup may lack the case too.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select

from xcyt.archive.database.tables import settings
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.keys import accession_key, patient_key
from xcyt.archive.settings import ARCHIVES_OWN, set_setting, setting
from xcyt.case import Category, Details

_PREFIX = "archive.lost_report "

Notes = dict[str, str | None]
"""By `specimen_key`, a `note`; or None where the hospital's last message was a withdrawal."""


def specimen_key(case_id: str, details: Details) -> str:
    """What the hospital files a report under. No part has a space in it."""
    specimen = accession_key(details.accession) or case_id, patient_key(details.order_number)
    return _PREFIX + " ".join((patient_key(details.patient_id), *specimen))


def note(control_id: str, category: Category) -> str:
    return f"{control_id} {category}"


def notes(db: Transaction, *, apart_from: Collection[str]) -> Notes:
    """Those that the archive holds, but for the messages with these control IDs."""
    rows = db.run(select(settings.c.key, settings.c.value).where(*_starting(_PREFIX)))
    return {key: value for key, value in rows if value.split()[0] not in apart_from}


def keep(db: Transaction, found: Notes) -> None:
    for key, value in found.items():
        set_setting(db, ARCHIVES_OWN, key, value)


def category_sent(db: Transaction, case_id: str, details: Details) -> Category | None:
    """The category of this specimen's lost report, if it has one."""
    value = setting(db, ARCHIVES_OWN, specimen_key(case_id, details))
    return Category(value.split()[1]) if value else None


def forget(db: Transaction, case_id: str, details: Details) -> bool:
    """Drop the note of this specimen's lost report. Returns whether there was one."""
    which = {"account": ARCHIVES_OWN, "key": specimen_key(case_id, details)}
    return bool(db.run(delete(settings).filter_by(**which).returning(settings.c.key)))


def about_patient(db: Transaction, key: str) -> list[str]:
    """The settings' keys for the patient with this `patient_key`."""
    return db.column(select(settings.c.key).where(*_starting(f"{_PREFIX}{key} ")))


def _starting(prefix: str) -> tuple[ColumnElement[bool], ...]:
    return settings.c.account == ARCHIVES_OWN, settings.c.key.startswith(prefix, autoescape=True)
