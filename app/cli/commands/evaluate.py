"""`xcyt evaluate`: the shipped model's figures, beside the published ones."""

from pathlib import Path
from typing import Annotated

import typer

from ..exhibit import print_exhibit
from ..progress import progress_bar

app = typer.Typer()


@app.command()
def evaluate(
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    full: Annotated[
        bool,
        typer.Option("--full", help="Also run the search and nested cross-validation (minutes)."),
    ] = False,
    charts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the charts there, and the Model facts page."),
    ] = None,
) -> None:
    """Refit the models inside cross-validation on the Wisconsin cohorts, and print how they do."""
    from xcyt.models import evaluation, exhibits
    from xcyt.models.comparisons import compare
    from xcyt.models.figures import evaluation_json, recorded_evaluation

    if charts:
        from ...qt import headless_qt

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
    for exhibit in (
        *exhibits.headline_exhibits(found),
        exhibits.published_exhibit(found, comparisons),
        *(exhibits.comparison_exhibits(comparisons) if full else ()),
    ):
        print_exhibit(exhibit)
