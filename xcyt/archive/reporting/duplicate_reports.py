"""Keeps one specimen from being reported twice, as by a draft that was kept after a conflict."""

from xcyt.archive import versions
from xcyt.archive.database.tables import cases
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.exchange.order import order_answered
from xcyt.archive.exchange.outbox import is_sending
from xcyt.archive.keys import accession_key, folded, patient_key
from xcyt.archive.mix_ups import named
from xcyt.archive.worklist import REPORTED, entries_where
from xcyt.case import Details
from xcyt.errors import InputError


def check_unreported(db: Transaction, row: Row, details: Details) -> None:
    """Refuse to sign a case with these details while another's report stands for its specimen.

    Cases that share an accession are told apart by their orders. Where no results are sent, so
    that neither could replace the other at the hospital, their sides or sites do too.
    """
    sending = is_sending(db)

    def specimen(case_id: str, details: Details) -> tuple[object, ...]:
        order = order_answered(db, case_id, details)
        place = () if sending else (folded(details.side), details.specimen, folded(details.site))
        return accession_key(details.accession), order and order.digest, place

    def signed_for(case_id: str) -> tuple[object, ...]:
        version = versions.latest_signed(db, case_id)
        return (
            specimen(case_id, versions.read_content(db, case_id, version).details)
            if version
            else ()
        )

    # An imported case, which has its own model, has another laboratory's numbers.
    if (
        row.model
        or not details.accession
        or (own := specimen(row.id, details)) == signed_for(row.id)
    ):
        return
    # Or two workstations could each find the other's case still unsigned.
    db.database.take_turn(db, patient_key(details.patient_id))
    hers = cases.c.patient_key == patient_key(details.patient_id)
    for other in entries_where(db, hers, cases.c.status.in_(REPORTED), cases.c.model.is_(None)):
        if signed_for(other.case_id) == own:
            raise InputError(
                f"This specimen already has a signed report: {named(other)}. Amend or void that "
                "one, or give this case an accession of its own"
            )
