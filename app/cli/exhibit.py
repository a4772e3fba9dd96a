"""Prints a table of figures as plain text."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from xcyt.models.exhibits import Exhibit

_WIDTH = 96


def print_exhibit(exhibit: Exhibit) -> None:
    lines = [exhibit.header, *exhibit.rows]
    first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
    typer.secho(exhibit.title, bold=True)
    for label, *cells in lines:
        figures = (cell.rjust(width) for cell, width in zip(cells, others, strict=True))
        typer.echo("  ".join(["", label.ljust(first), *figures]).rstrip())
    for line in textwrap.wrap(exhibit.note, _WIDTH):
        typer.echo(f"  {line}")
    typer.echo()
