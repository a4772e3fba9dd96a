"""The evidence for adequacy, beside the slide. It has no verdict."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from xcyt.nuclei.nucleus import CellType
from xcyt.workflows.scan import Scan
from xcyt.workflows.scan.result import LARGE_GROUP

from ..canvas.type_marks import type_icon
from ..widgets.controls import label
from ..widgets.layouts import NO_MARGINS, Section, column, container, row


class EvidencePanel(Section):
    """A figure and its words to a line. The cell types' lines are also the outlines' legend."""

    def __init__(self) -> None:
        super().__init__("section")
        self._scan: Scan | None = None
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(5)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(1, 1)
        self.title = label(role="heading")
        self.large_groups, _ = self._line(f"groups of {LARGE_GROUP} or more")
        self.single_share, _ = self._line("single epithelial cells")
        self.total, _ = self._line("nuclei, of which")
        self.types = {kind: self._line(kind, kind) for kind in CellType}
        self.setLayout(column(self.title, self._grid, spacing=4, margins=(10, 7, 6, 7)))

    def show_scan(self, scan: Scan | None) -> None:
        self.setVisible(scan is not None)
        earlier, self._scan = self._scan, scan
        if scan is None or scan is earlier:
            return
        adequacy, total = scan.adequacy, len(scan.nuclei)
        self.title.setText("Evidence for adequacy" if scan.complete else "Evidence so far")
        self.large_groups.setText(f"{adequacy.large_groups:,}")
        self.single_share.setText(_percent(adequacy.single_share or 0))
        self.total.setText(f"{total:,}")
        for kind, (share, words) in self.types.items():
            count = scan.by_type.get(kind, 0)
            share.setText(_percent(count / max(total, 1)))
            for part in (share, words):
                part.setToolTip(f"{count:,} nuclei")
                part.setVisible(count > 0)

    def _line(self, text: str, kind: CellType | None = None) -> tuple[QLabel, QWidget]:
        figure = label(role="" if kind else "heading", wrap=False)
        words: QWidget = label(text, "muted" if kind else "", wrap=False)
        if kind:
            mark = QLabel()
            mark.setPixmap(type_icon(kind).pixmap(12, 12))
            words = container(row(mark, words, None, spacing=4, margins=NO_MARGINS))
        line = self._grid.rowCount()
        self._grid.addWidget(figure, line, 0, Qt.AlignmentFlag.AlignRight)
        self._grid.addWidget(words, line, 1)
        return figure, words


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
