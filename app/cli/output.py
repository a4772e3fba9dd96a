"""What commands show besides their own text: tables, progress bars and PDF reports."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import typer

from xcyt.progress import Progress

if TYPE_CHECKING:
    from xcyt.archive.report import FurtherPage
    from xcyt.assessment.result import Assessment
    from xcyt.case import Case
    from xcyt.tables.summary import SummaryTable


_WIDTH = 96

_drawing = Lock()


def print_columns(rows: Sequence[Sequence[str]], justify: str, *, indent: int = 2) -> None:
    """Print rows in columns, each justified by its letter in `justify`, "l" or "r".

    No cell is wrapped, cut or read as markup, so a row is one line in a pipe too.
    """
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(justify="right" if side == "r" else "left") for side in justify)
    table = Table.grid(*columns, padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    console = Console(width=10_000, markup=False, emoji=False)
    for line in console.render_lines(table, pad=False):
        typer.echo((" " * indent + "".join(segment.text for segment in line)).rstrip())


def print_table(summary: SummaryTable) -> None:
    """Print the title, the labelled figures and the note."""
    typer.secho(summary.title, bold=True)
    if summary.rows:
        print_columns([summary.header, *summary.rows], "l" + "r" * (len(summary.header) - 1))
    for line in textwrap.wrap(summary.note, _WIDTH):
        typer.echo(f"  {line}")
    typer.echo()


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Give a `progress(done, total)`. Nothing is drawn unless standard error is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: None
        return
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def write_report(
    case: Case, assessment: Assessment, path: Path, further: Collection[FurtherPage] = ()
) -> None:
    """One at a time: a Dask worker has several threads, and Qt may be started only once."""
    from ..qt import headless_qt

    with _drawing:
        headless_qt()
        from xcyt.archive.report import report_of

        from ..report.clinical_report import clinical_report
        from ..report.document import save_pdf

        save_pdf(clinical_report(report_of(case, assessment), further), path)
