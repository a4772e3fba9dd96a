"""Who did what to a case, and when."""

import dataclasses
import getpass
import os
import sqlite3
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from xcyt.archive.errors import parsing
from xcyt.case import Case

SITTING = timedelta(minutes=15)
"""Edits by one account with no longer pause than this make one line, dated by the last."""


class Action(StrEnum):
    CREATED = "created"
    IMPORTED = "imported"
    EDITED = "edited"
    SIGNED = "signed"
    AMENDING = "amendment begun"
    ABANDONED = "amendment discarded"
    VOIDED = "voided"
    BINNED = "moved to the bin"
    RECOVERED = "recovered from the bin"
    FOLLOWED_UP = "follow-up recorded"
    EXPORTED = "exported"


@dataclass(frozen=True, kw_only=True)
class Event:
    """One line of a case's history. `version` is the report that a signing made."""

    time: datetime
    account: str
    action: Action
    note: str
    version: int | None

    @property
    def what(self) -> str:
        return self.action.capitalize() + (f" version {self.version}" if self.version else "")


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def account() -> str:
    """The operating system's account, from its own records where it has them."""
    if sys.platform == "win32":
        return getpass.getuser()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user {os.getuid()}"


def record(
    db: sqlite3.Connection, case_id: str, action: Action, note: str = "", version: int | None = None
) -> None:
    db.execute(
        "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (case_id, now().isoformat(), account(), action, note, version),
    )


def record_edit(db: sqlite3.Connection, before: Case, after: Case) -> None:
    """Note which parts changed, never their values, on the line of this sitting."""
    parts = changed_parts(before, after)
    if not parts:
        return
    query = "SELECT * FROM history WHERE case_id = ? ORDER BY key DESC LIMIT 1"
    row = db.execute(query, (after.id,)).fetchone()
    last = _event(row)
    if (last.action, last.account) == (Action.EDITED, account()) and now() - last.time < SITTING:
        parts = list(dict.fromkeys(last.note.split(", ") + parts))
        db.execute("DELETE FROM history WHERE key = ?", (row["key"],))
    record(db, after.id, Action.EDITED, ", ".join(parts))


def changed_parts(before: Case, after: Case) -> list[str]:
    parts = []
    earlier = {outlined.id: outlined for outlined in before.fields}
    if list(earlier) != [outlined.id for outlined in after.fields]:
        parts.append("fields")
    kept = [(earlier[new.id], new) for new in after.fields if new.id in earlier]
    if any(old.nuclei != new.nuclei for old, new in kept):
        parts.append("outlines")
    if any(old.field.um_per_px != new.field.um_per_px for old, new in kept):
        parts.append("scale")
    for old, new in ((before.details, after.details), (before.findings, after.findings)):
        names = (field.name for field in dataclasses.fields(old))
        parts += [n.replace("_", " ") for n in names if getattr(old, n) != getattr(new, n)]
    if before.profile != after.profile or any(old.profile != new.profile for old, new in kept):
        parts.append("profile")
    if before.category != after.category:
        parts.append("category")
    if after.reviewed and not before.reviewed:
        parts.append("outlines reviewed")
    return parts


def events(db: sqlite3.Connection, case_id: str) -> list[Event]:
    rows = db.execute("SELECT * FROM history WHERE case_id = ? ORDER BY key", (case_id,))
    return [_event(row) for row in rows]


@parsing()
def _event(row: sqlite3.Row) -> Event:
    return Event(
        time=datetime.fromisoformat(row["time"]),
        account=row["account"],
        action=Action(row["action"]),
        note=row["note"],
        version=row["version"],
    )
