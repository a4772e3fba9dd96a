"""Tells a barcode scanner's burst of keys from a person's, wherever no text is being typed."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit, QWidget
from shiboken6 import isValid

GAP_MS = 50
"""A scanner's keys come closer together than this, and a person's single key is this late."""
_SHORTEST = 3
_ENDS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class BarcodeReader(QObject):
    """Holds each letter back for a moment, since most letters are also commands on nuclei."""

    scanned = Signal(str)
    unended = Signal()
    """A burst stopped without Enter or Tab, and has been dropped."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._on = self._replaying = False
        self._watched: QWidget | None = None
        self._held: list[QKeyEvent] = []
        self._timer = QTimer(self, singleShot=True, interval=GAP_MS)
        self._timer.timeout.connect(self._replay)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def set_on(self, on: bool) -> None:
        if on != self._on:
            self._on = on
            self._follow_focus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = event.type() == QEvent.Type.KeyPress
        if not (pressed or event.type() == QEvent.Type.ShortcutOverride) or self._replaying:
            return False
        assert isinstance(event, QKeyEvent)
        ends = event.key() in _ENDS and len(self._held) >= _SHORTEST
        letter = event.text().isprintable() and (event.text().strip() or self._held)
        if event.modifiers() & _COMMAND or event.isAutoRepeat() or not (ends or letter):
            self._replay()
            return False
        if not event.text() and not ends:
            return False  # Shift, on the way to a capital.
        event.accept()
        if pressed and ends:
            text, self._held = "".join(each.text() for each in self._held), []
            self.scanned.emit(text)
        elif pressed:
            self._held.append(QKeyEvent(event.type(), event.key(), event.modifiers(), event.text()))
            self._timer.start()
        return True

    def _replay(self) -> None:
        """They were a person's keys, so let them do what they would have done."""
        held, self._held = self._held, []
        # Nobody types so fast, and part of one accession may be the whole of another.
        if len(held) > _SHORTEST:
            self.unended.emit()
            return
        self._replaying = True
        try:
            for event in held:
                QApplication.sendEvent(self._window.focusWidget() or self._window, event)
        finally:
            self._replaying = False

    def _follow_focus(self) -> None:
        if self._watched and isValid(self._watched):
            self._watched.removeEventFilter(self)
        focus = QApplication.focusWidget()
        ours = self._on and focus is not None and focus.window() is self._window
        typing = isinstance(focus, QLineEdit | QPlainTextEdit | QTextEdit | QComboBox)
        self._watched = focus if ours and not typing else None
        if self._watched:
            self._watched.installEventFilter(self)
