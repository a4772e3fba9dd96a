"""The status bar: what the mouse does now, what has just happened, and any work in hand."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QSizePolicy, QStatusBar

from xcyt.archive.store import Status

from ..canvas.view import Tool
from ..widgets.controls import ProgressBar, label, restyle
from ..workspace import Workspace

_TOOLS = {
    Tool.OUTLINE: "Drag round a nucleus, or click one that was missed. "
    "Click an outline to select it, then drag its edge. F1 lists the keys.",
    Tool.SPLIT: "Draw a line across an outline that holds two nuclei.",
    Tool.REGION: "Drag a rectangle to find the nuclei within it.",
}
_LOCKED = {
    Status.SIGNED: "This case is signed. To change it, amend it.",
    Status.VOIDED: "This case is void, and cannot be changed.",
    Status.BINNED: "This case is in the bin.",
}
_HINT_MS = 7000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self._tool = Tool.OUTLINE
        self._slide_guide = ""
        self.words = label(role="muted", wrap=False)
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.progress = ProgressBar()
        self.progress.setFixedWidth(140)
        self._hinting = QTimer(self, singleShot=True, interval=_HINT_MS)
        self._hinting.timeout.connect(self._guide)
        self.setContentsMargins(8, 0, 8, 0)
        self.addWidget(self.words, 1)
        self.addPermanentWidget(self.progress)
        self.progress.hide()
        self.person = label(role="muted", wrap=False)
        self.addPermanentWidget(self.person)
        self.person.setVisible(workspace.archive.shared)
        workspace.status_message.connect(self.hint)
        workspace.opened.connect(self._guide)
        workspace.changed.connect(self._follow)
        workspace.jobs.busy_changed.connect(self._show_busy)

    def use(self, tool: Tool) -> None:
        self._tool = tool
        self._guide()

    def guide_slide(self, words: str) -> None:
        """Say what the mouse and keys do while a slide is in view; with "", none is."""
        if words != self._slide_guide:
            self._slide_guide = words
            self._guide()

    def hint(self, words: str) -> None:
        self.words.setText(words)
        restyle(self.words, "wrong", False)
        self._hinting.start()

    def warn(self, words: str) -> None:
        """A hint for someone who is looking at the glass, and not at the screen."""
        self.hint(words)
        restyle(self.words, "wrong", True)
        QApplication.beep()

    def _show_busy(self, busy: bool) -> None:
        self.progress.setRange(0, 0)
        self.progress.setVisible(busy)

    def _follow(self) -> None:
        me = self._workspace.me
        self.person.setText(f"{me.title}, {me.role}")
        if not self._hinting.isActive():
            self._guide()

    def _guide(self) -> None:
        self._hinting.stop()
        restyle(self.words, "wrong", False)
        idle = self._slide_guide or "Every change is saved as it is made."
        if self._workspace.shown:
            idle = _TOOLS[self._tool]
        if self._workspace.status.editable and not self._workspace.editable:
            idle = "The case cannot be changed for now; the banner above says why."
        words = _LOCKED.get(self._workspace.status, idle)
        if self._workspace.status is Status.SIGNED and not self._workspace.me.role.signs:
            words = "This case is signed. A pathologist can amend it."
        self.words.setText(words)
