"""Collects Python's cyclic garbage on the window's thread."""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 250
_THRESHOLDS = gc.get_threshold()


class Collector(QTimer):
    """Takes the place of automatic collection until it is closed.

    Python would collect on whichever thread allocates next. A worker would then walk or free Qt's
    objects while the window's thread is changing them, and the program can crash.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_INTERVAL_MS)
        gc.set_threshold(0)  # Unlike `gc.disable`, no reader's `gc.enable` undoes this.
        self.timeout.connect(self._collect)
        self.start()

    def close(self) -> None:
        self.stop()
        gc.set_threshold(*_THRESHOLDS)

    def _collect(self) -> None:
        due = [age for age, count in enumerate(gc.get_count()) if count > _THRESHOLDS[age]]
        if due:
            gc.collect(max(due))
