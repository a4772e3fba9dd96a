"""The field's nuclei side by side, sorted by any feature and filtered by cell type, for review."""

from collections.abc import Mapping, Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QRect,
    QSignalBlocker,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QPainter, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QListView,
    QSizePolicy,
    QStyle,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from xcyt.arrays import Floats
from xcyt.imaging.field import Field
from xcyt.nuclei.composition import type_counts
from xcyt.nuclei.index import Column
from xcyt.nuclei.measurement.feature_definitions import FEATURES
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus
from xcyt.statistics.columns import in_words
from xcyt.tables.numbers import number

from ...report.fonts import font
from ..canvas.thumbnail import nucleus_thumbnail
from ..canvas.type_marks import type_icon
from ..widgets.controls import Choice, label, tool_button
from ..widgets.layouts import NO_MARGINS, row
from ..widgets.painted_list import PaintedList, draw_chosen
from ..widgets.theme import colours
from ..workspace import Workspace
from .panel import Panel

_SIDE_PX = 62
_CELL = QSize(_SIDE_PX + 8, _SIDE_PX + 23)
_SHORT_REASON = {
    Exclusion.LEFT_OUT: "left out",
    Exclusion.CUT: "at the edge",
    Exclusion.UNMEASURABLE: "no measure",
    Exclusion.CROWDED: "overlaps",
    Exclusion.BLURRED: "blurred",
    Exclusion.DISTORTED: "distorted",
    Exclusion.UNSURE: "doubtful",
    Exclusion.MARKED: "under ink",
    Exclusion.REPEATED: "repeated",
    Exclusion.OTHER_GROUP: "other group",
}


class Gallery(Panel):
    """Its selection is the canvas's. `sign` declares the outlines reviewed, and goes on to sign."""

    def __init__(self, workspace: Workspace, sign: QAction) -> None:
        super().__init__(workspace)
        self.nuclei: list[Nucleus] = []
        self._orders = {name: Column(partial(_largest_first, feature=name), 2) for name in FEATURES}
        self.tally = label(role="heading", wrap=False)
        features = {name: f"By {in_words(name).lower()}" for name in FEATURES}
        self.order = Choice(features, "area", name="Sort the nuclei by")
        self.order.setMinimumWidth(84)
        self.order.view().setMinimumWidth(170)
        self.reviewed = QCheckBox("Outlines reviewed")
        self.sign = tool_button(sign)
        self.sign.setProperty("role", "outlined")
        self.types = TypeFilter()
        self._pictures: WeakKeyDictionary[Nucleus, QPixmap] = WeakKeyDictionary()
        self.strip = strip = PaintedList("Nuclei", QStringListModel(), _CELL, self._paint)
        strip.setFlow(QListView.Flow.LeftToRight)
        strip.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        strip.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        strip.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        strip.setFixedHeight(_CELL.height() + 12)

        bar = row(self.tally, self.order, None, self.reviewed, self.sign, spacing=8)
        self.lay_out(bar, self.strip, self.types, spacing=2, margins=(10, 6, 10, 5))

        self.order.currentIndexChanged.connect(self.refresh)
        self.types.changed.connect(self.refresh)
        self.reviewed.clicked.connect(workspace.review)
        self.strip.selectionModel().selectionChanged.connect(self._pass_selection)
        workspace.selected.connect(self._take_selection)

    def step(self, step: int) -> None:
        """Select the next or the previous nucleus."""
        self.refresh()  # It may be hidden, and so behind the times.
        if self.nuclei:
            place = self.strip.currentIndex().row()
            place = place + step if self._selected() else max(place, 0)
            self.workspace.select([self.nuclei[place % len(self.nuclei)].id])

    def refresh(self) -> None:
        workspace, feature = self.workspace, self.order.value()
        every = workspace.index.nuclei
        self.types.show_counts(type_counts(every))
        chosen = self.types.chosen
        wanted = [each for each in every if each.cell_type is chosen] if chosen else every
        rows = np.lexsort(self._orders[feature].of(wanted).T)
        self.nuclei = [wanted[row] for row in rows.tolist()]
        with QSignalBlocker(self.strip.selectionModel()):
            self.strip.set_count(len(self.nuclei))
        fields = workspace.assessment.fields
        counted = sum(each.nuclei for each in fields if each.field_id == workspace.field_id)
        others = len(every) - counted
        self.tally.setText(f"{counted:,} counted" + (f", {others:,} not" if others else ""))
        self.reviewed.setChecked(workspace.case.reviewed)
        self.reviewed.setEnabled(workspace.editable and bool(workspace.case.fields))
        self.sign.setVisible(workspace.status.editable)
        self._take_selection()

    def _selected(self) -> set[str]:
        spans = self.strip.selectionModel().selection()
        return {
            nucleus.id
            for span in map(spans.at, range(spans.count()))
            for nucleus in self.nuclei[span.top() : span.bottom() + 1]
        }

    def _pass_selection(self) -> None:
        self.workspace.select(self._selected())

    def _take_selection(self) -> None:
        wanted = self.workspace.selection
        if wanted != self._selected():
            rows = [row for row, nucleus in enumerate(self.nuclei) if nucleus.id in wanted]
            spans, index = QItemSelection(), self.strip.rows.index
            for place in rows:
                spans.select(index(place), index(place))
            model, flag = self.strip.selectionModel(), QItemSelectionModel.SelectionFlag
            with QSignalBlocker(model):
                model.select(spans, flag.ClearAndSelect)
                if rows:
                    model.setCurrentIndex(index(rows[0]), flag.NoUpdate)
            if len(rows) == 1:
                self.strip.scrollTo(index(rows[0]))
        self.strip.viewport().update()

    def _paint(self, painter: QPainter, option: QStyleOptionViewItem, row: int) -> None:
        """One nucleus, over the value that it is sorted by or the reason that it does not count."""
        shown = self.workspace.shown
        if shown is None:
            return
        nucleus, ratio = self.nuclei[row], self.devicePixelRatioF()
        picture = self._pictures.get(nucleus)
        if picture is None or picture.devicePixelRatio() != ratio:
            picture = nucleus_thumbnail(shown.field, nucleus, _SIDE_PX, ratio)
            self._pictures[nucleus] = picture
        frame = QRect(option.rect.left() + 4, option.rect.top() + 4, _SIDE_PX, _SIDE_PX)
        painter.drawPixmap(frame.topLeft(), picture)
        if option.state & QStyle.StateFlag.State_Selected:
            draw_chosen(painter, frame)
        painter.setFont(font(11))
        painter.setPen(QColor(colours().text if nucleus.counts else colours().muted))
        below = QRect(option.rect.left(), frame.bottom() + 4, _CELL.width(), 15)
        words = _caption(shown.field, nucleus, self.order.value())
        words = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, below.width())
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, words)


class TypeFilter(QWidget):
    """Buttons that count a field's nuclei by cell type, and pick one type to look at.

    It is also the legend of the marks. `chosen` is None while every type is shown.
    """

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.chosen: CellType | None = None
        self.buttons = {cell_type: self._button(cell_type) for cell_type in CellType}
        self._counts: Mapping[CellType, int] = {}
        self.setLayout(row(*self.buttons.values(), None, spacing=2, margins=NO_MARGINS))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.buttons[CellType.EPITHELIAL].sizeHint().height())

    def show_counts(self, counts: Mapping[CellType, int]) -> None:
        """Offer the types that were seen. If the chosen one was not, go back to all."""
        self._counts = counts
        if self.chosen not in counts:
            self.chosen = None
        for cell_type, button in self.buttons.items():
            button.setText(f"{counts.get(cell_type, 0):,} {cell_type}")
            button.setChecked(cell_type is self.chosen)
            button.setVisible(cell_type in counts)

    def choose(self, cell_type: CellType | None) -> None:
        """Show only this type, or all."""
        self.chosen = cell_type
        self.changed.emit()

    def choose_next(self) -> None:
        """Go from all to each type that was seen in turn, and back to all."""
        turns = [None, *self._counts, None]
        self.choose(turns[turns.index(self.chosen) + 1])

    def _button(self, cell_type: CellType) -> QToolButton:
        button = QToolButton(self)
        button.setCheckable(True)
        button.setIcon(type_icon(cell_type))
        button.setIconSize(QSize(13, 13))
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setStyleSheet("padding: 1px 3px")
        button.setToolTip(f"Show only {cell_type} nuclei in the gallery. Click again for all.")
        button.clicked.connect(lambda on: self.choose(cell_type if on else None))
        button.hide()
        return button


def _largest_first(nuclei: Sequence[Nucleus], feature: str) -> Floats:
    """Keys that put greyed nuclei last. One that a person leaves out keeps its place."""
    ruled = (Exclusion.LEFT_OUT, Exclusion.CELL_TYPE)
    greyed = [n.excluded is not None and not (n.edited and n.excluded in ruled) for n in nuclei]
    values = [0 if each.features is None else -each.features.get(feature, 0) for each in nuclei]
    return np.column_stack([values, greyed])


def _caption(field: Field, nucleus: Nucleus, feature: str) -> str:
    value = (nucleus.features or {}).get(feature)
    if nucleus.excluded is Exclusion.CELL_TYPE:
        return nucleus.cell_type
    if nucleus.excluded is not None or value is None:
        return _SHORT_REASON[nucleus.excluded or Exclusion.UNMEASURABLE]
    shown, unit = FEATURES[feature].in_field_units(value, field)
    return f"{number(shown)} {unit}".strip()
