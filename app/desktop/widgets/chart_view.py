"""A widget that shows a matplotlib figure, which it draws off the window's thread."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from xcyt.charts.canvas import save, svg

from ..jobs import Jobs
from .file_dialogs import ask_save_path
from .theme import chart_palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = {"PNG image": "png", "SVG drawing": "svg", "PDF": "pdf"}
_DELAY_MS = 15
"""Lets the rest of the window paint first, since the drawing thread competes with it."""


class ChartView(QWidget):
    """Shows a chart in the theme's colours. Its context menu saves it as a file."""

    def __init__(self, *, height: int, name: str) -> None:
        super().__init__()
        self.chart: Callable[..., Figure] | None = None
        self._drawn: object = None
        self._picture, self._jobs = QSvgRenderer(self), Jobs(self)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._draw)
        self.setMinimumHeight(height)
        self.setAccessibleName(name)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction("Save chart…", self.save)

    def set_chart(self, chart: Callable[..., Figure], *arguments: Any, **options: Any) -> None:
        """Show `chart(*arguments, **options)`, which also takes a `size` and a `palette`."""
        self.chart = partial(chart, *arguments, **options)
        self.update()

    @property
    def current(self) -> bool:
        """Whether the picture shown is of the latest chart, size and theme."""
        return self._drawn == (self.chart, self.size(), chart_palette()) and not self._jobs.busy

    def save(self) -> None:
        """Ask for a file name, and write the chart there."""
        if (chart := self.chart) and (path := ask_save_path(self, "Save chart", "chart", _KINDS)):
            save(chart(), path)

    def hideEvent(self, event: QEvent) -> None:
        # The case may be another by the time that it is shown again.
        self._jobs.cancel_all()
        self._drawn, self._picture = None, QSvgRenderer()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._picture.render(painter, self.rect())
        if not (self.current or self._timer.isActive()):
            self._timer.start()

    def _draw(self) -> None:
        # The drawing thread would make a drag elsewhere in the window stutter.
        if self._jobs.busy or (QApplication.mouseButtons() and not self.hasFocus()):
            self._timer.start()
        elif (chart := self.chart) and self.isVisible() and not self.current:
            size, palette = (self.width(), self.height()), chart_palette()
            self._drawn = (chart, self.size(), palette)
            self._jobs.start(lambda _: svg(chart(size=size, palette=palette)), self._show)

    def _show(self, drawing: str) -> None:
        self._picture.load(drawing.encode())
        self.update()
