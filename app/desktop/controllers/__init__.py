"""The commands and gestures, one module a subject. Each controller adds its own commands."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QWidget

from xcyt.archive.store import Archive
from xcyt.case import Case

from ..workspace import Workspace

CaseDialog = Callable[[Archive, Case, QWidget], QDialog]


class Controller(QObject):
    """`window` is the parent of the dialogs that it opens."""

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._archive, self._window = workspace, workspace.archive, window
