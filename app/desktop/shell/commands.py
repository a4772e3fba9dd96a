"""The window's commands: each an action in a menu, enabled only when it makes sense."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ..widgets.theme import icon

When = Callable[[], object]


class Commands(QObject):
    """The actions, by the words of their menu entries."""

    starting = Signal()
    """A command is about to run."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._actions: dict[str, QAction] = {}
        self._conditions: list[tuple[QAction, When]] = []

    def __getitem__(self, words: str) -> QAction:
        return self._actions[words]

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: str = "",
        *,
        when: When | None = None,
        picture: str = "",
        short: str = "",
    ) -> QAction:
        """Add a command.

        Args:
            keys: Its shortcuts, with spaces between them.
            picture: The name of its icon.
            short: What a button says, if not the menu's words.
        """
        action = QAction(text, self)
        words = action.iconText().removesuffix("…")
        action.setIconText(short or words)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{words} ({key})" if key else words)
        if picture:
            action.setIcon(icon(picture))
            action.setIconVisibleInMenu(False)
        action.triggered.connect(self.starting)
        action.triggered.connect(lambda: run())
        menu.addAction(action)
        self._actions[words] = action
        if when is not None:
            self._conditions.append((action, when))
        return action

    def toggle(
        self,
        menu: QMenu,
        text: str,
        switch: Callable[[bool], object],
        keys: str = "",
        *,
        on: bool = False,
        when: When | None = None,
        picture: str = "",
        short: str = "",
    ) -> QAction:
        """Add a command that is on or off."""

        def run() -> None:
            switch(action.isChecked())

        action = self.add(menu, text, run, keys, when=when, picture=picture, short=short)
        action.setCheckable(True)
        action.setChecked(on)
        return action

    def refresh(self) -> None:
        for action, when in self._conditions:
            action.setEnabled(bool(when()))
