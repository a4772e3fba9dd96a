"""`xcyt train`: refit on the laboratory's cases, compare, and adopt only when asked."""

from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.in_use import current_model
from xcyt.archive.location import archive_exists
from xcyt.archive.store import Archive
from xcyt.assessment.model import Model, shipped_model
from xcyt.errors import InputError
from xcyt.statistics.from_table import read_rows
from xcyt.training.refit_wisconsin_model import Choices, Method, refit, shortfalls
from xcyt.training.search import MOST_INPUTS
from xcyt.workflows.laboratory.training_cases import (
    Training,
    training_from_archive,
    training_from_rows,
)

from ...report.laboratory_wording import held_out_table
from ...report.model_tables import refit_tables
from ..options import UnitsOption
from ..output import print_table, progress_bar, say


def train(
    table: Annotated[
        Path | None,
        typer.Argument(
            help="Rows of statistics or grades, with a diagnosis or a follow-up. "
            "By default, the archive's confirmed cases."
        ),
    ] = None,
    method: Annotated[
        Method,
        typer.Option(
            case_sensitive=False,
            help="One plane, pairs of parallel planes, a tree of planes, or a search for the "
            "inputs and the number of planes (minutes).",
        ),
    ] = Choices.method,
    most_inputs: Annotated[
        int,
        typer.Option(min=1, max=MOST_INPUTS, help="For the search; 4 takes seven times as long."),
    ] = Choices.most_inputs,
    units: UnitsOption = None,
    alone: Annotated[bool, typer.Option("--alone", help="Leave out the Wisconsin cases.")] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Use the refit from now on, where it does no worse.")
    ] = False,
    restore: Annotated[
        bool, typer.Option("--restore", help="Refit nothing, and go back to the shipped model.")
    ] = False,
) -> None:
    if restore:
        if table or adopt:
            raise InputError("--restore goes with neither a table nor --adopt")
        _adopt(shipped_model())
        return

    current, training = current_model(), _gather(table, cohort_units=bool(units))
    say(f"{training}\n")
    choices = Choices(method=method, with_cohort=not alone, most_inputs=most_inputs)
    for basis in training.own_units:
        print_table(held_out_table(basis))
    fitted = any(basis.classifier for basis in training.own_units)
    if fitted and all(shortfalls(training.diagnosed, training.followed, choices)):
        say(f"There is nothing to adopt; {current.version} stays in use.")
        raise typer.Exit(1 if adopt else 0)
    try:
        with progress_bar("Refitting") as progress:
            outcome = refit(training.diagnosed, training.followed, current, choices, progress)
    except InputError as error:
        raise InputError(f"{table.name if table else 'the archive'}: {error}") from error
    for summary in refit_tables(outcome):
        print_table(summary)
    for note in outcome.notes:
        say(note)

    if outcome.model is None:
        say(f"There is nothing to adopt; {current.version} stays in use.")
        raise typer.Exit(1 if adopt else 0)
    if adopt:
        _adopt(outcome.model)
    else:
        say(f"{current.version} stays in use. Add --adopt to use {outcome.model.version}.")


def _gather(table: Path | None, *, cohort_units: bool) -> Training:
    if table:
        return training_from_rows(read_rows(table), cohort_units=cohort_units)
    if not archive_exists():
        raise InputError("there is no archive yet; name a table of cases to refit on")
    with Archive() as archive:
        return training_from_archive(archive)


def _adopt(model: Model) -> None:
    with Archive() as archive:
        archive.models.adopt(model)
    say(f"{model.version} is now in use. Signed cases keep the model they were signed with.")
