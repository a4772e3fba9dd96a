"""What people add beside a case: addenda, blind reads and second opinions.

They are kept apart from the case, so that neither undo nor an amendment can change one.
"""

from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from typing import TypeVar

from sqlalchemy import Column, select

from xcyt.archive import history, settings, versions
from xcyt.archive.cases_table import check_editable, find_row, require_status, row_of, status_of
from xcyt.archive.database.tables import addenda, blind_reads, cases, opinions, storable
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.exchange import outbox
from xcyt.archive.history import Action
from xcyt.archive.people import printed_name, require_pathologist
from xcyt.archive.signature import Addendum, BlindRead, Opinion
from xcyt.archive.stored_case import Status
from xcyt.assessment.result import Assessment
from xcyt.case import Category, check_length
from xcyt.errors import InputError

T = TypeVar("T", Addendum, BlindRead, Opinion)
COLUMNS: dict[type, Column[bytes]] = {
    Addendum: addenda.c.addendum,
    BlindRead: blind_reads.c.record,
    Opinion: opinions.c.opinion,
}
"""Where each kind is kept."""
BLIND_SINCE = "blind_read"
"""The time since which a person has read blind."""


def records_of(db: Transaction, kind: type[T], case_id: str) -> list[T]:
    """Oldest first."""
    table = COLUMNS[kind].table
    query = select(COLUMNS[kind]).filter_by(case_id=case_id).order_by(table.c.number)
    return [unpack(kind, record) for record in db.column(query)]


def _append(db: Transaction, case_id: str, record: object, action: Action, note: str) -> None:
    column = COLUMNS[type(record)]
    row = {"case_id": case_id, "number": history.next_number(db, column.table, case_id)}
    db.run(column.table.insert(), [row | {column.name: pack(record)}])
    history.record(db, case_id, action, note)


def read_blind(db: Transaction, on: bool) -> None:
    settings.set_setting(db, db.account, BLIND_SINCE, db.now.isoformat() if on else None)


def is_blind(db: Transaction, case_id: str) -> bool:
    """Whether this account reads blind, and has yet to choose a category for this draft."""
    account = db.database.account
    if not settings.setting(db, account, BLIND_SINCE):
        return False
    row = find_row(db, case_id)
    unsigned = row is None or status_of(row) in (Status.DRAFT, Status.BINNED)
    return unsigned and all(each.account != account for each in records_of(db, BlindRead, case_id))


def add_blind_read(
    db: Transaction, row: Row, category: Category, assessment: Assessment
) -> BlindRead:
    """Keep this account's blind read of a locked row's case, unless it has one: that stands."""
    check_editable(db, row, row.revision)
    for earlier in records_of(db, BlindRead, row.id):
        if earlier.account == db.account:
            return earlier
    diagnosis = assessment.diagnosis
    read = BlindRead(
        account=db.account,
        time=db.now,
        category=category,
        call=diagnosis.call if diagnosis else None,
        probability=diagnosis.probability if diagnosis else None,
        counts=not _could_be_seen(db, row.id),
    )
    # The history leaves out the call, which a colleague may not have seen yet.
    _append(db, row.id, read, Action.BLIND_READ, category)
    return read


def _could_be_seen(db: Transaction, case_id: str) -> bool:
    """Whether the case may have had a call while this account was not reading blind."""
    if not (since := settings.setting(db, db.account, BLIND_SINCE)):
        return False
    return history.had_evidence(db, case_id, before=datetime.fromisoformat(since))


def add_addendum(db: Transaction, case_id: str, text: str, signer: str) -> Addendum:
    """Sign an addendum under this account's printed name."""
    require_pathologist(db, "add an addendum")
    require_status(db, case_id, Status.SIGNED)
    if not (text := storable(text).strip()):
        raise InputError("An addendum needs some text")
    check_length("addendum", text)
    addendum = Addendum(
        author=printed_name(db, signer),
        account=db.account,
        time=db.now,
        text=text,
        version=versions.latest_signed(db, case_id),
    )
    _append(db, case_id, addendum, Action.ADDENDUM, f"by {addendum.author}")
    outbox.queue(db, case_id, outbox.Kind.ADDENDUM)
    return addendum


def add_opinion(db: Transaction, case_id: str, opinion: Opinion) -> bool:
    """Add an opinion under this account; False if the case has it already."""
    row_of(db, case_id, lock=True)
    comment = opinion.comment.replace("\0", " ").strip()
    opinion = replace(opinion, account=db.account, comment=comment)
    if any(
        replace(each, account=db.account) == opinion for each in records_of(db, Opinion, case_id)
    ):
        return False
    _append(db, case_id, opinion, Action.OPINION, f"{opinion.category}, by {opinion.author}")
    return True


def referral_key(case_id: str) -> str:
    """What a case file calls its case. It tells the reader nothing, not even the case's id."""
    return sha256(f"referral {case_id}".encode()).hexdigest()[:32]


def referred_case(db: Transaction, key: str) -> str | None:
    """The id of the case that has this referral key, if it is in this archive."""
    return next((each for each in db.column(select(cases.c.id)) if referral_key(each) == key), None)
