"""What commands show besides their own text: tables, progress bars and PDF reports."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import typer

from xcyt.progress import Progress

if TYPE_CHECKING:
    from xcyt.tables.summary import SummaryTable
if TYPE_CHECKING:
    from xcyt.assessment.result import Assessment
    from xcyt.case import Case


_WIDTH = 96

_drawing = Lock()


def print_table(summary: SummaryTable) -> None:
    lines = [summary.header, *summary.rows]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    typer.secho(summary.title, bold=True)
    for label, *cells in lines:
        figures = (cell.rjust(width) for cell, width in zip(cells, others, strict=True))
        typer.echo("  ".join(["", label.ljust(first), *figures]).rstrip())
    for line in textwrap.wrap(summary.note, _WIDTH):
        typer.echo(f"  {line}")
    typer.echo()


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Give a `progress(done, total)`. Nothing is drawn unless standard error is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def write_report(case: Case, assessment: Assessment, path: Path) -> None:
    """One at a time: a Dask worker has several threads, and Qt may be started only once."""
    from ..qt import headless_qt

    with _drawing:
        headless_qt()
        from xcyt.archive.report import report_of

        from ..report.clinical_report import clinical_report
        from ..report.document import save_pdf

        save_pdf(clinical_report(report_of(case, assessment)), path)
