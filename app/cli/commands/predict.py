"""`xcyt predict`: probabilities and calls for the rows of a table."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from xcyt.errors import InputError

from ..options import adopted_model

app = typer.Typer()


@app.command()
def predict(
    table: Annotated[
        Path, typer.Argument(help="Rows of the 30 statistics, or of the nine visual grades.")
    ],
    reference: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Confirmed-benign rows in the table's own units."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="In place of standard output."),
    ] = None,
) -> None:
    """Write probability, low, high, call and reason for each row of a table."""
    from xcyt import prediction
    from xcyt.atomic import replacing
    from xcyt.models.rows import read_rows
    from xcyt.tables import write_csv

    rows = read_rows(table)
    references = read_rows(reference) if reference else None
    if output and output.exists() and any(map(output.samefile, filter(None, (table, reference)))):
        raise InputError(f"{output}: it is the table being read, which would be overwritten")
    found = prediction.predict(rows, reference=references, model=adopted_model())
    for note in found.notes:
        typer.echo(f"xcyt: {note}", err=True)
    if output is None:
        write_csv(sys.stdout, prediction.Prediction._fields, found.rows)
        return
    with replacing(output) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, prediction.Prediction._fields, found.rows)
