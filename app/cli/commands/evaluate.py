"""`xcyt evaluate`: the shipped model's figures, beside the published ones."""

from pathlib import Path
from typing import Annotated

import typer

from xcyt.training import evaluation
from xcyt.training.evaluation import compare, evaluation_json, recorded_evaluation

from ...qt import headless_qt
from ...report import model_tables
from ..options import JsonOption
from ..output import print_table, progress_bar


def evaluate(
    as_json: JsonOption = False,
    full: Annotated[
        bool,
        typer.Option("--full", help="Also run the search and nested cross-validation (minutes)."),
    ] = False,
    charts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the charts there, and the Model facts page."),
    ] = None,
) -> None:
    if charts:
        headless_qt()
        charts.mkdir(parents=True, exist_ok=True)
    with progress_bar("Evaluating") as progress:
        found = evaluation.evaluate(compare(progress) if full else None)
    comparisons = found.comparisons or recorded_evaluation()[1]

    if charts:
        from ...report.model_facts import save_evaluation_charts

        save_evaluation_charts(found, comparisons, charts)
    if as_json:
        typer.echo(evaluation_json().dump_json(found, indent=2, exclude_none=True))
        return
    for summary in (
        *model_tables.headline_tables(found),
        model_tables.published_table(found, comparisons),
        *(model_tables.comparison_tables(comparisons) if full else ()),
    ):
        print_table(summary)
