"""Where each part of the window goes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QSplitter, QToolBar, QToolButton, QVBoxLayout, QWidget

if TYPE_CHECKING:
    from .window import Window

_LEFT_PX, _RIGHT_PX = 236, 404


def lay_out(window: Window) -> None:
    """The worklist and fields on the left, the field in the middle, the result on the right."""
    left = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
    left.addWidget(_column((window.worklist, 1), (window.inbox, 0)))
    left.addWidget(window.fields)
    left.setStretchFactor(0, 1)
    left.setSizes([420, 200])
    middle = _column(
        (window.header, 0), (window.calibration.offer, 0), (window.stage, 1), (window.gallery, 0)
    )
    right = _column((window.result, 0), (window.tabs, 1))
    right.setMinimumWidth(_RIGHT_PX - 20)

    columns = QSplitter(handleWidth=1)
    for place, column in enumerate((left, middle, right)):
        columns.addWidget(column)
        columns.setCollapsible(place, column is left)
        columns.setStretchFactor(place, column is middle)
    columns.setSizes([_LEFT_PX, window.width() - _LEFT_PX - _RIGHT_PX, _RIGHT_PX])
    window.setCentralWidget(columns)
    window.addToolBar(_toolbar(window))


def _toolbar(window: Window) -> QToolBar:
    bar = QToolBar("Tools", movable=False, iconSize=QSize(19, 19))
    bar.toggleViewAction().setVisible(False)

    def add(*names: str, words: bool = True) -> None:
        for name in names:
            action = window.commands[name]
            bar.addAction(action)
            tool = bar.widgetForAction(action)
            if words and isinstance(tool, QToolButton):
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    add("Open pictures")
    bar.addSeparator()
    add("Undo", "Redo", words=False)
    bar.addSeparator()
    add("Outline tool", "Split tool", "Find in a region tool")
    bar.addSeparator()
    add("Find nuclei", "Merge")
    bar.addSeparator()
    add("Show outlines", "Whole field", words=False)
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    add("Patient view", "Print report", "Sign", "Amend")
    return bar


def _column(*parts: tuple[QWidget, int]) -> QWidget:
    """The widgets one above another, each with its share of the spare height."""
    column = QWidget()
    column.setProperty("role", "panel")
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget, stretch in parts:
        layout.addWidget(widget, stretch)
    return column
