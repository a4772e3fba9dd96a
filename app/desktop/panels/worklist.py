"""The list of cases, with its search, filter and order."""

from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from xcyt.archive.store import Archive, Status
from xcyt.archive.worklist import OUTSIDE_BIN, Entry, Order
from xcyt.tables.dates import day
from xcyt.workflows.laboratory.profiles import unnamed_references

from ..widgets.controls import label
from ..widgets.layouts import NO_MARGINS, column, row
from ..widgets.theme import colours

Index = QModelIndex | QPersistentModelIndex
ROW_HEIGHT = 50
_PAGE = 40

_REFERENCES = "References"
_FILTERS = {
    "All cases": OUTSIDE_BIN,
    "To sign": (Status.DRAFT, Status.AMENDING),
    "Signed": (Status.SIGNED,),
    "Voided": (Status.VOIDED,),
    _REFERENCES: (Status.DRAFT,),
}
_ORDERS = {
    "Newest": Order.NEWEST,
    "Oldest": Order.OLDEST,
    "Name": Order.NAME,
    "Date taken": Order.TAKEN,
    "Accession": Order.ACCESSION,
}


class CaseList(QStringListModel):
    """A list of ids, which Qt counts and lays out without a call into Python for each row."""

    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self._archive = archive
        self.ids: list[str] = []
        self._entries: dict[str, Entry] = {}

    def set_ids(self, ids: list[str], *, watched: str | None) -> None:
        """`watched` is fetched at once, listed or not, so that `is_stale` can tell."""
        entries = self._archive.entries([watched] if watched else [])
        self.ids, self._entries = ids, {entry.case_id: entry for entry in entries}
        self.setStringList(ids)

    def entry(self, place: int) -> Entry | None:
        """None for a case that another window has erased since the search."""
        if self.ids[place] not in self._entries:
            page = self._archive.entries(self.ids[place : place + _PAGE])
            self._entries |= {entry.case_id: entry for entry in page}
        return self._entries.get(self.ids[place])

    def is_stale(self, case_id: str) -> bool:
        """Whether a case's line has changed since it was last fetched, or never was."""
        known = self._entries.get(case_id)
        return known is None or [known] != self._archive.entries([case_id])

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        spoken = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        if role in spoken and (entry := self.entry(index.row())):
            return f"{entry.title}, {_numbers(entry)}, {day(entry.day)}, {_state(entry)}"
        return None


class CaseRow(QStyledItemDelegate):
    """The patient and the status, over the identifiers and the date."""

    def __init__(self, cases: CaseList) -> None:
        super().__init__(cases)
        self._cases = cases

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._cases.entry(index.row())
        if entry is None:
            return
        theme, box = colours(), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.chosen))
            painter.fillRect(box.left(), box.top(), 3, box.height(), QColor(theme.link))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(box, QColor(theme.hover))
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, QColor(theme.line))

        upper = QRect(box.left() + 11, box.top() + 6, box.width() - 20, 20)
        lower = upper.translated(0, 18)
        small, bold = QFont(option.font), QFont(option.font)
        small.setPixelSize(11)
        bold.setWeight(QFont.Weight.DemiBold)
        bold.setStrikeOut(entry.status is Status.VOIDED)
        painter.setFont(small)
        state_colour = theme.link if entry.status.editable else theme.muted
        upper = _write_right(painter, upper, _state(entry), state_colour)
        lower = _write_right(painter, lower, day(entry.day), theme.muted)
        _write_left(painter, lower, _numbers(entry), theme.muted)
        painter.setFont(bold)
        _write_left(painter, upper, entry.title, theme.text)
        painter.restore()


def _state(entry: Entry) -> str:
    if entry.status is Status.SIGNED:
        return f"✓ {(entry.category or entry.status).capitalize()}"
    return entry.status.capitalize()


def _numbers(entry: Entry) -> str:
    known = [each for each in (entry.patient_id, entry.accession) if each and each != entry.title]
    return " · ".join(known) or ("" if entry.patient_id else "No patient ID")


def _write_right(painter: QPainter, line: QRect, text: str, colour: str) -> QRect:
    """Returns the room that is left."""
    painter.setPen(QColor(colour))
    painter.drawText(line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
    return line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(text) - 8, 0)


def _write_left(painter: QPainter, line: QRect, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
    painter.drawText(line, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, text)


class Worklist(QWidget):
    chosen = Signal(str)
    """The id of the case that the user wants open. `show_case` says which one is."""

    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._archive = archive
        self._open: str | None = None
        # Where the open case is, or was until signing it took it out of the filter.
        self._place = 0
        self._marking = False
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search name, ID or accession")
        self.search.setAccessibleName("Search the cases")
        self.search.setClearButtonEnabled(True)
        self.filter = _choice("Status", list(_FILTERS))
        self.order = _choice("Order", list(_ORDERS))
        self.cases = CaseList(archive)
        self.view = QListView()
        self.view.setAccessibleName("Cases")
        self.view.setProperty("role", "bare")
        self.view.setUniformItemSizes(True)
        self.view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.view.setMouseTracking(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setModel(self.cases)
        self.view.setItemDelegate(CaseRow(self.cases))
        self.nothing = label("", "muted")
        self.nothing.setContentsMargins(11, 6, 11, 0)

        controls = column(self.search, row(self.filter, self.order), margins=(8, 8, 8, 0))
        parts = (controls, self.nothing, self.view)
        self.setLayout(column(*parts, grow=self.view, spacing=6, margins=NO_MARGINS))

        self.search.textChanged.connect(self._ask_anew)
        self.search.returnPressed.connect(lambda: self._choose(0))
        self.filter.currentIndexChanged.connect(self._ask_anew)
        self.order.currentIndexChanged.connect(self._ask_anew)
        self.view.selectionModel().selectionChanged.connect(self._selected)
        self.refresh()

    def refresh(self) -> None:
        """Read the archive again, keeping the place."""
        self._references = unnamed_references(self._archive)
        self._list()

    def _list(self) -> None:
        scrolled = self.view.verticalScrollBar().value()
        text, statuses = self.search.text(), _FILTERS[self.filter.currentText()]
        order = _ORDERS[self.order.currentText()]
        ids = self._archive.search(text, statuses=statuses, order=order)
        if self.filter.currentText() == _REFERENCES:
            ids = [each for each in ids if each in self._references]
        elif not (text and statuses == OUTSIDE_BIN):
            ids = [each for each in ids if each not in self._references]
        self.cases.set_ids(ids, watched=self._open)
        narrowed = text or statuses != OUTSIDE_BIN
        self.nothing.setText("No case matches." if narrowed else "Open a picture to begin a case.")
        self.nothing.setVisible(not self.cases.ids)
        self._mark()
        self.view.verticalScrollBar().setValue(scrolled)

    def show_case(self, case_id: str | None) -> None:
        """Mark the open case. Call it after every edit: it costs one row unless that changed."""
        if case_id != self._open:
            self._open, self._place = case_id, 0
        if case_id and self.cases.is_stale(case_id):
            self.refresh()
        self._mark()

    def next_case(self) -> None:
        self._choose(self._place + (self._open in self.cases.ids))

    def previous_case(self) -> None:
        self._choose(self._place - 1)

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _ask_anew(self) -> None:
        self._place = 0
        self._list()
        self.view.scrollToTop()

    def _selected(self) -> None:
        if not self._marking:
            rows = self.view.selectionModel().selectedRows()
            self._choose(rows[0].row() if rows else -1)

    def _choose(self, place: int) -> None:
        try:
            if 0 <= place < len(self.cases.ids) and self.cases.ids[place] != self._open:
                self.chosen.emit(self.cases.ids[place])
        finally:
            # If the case would not open, the mark must not be left on it.
            self._mark()

    def _mark(self) -> None:
        self._marking = True
        selection = self.view.selectionModel()
        if self._open in self.cases.ids:
            self._place = self.cases.ids.index(self._open)
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
            selection.setCurrentIndex(self.cases.index(self._place), flags)
        else:
            selection.clear()
        self._marking = False


def _choice(name: str, items: list[str]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.addItems(items)
    return box
