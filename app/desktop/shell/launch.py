"""Starts the workstation."""

import gc
import signal
import sys

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from xcyt.archive.errors import DamagedError
from xcyt.archive.location import configured_address
from xcyt.archive.store import Archive
from xcyt.errors import XcytError

from ..dialogs.cases.backup_and_export import restore_archive
from ..dialogs.server import ServerDialog
from ..preferences import THEMES, chosen_theme
from ..widgets.controls import confirm, message_box, run_dialog
from ..widgets.theme import ICONS, apply_theme
from .errors import ErrorDialog
from .window import Window


def run() -> int:
    """Show the window until it is closed."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Xcyt")
    application.setWindowIcon(QIcon(str(ICONS / "xcyt.svg")))
    # Every edit is already stored, so Ctrl+C in the terminal may simply end the program.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.excepthook = ErrorDialog()
    while True:
        try:
            archive = open_archive(application)
        except XcytError:
            sys.excepthook = sys.__excepthook__
            raise
        with archive:
            apply_theme(application, THEMES[chosen_theme(archive)])
            window = Window(archive)
            window.showMaximized()
            window.resume()
            # All that is loaded stays for good, so no collection need stall an edit over it.
            gc.freeze()
            gc.enable()
            status = application.exec()
        if not window.reopen:
            return status
        window.deleteLater()


def open_archive(application: QApplication) -> Archive:
    """Open the archive, logging in to its server if need be, or show why it cannot be opened.

    A damaged one can be restored from a backup.
    """
    try:
        return Archive()
    except XcytError as error:
        apply_theme(application, None)
        title = "The archive cannot be opened"
        if configured_address() and not isinstance(error, DamagedError):
            if run_dialog(ServerDialog(None, error)):
                return open_archive(application)
        elif not isinstance(error, DamagedError):
            run_dialog(message_box(None, title, str(error)))
        elif confirm(None, title, str(error), "Restore a backup…"):
            restoring = restore_archive(None, None, lambda: None)
            if restoring is not None:
                restoring.exec()
                return open_archive(application)
        raise
