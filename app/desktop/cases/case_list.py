"""The worklist's rows: fetched a page at a time as they come into view, and drawn."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from xcyt.archive.store import Archive, Status
from xcyt.archive.worklist import Entry

from ...report.wording import day
from ..theme import colours

Index = QModelIndex | QPersistentModelIndex
ROW_HEIGHT = 50
_PAGE = 40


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

    def entry(self, row: int) -> Entry | None:
        """None for a case that another window has erased since the search."""
        if self.ids[row] not in self._entries:
            page = self._archive.entries(self.ids[row : row + _PAGE])
            self._entries |= {entry.case_id: entry for entry in page}
        return self._entries.get(self.ids[row])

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
