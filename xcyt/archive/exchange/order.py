"""What a hospital's system has said about one order, and the orders that a case came from."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from datetime import datetime
from enum import StrEnum
from functools import reduce

from sqlalchemy import ColumnElement, select

from xcyt.archive.database.tables import orders
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.encoding import unpack
from xcyt.archive.keys import accession_key, patient_key
from xcyt.case import Details

Value = tuple[tuple[str, ...], ...]
"""One repetition of an HL7 field: its components, each as its subcomponents."""


class Request(StrEnum):
    NEW = "new"
    CHANGE = "change"
    CANCEL = "cancel"


@dataclass(frozen=True, kw_only=True)
class Echo:
    """The fields of an order that its result repeats, so that the hospital can file it."""

    sender: Value = ()
    sending_facility: Value = ()
    receiver: Value = ()
    receiving_facility: Value = ()
    processing: Value = ()
    identifiers: tuple[Value, ...] = ()
    name: Value = ()
    patient_class: Value = ()
    visit: Value = ()
    placer: Value = ()
    filler: Value = ()
    service: Value = ()
    provider: Value = ()


@dataclass(frozen=True, kw_only=True)
class Order:
    """One order of one message.

    Attributes:
        digest: The same whenever this message is delivered again.
        stated: The names of the `details` that it gives, or deletes.
        placer, filler: The hospital's number for it and the laboratory's; either may be empty.
        sent: When the message was made, if it says so to the minute.
    """

    request: Request
    digest: str
    details: Details
    stated: tuple[str, ...]
    placer: str
    filler: str
    sent: datetime | None = None
    echo: Echo = Echo()

    @property
    def statement(self) -> dict[str, object]:
        return {name: getattr(self.details, name) for name in self.stated}

    def then(self, later: "Order") -> "Order":
        """The order as it stands after a later message, which may leave out what is unchanged."""
        statement = later.statement
        if not later.filler and (self.filler or later.details.accession == later.placer):
            statement.pop("accession", None)  # It only stands in for the one that is known.
        echo = {each.name: v for each in fields(Echo) if (v := getattr(later.echo, each.name))}
        return replace(
            later,
            request=self.request if later.request is Request.CHANGE else later.request,
            details=replace(self.details, **statement),  # type: ignore[arg-type]
            stated=tuple({*self.stated, *statement}),
            placer=later.placer or self.placer,
            filler=later.filler or self.filler,
            echo=replace(self.echo, **echo),
        )


@dataclass(frozen=True, kw_only=True)
class Filed:
    """Every message about one order, oldest first. `first` is the number of that one's row."""

    case_id: str
    first: int
    messages: tuple[Order, ...]

    @property
    def order(self) -> Order:
        return reduce(Order.then, self.messages)

    @property
    def cancelled(self) -> bool:
        return self.order.request is Request.CANCEL


def filed_orders(db: Transaction, which: ColumnElement[bool]) -> list[Filed]:
    """The orders that have a row which meets the condition, a case's oldest first."""
    wanted = set(map(tuple, db.run(select(orders.c.case_id, orders.c.first).where(which))))
    query = select(orders).where(orders.c.case_id.in_({case_id for case_id, _ in wanted}))
    found: dict[tuple[str, int], list[Order]] = defaultdict(list)
    for row in db.run(query.order_by(orders.c.number)) if wanted else []:
        if (row.case_id, row.first) in wanted:
            found[row.case_id, row.first].append(unpack(Order, row.record))
    return [
        Filed(case_id=case_id, first=first, messages=tuple(messages))
        for (case_id, first), messages in found.items()
    ]


def order_answered(db: Transaction, case_id: str, details: Details) -> Order | None:
    """The order that a report with these details answers. It is never another patient's.

    One that has the report's accession comes before the one that the case began as. So a case
    that was typed to replace a voided one finds that one's order.
    """
    accession = accession_key(details.accession)

    def has_accession(filed: Filed) -> bool:
        return bool(accession) and accession_key(filed.order.details.accession) == accession

    hers = filed_orders(db, orders.c.patient_key == patient_key(details.patient_id))
    found = [each for each in hers if each.case_id == case_id or has_accession(each)]
    found.sort(key=lambda each: (not has_accession(each), each.case_id != case_id, each.cancelled))
    return found[0].order if found else None


def with_order_number(db: Transaction, case_id: str, details: Details) -> Details:
    """The details with the number of the order that they answer, and never another patient's."""
    if (order := order_answered(db, case_id, details)) and order.placer:
        return replace(details, order_number=order.placer)
    theirs = orders.c.patient_key != patient_key(details.patient_id)
    query = select(orders.c.number).filter_by(placer_key=patient_key(details.order_number))
    return replace(details, order_number="") if db.first(query.where(theirs).limit(1)) else details
