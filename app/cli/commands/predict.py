"""`xcyt predict`: probabilities and calls for the rows of a table."""

from pathlib import Path
from typing import Annotated

import typer

from xcyt.archive.in_use import current_model
from xcyt.statistics.from_table import read_rows
from xcyt.workflows import predict as prediction

from ..options import TableOption, UnitsOption, spare_inputs
from ..output import warn, write_results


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
    output: TableOption = None,
) -> None:
    spare_inputs([output], [table, reference])
    rows = read_rows(table)
    references = read_rows(reference) if reference else None
    found = prediction.predict(
        rows, reference=references, cohort_units=bool(units), model=current_model()
    )
    for note in found.notes:
        warn(note)
    write_results(output, rows.table, prediction.Prediction._fields, found.rows)
