"""A general line chart: ROC, calibration, drift and learning curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from xcyt.arrays import Floats

from .axes import Scale, Ticks, draw_x_axis, draw_y_grid, log_ticks, round_ticks, stepped
from .chart import Chart
from .pen import DASHED, DOTTED, Align, dot, elided, rule, shade, text_width, trace, write
from .style import Ink

_DASHES = ((), DASHED, (), DOTTED, (6.0, 2.0, 1.0, 2.0), (2.0, 1.5), (8.0, 3.0))
_LEGEND_ROW = 17
_SWATCH = 22


class Style(Enum):
    """How a series is drawn. A guide is a quiet reference line, such as chance."""

    LINE = auto()
    STEP = auto()
    POINTS = auto()
    MARKED = auto()
    GUIDE = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """Points to draw; any that is not finite is passed over.

    Attributes:
        label: Its entry in the legend, if it has one.
        low, high: An interval for each y: a band about a line, bars through points.
        colour: Picks from the ink; by default each series has its own colour and dashes.
    """

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Style = Style.LINE
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    colour: Callable[[Ink], QColor] | None = None

    def columns(self) -> Floats:
        """(4, n) x, y, low and high, the last two being y where there is no interval."""
        low, high = (self.y if end is None else end for end in (self.low, self.high))
        values = np.array([self.x, self.y, low, high], dtype=float)
        return values[:, np.isfinite(values).all(axis=0)]


@dataclass(frozen=True, kw_only=True)
class _Look:
    colour: QColor
    width: float
    dashes: tuple[float, ...]


def line_chart(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    *,
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
    title: str = "",
    log_x: bool = False,
    x_ticks: Ticks | None = None,
) -> Chart:
    """Series on shared axes, with a legend below. Ranges default to the data's."""
    columns = [one.columns() for one in series]
    every = np.hstack([np.empty((4, 0)), *columns])
    x_low, x_high = x_range or _span(every[0], log=log_x)
    y_low, y_high = y_range or _span(every[1:], log=False)

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        looks = _looks(series, ink)
        top = area.top()
        if title:
            words = elided(title, area.width(), 13, bold=True)
            write(painter, area.left(), top + 8, words, ink.text, size=13, bold=True)
            top += 22
        write(painter, area.left(), top + 7, elided(y_label, area.width()), ink.muted)
        bottom = area.bottom() - _draw_legend(painter, area, series, looks, ink) - 38

        y_ticks = round_ticks(y_low, y_high, int(bottom - top - 26) // 24)
        gutter = 8 + max(map(text_width, y_ticks.values()), default=0)
        plot = QRectF(area.left() + gutter, top + 26, area.width() - gutter - 12, bottom - top - 26)
        x = Scale(low=x_low, high=x_high, start=plot.left(), end=plot.right(), log=log_x)
        y = Scale(low=y_low, high=y_high, start=plot.bottom(), end=plot.top())
        marks = (
            log_ticks(x_low, x_high)
            if log_x
            else round_ticks(x_low, x_high, int(x.end - x.start) // 48)
        )
        draw_y_grid(painter, plot, y, y_ticks, ink)
        draw_x_axis(painter, plot, x, x_ticks or marks, ink)
        write(
            painter,
            plot.center().x(),
            bottom + 30,
            x_label,
            ink.muted,
            align=Align.CENTRE,
            within=area,
        )

        placed = [np.vstack([x(values[0]), y(values[1:])]) for values in columns]
        for one, points, look in zip(series, placed, looks, strict=True):
            _draw_interval(painter, one, points, look, ink)
        for one, points, look in zip(series, placed, looks, strict=True):
            _draw_series(painter, one.style, points[0], points[1], look)

    return draw


def _span(values: Floats, *, log: bool) -> tuple[float, float]:
    """The values' range with a little air."""
    if log:
        low, high = _span(np.log(values[values > 0]), log=False)
        return float(np.exp(low)), float(np.exp(high))
    if not values.size:
        return 0, 1
    air = 0.04 * float(np.ptp(values)) or 0.5
    return float(values.min()) - air, float(values.max()) + air


def _looks(series: Sequence[Series], ink: Ink) -> list[_Look]:
    colours = (ink.accent, ink.malignant, ink.indeterminate, ink.text, ink.benign, ink.muted)
    turns = zip(cycle(colours), cycle(_DASHES))
    looks = []
    for one in series:
        guide = one.style is Style.GUIDE
        colour, dashes = (ink.muted, DASHED) if guide else next(turns)
        chosen = one.colour(ink) if one.colour else colour
        looks.append(_Look(colour=chosen, width=0.9 if guide else 1.7, dashes=dashes))
    return looks


def _draw_legend(
    painter: QPainter, area: QRectF, series: Sequence[Series], looks: list[_Look], ink: Ink
) -> float:
    """Flow the labels along the foot of `area`; returns the height that they took."""
    entries = []
    left, row = area.left(), 0
    for one, look in zip(series, looks, strict=True):
        if one.label:
            words = elided(one.label, area.width() - _SWATCH - 6)
            width = _SWATCH + 6 + text_width(words)
            if left > area.left() and left + width > area.right():
                left, row = area.left(), row + 1
            entries.append((left, row, words, one.style, look))
            left += width + 16
    height = _LEGEND_ROW * (row + 1) if entries else 0
    for left, row, words, style, look in entries:
        y = area.bottom() - height + _LEGEND_ROW * (row + 0.6)
        if style is not Style.POINTS:
            rule(painter, (left, y), (left + _SWATCH, y), look.colour, look.width, look.dashes)
        if style in (Style.POINTS, Style.MARKED):
            dot(painter, left + _SWATCH / 2, y, 2.8, look.colour)
        write(painter, left + _SWATCH + 6, y, words, ink.text)
    return height


def _draw_interval(painter: QPainter, one: Series, points: Floats, look: _Look, ink: Ink) -> None:
    if one.low is None and one.high is None:
        return
    x, _, low, high = points
    if one.style in (Style.POINTS, Style.MARKED):
        for at, start, end in zip(x, low, high, strict=True):
            rule(painter, (at, start), (at, end), ink.tint(look.colour, 0.55), 1.2)
        return
    if one.style is Style.STEP:
        (_, low), (x, high) = stepped(x, low), stepped(x, high)
    shade(painter, x, low, high, ink.tint(look.colour, 0.14))


def _draw_series(painter: QPainter, style: Style, x: Floats, y: Floats, look: _Look) -> None:
    if style is Style.STEP:
        x, y = stepped(x, y)
    if style is not Style.POINTS:
        trace(painter, x, y, look.colour, look.width, look.dashes)
    if style in (Style.POINTS, Style.MARKED):
        for across, down in zip(x, y, strict=True):
            dot(painter, across, down, 2.8, look.colour)
