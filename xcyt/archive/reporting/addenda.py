"""Addenda: later findings that are added to a signed report and leave it standing."""

from sqlalchemy import select

from xcyt.archive import history, versions
from xcyt.archive.case_rows import require_status
from xcyt.archive.database.tables import addenda, storable
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.exchange import outbox
from xcyt.archive.people import printed_name, require_pathologist
from xcyt.archive.signature import Addendum
from xcyt.archive.stored import Status
from xcyt.case import check_length
from xcyt.errors import InputError


def addenda_of(db: Transaction, case_id: str) -> list[Addendum]:
    """Oldest first."""
    query = select(addenda.c.addendum).filter_by(case_id=case_id).order_by(addenda.c.number)
    return [unpack(Addendum, record) for record in db.column(query)]


def add(db: Transaction, case_id: str, text: str, signer: str) -> Addendum:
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
    number = history.next_number(db, addenda, case_id)
    db.run(addenda.insert(), [{"case_id": case_id, "number": number, "addendum": pack(addendum)}])
    history.record(db, case_id, history.Action.ADDENDUM, f"by {addendum.author}")
    outbox.queue(db, case_id, outbox.Kind.ADDENDUM)
    return addendum
