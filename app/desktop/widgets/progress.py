"""Runs long work on the archive in the background, behind a progress bar."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QWidget

from xcyt.errors import XcytError
from xcyt.progress import Progress

from ..jobs import Jobs
from .controls import ProgressBar, button, label, message_box, open_dialog, run_dialog
from .layouts import DIALOG_MARGINS, column, row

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
        self._bar = ProgressBar()
        cancel = [row(None, button("Cancel", self.reject))] if reads_only else []
        heading = label(f"{title}…", "heading")
        self.setLayout(column(heading, self._bar, *cancel, spacing=12, margins=DIALOG_MARGINS))

    def run(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        *,
        after_error: Callable[[], object] | None = None,
        refused: Callable[[XcytError], object] | None = None,
    ) -> None:
        """Start `work`. An XcytError goes to `refused`, or else to a message box."""

        def succeeded(result: T) -> None:
            self._close()
            done(result)

        def failed(error: Exception) -> None:
            self._close()
            if after_error:
                after_error()
            if not isinstance(error, XcytError):
                raise error
            if refused:
                refused(error)
            else:
                self.show_outcome(f"{self.windowTitle()} failed", str(error))

        self._jobs.start(work, succeeded, failed=failed, progress=self._bar.advance)
        self.show()

    def show_outcome(self, title: str, text: str) -> None:
        """Show a message. Before there is a window to own it, wait until it is closed."""
        parent = self.parentWidget()
        (open_dialog if parent else run_dialog)(message_box(parent, title, text))

    def reject(self) -> None:
        if self._reads_only:
            self._jobs.cancel_all()
            self._close()

    def _close(self) -> None:
        self.accept()
        self.deleteLater()
