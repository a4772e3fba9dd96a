"""The evidence for adequacy, beside the slide. It has no verdict."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from xcyt.workflows.scan import Scan
from xcyt.workflows.scan.result import LARGE_GROUP

from ..canvas.type_marks import type_icon
from ..widgets.controls import label, set_text_or_hide
from ..widgets.layouts import column, row

_TYPES_IN_A_ROW = 3


class EvidencePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "section")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.title, self.total = label(role="heading"), label(role="muted")
        self.large_groups, self.single_share = label(role="title"), label(role="title")
        self.cautions = label(role="warning")
        self.types: list[QLabel] = []
        self._marks: list[QLabel] = []
        self._scan: Scan | None = None
        self._grid, figures = QGridLayout(), QGridLayout()
        self._grid.setHorizontalSpacing(3)
        for grid in (self._grid, figures):
            grid.setVerticalSpacing(0)
        for place, (figure, words) in enumerate(
            (
                (self.large_groups, f"groups of {LARGE_GROUP} or more cells"),
                (self.single_share, "of epithelial cells lie single"),
            )
        ):
            figures.addWidget(figure, 0, place)
            figures.addWidget(label(words, "muted"), 1, place)
            figures.setColumnStretch(place, 1)
        self._grid.setColumnStretch(2 * _TYPES_IN_A_ROW, 1)
        for line in (self.title, self.total):
            line.setWordWrap(False)
        heading = row(self.title, None, self.total)
        self.setLayout(
            column(heading, figures, self._grid, self.cautions, spacing=4, margins=(14, 7, 14, 7))
        )

    def show_scan(self, scan: Scan) -> None:
        if scan is self._scan:
            return
        self._scan, adequacy, total = scan, scan.adequacy, len(scan.nuclei)
        self.title.setText("Evidence for adequacy" + ("" if scan.complete else ", so far"))
        self.total.setText(f"{total:,} nuclei")
        self.large_groups.setText(f"{adequacy.large_groups:,}")
        share = adequacy.single_share
        self.single_share.setText("None" if share is None else _percent(share))
        while len(self.types) < len(adequacy.by_type):
            line, place = divmod(len(self.types), _TYPES_IN_A_ROW)
            for at, widgets in enumerate((self._marks, self.types)):
                widgets.append(label())
                widgets[-1].setWordWrap(False)
                self._grid.addWidget(widgets[-1], line, 2 * place + at)
        commonest = sorted(adequacy.by_type.items(), key=lambda pair: -pair[1])
        for place, (mark, words) in enumerate(zip(self._marks, self.types, strict=True)):
            mark.setVisible(place < len(commonest))
            words.setVisible(place < len(commonest))
        for mark, words, (kind, count) in zip(self._marks, self.types, commonest, strict=False):
            mark.setPixmap(type_icon(kind).pixmap(12, 12))
            words.setText(f"{_percent(count / total)} {kind} ")
            words.setToolTip(f"{count:,} nuclei")
        set_text_or_hide(self.cautions, "\n".join(scan.cautions))


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
