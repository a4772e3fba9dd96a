"""A widget that shows a chart."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QMenu,
    QWidget,
)

from ...report.chart import Chart, save_chart
from .file_dialogs import ask_save_path
from .theme import ink


class ChartView(QWidget):
    """Shows a chart in the theme's colours. Its context menu saves it as a file."""

    def __init__(self, chart: Chart | None = None, *, height: int = 180, name: str = "") -> None:
        super().__init__()
        self.chart = chart
        self.setMinimumHeight(height)
        self.setAccessibleName(name)

    def set_chart(self, chart: Chart | None) -> None:
        self.chart = chart
        self.update()

    def save(self) -> None:
        """Ask for a file name, and write the chart there."""
        if self.chart is None:
            return
        path = ask_save_path(
            self, "Save chart", "chart", {"PNG image": "png", "SVG drawing": "svg", "PDF": "pdf"}
        )
        if path:
            save_chart(self.chart, path)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.chart is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.chart(painter, QRectF(self.rect()), ink())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chart is not None:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Save chart…", self.save)
            menu.popup(event.globalPos())
