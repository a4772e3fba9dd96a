"""`xcyt prognosis`: five- and ten-year figures for the rows of a table."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from xcyt.archive.in_use import current_model
from xcyt.tables.reading import read_table
from xcyt.workflows.prognosis import COLUMNS, table_prognosis

from ...report.prognosis_wording import table_note
from ..options import TableOption, spare_inputs
from ..output import warn, write_results


def prognosis(
    table: Annotated[
        Path,
        typer.Argument(
            help="Invasive cancers, with any of tumour_size_cm, positive_nodes, grade, er, pr, "
            "age_years and worst_area."
        ),
    ],
    output: TableOption = None,
) -> None:
    spare_inputs([output], [table])
    cells, model = read_table(table), current_model().prognosis
    found = table_prognosis(cells, model)
    if found.passed_over:
        warn(f"columns not used: {shorten(', '.join(found.passed_over), 200)}")
    warn(table_note(model))
    write_results(output, cells, COLUMNS, found.rows)
