"""What commands show besides their own text: tables, progress bars and PDF reports."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from itertools import zip_longest
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import typer
from rich.cells import cell_len
from rich.console import Console

from xcyt.atomic import replacing
from xcyt.progress import Progress
from xcyt.tables import reading
from xcyt.tables.results import with_source_rows
from xcyt.tables.summary import SummaryTable
from xcyt.tables.writing import write_csv

from ..qt import headless_qt

if TYPE_CHECKING:
    from xcyt.archive.report import FurtherPage
    from xcyt.assessment.result import Assessment
    from xcyt.case import Case


_WIDTH = 96

_drawing = Lock()


def say(lines: str, *, err: bool = False) -> None:
    """Print a command's own text, which may hold names from files."""
    typer.echo("\n".join(map(printable, lines.split("\n"))), err=err)


def warn(line: str) -> None:
    """Say on standard error what is not the command's result."""
    typer.echo(printable(f"xcyt: {line}"), err=True)


def printable(text: str) -> str:
    """A name that came in a file must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def in_columns(rows: Sequence[Sequence[str]], justify: str, *, indent: int = 2) -> str:
    """The rows as lines, with each column justified by its letter in `justify`, "l" or "r".

    No cell is wrapped, cut or read as markup, so a row is one line in a pipe too.
    """
    columns = []
    for side, *texts in zip_longest(justify, *rows, fillvalue=""):
        cells = list(map(printable, texts))
        width = max(map(cell_len, cells), default=0)
        justified = str.rjust if side == "r" else str.ljust
        columns.append([justified(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    lines = (" " * indent + "  ".join(cells) for cells in zip(*columns, strict=True))
    return "\n".join(map(str.rstrip, lines))


def print_columns(rows: Sequence[Sequence[str]], justify: str, *, indent: int = 2) -> None:
    typer.echo(in_columns(rows, justify, indent=indent), nl=bool(rows))


def print_table(summary: SummaryTable) -> None:
    """Print the title, the labelled figures and the note."""
    typer.secho(printable(summary.title), bold=True)
    if summary.rows:
        print_columns([summary.header, *summary.rows], "l" + "r" * (len(summary.header) - 1))
    for line in textwrap.wrap(summary.note, _WIDTH):
        say(f"  {line}")
    typer.echo()


def write_results(
    output: Path | None,
    rows: reading.Table,
    header: Sequence[str],
    results: Sequence[Sequence[object]],
) -> None:
    """Write the result of each of a table's rows as CSV, to standard output if no file is named."""
    text = StringIO()
    write_csv(text, *with_source_rows(rows, header, results))
    if output is None:
        typer.echo(text.getvalue(), nl=False)
    else:
        with replacing(output) as temporary:
            temporary.write_text(text.getvalue(), "utf-8", newline="")


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """Give a `progress(done, total)`. Nothing is drawn unless standard error is a terminal."""
    from rich import progress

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
    with _drawing:
        headless_qt()
        from xcyt.archive.report import report_of

        from ..report.clinical_report import clinical_report
        from ..report.document import save_pdf

        save_pdf(clinical_report(report_of(case, assessment), further), path)
