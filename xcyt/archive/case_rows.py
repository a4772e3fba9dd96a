"""A case's own row: finding it, changing it, and moving it from one status to the next."""

import sqlite3

from xcyt.archive import history
from xcyt.archive.encoding import unpack
from xcyt.archive.errors import ConflictError, LockedError, parsing
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.history import Action
from xcyt.archive.stored import Status
from xcyt.errors import InputError

_STATE = {
    Status.DRAFT: "This case is an unsigned draft: it can be edited, signed or moved to the bin",
    Status.SIGNED: "This case is signed: amend it to change it, or void it to withdraw it",
    Status.AMENDING: "This case is being amended: sign the amendment, or discard it",
    Status.VOIDED: "This case is voided, and can no longer be changed",
    Status.BINNED: "This case is in the bin: recover it first",
}
_MOVES = {
    Action.AMENDING: (Status.SIGNED, Status.AMENDING),
    Action.ABANDONED: (Status.AMENDING, Status.SIGNED),
    Action.VOIDED: (Status.SIGNED, Status.VOIDED),
    Action.BINNED: (Status.DRAFT, Status.BINNED),
    Action.RECOVERED: (Status.BINNED, Status.DRAFT),
}


def add_row(db: sqlite3.Connection, case_id: str) -> None:
    if db.execute("SELECT 1 FROM cases WHERE id = ?", (case_id,)).fetchone():
        raise ConflictError("This case is already in the archive")
    row = (case_id, Status.DRAFT, history.now().isoformat())
    db.execute("INSERT INTO cases (id, status, created) VALUES (?, ?, ?)", row)


def row_of(db: sqlite3.Connection, case_id: str) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM cases WHERE id = ?", (case_id,)).fetchone()
    if row is None:
        raise ConflictError("This case is no longer in the archive")
    return row


def update_row(db: sqlite3.Connection, case_id: str, **columns: str | bytes | None) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE cases SET {assignments} WHERE id = ?", (*columns.values(), case_id))


@parsing()
def status_of(row: sqlite3.Row) -> Status:
    return Status(row["status"])


def follow_up_of(row: sqlite3.Row) -> FollowUp:
    return unpack(FollowUp, row["follow_up"]) if row["follow_up"] else FollowUp()


def check_editable(db: sqlite3.Connection, case_id: str, revision: str) -> None:
    """Refuse an edit of a locked case, or of any revision but the stored one."""
    row = row_of(db, case_id)
    if row["revision"] != revision:
        raise ConflictError(
            "This case has been changed in another window, so this change was not made. "
            "Open the case again to see it as it now stands"
        )
    if not status_of(row).editable:
        raise LockedError(_STATE[status_of(row)])


def move(db: sqlite3.Connection, case_id: str, action: Action, reason: str = "") -> None:
    """Change the status as `action` does, if the present one allows it, and record it."""
    start, end = _MOVES[action]
    status = status_of(row_of(db, case_id))
    if status != start:
        raise LockedError(_STATE[status])
    if start is Status.SIGNED and not reason.strip():
        raise InputError("A signed report is amended or voided only with a reason")
    update_row(db, case_id, status=end, reason=reason.strip())
    history.record(db, case_id, action, reason.strip())
