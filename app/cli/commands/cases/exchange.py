"""Orders from a hospital's system and results for it, as HL7 v2 files."""

import time
from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.exchange import set_aside
from xcyt.archive.exchange.folders import Folders, load_folders, save_folders
from xcyt.archive.exchange.intake import Taken
from xcyt.archive.exchange.outbox import Result
from xcyt.archive.exchange.set_aside import SetAside
from xcyt.archive.keys import SHORT_ID, short_id
from xcyt.archive.patients import find_case
from xcyt.archive.report import Report
from xcyt.archive.store import Archive
from xcyt.errors import InputError, XcytError
from xcyt.workflows.exchange.delivery import IN_DOUBT, deliver, export_result, send_again, settle
from xcyt.workflows.exchange.inbox import UNENDED_SECONDS, read_file, receive, try_again
from xcyt.workflows.exchange.watch import ROUND_SECONDS, Round, Watch

from ....qt import headless_qt
from ...options import output_option
from ...output import printable, warn
from .common import CaseName, Output, existing_archive, print_line

app = typer.Typer()


@app.command()
def orders(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="ORM or OML messages.")],
) -> None:
    """Make a draft for each HL7 order. One that is given again makes no other.

    It exits 1 if some messages were set aside, and 2 if none could be taken.
    """
    messages = [(path, read_file(path)) for path in files]
    taken = refused = 0
    with Archive() as archive:
        for path, found in messages:
            received = receive(archive, found, path.name)
            _print_taken(received.taken)
            for each in received.set_aside:
                warn(_set_aside(path, each))
            taken, refused = taken + len(received.taken), refused + len(received.set_aside)
    if refused:
        raise typer.Exit(1 if taken else 2)


@app.command()
def hl7(case: CaseName, output: Output) -> None:
    """Write a signed report as an HL7 v2.5.1 ORU^R01 message."""
    with existing_archive() as archive:
        export_result(archive, find_case(archive, case), output, _draw_pdf)


@app.command()
def exchange(
    orders: Annotated[Path | None, typer.Option(help="Take orders from this folder.")] = None,
    results: Annotated[Path | None, typer.Option(help="Send results to this folder.")] = None,
    off: Annotated[
        bool, typer.Option("--off", help="Forget both folders, and queue no more results.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Go on until stopped.")] = False,
) -> None:
    """Take the orders and send the results that are waiting. Folders are remembered.

    It exits 1 while anything needs a person.
    """
    if off and (orders or results or watch):
        raise InputError("--off goes with no other option")
    with Archive() if orders or results else existing_archive() as archive:
        if off:
            save_folders(archive.home, archive.database, Folders(), sending=False)
            return
        both = orders and results
        old = Folders() if both else load_folders(archive.home, archive.database)
        new = Folders(orders or old.orders, results or old.results)
        if new == Folders():
            raise InputError("give the folders first, with --orders and --results")
        if orders or results:
            save_folders(archive.home, archive.database, new, sending=True if results else None)
        watcher = Watch(archive, _draw_pdf)
        found = watcher.round()
        told = _print_round(found, set())
        patience = time.monotonic() + UNENDED_SECONDS + ROUND_SECONDS
        while watch or (watcher.inbox and watcher.inbox.unsettled and time.monotonic() < patience):
            time.sleep(ROUND_SECONDS)
            try:
                found = watcher.round()
                told = _print_round(found, told)
            except ConnectionLostError as error:
                if not watch:
                    raise
                if "connection" not in told:
                    warn(str(error))
                told.add("connection")
    if found.problems:
        raise typer.Exit(1)


@app.command()
def send(
    case: CaseName,
    received: Annotated[
        bool, typer.Option("--received", help="The hospital has the result that is in doubt.")
    ] = False,
) -> None:
    """Send a report as it stands, again or for the first time."""
    with existing_archive() as archive:
        case_id = find_case(archive, case)
        sent, held = _deliver(archive)
        doubted = [each for each, why in held.items() if (each.case_id, why) == (case_id, IN_DOUBT)]
        if doubted:
            settle(archive, doubted[0], received=received)
        elif received:
            raise InputError("no result of this case is in doubt")
        elif not any(each.case_id == case_id for each in sent):
            send_again(archive, case_id)
        send_waiting(archive)


@app.command("set-aside")
def review_set_aside(
    message: Annotated[str, typer.Argument(metavar="ID", help="One from the list.")] = "",
    again: Annotated[bool, typer.Option("--again", help="Try to take it again.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Delete it.")] = False,
    output: Annotated[Path | None, output_option(None, "Save it.")] = None,
) -> None:
    """List the messages that were set aside, or deal with one."""
    if (again or dismiss or output) and not message:
        raise InputError("give the message's ID, which `xcyt cases set-aside` lists")
    with existing_archive() as archive:
        data = set_aside.message_of(archive.database, message) if message else b""
        chosen = [each for each in set_aside.listed(archive.database) if message in ("", each.id)]
        if output:
            with archive.home.exporting(output) as temporary:
                temporary.write_bytes(data)
        if again:
            received = try_again(archive, chosen[0])
            _print_taken(received.taken)
            if received.set_aside and not dismiss:
                raise InputError(printable(received.set_aside[0].cause))
        if dismiss:
            set_aside.remove(archive.database, [message])
    for each in [] if again or dismiss or output else chosen:
        print_line(each.id, each.time.isoformat(), each.source, each.cause)


def send_waiting(archive: Archive) -> None:
    """Deliver the queue if this computer has the results folder, and say what is held back."""
    for result, why in _deliver(archive)[1].items():
        warn(_held(result, why))


def _deliver(archive: Archive) -> tuple[list[Result], dict[Result, str]]:
    try:
        delivered = deliver(archive, _draw_pdf)
    except XcytError as error:
        warn(f"the result stays in the queue. {error}")
        return [], {}
    _print_sent(delivered.sent)
    return delivered.sent, delivered.held


def _draw_pdf(report: Report) -> bytes:
    headless_qt()
    from ....report.clinical_report import report_pdf

    return report_pdf(report)


def _print_round(found: Round, told: set[str]) -> set[str]:
    """Print what was done, and each problem that is not among those `told`. Returns them all."""
    _print_taken(found.taken)
    _print_sent(found.sent)
    problems = list(found.faults)
    problems += (_set_aside(each.source, each) for each in found.set_aside)
    problems += (_held(result, why) for result, why in found.held.items())
    for problem in problems:
        if problem not in told:
            warn(problem)
    return set(problems)


def _print_taken(taken: list[Taken]) -> None:
    for each in taken:
        print_line(short_id(each.case_id) or "-" * SHORT_ID, each.accession, each.outcome)


def _print_sent(sent: list[Result]) -> None:
    for each in sent:
        print_line(short_id(each.case_id), each.control_id, f"{each.kind} result sent")


def _set_aside(source: object, aside: SetAside) -> str:
    return f"{source}: set aside as {aside.id}. {aside.cause}"


def _held(result: Result, why: str) -> str:
    return f"the {result.kind} result of case {short_id(result.case_id)} is held back. {why}"
