"""Each case as it was first signed, with what was learnt since. It reads no picture or outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from pydantic_core import from_json
from sqlalchemy import case, func, select

from xcyt.archive.case_as_json import Content
from xcyt.archive.cases_table import follow_up_of
from xcyt.archive.database.tables import blind_reads, cases, signatures, versions
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import json_of, unpack
from xcyt.archive.errors import parsing
from xcyt.archive.exchange import outbox
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.signature import BlindRead, Signature
from xcyt.archive.stored_case import Status
from xcyt.assessment.result import Assessment
from xcyt.case import Category, Details
from xcyt.diagnosis.classifier import Call


@dataclass(frozen=True, kw_only=True)
class FirstReport:
    """The judgements are the first signature's, and the `details` are as last corrected.

    Attributes:
        call: The image analysis's; None where it gave none.
        blind: The category that the signer chose before seeing the call, if it was hidden.
        standing: The category of the latest signed version.
    """

    case_id: str
    signer: str
    account: str
    signed: datetime
    category: Category
    call: Call | None
    blind: Category | None
    standing: Category
    amended: bool
    voided: bool
    details: Details
    follow_up: FollowUp


def first_reports(db: Transaction) -> Iterator[FirstReport]:
    """Every case that has been signed, oldest first, apart from samples and references."""
    latest = (
        select(signatures.c.case_id, func.max(signatures.c.number).label("number"))
        .group_by(signatures.c.case_id)
        .subquery()
    )
    uncopied = case((signatures.c.computer_call.is_(None), signatures.c.assessment))
    query = (
        select(*cases.c["id", "status", "follow_up"], *signatures.c["signature", "computer_call"])
        .add_columns(uncopied.label("assessment"), versions.c.number, versions.c.content)
        .join(signatures, (signatures.c.case_id == cases.c.id) & (signatures.c.number == 1))
        .join(latest, latest.c.case_id == cases.c.id)
        .join(versions, (versions.c.case_id == cases.c.id) & (versions.c.number == latest.c.number))
    )
    references = outbox.references(db)
    reads = ((row.case_id, unpack(BlindRead, row.record)) for row in db.run(select(blind_reads)))
    blind = {(case_id, read.account): read for case_id, read in reads}
    for row in db.run(query.order_by(cases.c.number)):
        content = unpack(Content, row.content)
        if not (row.id in references or any(field.synthetic for field in content.fields)):
            yield _first_report(row, content, blind)


@parsing()
def _first_report(
    row: Row, content: Content, blind: dict[tuple[str, str], BlindRead]
) -> FirstReport:
    # As plain JSON, since a whole signature would bring its model with it.
    signature = from_json(json_of(Signature, row.signature))
    if (call := row.computer_call) is None:
        diagnosis = from_json(json_of(Assessment, row.assessment))["diagnosis"]
        call = diagnosis and diagnosis["call"]
    signed, category = datetime.fromisoformat(signature["time"]), Category(signature["category"])
    read = blind.get((row.id, signature["account"]))
    return FirstReport(
        case_id=row.id,
        signer=signature["signer"],
        account=signature["account"],
        signed=signed,
        category=category,
        call=Call(call) if call else None,
        blind=read.category if read and read.counts and read.time <= signed else None,
        standing=content.category or category,
        amended=row.number > 1,
        voided=row.status == Status.VOIDED,
        details=content.details,
        follow_up=follow_up_of(row),
    )
