"""What stands in for the canvas while the case has no field."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QWidget

from ..widgets.controls import button, label
from ..widgets.layouts import column, row
from ..widgets.theme import ICONS


class Welcome(QWidget):
    """`add` takes the place of `choose` and `sample` for a stored draft, such as an order."""

    def __init__(self, choose: QAction, sample: QAction, add: QAction) -> None:
        super().__init__()
        mark = QLabel()
        mark.setPixmap(QIcon(str(ICONS / "xcyt.svg")).pixmap(56, 56))
        words = label(
            "Open a picture from the microscope or a whole slide,\n"
            "drop one here, or paste one. The nuclei are outlined for you to review.",
            "muted",
        )
        self._afresh = (
            button("Open pictures…", choose.trigger, primary=True),
            button("Try a synthetic sample", sample.trigger),
        )
        self.add = button("Add pictures to this case…", add.trigger, primary=True)
        buttons = row(None, *self._afresh, self.add, None)
        title = label("Start with a field of the smear", "title")
        for widget in (mark, title, words):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, mark, title, words, buttons, None, spacing=12))

    def show_for(self, *, draft: bool) -> None:
        self.add.setVisible(draft)
        for each in self._afresh:
            each.setVisible(not draft)
