"""Blind reads: the category that each person chose before seeing the computer's call.

They are kept apart from the case, so that neither undo nor an amendment can change one.
"""

from datetime import datetime

from sqlalchemy import select

from xcyt.archive import history, settings
from xcyt.archive.case_rows import check_editable, find_row, status_of
from xcyt.archive.database.tables import blind_reads
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.signature import BlindRead
from xcyt.archive.stored import Status
from xcyt.assessment.result import Assessment
from xcyt.case import Category

SETTING = "blind_read"
"""The time since which a person has read blind."""


def switch(db: Transaction, on: bool) -> None:
    settings.set_setting(db, db.account, SETTING, db.now.isoformat() if on else None)


def blind_reads_of(db: Transaction, case_id: str) -> list[BlindRead]:
    """Oldest first, and at most one for each account."""
    query = select(blind_reads.c.record).filter_by(case_id=case_id).order_by(blind_reads.c.number)
    return [unpack(BlindRead, record) for record in db.column(query)]


def is_blind(db: Transaction, case_id: str) -> bool:
    """Whether this account reads blind, and has yet to choose a category for this draft."""
    account = db.database.account
    if not settings.setting(db, account, SETTING):
        return False
    row = find_row(db, case_id)
    unsigned = row is None or status_of(row) in (Status.DRAFT, Status.BINNED)
    return unsigned and all(each.account != account for each in blind_reads_of(db, case_id))


def record(db: Transaction, row: Row, category: Category, assessment: Assessment) -> BlindRead:
    """Keep this account's blind read of a locked row's case, unless it has one: that stands."""
    check_editable(db, row, row.revision)
    for earlier in blind_reads_of(db, row.id):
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
    number = history.next_number(db, blind_reads, row.id)
    db.run(blind_reads.insert(), [{"case_id": row.id, "number": number, "record": pack(read)}])
    # The history leaves out the call, which a colleague may not have seen yet.
    history.record(db, row.id, history.Action.BLIND_READ, category)
    return read


def _could_be_seen(db: Transaction, case_id: str) -> bool:
    """Whether the case may have had a call while this account was not reading blind."""
    if not (since := settings.setting(db, db.account, SETTING)):
        return False
    return history.had_evidence(db, case_id, before=datetime.fromisoformat(since))
