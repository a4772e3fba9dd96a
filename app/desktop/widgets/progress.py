"""Runs long work on the archive in the background, behind a progress bar."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from xcyt.errors import XcytError
from xcyt.progress import Progress

from ..jobs import Jobs
from .controls import button, label, message_box, open_dialog, run_dialog

T = TypeVar("T")


class ProgressDialog(QDialog):
    """Work that only reads can be cancelled, and leaves the window free meanwhile.

    Work that changes the archive holds the window until its outcome is known.
    """

    def __init__(self, title: str, parent: QWidget | None, *, reads_only: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setModal(not reads_only)
        self.setFixedWidth(360)
        self._reads_only = reads_only
        self._jobs = Jobs(self)
        self._bar = QProgressBar()
        self._bar.setRange(0, 0)
        self._bar.setTextVisible(False)
        self._bar.setFixedHeight(8)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.setSpacing(12)
        layout.addWidget(label(f"{title}…", "heading"))
        layout.addWidget(self._bar)
        if reads_only:
            row = QHBoxLayout()
            row.addStretch()
            row.addWidget(button("Cancel", self.reject))
            layout.addLayout(row)

    def run(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        *,
        after_error: Callable[[], object] | None = None,
    ) -> None:
        def succeeded(result: T) -> None:
            self._close()
            done(result)

        def failed(error: Exception) -> None:
            self._close()
            if after_error:
                after_error()
            if not isinstance(error, XcytError):
                raise error
            self.show_outcome(f"{self.windowTitle()} failed", str(error))

        self._jobs.start(work, succeeded, failed=failed, progress=self._advance)
        self.show()

    def show_outcome(self, title: str, text: str) -> None:
        """Show a message. Before there is a window to own it, wait until it is closed."""
        parent = self.parentWidget()
        (open_dialog if parent else run_dialog)(message_box(parent, title, text))

    def reject(self) -> None:
        if self._reads_only:
            self._jobs.cancel_all()
            self._close()

    def _advance(self, done: int, total: int) -> None:
        self._bar.setRange(0, total)
        self._bar.setValue(done)

    def _close(self) -> None:
        self.accept()
        self.deleteLater()
