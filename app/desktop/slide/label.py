"""The picture of the slide's label, beside the patient's name, so that the two can be compared."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPixmap, QTransform
from PySide6.QtWidgets import QDialog, QLabel, QToolButton, QWidget

from xcyt.arrays import Pixels

from ..canvas.drawing import as_image, fitted
from ..widgets.controls import button, label
from ..widgets.layouts import DIALOG_MARGINS, column, row

_SMALL, _LARGE = QSize(110, 46), QSize(760, 460)


class LabelButton(QToolButton):
    """Hidden while there is no label. A click triggers `enlarge`.

    Attributes:
        quarter_turns: Scanners photograph every label the same way up, so a turn holds for all.
    """

    def __init__(self, enlarge: QAction) -> None:
        super().__init__()
        self.quarter_turns = 0
        self._pixels: Pixels | None = None
        self.setAccessibleName("The slide’s label")
        self.setToolTip("The slide’s label. Click to enlarge it.")
        self.setStyleSheet("padding: 0; margin-left: 10px")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(enlarge.trigger)
        self.hide()

    def pixmap(self) -> QPixmap:
        if self._pixels is None:
            return QPixmap()
        turn = QTransform().rotate(90 * self.quarter_turns)
        return QPixmap.fromImage(as_image(self._pixels)).transformed(turn)

    def show_label(self, pixels: Pixels | None) -> None:
        if pixels is not self._pixels:
            self._pixels = pixels
            self.turn(0)
        self.setVisible(pixels is not None)

    def turn(self, quarters: int) -> None:
        self.quarter_turns = (self.quarter_turns + quarters) % 4
        if self._pixels is None:
            self.setIcon(QIcon())
            return
        small = fitted(self.pixmap(), _SMALL, self.devicePixelRatioF())
        self.setIcon(small)
        self.setIconSize(small.deviceIndependentSize().toSize())


class LabelDialog(QDialog):
    """The label at a size that can be read, under the patient that the case names."""

    def __init__(self, small: LabelButton, patient: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The slide’s label")
        self._small = small
        self.picture = QLabel()
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(
            button("&Turn", lambda: self._turn(1)), None, button("Close", self.accept, primary=True)
        )
        heading = label(patient, "heading")
        self.setLayout(column(heading, self.picture, buttons, spacing=12, margins=DIALOG_MARGINS))
        self._turn(0)

    def _turn(self, quarters: int) -> None:
        self._small.turn(quarters)
        self.picture.setPixmap(fitted(self._small.pixmap(), _LARGE, self.devicePixelRatioF()))
