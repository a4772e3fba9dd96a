"""Listing cases, and passing them between colleagues."""

import json
from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.location import archive_exists
from xcyt.archive.patients import find_case
from xcyt.archive.store import Archive, Status
from xcyt.case import Category
from xcyt.errors import InputError
from xcyt.workflows.export_archive import write_cases_csv

from ...options import JsonOption
from ...output import say
from .common import CaseName, Output, existing_archive, print_line, show_cases

app = typer.Typer()


@app.command("list")
def list_cases(
    search: Annotated[list[str] | None, typer.Argument(help="Words to look for.")] = None,
    binned: Annotated[bool, typer.Option("--bin", help="List the bin instead.")] = False,
    assignee: Annotated[str | None, typer.Option(help="Only this login's cases.")] = None,
    awaiting: Annotated[
        bool, typer.Option("--awaiting", help="Only those that await countersignature.")
    ] = False,
    contradicted: Annotated[
        bool, typer.Option("--contradicted", help="Only reports that their follow-up contradicts.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the cases, newest first."""
    entries = []
    if archive_exists():
        statuses = [status for status in Status if (status is Status.BINNED) == binned]
        with existing_archive() as archive:
            words = " ".join(search or [])
            ids = archive.search(
                words,
                statuses=statuses,
                assignee=assignee,
                awaiting=awaiting,
                contradicted=contradicted,
            )
            entries = archive.entries(ids)
    if as_json:
        typer.echo(json.dumps([vars(entry) for entry in entries], default=str, indent=2))
    elif entries:
        show_cases(entries)
    else:
        say("No cases.", err=True)


@app.command()
def history(case: CaseName) -> None:
    """Show who did what to a case, and when."""
    with existing_archive() as archive:
        for event in archive.history(find_case(archive, case)):
            print_line(event.time.isoformat(), event.account, event.what, event.note)


@app.command()
def assign(
    case: CaseName,
    login: Annotated[str, typer.Argument(help="Whose it is; nobody's if left out.")] = "",
) -> None:
    """Put a case on one person's list."""
    with existing_archive() as archive:
        archive.assign(find_case(archive, case), login)


@app.command()
def opinion(
    case: CaseName,
    category: Annotated[
        str | None, typer.Option(help="Give your own: insufficient, benign, atypical, and so on.")
    ] = None,
    comment: Annotated[str, typer.Option(help="To go with your category.")] = "",
) -> None:
    """Show a case's second opinions. A category adds your own."""
    if (category or comment) and (category or "").lower() not in list(Category):
        raise InputError(f"--category must be one of {', '.join(Category)}")
    with existing_archive() as archive:
        case_id = find_case(archive, case)
        if category:
            archive.add_opinion(case_id, Category(category.lower()), comment)
        for each in archive.opinions(case_id):
            author = each.author + " (from a case file)" * each.from_file
            print_line(each.time.isoformat(), author, each.category, each.comment)


@app.command()
def export(
    case: CaseName,
    output: Output,
    identifiers: Annotated[
        bool, typer.Option("--identifiers", help="Include names, numbers, dates and notes.")
    ] = False,
) -> None:
    """Write one case as a file for a second opinion. By default it has no identifiers."""
    with existing_archive() as archive:
        covered = export_case(archive, find_case(archive, case), output, identifiers=identifiers)
    if covered:
        say(covered, err=True)


@app.command("import")
def import_file(file: Path) -> None:
    """Add a case file as a draft, or as a second opinion. Prints the case's id."""
    with Archive() as archive:
        imported = import_case(archive, file)
    say(imported.case_id)
    say(imported.summary, err=True)


@app.command()
def csv(output: Output) -> None:
    """Write a row for each case. It has the identifiers, result and follow-up."""
    with existing_archive() as archive:
        write_cases_csv(archive, output)
