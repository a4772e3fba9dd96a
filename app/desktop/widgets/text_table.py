"""A plain table of text, for the dialogs that list cases or events."""

from collections.abc import Iterable, Sequence

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from xcyt.archive.worklist import Entry
from xcyt.tables.dates import day

_CASE_COLUMNS = ("Patient", "ID", "Accession", "Date", "Status")


class TextTable(QTreeWidget):
    def __init__(self, name: str, columns: Sequence[str], *, height: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setFixedHeight(height)
        self.ensurePolished()  # Or rows that are measured before it is shown lose their padding.

    def show_rows(self, rows: Iterable[Sequence[str]]) -> list[QTreeWidgetItem]:
        self.clear()
        items = [QTreeWidgetItem(list(row)) for row in rows]
        self.addTopLevelItems(items)
        for column in range(self.columnCount() - 1):
            self.setColumnWidth(column, min(220, max(60, self.sizeHintForColumn(column)) + 22))
        return items

    def selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())


class CaseTable(TextTable):
    """Cases, whose patients' names get the width that the other columns leave."""

    def __init__(self, name: str, *, height: int) -> None:
        super().__init__(name, _CASE_COLUMNS, height=height)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_cases(self, entries: Iterable[Entry]) -> list[QTreeWidgetItem]:
        items = self.show_rows(map(_cells, entries))
        self.resizeColumnToContents(self.columnCount() - 1)
        return items


def _cells(entry: Entry) -> tuple[str, ...]:
    return entry.title, entry.patient_id, entry.accession, day(entry.day), entry.status.capitalize()
