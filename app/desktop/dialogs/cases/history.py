"""Who did what to a case, and a reprint of any report that was signed."""

from PySide6.QtWidgets import QWidget

from xcyt.archive.history import Event
from xcyt.archive.report import archived_report
from xcyt.archive.store import Archive
from xcyt.case import Case

from ....report.wording import moment
from ...widgets.controls import label, open_dialog
from ...widgets.form_dialog import CaseForm
from ...widgets.text_table import TextTable
from ..printing import ReportDialog


class HistoryDialog(CaseForm):
    closes_on_commit = False

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("History", "&Reprint…", archive, case, parent, width=900)
        self._events = archive.history(case.id)[::-1]
        self.events = TextTable("History", ("When", "Account", "What", "Note"), height=300)
        items = self.events.show_rows(map(_cells, self._events))
        self.add_wide(self.events)
        self.note = self.add_wide(label("", "muted"))
        self.cancel.setText("Close")
        self.proceed.setEnabled(False)
        self.events.itemSelectionChanged.connect(self._describe)
        self.events.itemDoubleClicked.connect(self.proceed.click)
        signed = [item for item, event in zip(items, self._events, strict=True) if event.version]
        if items:
            self.events.setCurrentItem((signed or items)[0])
        self.finish(self.events)

    def commit(self) -> None:
        report = archived_report(self._archive, self._case.id, self._chosen().version)
        preview = ReportDialog(report, self)
        preview.is_current = lambda: self._archive.is_current(self._case)
        open_dialog(preview)

    def _chosen(self) -> Event:
        return self._events[self.events.currentIndex().row()]

    def _describe(self) -> None:
        event = self._chosen()
        self.proceed.setEnabled(event.version is not None)
        self.note.setText(f"{event.what}: {event.note}" if event.note else event.what)
        self.fit()


def _cells(event: Event) -> tuple[str, ...]:
    return moment(event.time), event.account, event.what, event.note
