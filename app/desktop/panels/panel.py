"""What every panel shares: it follows the workspace, and does no work while it is hidden."""

from PySide6.QtGui import QShowEvent

from ..widgets.layouts import Item, Margins, Section, column
from ..workspace import Workspace


class Panel(Section):
    """A column of widgets that `refresh` fills from the open case."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("panel")
        self.workspace = workspace
        workspace.changed.connect(self._follow)

    def lay_out(self, *items: Item, spacing: int = 6, margins: Margins = (14, 10, 14, 10)) -> None:
        self.setLayout(column(*items, spacing=spacing, margins=margins))

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _follow(self) -> None:
        if self.isVisible():
            self.refresh()
