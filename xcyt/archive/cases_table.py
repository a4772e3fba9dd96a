"""A case's own row: finding it, changing it, and moving it from one status to the next."""

from sqlalchemy import select, update

from xcyt.archive import history
from xcyt.archive.database.tables import cases
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import unpack
from xcyt.archive.errors import ConflictError, LockedError, parsing
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.history import Action
from xcyt.archive.people import person, require_pathologist
from xcyt.archive.stored_case import Status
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


def find_row(db: Transaction, case_id: str, *, lock: bool = False) -> Row | None:
    """With `lock`, nobody else changes the case until the transaction ends."""
    query = select(cases).where(cases.c.id == case_id)
    return db.first(query.with_for_update(key_share=True) if lock else query)


def row_of(db: Transaction, case_id: str, *, lock: bool = False) -> Row:
    if (row := find_row(db, case_id, lock=lock)) is None:
        raise ConflictError("This case is no longer in the archive")
    return row


def add_row(db: Transaction, case_id: str, *, model: str | None = None, referral: str = "") -> Row:
    """Begin a draft. `model` is the digest of an imported case's own."""
    columns = {"id": case_id, "status": Status.DRAFT, "created": db.now.isoformat()}
    db.run(cases.insert(), [columns | {"model": model, "referral": referral}])
    return row_of(db, case_id)


def update_row(db: Transaction, case_id: str, **columns: str | bytes | None) -> None:
    db.run(update(cases).where(cases.c.id == case_id), [columns])


@parsing()
def status_of(row: Row) -> Status:
    return Status(row.status)


def follow_up_of(row: Row) -> FollowUp:
    return unpack(FollowUp, row.follow_up) if row.follow_up else FollowUp()


def check_editable(db: Transaction, row: Row, revision: str) -> None:
    """Refuse an edit of a locked case, or of any revision but the stored one."""
    if row.revision != revision:
        last = history.last_change(db, row.id)
        who = f", by {person(db, last.account).title} at {last.time.astimezone():%H:%M}"
        raise ConflictError(
            f"This case has been changed in another window{who}, so this change was not made"
        )
    if not status_of(row).editable:
        raise LockedError(_STATE[status_of(row)])


def check_move(db: Transaction, case_id: str, action: Action) -> None:
    """Lock the case, and refuse an action that its status or the person's role does not allow."""
    start, end = _MOVES[action]
    if Status.SIGNED in (start, end):
        require_pathologist(db, "amend or void a report")
    require_status(db, case_id, start)


def require_status(db: Transaction, case_id: str, wanted: Status) -> None:
    """Lock the case, and refuse it in any other status."""
    if (status := status_of(row_of(db, case_id, lock=True))) != wanted:
        raise LockedError(_STATE[status])


def move(db: Transaction, case_id: str, action: Action, reason: str = "") -> None:
    """Change the status as `action` does, and record it."""
    check_move(db, case_id, action)
    start, end = _MOVES[action]
    if start is Status.SIGNED and not reason.strip():
        raise InputError("A signed report is amended or voided only with a reason")
    update_row(db, case_id, status=end, reason=reason.strip(), proposed_by="")
    history.record(db, case_id, action, reason.strip())
