"""The parts of a page, as the HTML that `QTextDocument` sets. It needs no Qt.

An argument called `words` is plain text, and is escaped here. A block is HTML from this module.
Lengths are logical pixels, 96 to the inch.
"""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import fields
from html import escape
from typing import TYPE_CHECKING

from xcyt.charts.canvas import svg
from xcyt.charts.style import Palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH, HALF = 678, 325
"""Of a page's text, and of each of two equal columns."""

_LABEL = 118
_NUMERIC = re.compile(r"([\d\W]|to|of)*")
NEW_PAGE = "\f"
"""In place of a block, it starts a page."""


def style_sheet(palette: Palette) -> str:
    """A class for text in each of the palette's colours, and one for a panel of it."""
    tones = "".join(
        f".{name} {{color: {palette[name]}}} .{name}-bar {{background-color: {palette[name]}}}"
        f".{name}-panel {{background-color: {palette.tint(name, 0.08)}; padding: 6px 12px 9px}}"
        for name in (each.name for each in fields(palette))
    )
    # A cell's inline style would undo its border, so ruled cells have their padding here too.
    return f"""{tones} p {{white-space: pre-wrap; margin: 0}}
        .grid-line {{border-bottom: 1px solid {palette.grid}; padding-bottom: 3px}}
        .muted-line {{border-bottom: 1px solid {palette.muted}; padding-bottom: 3px}}
        .accent-line {{border-bottom: 2px solid {palette.accent}}}
        .accent-box {{border: 1px solid {palette.accent}}} .stamp {{padding-bottom: 4px}}
        .indented {{padding-left: 10px}} .blank {{padding-top: 28px}}"""


def text(
    words: str,
    *,
    size: int = 12,
    bold: bool = False,
    tone: str = "text",
    align: str = "left",
    below: float = 0,
    longest: int | None = None,
) -> str:
    """Wrapped text in the palette's colour `tone`, cut short after `longest` characters."""
    if longest is not None and len(words := " ".join(words.split())) > longest:
        words = words[:longest] + "…"
    style = (
        f"font-size: {size}px; font-weight: {600 if bold else 400}; margin-bottom: {below}px;"
        f"line-height: {round(size * (1.42 if size < 18 else 1.3))}px"
    )
    lines = "<br>".join(escape(words).expandtabs(4).splitlines())
    return f'<p class="{tone}" align="{align}" style="{style}">{lines}</p>' if lines else ""


def paragraph(words: str, *, size: int = 12, bold: bool = False, tone: str = "text") -> str:
    return text(words, size=size, bold=bold, tone=tone, below=size // 2)


def fine_print(words: str) -> str:
    return text(words, size=11, tone="muted")


def cell(*blocks: str, kind: str = "", style: str = "", width: float | None = None) -> str:
    """A cell of a `grid`, of the style sheet's class `kind`."""
    wide = f'width="{width:.0f}"' if width else ""
    return f'<td class="{kind}" style="{style}" {wide}>{"".join(blocks)}</td>'


def grid(*rows: str, head: str = "", above: float = 0, below: float = 0) -> str:
    """Rows of cells across the whole width. `head` is a row that repeats on each page."""
    style = f"border-collapse: collapse; margin: {above}px 0 {below}px 0"
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    top = f"<thead><tr>{head}</tr></thead>" if head else ""
    return f'<table width="100%" cellspacing="0" style="{style}">{top}{body}</table>'


def heading(words: str) -> str:
    name = text(words, size=13, bold=True, tone="accent")
    return grid(cell(name, kind="grid-line"), above=9, below=5)


def panel(*blocks: str, tone: str = "accent", above: int = 0, below: int = 9) -> str:
    """Blocks on a tint with a bar at its side."""
    bar = cell(kind=f"{tone}-bar", width=3)
    return grid(bar + cell(*blocks, kind=f"{tone}-panel"), above=above, below=below)


def notice(words: str, *, title: str = "") -> str:
    """A caution that must not be missed."""
    return panel(text(title, bold=True), text(words), tone="indeterminate", below=4 if title else 9)


def columns(*blocks: str, widths: Sequence[float] = (HALF,), gap: int = 28, below: int = 0) -> str:
    """Blocks side by side. The last takes the width that the others leave."""
    first = zip(blocks[:-1], widths, strict=False)
    cells = (
        cell(block, width=wide + gap, style=f"padding-right: {gap}px") for block, wide in first
    )
    return grid("".join(cells) + cell(blocks[-1]), below=below)


def facts(
    pairs: Iterable[tuple[str, str]], *, across: int = 1, label_width: int = _LABEL, below: int = 5
) -> str:
    """Values beside their labels, `across` pairs to a row. Blank values are left out."""
    value_width = WIDTH / across - label_width
    cells = [
        cell(text(label, tone="muted"), width=label_width)
        + cell(
            text(value),
            width=value_width if (at + 1) % across else None,
            style="padding: 0 6px 3px 0",
        )
        for at, (label, value) in enumerate(pair for pair in pairs if pair[1])
    ]
    cells += [cell()] * (-len(cells) % across)
    rows = ["".join(cells[at : at + across]) for at in range(0, len(cells), across)]
    return grid(*rows, below=below) if rows else ""


def labelled(label: str, words: str, *, bold: bool = False) -> str:
    """Text of any length beside its label, in line with `facts`."""
    value = cell(text(words, bold=bold), style="padding-bottom: 2px")
    return grid(cell(text(label, tone="muted"), width=_LABEL) + value)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Rows under a header that repeats on each page. Columns of numbers are set to the right."""

    def line(row: Sequence[str], size: int, tone: str, kind: str) -> str:
        cells = ""
        for column, words in enumerate(row):
            numeric = column and all(_NUMERIC.fullmatch(each[column]) for each in rows)
            align = "right" if numeric else "left"
            block = text(words, size=size, bold=row is header, tone=tone, align=align)
            cells += cell(block, kind=f"{kind} indented" if column else kind)
        return cells

    body = (line(row, 12, "text", "grid-line") for row in rows)
    return grid(*body, head=line(header, 11, "muted", "muted-line"), below=8)


def chart(figure: Figure) -> str:
    """A figure as vectors, at one pixel to its point."""
    return drawing(svg(figure), *(72 * figure.get_size_inches()))


def drawing(source: str, width: float, height: float) -> str:
    """An SVG drawing. The pages' own handler paints it, as vectors."""
    address = data_url("svg+xml", source.encode())
    return grid(cell(f'<img src="{address}" width="{width}" height="{height}">'), above=3, below=3)


def data_url(kind: str, image: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(image).decode()}"
