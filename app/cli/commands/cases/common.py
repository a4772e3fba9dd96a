"""What the commands of `xcyt cases` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.keys import short_id
from xcyt.archive.location import archive_exists, home_folder
from xcyt.archive.store import Archive
from xcyt.archive.worklist import Entry
from xcyt.errors import InputError

from ...options import output_option
from ...output import print_columns, printable, say

CaseName = Annotated[
    str, typer.Argument(metavar="CASE", help="An accession number, or an id from `cases list`.")
]
Output = Annotated[Path, output_option(None, "The file to write.")]


@contextmanager
def existing_archive() -> Iterator[Archive]:
    """The archive, which must exist: backing up a mistyped `XCYT_HOME` would seem to succeed."""
    if not archive_exists():
        raise InputError(f"{home_folder()}: there is no archive here")
    with Archive() as archive:
        yield archive


def show_cases(entries: list[Entry]) -> None:
    """Print a line for each, in columns."""

    def cells(entry: Entry) -> list[str]:
        notes = [f"(assigned to {entry.assignee})"] * bool(entry.assignee)
        notes += ["(awaiting countersignature)"] * bool(entry.proposed_by)
        notes += ["(contradicted by its follow-up)"] * entry.contradicted
        known = (entry.status, entry.category, entry.patient_id, entry.accession)
        name = "  ".join([entry.patient_name or entry.first_field, *notes])
        return [short_id(entry.case_id), str(entry.day), *(each or "-" for each in known), name]

    print_columns([cells(entry) for entry in entries], "l" * 7, indent=0)


def print_line(*cells: str) -> None:
    say(printable("  ".join(cells)).rstrip())
