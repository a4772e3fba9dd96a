"""Makes the daily backup in the background, and shows the age of the last good one."""

from datetime import date, datetime

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from xcyt.archive.backups import daily_backup
from xcyt.archive.errors import ConnectionLostError
from xcyt.errors import XcytError, one_line
from xcyt.progress import Progress

from ..commands import Commands
from ..dialogs.cases.backup_and_export import verify_archive
from ..dialogs.daily_backup import DailyBackupDialog
from ..jobs import Jobs
from ..widgets.controls import restyle, run_dialog, show_message, status_button
from ..workspace import Workspace
from . import Controller

FIRST_MS, HOURLY_MS = 20_000, 3_600_000
_STALE_DAYS = 4
"""Longer than a weekend."""


class BackupController(Controller):
    """`button` belongs in the status bar."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._jobs = Jobs(self)
        self._last: datetime | None = None
        self._failure = ""
        self._timer = QTimer(self, interval=FIRST_MS)
        self._timer.timeout.connect(self.run_if_due)
        self._timer.start()
        choose = commands.add("archive.daily_backup", "&Daily backup…", self._choose)
        commands.add(
            "archive.verify", "&Check for damage", lambda: verify_archive(self._archive, window)
        )
        self.button = status_button(choose.trigger)

    def show_last(self, when: datetime | None) -> None:
        """Show the time of the last good backup. A new one, by anybody, ends any failure."""
        if when != self._last:
            self._last, self._failure = when, ""
        days = (date.today() - when.astimezone().date()).days if when else None
        age = {None: "No backup yet", 0: "Backed up today", 1: "Backed up yesterday"}
        text = age.get(days, f"Backed up {days} days ago")
        self.button.setText(f"The daily backup failed. {text}" if self._failure else text)
        restyle(self.button, "wrong", bool(self._failure) or (days or 0) >= _STALE_DAYS)

    def run_if_due(self) -> None:
        def work(progress: Progress) -> datetime | None:
            daily_backup.run_if_due(self._archive, progress=progress)
            return daily_backup.last_good(self._archive)

        self._timer.start(HOURLY_MS)
        if not self._jobs.busy:
            self._jobs.start(work, self._done, failed=self._failed)

    def stop(self) -> None:
        self._timer.stop()
        self._jobs.close()

    def _choose(self) -> None:
        if run_dialog(DailyBackupDialog(self._archive, self._window, failure=self._failure)):
            self.run_if_due()

    def _done(self, when: datetime | None) -> None:
        self._failure = ""
        self.show_last(when)

    def _failed(self, error: Exception) -> None:
        if not isinstance(error, XcytError | OSError):
            raise error
        if isinstance(error, ConnectionLostError):  # The banner says so already.
            self._timer.start(FIRST_MS)
            return
        if one_line(error) != self._failure:
            show_message(self._window, "The daily backup failed", one_line(error))
        self._failure = one_line(error)
        self.show_last(self._last)
