"""Tells a barcode scanner's burst of keys from a person's, so that it never edits a case."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QPlainTextEdit, QWidget
from shiboken6 import isValid

from .controls import Typed

GAP_MS = 50
"""A scanner's keys come closer together than this, and a person's single key is this late."""
_PAUSE_MS = 300
"""In a text box nothing is held back, so a burst can be given longer to end."""
_SHORTEST = 3
_ENDS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_COMMAND = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_GUARDED = "guarded_from_scans"


def guard_from_scans(dialog: QWidget) -> None:
    """Keep a scanner's letters out of this dialog, and its Enter from accepting it."""
    dialog.setProperty(_GUARDED, True)


class BarcodeReader(QObject):
    """Watches whatever has the keyboard, in the window and in guarded dialogs.

    A text box gets every key at once, and a burst is taken out again if it proves to be a scan.
    Elsewhere a letter is a command, so it is held back for a moment.

    Attributes:
        expecting: Whether any code that is entered in a text box at a scanner's speed is a scan,
            and not only one for which `is_accession` holds.
    """

    scanned = Signal(str)
    unended = Signal()
    """A scan stopped without Enter or Tab, and has been dropped."""

    def __init__(self, window: QWidget, is_accession: Callable[[str], bool]) -> None:
        super().__init__(window)
        self._window, self._is_accession = window, is_accession
        self.expecting = self._replaying = False
        self._watched: QWidget | None = None
        self._burst: list[QKeyEvent] = []
        self._last_ms = 0
        self._take_back: Callable[[], None] | None = None
        """None while the burst is held back."""
        self._timer = QTimer(self, singleShot=True)
        # A busy window may have the burst's next keys waiting when the timer runs out.
        self._last_look = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._last_look.start)
        self._last_look.timeout.connect(self._end)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    @property
    def holding(self) -> bool:
        """Whether a key is being held back."""
        return bool(self._burst) and self._take_back is None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = event.type() == QEvent.Type.KeyPress
        if not (pressed or event.type() == QEvent.Type.ShortcutOverride) or self._replaying:
            return False
        assert isinstance(event, QKeyEvent)
        # By the keys' own times, since a busy window gets a person's keys all at once.
        if event.timestamp() - self._last_ms > GAP_MS:
            self._end()
        self._last_ms = event.timestamp()
        plain = not (event.modifiers() & _COMMAND or event.isAutoRepeat())
        if plain and event.key() in _ENDS and self._is_scan(entered=True):
            event.accept()
            if pressed:
                self._end(entered=True)
            return True
        if plain and not event.text():
            return False  # Shift, on the way to a capital.
        if not (plain and event.text().isprintable() and (event.text().strip() or self._burst)):
            self._end()
            return False
        if not self._burst:
            self._take_back = _undoing(watched)
        if pressed:
            self._burst.append(
                QKeyEvent(event.type(), event.key(), event.modifiers(), event.text())
            )
            self._last_look.stop()
            self._timer.start(_PAUSE_MS if self._take_back else GAP_MS)
        if self._take_back is None:
            event.accept()
        return self._take_back is None

    @property
    def _text(self) -> str:
        return "".join(each.text() for each in self._burst)

    def _is_scan(self, *, entered: bool) -> bool:
        """`entered` is whether Enter or Tab ends the burst."""
        text = self._text
        if len(text) + entered <= _SHORTEST:
            return False
        if self._take_back is None:
            return True
        # Dictation and text expanders type as fast, but they type words.
        code = " " not in text and any(map(str.isdigit, text))
        return (code and entered and self.expecting) or self._is_accession(text)

    def _end(self, *, entered: bool = False) -> None:
        """Report the burst as a scan, or let a person's keys do what they would have done."""
        scan, text = self._is_scan(entered=entered), self._text
        burst, self._burst = self._burst, []
        self._timer.stop()
        if scan:
            if self._take_back:
                self._take_back()
            if entered:
                self.scanned.emit(text)
            else:
                self.unended.emit()  # Part of one accession may be the whole of another.
        elif self._take_back is None:
            self._replaying = True
            try:
                for event in burst:
                    QApplication.sendEvent(QApplication.focusWidget() or self._window, event)
            finally:
                self._replaying = False

    def _follow_focus(self) -> None:
        if self._watched and isValid(self._watched):
            self._watched.removeEventFilter(self)
        if self._take_back:
            self._burst = []
        focus = QApplication.focusWidget()
        self._watched = focus if focus and self._guards(focus) else None
        if self._watched:
            self._watched.installEventFilter(self)

    def _guards(self, focus: QWidget) -> bool:
        """The worklist's search is left alone: it is there to be scanned into."""
        in_dialog = bool(focus.window().property(_GUARDED))
        if not (in_dialog or focus.window() is self._window):
            return False
        if isinstance(focus, QLineEdit | QPlainTextEdit):
            return in_dialog or isinstance(focus, Typed)
        return True


def _undoing(box: QObject) -> Callable[[], None] | None:
    """A function that gives a text box back the text that it has now; None for anything else."""
    if isinstance(box, QComboBox):
        box = box.lineEdit() or box
    if isinstance(box, QLineEdit):
        return partial(_retype_line, box, box.text(), box.cursorPosition())
    if isinstance(box, QPlainTextEdit):
        return partial(_retype_text, box, box.toPlainText(), box.textCursor().position())
    return None


def _retype_line(box: QLineEdit, text: str, position: int) -> None:
    if box.text() != text:
        box.selectAll()
        box.insert(text)  # As typing would, so that it is saved again.
        box.setCursorPosition(position)


def _retype_text(box: QPlainTextEdit, text: str, position: int) -> None:
    if box.toPlainText() != text:
        cursor = box.textCursor()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        cursor.setPosition(position)
        box.setTextCursor(cursor)
