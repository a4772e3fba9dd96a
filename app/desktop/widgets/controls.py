"""The small widgets that every panel and dialog is made of."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, Literal, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

from xcyt.errors import InputError
from xcyt.tables.reading import parse_number

T = TypeVar("T")
Word = TypeVar("Word", bound=str)
Role = Literal["", "title", "heading", "muted", "warning", "chip", "call", "figure"]


def label(text: str = "", role: Role = "", *, wrap: bool = True) -> QLabel:
    """A label that wraps, and never reads its text as markup."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap and role not in ("chip", "call", "figure"))
    made.setProperty("role", role)
    return made


def as_sentence(error: str) -> str:
    """With a capital, if it was worded to follow "xcyt:". A name at its start is left alone."""
    article = error.split(" ")[0] in ("a", "an", "the", "this", "that", "it", "there", "no")
    return error[0].upper() + error[1:] if article else error


def set_text_or_hide(label: QLabel, text: str | None) -> None:
    """Show the label with this text, or hide it if there is none."""
    label.setText(text or "")
    label.setVisible(bool(text))


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def button(text: str, on_click: Callable[[], object], primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("primary", primary)
    made.setAutoDefault(False)
    made.setDefault(primary)
    made.clicked.connect(lambda: on_click())
    return made


def tool_button(action: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    return made


def status_button(on_click: Callable[[], object]) -> QToolButton:
    """Quiet words about a state, which a click looks into."""
    made = QToolButton()
    made.setProperty("role", "status")
    made.clicked.connect(lambda: on_click())
    return made


def scroll_area(widget: QWidget) -> QScrollArea:
    """The widget in an area that scrolls up and down."""
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(widget)
    return area


def show_message(parent: QWidget | None, title: str, text: str) -> None:
    """Show a message box and return at once."""
    open_dialog(message_box(parent, title, text))


def confirm(parent: QWidget | None, title: str, text: str, verb: str) -> bool:
    """Ask before doing `verb`. Enter and Escape both decline."""
    box = message_box(parent, title, text)
    proceed = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    run_dialog(box)
    return box.clickedButton() is proceed


def open_dialog(dialog: QDialog) -> None:
    """Show a dialog without waiting for it. It is freed when it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def run_dialog(dialog: QDialog) -> bool:
    """Show a dialog until it is closed; whether it was accepted. It can be read until the caller
    returns, and is then freed, with any patient's details that it holds."""
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def message_box(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """A message box that never reads its text as markup."""
    box = QMessageBox(parent)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


class Typed:
    """A box whose typing reaches the case by itself, though not at every key."""

    def pending(self) -> bool:
        """Whether something has been typed and not yet taken."""
        return False

    def take(self) -> None:
        """Hand on what has been typed."""


class NumberEdit(QLineEdit, Typed):
    """A number typed with a decimal point or comma under any locale. Blank is None, never zero."""

    committed = Signal(object)
    """The new value, when editing ends on one that is acceptable."""
    refused = Signal(str)

    def __init__(
        self,
        value: float | None = None,
        *,
        low: float = float("-inf"),
        high: float = float("inf"),
        whole: bool = False,
        placeholder: str = "",
    ) -> None:
        super().__init__()
        self._low, self._high, self.whole = low, high, whole
        self.setPlaceholderText(placeholder)
        self.set_value(value)
        self.editingFinished.connect(self._commit)

    def pending(self) -> bool:
        return self.isModified()

    def take(self) -> None:
        self.editingFinished.emit()

    def value(self) -> float | None:
        """What is typed; InputError if that is not an acceptable number."""
        text = self.text().strip()
        if not text:
            return None
        number = parse_number(text)
        if self.whole and not number.is_integer():
            raise InputError(f"{text} is not a whole number")
        if not self._low <= number <= self._high:
            raise InputError(f"{text} is not between {self._low:g} and {self._high:g}")
        return number

    def set_value(self, value: float | None) -> None:
        self.setText("" if value is None else f"{value:g}")
        restyle(self, "wrong", False)

    def _commit(self) -> None:
        try:
            value = self.value()
        except InputError as error:
            restyle(self, "wrong", True)
            self.refused.emit(str(error))
        else:
            restyle(self, "wrong", False)
            self.committed.emit(value)


def is_typing() -> bool:
    """Whether a number or a text has been typed and not yet taken."""
    edit = QApplication.focusWidget()
    return isinstance(edit, Typed) and edit.pending()


def commit_typing() -> None:
    """Take what is being typed, as if Enter had been pressed."""
    if is_typing() and isinstance(edit := QApplication.focusWidget(), Typed):
        edit.take()


class ProgressBar(QProgressBar):
    """A thin bar with no text. It shows only that work goes on, until `advance` is called."""

    def __init__(self) -> None:
        super().__init__(textVisible=False, maximum=0)
        self.setFixedHeight(8)

    def advance(self, done: int, total: int) -> None:
        self.setRange(0, total)
        self.setValue(done)


class Choice(QComboBox, Generic[T]):
    """One of some values, shown by their `names`. The wheel scrolls past it, and never changes it.

    `name` is what a screen reader calls one that has no label.
    """

    def __init__(self, names: Mapping[T, str], value: T | None = None, *, name: str = "") -> None:
        super().__init__(maxVisibleItems=20)
        self._names: list[tuple[T, str]] = []
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(names)
        self.set_value(value)

    def offer(self, names: Mapping[T, str]) -> None:
        if list(names.items()) != self._names:
            self._names = list(names.items())
            self.clear()
            self.addItems(list(names.values()))

    def value(self) -> T:
        return self._names[self.currentIndex()][0]

    def set_value(self, value: T | None) -> None:
        """Choose it, or the first if it is not on offer."""
        places = (place for place, (each, _) in enumerate(self._names) if each == value)
        self.setCurrentIndex(next(places, 0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        """A name that does not fit ends in an ellipsis."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def capitalised(words: Iterable[Word]) -> dict[Word, str]:
    """The names of an enumeration's members, for a `Choice`."""
    return {each: each.capitalize() for each in words}


def suggesting(choices: Iterable[str], text: str = "") -> QComboBox:
    """A box that takes any text, with the usual ones to choose from."""
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.addItems(list(choices))
    box.setCurrentIndex(box.findText(text))
    box.setEditText(text)
    return box
