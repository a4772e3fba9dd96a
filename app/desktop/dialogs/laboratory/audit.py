"""The Audit page, ready to print, with its period and signer beneath it."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from xcyt.archive.reporting.audited_reports import FirstReport
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Archive
from xcyt.errors import InputError
from xcyt.tables.dates import day
from xcyt.workflows.audit import Scope, audit, signed_reports

from ....report.audit import audit_page
from ....report.document import Document
from ...widgets.controls import Choice, label, open_dialog, show_message
from ...widgets.layouts import row
from ...widgets.progress import ProgressDialog
from ...widgets.typed_boxes import DateEdit
from ..printing import PrintDialog

_NONE_YET = "No report has been signed yet. Samples and references are not audited."
_OTHER = "Other dates"


def show_audit(archive: Archive, parent: QWidget) -> None:
    """It returns at once."""

    def show(reports: list[FirstReport]) -> None:
        if reports:
            open_dialog(AuditDialog(reports, archive.letterhead(), parent))
        else:
            show_message(parent, "Audit", _NONE_YET)

    waiting = ProgressDialog("Gathering the signed reports", parent, reads_only=True)
    waiting.run(lambda _: signed_reports(archive), show)


class AuditDialog(PrintDialog):
    def __init__(
        self, reports: Sequence[FirstReport], letterhead: Letterhead, parent: QWidget | None = None
    ) -> None:
        self._reports, self._letterhead = reports, letterhead
        self._shown: Scope | None = Scope()
        super().__init__(self._page(Scope()), parent)
        self._periods = _periods(date.today())
        self.period = Choice({each: each for each in (*self._periods, _OTHER)}, name="Period")
        signers = {name: name for name in sorted({each.signer for each in reports})}
        self.signer = Choice({"": "Every signer"} | signers, name="Signer")
        self.signer.setMaximumWidth(240)
        self.start, self.end = DateEdit(), DateEdit()
        for box, name in ((self.start, "From"), (self.end, "To")):
            box.setAccessibleName(name)
            box.setPlaceholderText("Any day")
            box.setFixedWidth(110)
            box.textEdited.connect(lambda: self.period.setCurrentText(_OTHER))
            box.editingFinished.connect(self._update)
        dates = (label("from", "muted"), self.start, label("to", "muted"), self.end)
        self.options.addLayout(row(self.period, *dates, self.signer, None, spacing=8))
        self.period.currentTextChanged.connect(self._choose_period)
        self.signer.currentIndexChanged.connect(self._update)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter after a date applies it, and does not print."""
        typing = self.focusWidget() in (self.start, self.end)
        if not (typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _choose_period(self, name: str) -> None:
        if name in self._periods:
            for box, limit in zip((self.start, self.end), self._periods[name], strict=True):
                box.setText(day(limit))
            self._update()

    def _update(self) -> None:
        try:
            start, end = self.start.value(), self.end.value()
            scope = Scope(start=start, end=end, signer=self.signer.value())
        except InputError as error:
            self.count.setText(f"{error}.")
            self._shown = None
            return
        if scope != self._shown:
            self._shown = scope
            self.show_document(self._page(scope))

    def _page(self, scope: Scope) -> Document:
        return audit_page(partial(audit, self._reports, scope), self._letterhead)


def _periods(today: date) -> dict[str, tuple[date | None, date | None]]:
    def quarter(of: date) -> date:
        return date(of.year, of.month - (of.month - 1) % 3, 1)

    last_quarter_end, year = quarter(today) - timedelta(1), today.year
    return {
        "All time": (None, None),
        "This quarter": (quarter(today), None),
        "Last quarter": (quarter(last_quarter_end), last_quarter_end),
        "This year": (date(year, 1, 1), None),
        "Last year": (date(year - 1, 1, 1), date(year - 1, 12, 31)),
    }
