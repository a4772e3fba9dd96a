"""Shows any error that reaches the event loop, in place of a crash or a log."""

import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication, QMessageBox

from xcyt.errors import XcytError, one_line

from ..widgets.controls import as_sentence, message_box, open_dialog


class ErrorDialog:
    """An `excepthook`. While one message is showing, another does not pile on top of it."""

    def __init__(self) -> None:
        self._box: QMessageBox | None = None

    def __call__(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if self._box is not None:
            return
        parent = QApplication.activeModalWidget() or QApplication.activeWindow()
        if isinstance(error, XcytError | OSError):
            box = message_box(parent, "Xcyt", as_sentence(one_line(error)))
        else:
            box = message_box(
                parent,
                "Unexpected error",
                "Xcyt met an unexpected error, and the last action was not finished. "
                "Everything that you did before it is saved.",
            )
            box.setDetailedText(_traceback_without_message(kind, trace))
        box.setIcon(QMessageBox.Icon.Warning)
        box.finished.connect(self._closed)
        box.destroyed.connect(self._closed)
        self._box = box
        open_dialog(box)

    def _closed(self) -> None:
        self._box = None


def _traceback_without_message(kind: type[BaseException], trace: TracebackType | None) -> str:
    """Where an error arose, without its message, which could hold a patient's details."""
    frames = traceback.extract_tb(trace)
    lines = [f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames]
    return "\n".join([kind.__name__, *lines])
