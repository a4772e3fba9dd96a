"""Second opinions, and the key by which one that comes back in a case file finds its case."""

from dataclasses import replace
from hashlib import sha256

from sqlalchemy import select

from xcyt.archive import history
from xcyt.archive.case_rows import row_of
from xcyt.archive.database.tables import cases, opinions
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.signature import Opinion


def opinions_of(db: Transaction, case_id: str) -> list[Opinion]:
    query = select(opinions.c.opinion).filter_by(case_id=case_id).order_by(opinions.c.number)
    return [unpack(Opinion, record) for record in db.column(query)]


def attach(db: Transaction, case_id: str, opinion: Opinion) -> bool:
    """Add an opinion under this account; False if the case has it already."""
    row_of(db, case_id, lock=True)
    comment = opinion.comment.replace("\0", " ").strip()
    opinion = replace(opinion, account=db.account, comment=comment)
    if any(replace(each, account=db.account) == opinion for each in opinions_of(db, case_id)):
        return False
    number = history.next_number(db, opinions, case_id)
    db.run(opinions.insert(), [{"case_id": case_id, "number": number, "opinion": pack(opinion)}])
    history.record(db, case_id, history.Action.OPINION, f"{opinion.category}, by {opinion.author}")
    return True


def referral_key(case_id: str) -> str:
    """What a case file calls its case. It tells the reader nothing, not even the case's id."""
    return sha256(f"referral {case_id}".encode()).hexdigest()[:32]


def referred_case(db: Transaction, key: str) -> str | None:
    """The id of the case that has this referral key, if it is in this archive."""
    return next((each for each in db.column(select(cases.c.id)) if referral_key(each) == key), None)
