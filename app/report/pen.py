"""The few strokes that charts and pages are made of."""

from enum import Enum

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from .overlay import polygon
from .style import font

SMALL = 11
"""The size of a chart's labels."""

DASHED = (4.0, 2.5)
DOTTED = (1.0, 2.0)


class Align(Enum):
    """Which part of a text lies at its x, as a share of its width."""

    LEFT = 0.0
    CENTRE = 0.5
    RIGHT = 1.0


def text_width(words: str, size: int = SMALL, *, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold=bold)).horizontalAdvance(words)


def elided(words: str, width: float, size: int = SMALL, *, bold: bool = False) -> str:
    """`words` on one line, cut short with an ellipsis where they are wider than `width`."""
    metrics = QFontMetricsF(font(size, bold=bold))
    return metrics.elidedText(" ".join(words.split()), Qt.TextElideMode.ElideRight, width)


def wrapped(words: str, width: float, size: int = SMALL, *, bold: bool = False) -> list[str]:
    """`words` as lines no wider than `width`, keeping the line breaks that they have."""
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    lines = []
    for typed in words.expandtabs(4).splitlines() or [""]:
        layout = QTextLayout(typed, font(size, bold=bold))
        layout.setTextOption(option)
        units = typed.encode("utf-16-le", "replace")  # Qt counts in these
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start, end = line.textStart(), line.textStart() + line.textLength()
            lines.append(units[2 * start : 2 * end].decode("utf-16-le").rstrip())
        layout.endLayout()
    return lines


def write(
    painter: QPainter,
    x: float,
    y: float,
    words: str,
    colour: QColor,
    *,
    size: int = SMALL,
    bold: bool = False,
    align: Align = Align.LEFT,
    within: QRectF | None = None,
) -> QRectF:
    """One line of plain text with its capitals centred on `y`, slid sideways to stay `within`.

    Returns the room that it took.
    """
    width = text_width(words, size, bold=bold)
    left = x - align.value * width
    if within is not None:
        left = max(within.left(), min(left, within.right() - width))
    painter.setFont(font(size, bold=bold))
    painter.setPen(colour)
    painter.drawText(QPointF(left, y + 0.36 * size), words)
    return QRectF(left, y - size / 2, width, size)


def rule(
    painter: QPainter,
    start: tuple[float, float],
    end: tuple[float, float],
    colour: QColor,
    width: float = 1,
    dashes: tuple[float, ...] = (),
) -> None:
    painter.setPen(_pen(colour, width, dashes))
    painter.drawLine(QLineF(*start, *end))


def trace(
    painter: QPainter,
    x: ArrayLike,
    y: ArrayLike,
    colour: QColor,
    width: float = 1.5,
    dashes: tuple[float, ...] = (),
) -> None:
    """A line through points."""
    painter.setPen(_pen(colour, width, dashes))
    painter.drawPolyline(polygon(np.column_stack([x, y])))


def shade(painter: QPainter, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: QColor) -> None:
    """Fill between two curves."""
    x, low, high = np.broadcast_arrays(x, low, high)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon(polygon(np.column_stack([np.r_[x, x[::-1]], np.r_[high, low[::-1]]])))


def plate(painter: QPainter, area: QRectF, colour: QColor, radius: float = 3) -> None:
    """A filled rectangle with round corners."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(area, radius, radius)


def dot(
    painter: QPainter, x: float, y: float, radius: float, fill: QColor, rim: QColor | None = None
) -> None:
    painter.setPen(Qt.PenStyle.NoPen if rim is None else _pen(rim, max(1, radius / 4), ()))
    painter.setBrush(fill)
    painter.drawEllipse(QPointF(x, y), radius, radius)


def _pen(colour: QColor, width: float, dashes: tuple[float, ...]) -> QPen:
    pen = QPen(colour, width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin)
    if dashes:
        pen.setDashPattern(dashes)
    return pen
