"""Scales, ticks and the frame of a plot."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from xcyt.arrays import Floats

from .overlay import round_length
from .pen import Align, rule, write
from .style import Ink
from .wording import signed

Ticks = dict[float, str]
"""Where a scale is marked, and with what."""


@dataclass(frozen=True, kw_only=True)
class Scale:
    """Places values from `low` to `high` between the pixels `start` and `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, values: ArrayLike) -> Floats:
        """Each value's pixel; one beyond the scale lies at its end."""
        inside = np.clip(np.asarray(values, dtype=float), self.low, self.high)
        if self.log:
            share = np.log(inside / self.low) / math.log(self.high / self.low)
        else:
            share = (inside - self.low) / (self.high - self.low)
        return np.asarray(self.start + share * (self.end - self.start))

    def at(self, value: float) -> float:
        return float(self(value))


def round_ticks(low: float, high: float, most: int) -> Ticks:
    """At most `most` + 1 marks at multiples of 1, 2 or 5 times a power of ten."""
    least_step = (high - low) / max(most, 2)
    step = 1 / round_length(1.000001 / least_step)
    places = max(0, -math.floor(math.log10(step) + 1e-9))
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {count * step: signed(f"{count * step:,.{places}f}") for count in counts}


def log_ticks(low: float, high: float) -> Ticks:
    """Powers of ten, or of two over a short span."""
    base = 10.0 if high / low > 300 else 2.0
    first, last = math.ceil(math.log(low, base) - 1e-9), math.floor(math.log(high, base) + 1e-9)
    return {base**power: f"{base**power:,g}" for power in range(first, last + 1)}


def draw_x_axis(painter: QPainter, plot: QRectF, scale: Scale, ticks: Ticks, ink: Ink) -> None:
    """The base line of `plot`, with marks and their labels in the 20 pixels below."""
    base = plot.bottom()
    rule(painter, (plot.left(), base), (plot.right(), base), ink.muted)
    for value, label in ticks.items():
        x = scale.at(value)
        rule(painter, (x, base), (x, base + 3), ink.muted)
        write(painter, x, base + 12, label, ink.muted, align=Align.CENTRE)


def draw_y_grid(painter: QPainter, plot: QRectF, scale: Scale, ticks: Ticks, ink: Ink) -> None:
    """Level lines across `plot`, labelled to its left."""
    for value, label in ticks.items():
        y = scale.at(value)
        rule(painter, (plot.left(), y), (plot.right(), y), ink.grid, 0.75)
        write(painter, plot.left() - 6, y, label, ink.muted, align=Align.RIGHT)


def stepped(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The corners of a step function that takes each y from its x onward."""
    return np.repeat(np.asarray(x, float), 2)[1:], np.repeat(np.asarray(y, float), 2)[:-1]
