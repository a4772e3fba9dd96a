"""The parts of a page. Each is cut into strips, between which a page may break."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, zip_longest

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from .chart import Chart
from .pen import Align, elided, rule, text_width, wrapped, write
from .style import Ink

BODY = 12
_LEADING = 1.42
_GUTTER = 28
_CELL_GAP = 14
_FIGURES = re.compile(r"([\d\W]|to|of)*")


@dataclass(frozen=True, kw_only=True)
class Strip:
    """A full-width slice of a page; with no drawing, a space that a page break swallows.

    Attributes:
        holds_next: Whether it goes on the same page as the next strip, if the two fit on one.
        repeat: What goes above it when it starts a page: a table's header.
    """

    height: float
    draw: Chart | None = None
    holds_next: bool = False
    repeat: tuple[Strip, ...] = ()


Block = Callable[[float], list[Strip]]
"""Lays itself out at a width."""


def stack(blocks: Iterable[Block]) -> Block:
    """One block below another."""
    kept = tuple(blocks)
    return lambda width: [strip for block in kept for strip in block(width)]


def together(*blocks: Block) -> Block:
    """Blocks that no page break parts, unless they are longer than a page."""
    return lambda width: _held(stack(blocks)(width))


def space(height: float) -> Block:
    return lambda _: [Strip(height=height)]


def figure(chart: Chart, height: float) -> Block:
    return lambda _: [Strip(height=height, draw=chart)]


def height_of(strips: Iterable[Strip]) -> float:
    return sum(strip.height for strip in strips)


def draw_strips(painter: QPainter, strips: Iterable[Strip], area: QRectF, ink: Ink) -> None:
    """Draw them downward from the top of `area`."""
    top = area.top()
    for strip in strips:
        if strip.draw:
            strip.draw(painter, QRectF(area.left(), top, area.width(), strip.height), ink)
        top += strip.height


def text(
    words: str,
    *,
    size: int = BODY,
    bold: bool = False,
    tone: str = "text",
    align: Align = Align.LEFT,
    most_lines: int | None = None,
) -> Block:
    """Plain text, wrapped, with no space around it. `tone` names its colour in the ink."""

    def line(content: str) -> Chart:
        def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
            x, y = area.left() + align.value * area.width(), area.center().y()
            write(painter, x, y, content, ink.of(tone), size=size, bold=bold, align=align)

        return draw

    def lay_out(width: float) -> list[Strip]:
        lines = wrapped(words, width, size, bold=bold)
        if most_lines is not None and len(lines) > most_lines:
            rest = " ".join(lines[most_lines - 1 :])
            lines[most_lines - 1 :] = [elided(rest, width, size, bold=bold)]
        height = size * (_LEADING if size < 18 else 1.3)
        alone = {0, len(lines) - 2} - {len(lines) - 1}  # no first or last line by itself
        return [
            Strip(height=height, draw=line(content), holds_next=index in alone)
            for index, content in enumerate(lines)
        ]

    return lay_out


def paragraph(words: str, *, size: int = BODY, bold: bool = False, muted: bool = False) -> Block:
    tone = "muted" if muted else "text"
    return stack([text(words, size=size, bold=bold, tone=tone), space(size / 2)])


def fine_print(words: str) -> Block:
    return text(words, size=11, tone="muted")


def divider(*, above: float = 0, below: float = 0, strong: bool = False) -> Block:
    """A rule across the page."""

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        y = area.top() + above
        colour, width = (ink.accent, 1.5) if strong else (ink.grid, 1)
        rule(painter, (area.left(), y), (area.right(), y), colour, width)

    return figure(draw, above + below)


def title(words: str) -> Block:
    return paragraph(words, size=20, bold=True)


def heading(words: str) -> Block:
    """A section's name over a rule, kept with what follows."""

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        y = area.center().y() - 3
        taken = write(painter, area.left(), y, words, ink.accent, size=13, bold=True)
        rule(
            painter, (min(taken.right() + 10, area.right()), y + 1), (area.right(), y + 1), ink.grid
        )

    return lambda _: [Strip(height=12), Strip(height=26, draw=draw, holds_next=True)]


def panel(*blocks: Block, tone: str = "accent") -> Block:
    """Blocks on a tint with a bar at its side."""

    def backed(strip: Strip) -> Strip:
        def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
            colour = ink.of(tone)
            # Or seams would show: each fill overlaps the next strip's, but not the other colour.
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.fillRect(area.adjusted(3, 0, 0, 1), ink.tint(colour, 0.08))
            painter.fillRect(QRectF(area.left(), area.top(), 3, area.height() + 1), colour)
            painter.restore()
            draw_strips(painter, [strip], area.adjusted(16, 0, -12, 0), ink)

        return replace(strip, draw=draw)

    padded = together(space(8), *blocks, space(7))
    return lambda width: [*map(backed, padded(width - 28)), Strip(height=9)]


def notice(words: str) -> Block:
    """A caution that must not be missed."""
    return panel(text(words), tone="indeterminate")


def columns(
    *stacks: Sequence[Block], shares: Sequence[float] | None = None, gutter: float = _GUTTER
) -> Block:
    """Stacks of blocks side by side, on one page."""

    def lay_out(width: float) -> list[Strip]:
        widths = _divided(width, shares or [1] * len(stacks), gutter)
        laid = [stack(blocks)(part) for blocks, part in zip(stacks, widths, strict=True)]
        return [_side_by_side(laid, widths, gutter)]

    return lay_out


def beside(
    left: Sequence[Block], left_width: float, right: Sequence[Block], *, gutter: float = _GUTTER
) -> Block:
    """Two columns, the first of a set width."""
    return lambda width: columns(
        left, right, shares=(left_width, width - gutter - left_width), gutter=gutter
    )(width)


def facts(pairs: Iterable[tuple[str, str]], *, across: int = 1) -> Block:
    """Values beside their labels, `across` pairs to a row. Blank values are left out."""
    shown = [(label, value) for label, value in pairs if value]
    rows = [shown[start : start + across] for start in range(0, len(shown), across)]

    def lay_out(width: float) -> list[Strip]:
        part = (width + _CELL_GAP) / across - 2 * _CELL_GAP
        widths: list[float] = []
        for column in range(across):
            longest = max(
                (text_width(label, BODY) for label, _ in shown[column::across]), default=0
            )
            label_width = min(longest + 1, part / 2)
            widths += [label_width, part - label_width]
        strips = []
        for row in rows:
            cells = [
                cell for label, value in row for cell in (text(label, tone="muted"), text(value))
            ]
            strips += [*_row(cells, widths), Strip(height=3)]
        return strips

    return lay_out


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, widths: Sequence[float] | None = None
) -> Block:
    """Rows under a header that repeats on each page. Columns of numbers are set to the right.

    Args:
        widths: Each column's share; by default as its longest cell needs.
    """
    body = [list(row) for row in rows]
    by_column = [[row[index] for row in body] for index in range(len(header))]
    aligns = [Align.RIGHT if _numeric(cells) else Align.LEFT for cells in by_column]
    aligns[0] = Align.LEFT

    def ruled(cells: list[Block], parts: list[float], *, strong: bool) -> list[Strip]:
        def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
            y = area.bottom() - 0.5
            colour = ink.muted if strong else ink.grid
            rule(painter, (area.left(), y), (area.right(), y), colour, 0.75)

        pad = Strip(height=2, draw=lambda *_: None)
        return _held([pad, *_row(cells, parts), Strip(height=2.5, draw=draw)])

    def lay_out(width: float) -> list[Strip]:
        needs = [
            min(max(text_width(cell, BODY, bold=True) for cell in [name, *cells]) + 4, width / 2)
            for name, cells in zip(header, by_column, strict=True)
        ]
        parts = _divided(width, widths or needs, _CELL_GAP)
        names = [
            text(name, size=11, bold=True, tone="muted", align=align)
            for name, align in zip(header, aligns, strict=True)
        ]
        top = tuple(replace(strip, holds_next=True) for strip in ruled(names, parts, strong=True))
        strips = list(top)
        for row in body:
            cells = [text(cell, align=align) for cell, align in zip(row, aligns, strict=True)]
            strips += [replace(strip, repeat=top) for strip in ruled(cells, parts, strong=False)]
        return [*strips, Strip(height=8)]

    return lay_out


def _numeric(cells: list[str]) -> bool:
    return all(_FIGURES.fullmatch(cell) for cell in cells)


def _held(strips: list[Strip]) -> list[Strip]:
    return [replace(strip, holds_next=True) for strip in strips[:-1]] + strips[-1:]


def _divided(width: float, shares: Sequence[float], gutter: float) -> list[float]:
    room = width - gutter * (len(shares) - 1)
    return [room * share / sum(shares) for share in shares]


def _row(cells: Sequence[Block], widths: Sequence[float]) -> list[Strip]:
    """Cells of text side by side, a strip to a line, so that even the longest can flow."""
    laid = [cell(width) for cell, width in zip(cells, widths, strict=False)]
    lines = zip_longest(*laid, fillvalue=Strip(height=0))
    return _held([_side_by_side([[part] for part in line], widths, _CELL_GAP) for line in lines])


def _side_by_side(laid: Sequence[list[Strip]], widths: Sequence[float], gutter: float) -> Strip:
    lefts = [0, *accumulate(width + gutter for width in widths)]

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        for strips, left, width in zip(laid, lefts, widths, strict=False):
            column = QRectF(area.left() + left, area.top(), width, area.height())
            draw_strips(painter, strips, column, ink)

    return Strip(height=max(map(height_of, laid)), draw=draw)
