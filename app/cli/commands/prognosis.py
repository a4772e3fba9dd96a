"""`xcyt prognosis`: five- and ten-year figures for the rows of a table."""

from io import StringIO
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from ..options import adopted_model, spare_inputs

app = typer.Typer()


@app.command()
def prognosis(
    table: Annotated[
        Path,
        typer.Argument(
            help="Invasive cancers, with any of tumour_size_cm, positive_nodes, grade, er, pr, "
            "age_years and worst_area."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.csv", help="In place of standard output."),
    ] = None,
) -> None:
    """Write each row's chance of no recurrence at five and ten years, with its 95% band."""
    from xcyt.atomic import replacing
    from xcyt.tables.reading import read_table
    from xcyt.tables.results import with_source_rows
    from xcyt.tables.writing import write_csv
    from xcyt.workflows.prognosis import COLUMNS, table_prognosis

    from ...report.prognosis_wording import table_note

    spare_inputs([output], [table])
    cells, model = read_table(table), adopted_model().prognosis
    found = table_prognosis(cells, model)
    if found.passed_over:
        typer.echo(
            f"xcyt: columns not used: {shorten(', '.join(found.passed_over), 200)}", err=True
        )
    typer.echo(f"xcyt: {table_note(model)}", err=True)
    text = StringIO()
    write_csv(text, *with_source_rows(cells, COLUMNS, found.rows))
    if output is None:
        typer.echo(text.getvalue(), nl=False)
    else:
        with replacing(output) as temporary:
            temporary.write_text(text.getvalue(), "utf-8", newline="")
