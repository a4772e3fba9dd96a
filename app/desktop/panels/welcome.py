"""What stands in for the canvas while the case has no field."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from ..widgets.controls import button, label
from ..widgets.theme import ICONS


class Welcome(QWidget):
    def __init__(self, choose: QAction, sample: QAction) -> None:
        super().__init__()
        mark = QLabel()
        mark.setPixmap(QIcon(str(ICONS / "xcyt.svg")).pixmap(56, 56))
        words = label(
            "Open a picture from the microscope or a whole slide,\n"
            "drop one here, or paste one. The nuclei are outlined for you to review.",
            "muted",
        )
        row = QHBoxLayout()
        row.addStretch()
        row.addWidget(button("Open pictures…", choose.trigger, primary=True))
        row.addWidget(button("Try a synthetic sample", sample.trigger))
        row.addStretch()
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addStretch()
        for widget in (mark, label("Start with a field of the smear", "title"), words):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(widget)
        column.addLayout(row)
        column.addStretch()
