"""`xcyt cases`: the archive from the shell."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xcyt.errors import InputError

from ..options import FurtherOption, further_pages

if TYPE_CHECKING:
    from xcyt.archive.redaction import Text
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
KeyFile = Annotated[Path | None, typer.Option(help="The secret key of an encrypted backup.")]
EncryptTo = Annotated[str, typer.Option(help="A public key from `cases new-key`.")]


@app.command()
def init(
    name: Annotated[str, typer.Option(help="Your name, as your reports will print it.")] = "",
) -> None:
    """Prepare the empty database that XCYT_DATABASE names. You become its administrator."""
    from xcyt.archive.location import configured_address
    from xcyt.archive.store import initialise

    if (address := configured_address()) is None:
        raise InputError(
            "set XCYT_DATABASE to a server's database, as postgresql://user@host/name. The archive "
            "on this computer needs no preparing"
        )
    typer.echo(f"The archive is ready, and {initialise(address, name)} is its administrator.")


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
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the cases, newest first."""
    from xcyt.archive.store import Status, archive_exists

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
        _show(entries)
    else:
        typer.echo("No cases.", err=True)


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
    """Show a case's second opinions, after adding yours if you give a category."""
    from xcyt.case import Category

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
def report(
    case: CaseName,
    output: Output,
    version: Annotated[int | None, typer.Option(help="A signed version; 1 is the first.")] = None,
    further_page: FurtherOption = None,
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
    if patient and further_page:
        raise InputError("--further-page does not go with --patient")
    further = further_pages(further_page)
    headless_qt()
    from xcyt.archive.report import archived_report
    from xcyt.workflows.patient_result import patient_result

    from ...report.clinical_report import clinical_report
    from ...report.document import save_pdf
    from ...report.patient_sheet import patient_sheet

    with existing_archive() as archive:
        found = archived_report(archive, find_case(archive, case), version)
        document = clinical_report(found, further)
        if patient:
            document = patient_sheet(patient_result(found, densities=density_chart, curve=curve))
        with archive.home.exporting(output) as temporary:
            save_pdf(document, temporary)


@app.command()
def addendum(
    case: CaseName, text: Annotated[str, typer.Argument(help="The later finding.")]
) -> None:
    """Sign an addendum onto a signed report, which stands as it is."""
    with existing_archive() as archive:
        archive.add_addendum(find_case(archive, case), text)


@app.command()
def histology(
    case: CaseName,
    result: Annotated[str, typer.Argument(metavar="benign|uncertain|in-situ|invasive")],
    kind: Annotated[str, typer.Option("--type", help="Such as lobular carcinoma.")] = "",
    on: Annotated[str, typer.Option(metavar="DATE", help="The date of the histology.")] = "",
) -> None:
    """Record a case's histology in its follow-up, in place of any earlier one."""
    from dataclasses import replace

    from xcyt.archive.follow_up import Histology
    from xcyt.tables.dates import parse_date
    from xcyt.workflows.laboratory.references import record_follow_up

    if (name := result.lower().replace("-", " ")) not in list(Histology):
        raise InputError(f'the histology is benign, uncertain, in-situ or invasive, not "{result}"')
    with existing_archive() as archive:
        case_id = find_case(archive, case)
        follow_up = replace(
            archive.follow_up(case_id),
            diagnosis=None,
            histology=Histology(name),
            histology_type=kind.strip(),
            histology_on=parse_date(on) if on else None,
        )
        for refusal in record_follow_up(archive, case_id, follow_up):
            typer.echo(_printable(refusal), err=True)
        _show(archive.entries([case_id]))


@app.command()
def verify(
    file: Annotated[Path | None, typer.Argument(help="A backup to check instead.")] = None,
    key: KeyFile = None,
) -> None:
    """Read every record and image, and list any that is damaged. It exits 1 if there is one."""
    from xcyt.archive.backup import verify_backup
    from xcyt.archive.daily_backup import last_good
    from xcyt.archive.verify import verify

    if file:
        found = verify_backup(file, key=key)
    else:
        with existing_archive() as archive:
            found, last = verify(archive), last_good(archive)
        typer.echo(f"Last good backup: {f'{last:%Y-%m-%d %H:%M}' if last else 'none'}.")
    _finish(found.summary, found.faults)


@app.command()
def backup(file: Path, encrypt_to: EncryptTo = "") -> None:
    """Check the whole archive, and write it to one file."""
    from xcyt.archive.backup import back_up

    with existing_archive() as archive, _exit_1_if_damaged():
        typer.echo(back_up(archive, file, encrypt_to=encrypt_to).summary)


@app.command()
def daily_backup(
    folder: Annotated[Path | None, typer.Argument(help="Where to put them from now on.")] = None,
    keep: Annotated[int | None, typer.Option(help="How many to keep; 7 by default.")] = None,
    encrypt_to: EncryptTo = "",
    off: Annotated[bool, typer.Option("--off", help="Make no more of them.")] = False,
) -> None:
    """Make today's backup unless it is there. With a folder, set daily backups up first."""
    from xcyt.archive.daily_backup import Plan, load_plan, run_if_due, save_plan

    with existing_archive() as archive, _exit_1_if_damaged():
        if off:
            save_plan(archive, None)
            return
        if folder:
            save_plan(archive, Plan(folder, Plan.keep if keep is None else keep, encrypt_to))
        elif keep is not None or encrypt_to or not load_plan(archive):
            raise InputError("give the folder that the daily backups are to go in")
        done = run_if_due(archive)
    typer.echo(f"{done.summary} {done.path}" if done else "Today's backup is there already.")


@app.command()
def new_key(file: Path) -> None:
    """Write a secret key for encrypted backups to a new file, and print its public key."""
    from xcyt.archive.backup import new_key

    typer.echo(new_key(file))
    typer.echo(f"Keep {file} off this computer. Without it, no such backup opens.", err=True)


@app.command()
def restore(file: Path, key: KeyFile = None) -> None:
    """Replace the archive by a backup. The present one is kept, and can be restored in turn."""
    from xcyt.archive.backup import restore

    restored = restore(file, key=key)
    _finish(restored.summary, restored.faults)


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

    with existing_archive() as archive:
        export_case(archive, find_case(archive, case), output, identifiers=identifiers)


@app.command("import")
def import_file(file: Path) -> None:
    """Add a case file as a new draft, or its opinion to the case it answers. Prints the id."""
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

    with existing_archive() as archive:
        write_cases_csv(archive, output)


@app.command("bin")
def bin_case(case: CaseName) -> None:
    """Move a draft to the bin."""
    with existing_archive() as archive:
        archive.bin(find_case(archive, case))


@app.command()
def recover(case: CaseName) -> None:
    """Take a draft out of the bin."""
    with existing_archive() as archive:
        archive.recover(find_case(archive, case))


@app.command()
def empty_bin(yes: Yes = False) -> None:
    """Delete the drafts in the bin for good."""
    from xcyt.archive.erasure import empty_bin
    from xcyt.archive.store import Status

    with existing_archive() as archive:
        binned = archive.search(statuses=[Status.BINNED])
        _show(archive.entries(binned))
        if binned and not yes:
            typer.confirm("Delete these cases for good?", abort=True)
        typer.echo(empty_bin(archive, binned).summary)


@app.command()
def void(case: CaseName, reason: Reason) -> None:
    """Withdraw a signed report."""
    with existing_archive() as archive:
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
    from xcyt.archive.erasure import cases_to_erase, erase_patient, is_recorded, texts_to_review

    with existing_archive() as archive:
        extra = [find_case(archive, name) for name in case or []]
        doomed, namesakes = cases_to_erase(archive, patient_id, extra)
        if not doomed and not is_recorded(archive, patient_id):
            raise InputError(f'the archive holds no patient with the identifier "{patient_id}"')
        _show(doomed)
        if namesakes:
            typer.echo("These have the same name but no identifier; --case erases one too:")
            _show(namesakes)
        if not archive.shared and archive.home.damaged_copies():
            typer.echo("The damaged archive that was kept aside cannot be searched, and goes too.")
        if texts := texts_to_review(archive, patient_id):
            typer.echo("Another patient's case was once filed under this one. It has these texts:")
        chosen = [each.text for each in texts if _is_to_be_erased(each, ask=not yes)]
        if not yes:
            typer.confirm("Erase this patient, signed reports included?", abort=True)
        erase_patient(archive, patient_id, case_ids=extra, texts=chosen)
    typer.echo("Erased. Backups and exports made earlier still hold the patient.")


def _is_to_be_erased(text: Text, *, ask: bool) -> bool:
    quoted = _printable(f'"{text.text}"')
    if ask:
        return typer.confirm(f"  {quoted}  Erase it?", default=text.suspect)
    typer.echo(f"  {quoted} is {'erased' if text.suspect else 'kept'}")
    return text.suspect


def _finish(summary: str, faults: Sequence[str]) -> None:
    for fault in faults:
        print_line(fault)
    typer.echo(summary)
    if faults:
        raise typer.Exit(1)


@contextmanager
def _exit_1_if_damaged() -> Iterator[None]:
    from xcyt.archive.errors import DamagedBackupError

    try:
        yield
    except DamagedBackupError as error:
        typer.echo(f"xcyt: {error}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def existing_archive() -> Iterator[Archive]:
    """The archive, which must exist: backing up a mistyped `XCYT_HOME` would seem to succeed."""
    from xcyt.archive.store import Archive, archive_exists, home_folder

    if not archive_exists():
        raise InputError(f"{home_folder()}: there is no archive here")
    with Archive() as archive:
        yield archive


def find_case(archive: Archive, name: str) -> str:
    from xcyt.archive import patients

    return patients.find_case(archive, name)


def _show(entries: list[Entry]) -> None:
    from xcyt.archive.worklist import SHORT_ID

    for entry in entries:
        print_line(
            entry.case_id[:SHORT_ID],
            str(entry.day),
            f"{entry.status:8}",
            f"{entry.category or '-':12}",
            f"{entry.patient_id or '-':12}",
            f"{entry.accession or '-':12}",
            entry.patient_name or entry.first_field,
            *[f"(assigned to {entry.assignee})"] * bool(entry.assignee),
            *["(awaiting countersignature)"] * bool(entry.proposed_by),
            *["(contradicted by its follow-up)"] * entry.contradicted,
        )


def print_line(*cells: str) -> None:
    typer.echo(_printable("  ".join(cells)).rstrip())


def _printable(text: str) -> str:
    """A name that came in a file must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
