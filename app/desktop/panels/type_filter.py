"""A row of buttons that counts a field's nuclei by cell type, and picks one type to look at."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from xcyt.nuclei.nucleus import CellType

from ..canvas.type_marks import type_icon
from ..widgets.layouts import NO_MARGINS, row


class TypeFilter(QWidget):
    """It is also the legend of the marks. `chosen` is None while every type is shown."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen: CellType | None = None
        self.buttons = {cell_type: self._button(cell_type) for cell_type in CellType}
        self._counts: Mapping[CellType, int] = {}
        self.setLayout(row(*self.buttons.values(), None, spacing=2, margins=NO_MARGINS))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.buttons[CellType.EPITHELIAL].sizeHint().height())

    def show_counts(self, counts: Mapping[CellType, int]) -> None:
        """Offer the types that were seen. If the chosen one was not, go back to all."""
        self._counts = counts
        if self.chosen not in counts:
            self.chosen = None
        for cell_type, button in self.buttons.items():
            button.setText(f"{counts.get(cell_type, 0):,} {cell_type}")
            button.setChecked(cell_type is self.chosen)
            button.setVisible(cell_type in counts)

    def choose(self, cell_type: CellType | None) -> None:
        """Show only this type, or all."""
        self.chosen = cell_type
        self.changed.emit()

    def choose_next(self) -> None:
        """Go from all to each type that was seen in turn, and back to all."""
        turns = [None, *self._counts, None]
        self.choose(turns[turns.index(self.chosen) + 1])

    def _button(self, cell_type: CellType) -> QToolButton:
        button = QToolButton(self)
        button.setCheckable(True)
        button.setIcon(type_icon(cell_type))
        button.setIconSize(QSize(13, 13))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setStyleSheet("padding: 1px 3px")
        button.setToolTip(f"Show only {cell_type} nuclei in the gallery. Click again for all.")
        button.clicked.connect(lambda on: self.choose(cell_type if on else None))
        button.hide()
        return button
