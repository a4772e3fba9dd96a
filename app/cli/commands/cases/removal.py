"""The bin, and erasing a patient."""

from typing import Annotated

import typer

from xcyt.archive.erasure import (
    cases_to_erase,
    empty_bin,
    erase_patient,
    is_recorded,
    notes_on_copies,
    texts_to_review,
)
from xcyt.archive.patients import find_case
from xcyt.archive.redaction import Text
from xcyt.archive.store import Status
from xcyt.errors import InputError

from ...output import printable, say
from .common import CaseName, existing_archive, show_cases

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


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


@app.command("empty-bin")
def delete_binned(yes: Yes = False) -> None:
    """Delete the drafts in the bin for good."""
    with existing_archive() as archive:
        binned = archive.search(statuses=[Status.BINNED])
        show_cases(archive.entries(binned))
        if binned and not yes:
            typer.confirm("Delete these cases for good?", abort=True)
        say(empty_bin(archive, binned).summary)


@app.command()
def erase(
    patient_id: Annotated[str, typer.Argument(help="The patient's identifier.")] = "",
    case: Annotated[
        list[str] | None, typer.Option(help="A case of theirs that lacks the identifier.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Remove every trace of a patient from the archive. It cannot be undone."""
    with existing_archive() as archive:
        extra = [find_case(archive, name) for name in case or []]
        to_erase, namesakes = cases_to_erase(archive, patient_id, extra)
        if not to_erase and not is_recorded(archive, patient_id):
            raise InputError(f'the archive holds no patient with the identifier "{patient_id}"')
        show_cases(to_erase)
        if namesakes:
            say("These have the same name but no identifier; --case erases one too:")
            show_cases(namesakes)
        for sentence in notes_on_copies(archive, patient_id):
            say(sentence)
        if texts := texts_to_review(archive, patient_id):
            say("Another patient's case was once filed under this one. It has these texts:")
        chosen = [each.text for each in texts if _is_to_be_erased(each, ask=not yes)]
        if not yes:
            typer.confirm("Erase this patient, signed reports included?", abort=True)
        erase_patient(archive, patient_id, case_ids=extra, texts=chosen)
    say("Erased. Backups and exports made earlier still hold the patient.")


def _is_to_be_erased(text: Text, *, ask: bool) -> bool:
    quoted = printable(f'"{text.text}"')
    if ask:
        return typer.confirm(f"  {quoted}  Erase it?", default=text.suspect)
    say(f"  {quoted} is {'erased' if text.suspect else 'kept'}")
    return text.suspect
