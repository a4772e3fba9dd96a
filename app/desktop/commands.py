"""The window's commands. Each is a `QAction` with a stable id, such as "case.sign"."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence

from .widgets import theme

Condition = Callable[[], object]


class Commands(QObject):
    """The controllers add commands, and `shell.menus` places them by id."""

    starting = Signal()
    """A command is about to run."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.actions: dict[str, QAction] = {}
        self._conditions: dict[str, list[Condition]] = {}
        self._enclosing: list[Condition] = []

    def __getitem__(self, command_id: str) -> QAction:
        return self.actions[command_id]

    def add(
        self,
        command_id: str,
        text: str,
        run: Callable[[], object] = lambda: None,
        keys: str = "",
        *,
        on: bool | None = None,
        icon: str = "",
        short: str = "",
    ) -> QAction:
        """Add a command, and return its action.

        Args:
            keys: Its shortcuts, with spaces between them.
            on: For a command that is on or off, its state at first.
            icon: A name in `resources/icons`.
            short: A button's text, if not the menu's.
        """
        action = self.actions[command_id] = QAction(text, self)
        name = action.iconText().removesuffix("…")
        action.setIconText(short or name)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{name} ({key})" if key else name)
        if icon:
            action.setIcon(theme.icon(icon))
            action.setIconVisibleInMenu(False)
        action.triggered.connect(self.starting)
        action.triggered.connect(lambda: run())
        action.setCheckable(on is not None)
        action.setChecked(bool(on))
        if self._enclosing:
            self._conditions[command_id] = list(self._enclosing)
        return action

    @contextmanager
    def enabled_while(self, condition: Condition) -> Iterator[None]:
        """The commands that are added within are enabled only while this is true."""
        self._enclosing.append(condition)
        yield
        self._enclosing.pop()

    def require(self, command_ids: Iterable[str], condition: Condition) -> None:
        """Add a further condition to commands that were added elsewhere."""
        for command_id in command_ids:
            self._conditions.setdefault(command_id, []).append(condition)

    def refresh(self) -> None:
        """Enable each command whose conditions hold, and disable the others."""
        for command_id, conditions in self._conditions.items():
            self[command_id].setEnabled(all(holds() for holds in conditions))
