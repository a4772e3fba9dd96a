"""A list whose rows its owner paints, so that only those in view cost anything."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from .theme import colours

Index = QModelIndex | QPersistentModelIndex


class PaintedList(QListView):
    """Each row is of the size `cell`. `paint` is given a painter, the row's option and its number.

    Qt counts and lays out a model of strings without a call into Python for each row.
    """

    def __init__(
        self,
        name: str,
        rows: QStringListModel,
        cell: QSize,
        paint: Callable[[QPainter, QStyleOptionViewItem, int], None],
    ) -> None:
        super().__init__()
        self.rows, self.cell, self.paint = rows, cell, paint
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setModel(rows)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)

    def set_count(self, count: int) -> None:
        """Add or remove blank rows at the end, which keeps the place and the selection."""
        if (extra := count - self.rows.rowCount()) > 0:
            self.rows.insertRows(self.rows.rowCount(), extra)
        elif extra < 0:
            self.rows.removeRows(count, -extra)


class _Painter(QStyledItemDelegate):
    def __init__(self, view: PaintedList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.cell

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        self._view.paint(painter, option, index.row())
        painter.restore()


def draw_chosen(painter: QPainter, picture: QRect) -> None:
    """Frame a gallery's picture as the chosen one."""
    painter.setPen(QPen(QColor(colours().link), 3, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(picture.adjusted(-2, -2, 1, 1))
