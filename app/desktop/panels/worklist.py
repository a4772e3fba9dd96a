"""The list of cases, with its search, filter and order."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QItemSelectionModel, QPoint, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QStyle, QStyleOptionViewItem, QWidget

from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.keys import accession_key
from xcyt.archive.patients import cases_with_accession
from xcyt.archive.store import Archive, Status
from xcyt.archive.worklist import OUTSIDE_BIN, Entry, SortOrder
from xcyt.errors import XcytError
from xcyt.tables.dates import day
from xcyt.workflows.laboratory.profiles import unnamed_references

from ..jobs import Jobs
from ..widgets.controls import Choice, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, column, row
from ..widgets.painted_list import Index, PaintedList
from ..widgets.theme import chart_palette, colours

_Found = tuple[list[str], list[Entry]]
_ROW = QSize(120, 50)
_PAGE = 40

_MOST_LISTED = 2000
_REFERENCES, _MINE, _TO_COUNTERSIGN = "References", "Assigned to me", "To countersign"
_CONTRADICTED = "Contradicted"
_FILTERS = {
    "All cases": OUTSIDE_BIN,
    "To sign": (Status.DRAFT, Status.AMENDING),
    _MINE: OUTSIDE_BIN,
    _TO_COUNTERSIGN: OUTSIDE_BIN,
    "Signed": (Status.SIGNED,),
    _CONTRADICTED: OUTSIDE_BIN,
    "Voided": (Status.VOIDED,),
    _REFERENCES: (Status.DRAFT,),
}
_ALL_DONE = {
    "To sign": "No case is waiting to be signed.",
    _MINE: "No case is assigned to you.",
    _TO_COUNTERSIGN: "No case is waiting to be countersigned.",
}
_ORDERS = {
    SortOrder.NEWEST: "Newest",
    SortOrder.OLDEST: "Oldest",
    SortOrder.NAME: "Name",
    SortOrder.TAKEN: "Date taken",
    SortOrder.ACCESSION: "Accession",
}


class CaseList(QStringListModel):
    """A list of ids, whose entries are fetched a page at a time."""

    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self._archive = archive
        self.ids: list[str] = []
        self.names: dict[str, str] = {}
        self.online = True
        self._entries: dict[str, Entry] = {}

    def set_ids(self, ids: list[str], entries: list[Entry]) -> None:
        """`entries` are those already fetched; the rest are as they come into view."""
        self._entries = {entry.case_id: entry for entry in entries}
        if ids != self.ids:
            self.ids = ids
            self.setStringList(ids)

    def entry(self, place: int) -> Entry | None:
        """None for a case that has been erased since the search, or that cannot be fetched."""
        if self.online and self.ids[place] not in self._entries:
            with suppress(XcytError):  # It is being painted, which is no time for a message.
                page = self._archive.entries(self.ids[place : place + _PAGE])
                self._entries |= {entry.case_id: entry for entry in page}
        return self._entries.get(self.ids[place])

    def aside(self, entry: Entry) -> str:
        """That its follow-up contradicts it, whom it is assigned to if unsigned, or its date."""
        if entry.contradicted:
            return _CONTRADICTED
        if entry.assignee and entry.status.editable:
            return f"→ {self.names.get(entry.assignee, entry.assignee)}"
        return day(entry.day)

    def is_stale(self, case_id: str) -> bool:
        """Whether a case's line has changed since it was last fetched, or never was."""
        known = self._entries.get(case_id)
        return known is None or [known] != self._archive.entries([case_id])

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        spoken = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)
        if role in spoken and (entry := self.entry(index.row())):
            return f"{entry.title}, {_numbers(entry)}, {self.aside(entry)}, {_state(entry)}"
        return None

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, place: int) -> None:
        """The patient and the status, over the identifiers and the date."""
        entry = self.entry(place)
        if entry is None:
            return
        theme, box = colours(), option.rect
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
        if entry.contradicted:
            state_colour = chart_palette().malignant
        upper = _write_right(painter, upper, _state(entry), state_colour)
        lower = _write_right(painter, lower, self.aside(entry), theme.muted)
        _write_left(painter, lower, _numbers(entry), theme.muted, Qt.TextElideMode.ElideMiddle)
        painter.setFont(bold)
        # A name is known by its beginning, and a file or a number by both of its ends.
        cut = Qt.TextElideMode.ElideRight if entry.patient_name else Qt.TextElideMode.ElideMiddle
        _write_left(painter, upper, entry.title, theme.text, cut)


def _state(entry: Entry) -> str:
    if entry.status is Status.SIGNED:
        return (
            f"{'⚠' if entry.contradicted else '✓'} {(entry.category or entry.status).capitalize()}"
        )
    return "To countersign" if entry.proposed_by else entry.status.capitalize()


def _numbers(entry: Entry) -> str:
    known = [each for each in (entry.patient_id, entry.accession) if each and each != entry.title]
    return " · ".join(known) or ("" if entry.patient_id else "No patient ID")


def _write_right(painter: QPainter, line: QRect, text: str, colour: str) -> QRect:
    """Returns the room that is left."""
    painter.setPen(QColor(colour))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width() // 2)
    painter.drawText(line, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
    return line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(text) - 8, 0)


def _write_left(
    painter: QPainter, line: QRect, text: str, colour: str, cut: Qt.TextElideMode
) -> None:
    painter.setPen(QColor(colour))
    text = painter.fontMetrics().elidedText(text, cut, line.width())
    painter.drawText(line, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, text)


class Worklist(QWidget):
    chosen = Signal(str)
    """The id of the case that the user wants open. `show_case` says which one is."""
    found = Signal()
    """A search has ended at its one case, so the keys are for that case."""

    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self._archive = archive
        self._open: str | None = None
        # Where the open case is, or was until signing it took it out of the filter.
        self._place = 0
        self._marking = False
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search name, ID or accession")
        self.search.setAccessibleName("Search the cases")
        self.search.setClearButtonEnabled(True)
        hidden = () if archive.shared else (_MINE, _TO_COUNTERSIGN)
        self.filter = Choice({each: each for each in _FILTERS if each not in hidden}, name="Status")
        self._jobs = Jobs(self)
        self._login = archive.people.me().login
        self.order = Choice(_ORDERS, name="Order")
        self.cases = CaseList(archive)
        self.view = PaintedList("Cases", self.cases, _ROW, self.cases.paint)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.nothing = label("", "muted")
        self.nothing.setContentsMargins(11, 6, 11, 0)

        controls = column(self.search, row(self.filter, self.order), margins=(8, 8, 8, 0))
        parts = (controls, self.nothing, self.view)
        self.setLayout(column(*parts, grow=self.view, spacing=6, margins=NO_MARGINS))

        self.search.textChanged.connect(self._ask_anew)
        self.search.returnPressed.connect(self._open_typed)
        self.filter.currentIndexChanged.connect(self._ask_anew)
        self.order.currentIndexChanged.connect(self._ask_anew)
        self.view.selectionModel().selectionChanged.connect(self._selected)
        self.refresh()

    def refresh(self) -> None:
        """Read the archive again, keeping the place."""
        self._references = unnamed_references(self._archive)
        self._list()

    def refresh_in_background(self) -> None:
        """The same without holding up the window. A failure leaves the list as it is."""
        search = self._search()

        def work(_: object) -> tuple[set[str], _Found]:
            references = unnamed_references(self._archive)
            return references, search(references)

        def done(result: tuple[set[str], _Found]) -> None:
            self._references = result[0]
            self._show(*result[1])

        self._jobs.cancel_all()
        self._jobs.start(work, done, failed=lambda _: None)

    def set_online(self, online: bool) -> None:
        self.cases.online = online
        self.setEnabled(online)

    def stop(self) -> None:
        self._jobs.close()

    def _list(self) -> None:
        self._jobs.cancel_all()
        self._show(*self._search()(self._references))

    def _search(self) -> Callable[[set[str]], _Found]:
        """The search as it is now set, to be run on any thread with the references' ids."""
        archive, text, shown = self._archive, self.search.text(), self.filter.value()
        order, top = self.order.value(), max(self.view.indexAt(QPoint()).row(), 0)
        watched = [self._open] if self._open else []

        def search(references: set[str]) -> _Found:
            ids = archive.search(
                text,
                statuses=_FILTERS[shown],
                order=order,
                assignee=self._login if shown == _MINE else None,
                awaiting=shown == _TO_COUNTERSIGN,
                contradicted=shown == _CONTRADICTED,
                limit=None if shown == _REFERENCES else _MOST_LISTED + 1 + len(references),
            )
            if shown == _REFERENCES:
                ids = [each for each in ids if each in references]
            elif not (text and _FILTERS[shown] == OUTSIDE_BIN):
                ids = [each for each in ids if each not in references]
            return ids, archive.entries({*watched, *ids[top : top + _PAGE]})

        return search

    def _show(self, ids: list[str], entries: list[Entry]) -> None:
        scrolled = self.view.verticalScrollBar().value()
        self.cases.set_ids(ids[:_MOST_LISTED], entries)
        if len(ids) > _MOST_LISTED:
            note = f"The first {_MOST_LISTED:,}. Search for the others."
        elif not self.search.text() and self.filter.currentText() in _ALL_DONE:
            note = "" if ids else _ALL_DONE[self.filter.currentText()]
        elif self.search.text() or self.filter.currentIndex():
            note = "" if ids else "No case matches."
        else:
            note = "" if ids else "Open a picture to begin a case."
        set_text_or_hide(self.nothing, note)
        self._mark()
        self.view.verticalScrollBar().setValue(scrolled)
        self.view.viewport().update()

    def show_case(self, case_id: str | None) -> None:
        """Mark the open case, and scroll to it."""
        if case_id != self._open:
            self._open, self._place = case_id, 0
            self.read_open_line()
            self._mark()
            self.view.scrollTo(self.view.currentIndex())

    def read_open_line(self) -> None:
        """List the cases again if the open one's line has changed."""
        with suppress(ConnectionLostError):  # The banner is about to say so.
            if self._open and self.cases.online and self.cases.is_stale(self._open):
                self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A slide's evidence takes half of the list's room, which must not hide the open case."""
        if self._open in self.cases.ids:
            self.view.scrollToTop()  # So that no newer case is hidden which there is room for.
            self.view.scrollTo(self.view.currentIndex())

    def next_case(self) -> None:
        self._choose(self._place + (self._open in self.cases.ids))

    def previous_case(self) -> None:
        self._choose(self._place - 1)

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _open_typed(self) -> None:
        """Open the case with exactly this accession, whatever the filter, or else the first."""
        text = self.search.text()
        first = self.cases.entry(0) if self.cases.ids else None
        if found := cases_with_accession(self._archive, text):
            if sum(each.status.in_force for each in found) < 2:
                self.search.clear()
                self.found.emit()
            if found[0].case_id != self._open:
                self.chosen.emit(found[0].case_id)
        elif (
            first
            and text.strip()
            and accession_key(first.accession).startswith(accession_key(text))
        ):
            # A slide labelled C24-1 must never open C24-10.
            set_text_or_hide(self.nothing, "No case has exactly this accession.")
        else:
            self._choose(0)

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
