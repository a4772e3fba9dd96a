"""Hands each queued result to the integration engine exactly once.

    1. stage      write the message in a hidden folder, and flush it
    2. commit     note that folder in the queue; of several workstations, one succeeds
    3. hand over  rename the message into the results folder
    4. commit     note that it is sent, and then delete the hidden folder

A crash before 2 leaves nothing that the engine can see, and the result is staged anew. After it,
the hidden folder tells: if the message is still in it, step 3 is to be done, and if not, it was.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from secrets import token_hex

from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.exchange import lost_reports, outbox
from xcyt.archive.exchange.folders import ResultsFolder, results_folder
from xcyt.archive.exchange.order import with_order_number
from xcyt.archive.exchange.outbox import Result
from xcyt.archive.people import require_pathologist
from xcyt.archive.store import Archive
from xcyt.case import Case, Category
from xcyt.errors import InputError, XcytError, one_line
from xcyt.progress import Progress, tracked
from xcyt.workflows.exchange.result_message import DrawPdf, result_message

IN_DOUBT = (
    "It may or may not have reached the hospital: it was begun in another folder, or before a "
    "backup was restored"
)


@dataclass
class Delivered:
    """`held` has each result that could not be sent, with the cause."""

    sent: list[Result] = field(default_factory=list)
    held: dict[Result, str] = field(default_factory=dict)


def deliver(archive: Archive, draw_pdf: DrawPdf, progress: Progress | None = None) -> Delivered:
    """Send all that is waiting, if this computer has a results folder.

    A result that fails holds back the later ones of its own case. A withdrawal that fails holds
    back its patient's too, since it could undo the report that takes its place.
    """
    delivered = Delivered()
    if (folder := results_folder(archive.home, archive.database)) is None:
        return delivered
    if not folder.path.is_dir():
        raise XcytError(f"{folder.path}: the results folder is not there. Connect its disk")
    queue, stopped = waiting(archive), set[str]()
    for result in tracked(queue, progress):
        if stopped & {result.case_id, result.patient_key}:
            continue
        try:
            if _send(archive, folder, result, draw_pdf):
                delivered.sent.append(result)
                continue
            cause = IN_DOUBT
        except ConnectionLostError:
            raise
        except XcytError as error:
            cause = one_line(error)
        stopped |= {result.case_id, *[result.patient_key] * result.kind.withdraws}
        delivered.held[result] = cause
    folder.sweep(archive.database)
    if delivered.held:
        # One that has moved on meanwhile is in another workstation's hands, or has been erased.
        still = set(waiting(archive))
        delivered.held = {each: why for each, why in delivered.held.items() if each in still}
    return delivered


def is_sending(archive: Archive) -> bool:
    with archive.database.reading() as db:
        return outbox.is_sending(db)


def waiting(archive: Archive) -> list[Result]:
    with archive.database.reading() as db:
        return outbox.waiting(db)


def lost_category(archive: Archive, case: Case) -> Category | None:
    """That of a report on this specimen which the hospital has, and a restore has lost."""
    with archive.database.reading() as db:
        details = with_order_number(db, case.id, case.details)
        return lost_reports.category_sent(db, lost_reports.filed_under(case.id, details))


def send_again(archive: Archive, case_id: str) -> None:
    """Queue how a signed report stands, unless a result of it is waiting already."""
    with archive.database.writing() as db:
        outbox.send_again(db, case_id)


def settle(archive: Archive, result: Result, *, received: bool) -> None:
    """End the doubt about a result: either the hospital has it, or it is to be sent after all."""
    with archive.database.writing() as db:
        require_pathologist(db, "settle a result that is in doubt")
        if received:
            outbox.mark_sent(db, result)
        else:
            outbox.change_attempt(db, result, "")


def export_result(archive: Archive, case_id: str, path: Path, draw_pdf: DrawPdf) -> Result:
    """Write the message that tells how a report stands. The queue is left as it is."""
    with archive.database.reading() as db:
        result = outbox.current_result(db, case_id, datetime.now().astimezone())
        if outbox.references(db, case_id):
            raise InputError("This case is a reference, and has no result for the hospital")
    message = result_message(archive, result, draw_pdf)
    with archive.home.exporting(path) as temporary:
        temporary.write_bytes(message)
    return result


def _send(archive: Archive, folder: ResultsFolder, result: Result, draw_pdf: DrawPdf) -> bool:
    if not result.attempt:
        staged = replace(result, attempt=token_hex(4))
        folder.stage(staged, result_message(archive, result, draw_pdf))
        with archive.database.writing() as db:
            if not outbox.change_attempt(db, result, staged.attempt):
                return False
        result = staged
    if not folder.hand_over(result):
        return False
    with archive.database.writing() as db:
        outbox.mark_sent(db, result)
    return True
