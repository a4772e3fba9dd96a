"""What stands in for the canvas while the case has no field."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QWidget

from ..widgets.controls import button, label
from ..widgets.layouts import column, row
from ..widgets.theme import ICONS

_BEGIN = (
    "Start with a field of the smear",
    "Open a picture from the microscope or a whole slide,\n"
    "drop one here, or paste one. The nuclei are outlined for you to review.",
)
_LOCKED = ("This case has no picture", "Its words are in the Report tab.")


class Welcome(QWidget):
    """`add` takes the place of `choose` and `sample` for a stored draft, such as an order."""

    def __init__(self, choose: QAction, sample: QAction, add: QAction) -> None:
        super().__init__()
        mark = QLabel()
        mark.setPixmap(QIcon(str(ICONS / "xcyt.svg")).pixmap(56, 56))
        self.title, self._words = label(role="title"), label(role="muted")
        self._afresh = (
            button("Open pictures…", choose.trigger, primary=True),
            button("Try a synthetic sample", sample.trigger),
        )
        self.add = button("Add pictures to this case…", add.trigger, primary=True)
        add.enabledChanged.connect(self.add.setEnabled)
        buttons = row(None, *self._afresh, self.add, None)
        for widget in (mark, self.title, self._words):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, mark, self.title, self._words, buttons, None, spacing=12))

    def show_for(self, *, stored: bool, locked: bool) -> None:
        title, words = _LOCKED if locked else _BEGIN
        self.title.setText(title)
        self._words.setText(words)
        self.add.setVisible(stored and not locked)
        for each in self._afresh:
            each.setVisible(not (stored or locked))
