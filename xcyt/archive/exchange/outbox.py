"""The queue of results for the hospital. A row is added in the transaction that it reports.

A row says which report to send and holds none of its words, so erasing a case erases its results.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from secrets import token_hex

from sqlalchemy import ColumnElement, func, select, update

from xcyt.archive import history, versions
from xcyt.archive.cases_table import row_of, status_of
from xcyt.archive.database.tables import addenda, cases, orders, results
from xcyt.archive.database.tables import history as lines
from xcyt.archive.database.transactions import Row, Transaction
from xcyt.archive.encoding import from_row
from xcyt.archive.errors import DamagedError, UnreadableError
from xcyt.archive.exchange import lost_reports
from xcyt.archive.history import Action
from xcyt.archive.keys import patient_key
from xcyt.archive.people import require_pathologist
from xcyt.archive.settings import ARCHIVES_OWN, set_setting, setting
from xcyt.archive.stored_case import Status
from xcyt.errors import InputError

_SENDING, _TAG = "archive.sends_results", "archive.results_tag"
_RESTORED = "restored"


class Kind(StrEnum):
    FINAL = "final"
    CORRECTED = "corrected"
    ADDENDUM = "addendum"
    VOID = "void"
    MISFILED = "misfiled"
    """Withdraws a report from the patient or the accession that an amendment took it from."""

    @property
    def withdraws(self) -> bool:
        return self in (Kind.VOID, Kind.MISFILED)


@dataclass(frozen=True, kw_only=True)
class Result:
    """One message. It reports a signed `version` with its first so many `addenda`.

    Attributes:
        number: Its place among the case's results, which are delivered in that order.
        control_id: The message's own identifier, which is the same if it is ever sent again.
        attempt: Names the finished file that is to be handed over; empty until there is one.
    """

    case_id: str
    number: int
    kind: Kind
    version: int
    addenda: int
    time: datetime
    control_id: str
    attempt: str = ""
    sent: bool = False
    patient_key: str = ""


def is_sending(db: Transaction) -> bool:
    return setting(db, ARCHIVES_OWN, _SENDING) == "yes"


def set_sending(db: Transaction, on: bool) -> None:
    """Queue a result for each report that anybody signs from now on, or stop doing so."""
    if on != is_sending(db):
        require_pathologist(db, "start or stop the sending of results")
        set_setting(db, ARCHIVES_OWN, _SENDING, "yes" if on else "no")
        set_setting(db, ARCHIVES_OWN, _TAG, tag(db) or token_hex(3))


def tag(db: Transaction) -> str:
    """Tells this archive's unfinished files from those of another that uses the same folder."""
    return setting(db, ARCHIVES_OWN, _TAG) or ""


def queue(db: Transaction, case_id: str, kind: Kind) -> None:
    """Queue the result of what has just been done to a locked case, if it is the hospital's."""
    if not is_sending(db) or why_not_sent(db, case_id):
        return
    version = versions.latest_signed(db, case_id)
    if kind is Kind.CORRECTED and _filed_as(db, case_id, version - 1) != _filed_as(
        db, case_id, version
    ):
        # The hospital would keep the old report in the other chart, beside the new one.
        if _filed_as(db, case_id, version - 1)[0]:
            _add(db, case_id, Kind.MISFILED, version - 1)
        kind = Kind.FINAL
    _add(db, case_id, kind, version)


def why_not_sent(db: Transaction, case_id: str) -> str:
    """Why a signed case is not for the hospital's records; empty if it is."""
    content = versions.read_content(db, case_id, versions.latest_signed(db, case_id))
    if any(field.synthetic for field in content.fields):
        return "it is a synthetic sample"
    if row_of(db, case_id).model:
        return "it is another laboratory's case"
    if references(db, case_id):
        return "it is a reference, whose diagnosis was known before it had a patient"
    return "" if content.details.patient_id else "it has no patient ID"


def references(db: Transaction, case_id: str | None = None) -> set[str]:
    """The signed cases that began as old pictures: confirmed first, and given a patient later."""

    def first(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.min(lines.c.number).filter(condition)

    named = first((lines.c.action == Action.EDITED) & (func.instr(lines.c.note, "patient id") > 0))
    query = select(lines.c.case_id).where(lines.c.case_id.not_in(select(orders.c.case_id)))
    query = query.where(lines.c.case_id == case_id) if case_id else query
    early = first(lines.c.action == Action.FOLLOWED_UP) < named
    signed = named < first(lines.c.action == Action.SIGNED)
    return set(db.column(query.group_by(lines.c.case_id).having(early, signed)))


def current_result(db: Transaction, case_id: str, now: datetime) -> Result:
    """The result that tells how a case's report stands: its latest, or one that is not queued.

    Raises:
        InputError: The case has never been signed.
    """
    if not (version := versions.latest_signed(db, case_id)):
        raise InputError("Only a signed report has a result, and this case is not signed")
    count = history.next_number(db, addenda, case_id) - 1
    voided = status_of(row_of(db, case_id)) is Status.VOIDED
    for last in results_where(db, results.c.case_id == case_id)[-1:]:
        if (last.version, last.addenda, last.kind is Kind.VOID) == (version, count, voided):
            return last
    acts = (each.action for each in reversed(history.events(db, case_id)))
    added = next(each for each in acts if each in (Action.SIGNED, Action.ADDENDUM))
    kind = (
        Kind.ADDENDUM if added is Action.ADDENDUM else Kind.CORRECTED if version > 1 else Kind.FINAL
    )
    return _new(db, case_id, Kind.VOID if voided else kind, version, now)


def send_again(db: Transaction, case_id: str) -> None:
    """Queue how a report stands, as a new message: for one that was signed earlier, or was lost."""
    require_pathologist(db, "send a result")
    row_of(db, case_id, lock=True)
    result = current_result(db, case_id, db.now)
    if not is_sending(db):
        raise InputError("Results are not being sent. Choose their folder first")
    if cause := why_not_sent(db, case_id):
        raise InputError(f"This report is not for the hospital: {cause}")
    if not results_where(db, results.c.case_id == case_id, results.c.sent == ""):
        _add(db, case_id, result.kind, result.version)


def results_where(db: Transaction, *conditions: ColumnElement[bool]) -> list[Result]:
    """The results that meet the conditions, with each case's in order."""
    query = select(results).join(cases).where(*conditions)
    return list(map(result_from, db.run(query.order_by(cases.c.number, results.c.number))))


def waiting(db: Transaction) -> list[Result]:
    """With each case's in order, and every withdrawal before any report that is to stand."""
    queue = results_where(db, results.c.sent == "")
    withdrawn = {each.case_id: each.number for each in queue if each.kind.withdraws}
    return sorted(queue, key=lambda each: each.number > withdrawn.get(each.case_id, 0))


def change_attempt(db: Transaction, result: Result, attempt: str) -> bool:
    """Name the file that is to be handed over. False if someone else got to the result first."""
    return _change(db, result, attempt=attempt)


def mark_sent(db: Transaction, result: Result) -> bool:
    if changed := _change(db, result, sent=db.now.isoformat()):
        row_of(db, result.case_id, lock=True)
        note = f"{result.kind}, version {result.version}, message {result.control_id}"
        history.record(db, result.case_id, Action.RESULT_SENT, note)
    return changed


def progress_of_all(db: Transaction) -> dict[str, tuple[str, str]]:
    """By control ID, each result's attempt and the time at which it was sent."""
    rows = db.run(select(*results.c["control_id", "attempt", "sent"]))
    return {row.control_id: (row.attempt, row.sent) for row in rows}


def reports_missing_from(backup: Transaction, db: Transaction) -> lost_reports.Notes:
    """What the hospital was last told of each specimen, where a backup does not know of it."""
    known = progress_of_all(backup).keys()
    found = lost_reports.notes(db, apart_from=known)
    handed_over = results_where(db, (results.c.attempt != "") | (results.c.sent != ""))
    for result in sorted(handed_over, key=lambda each: each.time):
        if result.control_id not in known:
            with suppress(DamagedError, UnreadableError):  # Damage may be why it is restored.
                sent = db, result.case_id, result.version
                key = lost_reports.filed_under(result.case_id, versions.read_content(*sent).details)
                note = lost_reports.Note(result.control_id, versions.read_signature(*sent).category)
                found[key] = None if result.kind.withdraws else note
    return found


def after_restore(db: Transaction, latest: Mapping[str, tuple[str, str]]) -> None:
    """Bring a backup's queue up to date with `progress_of_all` in the archive that it replaces.

    Any other result that was waiting may have been sent since, so a person must say.
    """
    for row in db.run(select(results).filter_by(sent="")):
        attempt, sent = latest.get(row.control_id, (row.attempt or _RESTORED, ""))
        statement = update(results).filter_by(case_id=row.case_id, number=row.number)
        db.run(statement.values(attempt=attempt, sent=sent))


def result_from(row: Row) -> Result:
    return from_row(Result, row, sent=bool(row.sent))


def _change(db: Transaction, result: Result, **columns: str) -> bool:
    as_seen = {"control_id": result.control_id, "attempt": result.attempt, "sent": ""}
    statement = update(results).filter_by(case_id=result.case_id, **as_seen).values(columns)
    return bool(db.run(statement.returning(results.c.number)))


def _filed_as(db: Transaction, case_id: str, version: int) -> tuple[str, str]:
    details = versions.read_content(db, case_id, version).details
    return patient_key(details.patient_id), patient_key(details.accession)


def _new(db: Transaction, case_id: str, kind: Kind, version: int, now: datetime) -> Result:
    return Result(
        case_id=case_id,
        number=history.next_number(db, results, case_id),
        kind=kind,
        version=version,
        addenda=history.next_number(db, addenda, case_id) - 1,
        time=now,
        # Random, not counted: a restored backup could repeat a count.
        control_id=token_hex(10).upper(),
    )


def _add(db: Transaction, case_id: str, kind: Kind, version: int) -> None:
    details = versions.read_content(db, case_id, version).details
    if lost_reports.forget(db, lost_reports.filed_under(case_id, details)) and kind is Kind.FINAL:
        kind = Kind.CORRECTED
    row, owner = vars(_new(db, case_id, kind, version, db.now)), patient_key(details.patient_id)
    db.run(results.insert(), [row | {"time": db.now.isoformat(), "sent": "", "patient_key": owner}])
