"""Rows and columns of widgets, each made in one call."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None
"""None is a gap that stretches."""
Margins = tuple[int, int, int, int]

NO_MARGINS = (0, 0, 0, 0)
DIALOG_MARGINS = (18, 16, 18, 16)


def row(
    *items: Item, grow: Item = None, spacing: int = -1, margins: Margins | None = None
) -> QHBoxLayout:
    """The items from left to right. `grow` is the one that takes the spare room."""
    return _filled(QHBoxLayout(), items, grow, spacing, margins)


def column(
    *items: Item, grow: Item = None, spacing: int = -1, margins: Margins | None = None
) -> QVBoxLayout:
    """The items from top to bottom. `grow` is the one that takes the spare room."""
    return _filled(QVBoxLayout(), items, grow, spacing, margins)


class Section(QWidget):
    """A part of the window, with the ground and border that the style sheet gives its `role`."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)


def container(layout: QLayout, role: str = "") -> QWidget:
    """A widget that holds a layout."""
    widget = Section(role)
    widget.setLayout(layout)
    return widget


def _filled(
    box: Box, items: tuple[Item, ...], grow: Item, spacing: int, margins: Margins | None
) -> Box:
    box.setSpacing(spacing)
    if margins:
        box.setContentsMargins(*margins)
    for item in items:
        if item is None:
            box.addStretch()
        elif isinstance(item, QLayout):
            box.addLayout(item, item is grow)
        else:
            box.addWidget(item, item is grow)
    return box
