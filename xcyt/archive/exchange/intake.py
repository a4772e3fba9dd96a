"""Takes an order into the archive: one draft for each, and never under the wrong patient."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlalchemy import false, select

from xcyt.archive import history, versions
from xcyt.archive.cases_table import add_row, move, row_of, status_of
from xcyt.archive.database.tables import cases, orders
from xcyt.archive.database.transactions import Database, Transaction
from xcyt.archive.encoding import pack
from xcyt.archive.exchange.order import Filed, Order, Request, filed_orders
from xcyt.archive.exchange.set_aside import named_case
from xcyt.archive.history import Action
from xcyt.archive.images import Images
from xcyt.archive.keys import accession_key, name_words, patient_key
from xcyt.archive.mix_ups import latest_details, shared_with_another
from xcyt.archive.stored_case import Status
from xcyt.archive.versions import WORKING
from xcyt.case import Case, Details
from xcyt.errors import InputError

_BLANK = Details()


class Outcome(StrEnum):
    CREATED = "new draft"
    JOINED = "joined its case"
    CHANGED = "changed"
    CANCELLED = "cancelled"
    REINSTATED = "reinstated"
    KNOWN = "already here"
    OUTDATED = "older than the last change"
    NOTHING_TO_CANCEL = "nothing to cancel"


@dataclass(frozen=True)
class Taken:
    """What became of an order. `case_id` is empty if it has no case."""

    outcome: Outcome
    case_id: str
    accession: str


def take(database: Database, images: Images, order: Order) -> Taken:
    """Apply an order in one transaction. Taking it again, here or elsewhere, changes nothing.

    Raises:
        InputError: A person must look at it. The message names no patient.
    """
    # Alone, so that two workstations cannot both find that it is new.
    with database.writing(alone=True) as db:
        if case_id := db.value(select(orders.c.case_id).filter_by(digest=order.digest)):
            outcome = Outcome.KNOWN
        elif filed := _earlier(db, order):
            outcome, case_id = _follow(db, images, filed, order), filed.case_id
        else:
            outcome, case_id = _begin(db, images, order)
        accession = row_of(db, case_id).accession if case_id else order.details.accession
    return Taken(outcome, case_id, accession)


def _earlier(db: Transaction, order: Order) -> Filed | None:
    """The order that this message is about, if it has been here before."""
    placer, filler = patient_key(order.placer), patient_key(order.filler)
    same = (orders.c.placer_key == placer) if placer else false()
    same |= (orders.c.filler_key == filler) if filler else false()
    near = filed_orders(db, same)

    def agrees(ours: str, theirs: str) -> bool:
        return not (ours and theirs) or patient_key(theirs) == ours

    found = [each for each in near if agrees(placer, each.order.placer)]
    exact = [each for each in found if agrees(filler, each.order.filler)]
    # A new order with another accession is another specimen; a change may correct the accession.
    found = exact if exact or order.request is not Request.CHANGE else found
    if len(found) > 1 and (patient := patient_key(order.details.patient_id)):
        found = [
            each for each in found if patient_key(each.order.details.patient_id) == patient
        ] or found
    if len(found) > 1:
        raise InputError(f"{len(found)} orders have its number, and it does not say which it means")
    return found[0] if found else None


def _begin(db: Transaction, images: Images, order: Order) -> tuple[Outcome, str]:
    details = order.details
    if not details.patient_id:
        if order.request is Request.CANCEL:
            return Outcome.NOTHING_TO_CANCEL, ""
        raise InputError("it names no patient: PID-3 holds no identifier")
    details.check()
    if (known := latest_details(db, details.patient_id)) and _strangers(known, details):
        raise InputError("its patient ID belongs here to someone of another name or birth date")
    _check_accession(db, images, details)
    if case_id := _case_of_specimen(db, order):
        others = db.first(select(orders.c.number).filter_by(case_id=case_id).limit(1))
        _file(db, case_id, order)
        if order.request is Request.CANCEL:
            return _cancel(db, case_id), case_id
        if status_of(row_of(db, case_id)) is Status.DRAFT:
            typed = _details(db, case_id)
            gaps = {n: v for n, v in order.statement.items() if _is_blank(typed, n)}
            _edit(db, images, case_id, gaps)
        if not others:
            history.record(db, case_id, Action.ORDERED, "joined to its order")
        return Outcome.JOINED, case_id
    case = Case(details=details)
    add_row(db, case.id)
    versions.write_working(db, images, Status.DRAFT, None, case)
    history.record(db, case.id, Action.CREATED, history.FROM_AN_ORDER)
    _file(db, case.id, order)
    # A cancellation that overtakes its order waits for it in the bin.
    return _cancel(db, case.id) if order.request is Request.CANCEL else Outcome.CREATED, case.id


def _case_of_specimen(db: Transaction, order: Order) -> str:
    """The case that already has the order's accession; empty if it needs one of its own."""
    wanted = order.details
    query = select(cases).where(
        cases.c.accession_key == accession_key(wanted.accession),
        cases.c.status.not_in([Status.VOIDED, Status.BINNED]),
    )
    doubt = ""
    for row in db.run(query.order_by(cases.c.number)):
        held, named = _details(db, row.id), named_case(row.id)
        same_id = patient_key(held.patient_id) == patient_key(wanted.patient_id)
        # An imported case has another laboratory's numbers.
        if row.model or _strangers(held, wanted) or (held.patient_id and not same_id):
            raise InputError(f"its accession is already that of another patient's {named}")
        if not same_id and status_of(row) is not Status.DRAFT:
            raise InputError(f"its accession is that of {named}, which was signed with no patient")
        sides = held.side and wanted.side and held.side.casefold() != wanted.side.casefold()
        kinds = "specimen" in order.stated and held.specimen is not wanted.specimen
        ordered = db.first(select(orders.c.number).filter_by(case_id=row.id))
        if not (sides or (kinds and (ordered or not _is_blank(held, "specimen")))):
            return str(row.id)
        if not ordered:
            doubt = f"it gives another side or specimen than {named}, which has its accession"
    if doubt:
        raise InputError(doubt)
    return ""


def _follow(db: Transaction, images: Images, filed: Filed, order: Order) -> Outcome:
    case_id, before, after = filed.case_id, filed.order, filed.order.then(order)
    named, status = named_case(case_id), status_of(row_of(db, case_id))
    if _another_patient(before.details, after.details):
        raise InputError(f"its order number is already that of another patient's {named}")
    if order.request is Request.CANCEL:
        _file(db, case_id, order, filed)
        return Outcome.KNOWN if filed.cancelled else _cancel(db, case_id)
    times = [each.sent for each in filed.messages if each.sent]
    if order.sent and times and order.sent.replace(second=59) < max(times):
        return Outcome.OUTDATED
    outcome = Outcome.KNOWN
    if filed.cancelled:
        if order.request is not Request.NEW or (order.sent and times and order.sent <= max(times)):
            return Outcome.OUTDATED
        if status is Status.BINNED:
            _check_accession(db, images, _details(db, case_id), case_id)
            move(db, case_id, Action.RECOVERED, "ordered again")
        outcome, status = Outcome.REINSTATED, status_of(row_of(db, case_id))
    elif order.request is Request.NEW and any(
        order.statement == each.statement for each in filed.messages
    ):
        return Outcome.KNOWN
    held = _details(db, case_id)
    changes = {
        name: value
        for name, value in after.statement.items()
        if value not in (getattr(before.details, name), getattr(held, name))
    }
    changes.pop("patient_id", None)  # It can differ only in its spelling.
    if changes:
        what = f"it changes the {_listed(changes)} of {named}"
        if patient_key(held.patient_id) != patient_key(before.details.patient_id):
            raise InputError(f"{what}, which is now another patient's")
        if status is not Status.DRAFT:
            state = "in the bin" if status is Status.BINNED else "signed"
            raise InputError(f"{what}, which is {state}")
        if typed := [
            name
            for name in changes
            if getattr(held, name) != getattr(before.details, name) and not _is_blank(held, name)
        ]:
            raise InputError(f"{what}, whose {_listed(typed)} someone has entered differently")
        _edit(db, images, case_id, changes)
        history.record(db, case_id, Action.ORDERED, f"changed: {_listed(changes)}")
    _file(db, case_id, order, filed)
    return Outcome.CHANGED if changes and outcome is Outcome.KNOWN else outcome


def _cancel(db: Transaction, case_id: str) -> Outcome:
    """Bin a draft that holds nobody's work, once its last order has been cancelled."""
    status, named = status_of(row_of(db, case_id)), named_case(case_id)
    wanted = not all(each.cancelled for each in filed_orders(db, orders.c.case_id == case_id))
    if wanted or not status.in_force:
        return Outcome.CANCELLED
    if status is not Status.DRAFT:
        raise InputError(f"it cancels {named}, which is signed")
    held, blank = versions.read_content(db, case_id, WORKING), Case()
    work = ("fields", "slides", "category", "narrative", "findings")
    if any(getattr(held, name) != getattr(blank, name) for name in work):
        raise InputError(f"it cancels {named}, on which work has begun")
    move(db, case_id, Action.BINNED, "its order was cancelled")
    return Outcome.CANCELLED


def _edit(db: Transaction, images: Images, case_id: str, changes: dict[str, object]) -> None:
    if not changes:
        return
    (before,) = versions.read_cases(db, images, case_id, WORKING)
    after = replace(before, details=replace(before.details, **changes))  # type: ignore[arg-type]
    after.details.check()
    if changes.keys() & {"accession", "patient_id"}:
        _check_accession(db, images, after.details, case_id)
    versions.write_working(db, images, Status.DRAFT, before, after)
    history.record_edit(db, before, after)


def _file(db: Transaction, case_id: str, order: Order, filed: Filed | None = None) -> None:
    number = history.next_number(db, orders, case_id)
    whole = filed.order.then(order) if filed else order
    row = {
        "case_id": case_id,
        "number": number,
        "first": filed.first if filed else number,
        "digest": order.digest,
        "patient_key": patient_key(whole.details.patient_id),
        "placer_key": patient_key(whole.placer),
        "filler_key": patient_key(whole.filler),
        "record": pack(order),
    }
    db.run(orders.insert(), [row])


def _check_accession(db: Transaction, images: Images, details: Details, case_id: str = "") -> None:
    # The other patient is not named, since erasing her would not reach the name here.
    if found := shared_with_another(db, images, Case(id=case_id, details=details)):
        named = named_case(found[1].case_id)
        raise InputError(f"its accession is already that of another patient's {named}")


def _differences(one: Details, other: Details) -> tuple[bool | None, bool | None]:
    """Whether the names differ, and whether the birth dates do; None where one is not known."""
    names = name_words(one.patient_name), name_words(other.patient_name)
    births = one.birth_date, other.birth_date
    # A middle name that one of them leaves out is no difference.
    return (
        not (names[0] <= names[1] or names[1] <= names[0]) if all(names) else None,
        births[0] != births[1] if all(births) else None,
    )


def _strangers(one: Details, other: Details) -> bool:
    """A new name alone does not make a stranger, if the birth date vouches for her."""
    name, birth = _differences(one, other)
    return bool(name if birth is None else birth)


def _another_patient(before: Details, after: Details) -> bool:
    """A later message may correct the name or the birth date, but not both, and not the ID."""
    same_id = patient_key(before.patient_id) == patient_key(after.patient_id)
    return not same_id or all(_differences(before, after))


def _details(db: Transaction, case_id: str) -> Details:
    return versions.read_content(db, case_id, WORKING).details


def _is_blank(details: Details, name: str) -> bool:
    return bool(getattr(details, name) == getattr(_BLANK, name))


def _listed(names: Iterable[str]) -> str:
    words = (re.sub("_on$", " date", name).replace("_", " ") for name in sorted(names))
    return ", ".join(words)
