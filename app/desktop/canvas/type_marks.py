"""The mark of each cell type: a shape as well as a colour, so that colour is never needed."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QPolygonF, QTransform

from xcyt.nuclei.nucleus import TYPE_COLOURS, CellType

_ICON_PX = 48


def _star(points: int, inner: float = 0.0, turn: float = 0.0) -> QPolygonF:
    """A regular polygon within the unit circle, or a star if it has an `inner` radius."""
    radii = np.tile([1, inner] if inner else [1], points)
    corners = -1j * radii * np.exp(2j * np.pi * (np.arange(len(radii)) / len(radii) + turn))
    return QPolygonF([QPointF(corner.real, corner.imag) for corner in corners])


_SHAPES = {
    CellType.EPITHELIAL: _star(24),
    CellType.INFLAMMATORY: _star(3),
    CellType.STROMAL: QPolygonF(QRectF(-1, -0.4, 2, 0.8)),
    CellType.OTHER: _star(4, inner=0.38, turn=1 / 8),
    CellType.UNKNOWN: _star(4, turn=1 / 8),
    CellType.MYOEPITHELIAL: _star(2, inner=0.6),
    CellType.APOCRINE: _star(5, inner=0.48),
    CellType.HISTIOCYTE: _star(3, turn=1 / 2),
}


def draw_type_mark(painter: QPainter, cell_type: CellType, box: QRectF) -> None:
    """Fill a square with the type's mark, edged so that it shows on any ground."""
    colour = QColor(TYPE_COLOURS[cell_type])
    edge = QPen(QColor("white" if colour.lightness() < 95 else "#14181e"), 0)
    painter.setPen(edge)
    painter.setBrush(colour)
    half, centre = box.width() / 2, box.center()
    placed = QTransform(half, 0, 0, half, centre.x(), centre.y())
    painter.drawPolygon(placed.map(_SHAPES[cell_type]))


@cache
def type_icon(cell_type: CellType) -> QIcon:
    """The mark as an icon, for buttons and menus."""
    pixmap = QPixmap(_ICON_PX, _ICON_PX)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_type_mark(painter, cell_type, QRectF(2, 2, _ICON_PX - 4, _ICON_PX - 4))
    return QIcon(pixmap)
