"""`xcyt cases`: the archive from the shell."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xcyt.errors import InputError

if TYPE_CHECKING:
    from xcyt.archive.store import Archive
    from xcyt.archive.worklist import Entry

app = typer.Typer(
    name="cases", help="List, back up, export and erase the archive's cases.", no_args_is_help=True
)

CaseName = Annotated[
    str, typer.Argument(metavar="CASE", help="An accession number, or an id from `cases list`.")
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Reason = Annotated[str, typer.Option(help="Why; it is kept in the history.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
_SHORT_ID = 8


@app.command("list")
def list_cases(
    search: Annotated[list[str] | None, typer.Argument(help="Words to look for.")] = None,
    binned: Annotated[bool, typer.Option("--bin", help="List the bin instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the cases, newest first."""
    from xcyt.archive.store import Status, archive_exists

    entries = []
    if archive_exists():
        statuses = [status for status in Status if (status is Status.BINNED) == binned]
        with _archive() as archive:
            entries = archive.entries(archive.search(" ".join(search or []), statuses=statuses))
    if as_json:
        typer.echo(json.dumps([vars(entry) for entry in entries], default=str, indent=2))
    elif entries:
        _show(entries)
    else:
        typer.echo("No cases.", err=True)


@app.command()
def history(case: CaseName) -> None:
    """Show who did what to a case, and when."""
    with _archive() as archive:
        for event in archive.history(find_case(archive, case)):
            _line(event.time.isoformat(), event.account, event.what, event.note)


@app.command()
def report(
    case: CaseName,
    output: Output,
    version: Annotated[int | None, typer.Option(help="A signed version; 1 is the first.")] = None,
    patient: Annotated[
        bool, typer.Option("--patient", help="Write the patient's sheet of a signed case.")
    ] = False,
    density_chart: Annotated[bool, typer.Option(help="On the patient's sheet.")] = True,
    curve: Annotated[bool, typer.Option(help="The disease-free curve, likewise.")] = True,
) -> None:
    """Write a case's report as a PDF: as it was signed, or as a draft."""
    from ...qt import headless_qt

    if not (patient or (density_chart and curve)):
        raise InputError("--no-density-chart and --no-curve apply only with --patient")
    headless_qt()
    from xcyt.archive.report import archived_report
    from xcyt.workflows.patient_result import patient_result

    from ...report.clinical_report import clinical_report
    from ...report.document import save_pdf
    from ...report.patient_sheet import patient_sheet

    with _archive() as archive:
        found = archived_report(archive, find_case(archive, case), version)
        document = clinical_report(found)
        if patient:
            document = patient_sheet(patient_result(found, densities=density_chart, curve=curve))
        with archive.home.exporting(output) as temporary:
            save_pdf(document, temporary)


@app.command()
def backup(file: Path) -> None:
    """Write the whole archive to one file."""
    from xcyt.archive.backup import back_up

    with _archive() as archive:
        result = back_up(archive, file)
    typer.echo(result.summary)
    if result.lost_images:
        raise typer.Exit(1)


@app.command()
def restore(file: Path) -> None:
    """Replace the archive by a backup. The present one is kept, and can be restored in turn."""
    from xcyt.archive.backup import restore
    from xcyt.archive.home import home_folder

    typer.echo(restore(file, home_folder()).summary)


@app.command()
def export(
    case: CaseName,
    output: Output,
    identifiers: Annotated[
        bool, typer.Option("--identifiers", help="Include names, numbers, dates and notes.")
    ] = False,
) -> None:
    """Write one case as a file for a second opinion; by default with no identifiers."""
    from xcyt.archive.case_file import export_case

    with _archive() as archive:
        export_case(archive, find_case(archive, case), output, identifiers=identifiers)


@app.command("import")
def import_file(file: Path) -> None:
    """Add a case file as a new draft, and print its id."""
    from xcyt.archive.case_file import import_case
    from xcyt.archive.store import Archive

    with Archive() as archive:
        imported = import_case(archive, file)
    typer.echo(imported.case_id)
    typer.echo(_printable(imported.summary), err=True)


@app.command()
def csv(output: Output) -> None:
    """Write a row for each case, with its identifiers, result and follow-up."""
    from xcyt.workflows.export import write_cases_csv

    with _archive() as archive:
        write_cases_csv(archive, output)


@app.command("bin")
def bin_case(case: CaseName) -> None:
    """Move a draft to the bin."""
    with _archive() as archive:
        archive.bin(find_case(archive, case))


@app.command()
def recover(case: CaseName) -> None:
    """Take a draft out of the bin."""
    with _archive() as archive:
        archive.recover(find_case(archive, case))


@app.command()
def empty_bin(yes: Yes = False) -> None:
    """Delete the drafts in the bin for good."""
    from xcyt.archive.erasure import empty_bin
    from xcyt.archive.store import Status

    with _archive() as archive:
        binned = archive.search(statuses=[Status.BINNED])
        _show(archive.entries(binned))
        if binned and not yes:
            typer.confirm("Delete these cases for good?", abort=True)
        typer.echo(f"Cases deleted: {empty_bin(archive, binned)}.")


@app.command()
def void(case: CaseName, reason: Reason) -> None:
    """Withdraw a signed report."""
    with _archive() as archive:
        archive.void(find_case(archive, case), reason)


@app.command()
def erase(
    patient_id: Annotated[str, typer.Argument(help="The patient's identifier.")] = "",
    case: Annotated[
        list[str] | None, typer.Option(help="A case of theirs that lacks the identifier.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Remove every trace of a patient from the archive. It cannot be undone."""
    from xcyt.archive.erasure import erase_patient, is_recorded
    from xcyt.archive.patients import cases_of, unidentified_namesakes

    with _archive() as archive:
        extra = archive.entries(find_case(archive, name) for name in case or [])
        own = cases_of(archive, patient_id)
        if any(entry.patient_id and entry not in own for entry in extra):
            raise InputError("--case is for cases with no identifier; give that patient's instead")
        if not extra and not is_recorded(archive, patient_id):
            raise InputError(f'the archive holds no patient with the identifier "{patient_id}"')
        doomed = own + [entry for entry in extra if entry not in own]
        _show(doomed)
        for name in {entry.patient_name for entry in doomed}:
            for other in unidentified_namesakes(archive, name):
                if other not in doomed:
                    short = other.case_id[:_SHORT_ID]
                    typer.echo(f"{short} has the same name but no identifier; --case erases it too")
        if archive.home.damaged_copies():
            typer.echo("The damaged archive that was kept aside cannot be searched, and goes too.")
        if not yes:
            typer.confirm("Erase this patient, signed reports included?", abort=True)
        erase_patient(archive, patient_id, case_ids=[entry.case_id for entry in doomed])
    typer.echo("Erased. Backups and exports made earlier still hold the patient.")


@contextmanager
def _archive() -> Iterator[Archive]:
    """The archive, which must exist: backing up a mistyped `XCYT_HOME` would seem to succeed."""
    from xcyt.archive.store import Archive, archive_exists, home_folder

    if not archive_exists():
        raise InputError(f"{home_folder()}: there is no archive here")
    with Archive() as archive:
        yield archive


def find_case(archive: Archive, name: str) -> str:
    from xcyt.archive.store import Status

    everything = archive.entries(archive.search(statuses=list(Status)))
    found = [
        entry.case_id
        for entry in everything
        if (name and name == entry.accession)
        or (len(name) >= _SHORT_ID and entry.case_id.startswith(name))
    ]
    if len(found) != 1:
        how_many = f"{len(found)} cases have" if found else "no case has"
        raise InputError(
            f'{how_many} the id or accession "{name}"; `xcyt cases list` shows the ids'
        )
    return found[0]


def _show(entries: list[Entry]) -> None:
    for entry in entries:
        _line(
            entry.case_id[:_SHORT_ID],
            str(entry.day),
            f"{entry.status:8}",
            f"{entry.category or '-':12}",
            f"{entry.patient_id or '-':12}",
            f"{entry.accession or '-':12}",
            entry.patient_name or entry.first_field,
        )


def _line(*cells: str) -> None:
    typer.echo(_printable("  ".join(cells)).rstrip())


def _printable(text: str) -> str:
    """A name that came in a file must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
