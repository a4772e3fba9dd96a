"""Who did what to a case, and when. Rows are only ever added."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, Table, func, select

from xcyt.archive.database.tables import history
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.encoding import from_row
from xcyt.archive.errors import UnreadableError
from xcyt.case import Case

SITTING = timedelta(minutes=15)
"""Edits by one account with no longer pause than this make one line, dated by the last."""
_REPEAT = timedelta(minutes=1)
"""Further edits of the same parts within this time add no row."""
FROM_AN_ORDER = "from an order"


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
    ASSIGNED = "assigned"
    PROPOSED = "proposed for countersignature"
    RETURNED = "proposal returned"
    OPINION = "second opinion"
    ADDENDUM = "addendum"
    BLIND_READ = "blind read"
    ORDERED = "order"
    RESULT_SENT = "result sent"
    REDACTED = "another patient's traces erased"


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


def record(
    db: Transaction, case_id: str, action: Action, note: str = "", version: int | None = None
) -> None:
    """Add a row. The caller has locked the case."""
    row = {"time": db.now.isoformat(), "account": db.account, "action": action, "note": note}
    number = next_number(db, history, case_id)
    db.run(history.insert(), [row | {"case_id": case_id, "number": number, "version": version}])


def next_number(db: Transaction, table: Table, case_id: str) -> int:
    """One more than the highest `number` among a case's rows in `table`."""
    return int(db.value(select(func.max(table.c.number)).filter_by(case_id=case_id)) or 0) + 1


def record_edit(db: Transaction, before: Case, after: Case) -> None:
    """Note which parts changed, never their values."""
    if parts := changed_parts(before, after):
        last = _latest(db, after.id)
        repeated = (last.action, last.account) == (Action.EDITED, db.account)
        if not (repeated and db.now - last.time < _REPEAT and {*parts} <= {*last.note.split(", ")}):
            record(db, after.id, Action.EDITED, ", ".join(parts))


def had_evidence(db: Transaction, case_id: str, *, before: datetime) -> bool:
    """Whether a case may have had a picture, a slide or grades before that time."""

    def brought_some(event: Event) -> bool:
        if event.action is Action.EDITED:
            return not {"fields", "slides", "grades"}.isdisjoint(event.note.split(", "))
        return event.action in (Action.CREATED, Action.IMPORTED) and event.note != FROM_AN_ORDER

    found = (from_row(Event, row) for row in db.run(select(history).filter_by(case_id=case_id)))
    return any(each.time < before and brought_some(each) for each in found)


def last_change(db: Transaction, case_id: str) -> Event:
    """The latest event that may have changed the case's content."""
    others = (
        *(Action.EXPORTED, Action.ASSIGNED, Action.OPINION, Action.FOLLOWED_UP),
        *(Action.ADDENDUM, Action.BLIND_READ, Action.ORDERED, Action.RESULT_SENT),
    )
    return _latest(db, case_id, history.c.action.not_in(others))


def _latest(db: Transaction, case_id: str, *conditions: ColumnElement[bool]) -> Event:
    query = select(history).where(history.c.case_id == case_id, *conditions)
    if (row := db.first(query.order_by(history.c.number.desc()).limit(1))) is None:
        raise UnreadableError("a case's history is missing")
    return from_row(Event, row)


def changed_parts(before: Case, after: Case) -> list[str]:
    parts = []
    earlier = {outlined.id: outlined for outlined in before.fields}
    if list(earlier) != [outlined.id for outlined in after.fields]:
        parts.append("fields")
    if before.slides != after.slides:
        parts.append("slides")
    kept = [(earlier[new.id], new) for new in after.fields if new.id in earlier]
    if any(old.nuclei != new.nuclei for old, new in kept):
        parts.append("outlines")
    if any(old.field.um_per_px != new.field.um_per_px for old, new in kept):
        parts.append("scale")
    for part in ("details", "narrative", "findings"):
        old, new = getattr(before, part), getattr(after, part)
        names = (field.name for field in dataclasses.fields(old))
        parts += [n.replace("_", " ") for n in names if getattr(old, n) != getattr(new, n)]
    if before.profile != after.profile or any(old.profile != new.profile for old, new in kept):
        parts.append("profile")
    if before.category != after.category:
        parts.append("category")
    if after.reviewed and not before.reviewed:
        parts.append("outlines reviewed")
    return parts


def events(db: Transaction, case_id: str) -> list[Event]:
    """A case's history, oldest first, with the edits of each sitting as one line."""
    lines: list[Event] = []
    for row in db.run(select(history).filter_by(case_id=case_id).order_by(history.c.number)):
        event = from_row(Event, row)
        if lines and _one_sitting(lines[-1], event):
            parts = dict.fromkeys(f"{lines.pop().note}, {event.note}".split(", "))
            event = dataclasses.replace(event, note=", ".join(parts))
        lines.append(event)
    return lines


def _one_sitting(first: Event, second: Event) -> bool:
    edits = first.action is second.action is Action.EDITED
    return edits and first.account == second.account and second.time - first.time < SITTING
