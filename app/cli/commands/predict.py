"""`xcyt predict`: probabilities and calls for the rows of a table."""

from io import StringIO
from pathlib import Path
from typing import Annotated

import typer

from ..options import UnitsOption, adopted_model, spare_inputs

app = typer.Typer()


@app.command()
def predict(
    table: Annotated[
        Path, typer.Argument(help="Rows of the 30 statistics, or of the nine visual grades.")
    ],
    reference: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="Confirmed benign and malignant rows in the same units."
        ),
    ] = None,
    units: UnitsOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="In place of standard output."),
    ] = None,
) -> None:
    """Write probability, low, high, call and reason for each row of a table."""
    from xcyt.atomic import replacing
    from xcyt.statistics.from_table import read_rows
    from xcyt.tables.results import with_source_rows
    from xcyt.tables.writing import write_csv
    from xcyt.workflows import predict as prediction

    spare_inputs([output], [table, reference])
    rows = read_rows(table)
    references = read_rows(reference) if reference else None
    found = prediction.predict(
        rows, reference=references, cohort_units=bool(units), model=adopted_model()
    )
    for note in found.notes:
        typer.echo(f"xcyt: {note}", err=True)
    text = StringIO()
    write_csv(text, *with_source_rows(rows.table, prediction.Prediction._fields, found.rows))
    if output is None:
        typer.echo(text.getvalue(), nl=False)
    else:
        with replacing(output) as temporary:
            temporary.write_text(text.getvalue(), "utf-8", newline="")
