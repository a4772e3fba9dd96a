"""Previews a document, and sends it to a printer or a PDF."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QKeySequence,
    QPageLayout,
    QPageSize,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QShortcut,
)
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo
from PySide6.QtWidgets import QCheckBox, QDialog, QScrollArea, QWidget

from xcyt.archive.report import FurtherPage, Report
from xcyt.errors import XcytError

from ...report.clinical_report import clinical_report
from ...report.document import Document, Pages, Paper, paint, save_pdf
from ...report.wording import counted
from ..jobs import Jobs
from ..widgets.controls import Choice, button, label, run_dialog, show_message
from ..widgets.file_dialogs import ask_save_path
from ..widgets.layouts import NO_MARGINS, column, row
from ..widgets.theme import colours

_GAP, _NAME_PX = 16, 130
_FURTHER = {
    FurtherPage.STATISTICS: "The 30 s&tatistics",
    FurtherPage.PROGNOSIS: "Pro&gnosis",
    FurtherPage.FIELDS: "Every &field",
}


class PrintDialog(QDialog):
    """The pages as they will print. No printer is asked for anything until Print is chosen.

    Set `is_current` for pages that may go out of date; it is asked as they are printed or saved.
    Once they are printed on paper, `printer_used` has that printer's name.
    """

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.is_current: Callable[[], bool] = lambda: True
        self.printer_used = ""
        self._jobs = Jobs(self)
        self.setWindowTitle(document.title)
        self.resize(860, min(980, self.screen().availableGeometry().height() - 70))

        papers = {each: QPageSize.name(each.value).split(" /")[0] for each in Paper}
        self.paper = Choice(papers, Paper.usual(), name="Paper")
        self.zoom = Choice({False: "Page width", True: "Whole page"}, name="Zoom")
        self.count = label("", "muted")
        self.preview = _Preview()

        self._usual = ""
        self.other_printer = button("&Other printer…", self._ask_printer)
        self.print = button("&Print…", self._print, primary=True)
        close, save = button("Close", self.reject), button("&Save as PDF…", self._ask_path)
        buttons = (close, save, self.other_printer, self.print)
        self.options = row(spacing=18)
        bar = row(self.paper, self.zoom, self.count, *buttons, grow=self.count, spacing=8)
        foot = column(self.options, bar, spacing=8, margins=(12, 10, 12, 10))
        self.setLayout(column(self.preview, foot, grow=self.preview, spacing=0, margins=NO_MARGINS))

        self.other_printer.hide()
        self.paper.currentIndexChanged.connect(self._lay_out)
        self.zoom.currentIndexChanged.connect(self.preview.fit)
        QShortcut(QKeySequence.StandardKey.Print, self, self._print)
        QShortcut(QKeySequence.StandardKey.Save, self, self._ask_path)
        self.show_document(document)
        self.preview.setFocus()

    def offer_printer(self, name: str) -> None:
        """Let Print go straight to this printer, for as long as the computer has it."""
        self._usual = name
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_PX)
        self.print.setText(f"&Print on {shown.replace('&', '&&')}")
        self.other_printer.show()

    def show_document(self, document: Document) -> None:
        """Make it the one that is printed, and preview it once its charts are drawn."""
        self._document = document
        self.paper.setEnabled(False)
        self.count.setText("Preparing the pages…")
        self._jobs.cancel_all()
        self._jobs.start(lambda _: document.blocks, lambda _: self._lay_out())

    def save(self, path: Path) -> None:
        """Write the PDF and close; on a fault, say so and stay open."""
        if self._out_of_date():
            return
        try:
            save_pdf(self._document, path, paper=self.paper.value())
        except XcytError as error:
            show_message(self, "The PDF was not saved", str(error))
        else:
            self.accept()

    def send(self, printer: QPrinter) -> None:
        """Print on the printer's own paper and close; on a fault, say so and stay open."""
        if self._out_of_date():
            return
        if print_on(printer, self._document, self):
            self.printer_used = "" if printer.outputFileName() else printer.printerName()
            self.accept()

    def _out_of_date(self) -> bool:
        if self.is_current():
            return False
        self.reject()
        words = (
            "The case was changed, withdrawn or erased elsewhere after these pages were made, so "
            "they were not printed or saved. Look at the case again."
        )
        show_message(self.parentWidget(), "Not printed", words)
        return True

    def _lay_out(self) -> None:
        self._set_on(Pages(self._document, self.paper.value().size))

    def _set_on(self, pages: Pages) -> None:
        """Set a part in each turn of the event loop, and then show them all."""
        self._jobs.cancel_all()
        if pages.set_more():
            self._jobs.start(lambda _: pages, self._set_on)
            return
        self.paper.setEnabled(True)
        self.preview.setWidget(_Sheets(pages))
        self.preview.fit(self.zoom.currentIndex())
        self.count.setText(counted(pages.count, "page"))

    def _ask_path(self) -> None:
        if path := ask_save_path(self, "Save as PDF", self._document.file_stem, {"PDF": "pdf"}):
            self.save(path)

    def _print(self) -> None:
        if self._usual and (printer := named_printer(self._usual)):
            printer.setPageSize(QPageSize(self.paper.value().value))
            self.send(printer)
        else:
            self._ask_printer()

    def _ask_printer(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(self._document.title)
        printer.setPageSize(QPageSize(self.paper.value().value))
        if run_dialog(QPrintDialog(printer, self)):
            self.send(printer)


class ReportDialog(PrintDialog):
    """A report's preview, with a tick for each further page that it can have."""

    def __init__(self, report: Report, parent: QWidget | None = None) -> None:
        super().__init__(clinical_report(report), parent)
        self._report = report
        self.further = {
            page: QCheckBox(words)
            for page, words in _FURTHER.items()
            if page in report.further_pages
        }
        if self.further:
            self.options.addWidget(label("Further pages:", "muted"))
        for tick in self.further.values():
            tick.toggled.connect(self._choose)
            self.options.addWidget(tick)
        self.options.addStretch()

    def _choose(self) -> None:
        wanted = [page for page, tick in self.further.items() if tick.isChecked()]
        self.show_document(clinical_report(self._report, wanted))


def named_printer(name: str) -> QPrinter | None:
    """None if this computer no longer has it."""
    found = QPrinterInfo.printerInfo(name)
    return None if found.isNull() else QPrinter(found, QPrinter.PrinterMode.HighResolution)


def print_on(printer: QPrinter, document: Document, parent: QWidget) -> bool:
    """Print on the printer's own paper. On a fault, say so and return False."""
    printer.setDocName(document.title)
    printer.setFullPage(True)
    printer.setPageOrientation(QPageLayout.Orientation.Portrait)
    try:
        paint(document, printer)
        if printer.printerState() == QPrinter.PrinterState.Error:
            raise XcytError("the printer reported a fault")
    except XcytError as error:
        show_message(parent, "Not printed", f"Check the printer: {error}.")
        return False
    return True


class _Preview(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._whole = 0
        self.setAccessibleName("Preview")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def fit(self, whole: int) -> None:
        """Zoom to a page's width, or to the whole of it."""
        self._whole, room = whole, self.viewport().size()
        if isinstance(sheets := self.widget(), _Sheets):
            paper = sheets.pages.size
            across, down = room.width() / (paper.width() + 2 * _GAP), room.height() / sheets.pitch
            sheets.zoom = min(across, 0.98 * down) if whole else across
            height = round(sheets.zoom * (sheets.pages.count * sheets.pitch + _GAP))
            sheets.resize(room.width(), max(height, room.height()))
            sheets.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit(self._whole)


class _Sheets(QWidget):
    """Pages one below another, of which only those in sight are drawn."""

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self.pages, self.pitch, self.zoom = pages, pages.size.height() + _GAP, 1.0
        self._picture = lru_cache(maxsize=4)(partial(_picture, pages))

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.pages.size * self.zoom
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours().line)
            for index in range(self.pages.count):
                corner = QPointF(
                    (self.width() - size.width()) / 2, self.zoom * (_GAP + index * self.pitch)
                )
                if QRectF(corner, size).intersects(event.rect()):
                    picture = self._picture(index, self.zoom, self.devicePixelRatioF())
                    painter.drawPixmap(corner.toPoint(), picture)


def _picture(pages: Pages, index: int, zoom: float, pixel_ratio: float) -> QPixmap:
    """One page as a bitmap, which scrolls faster than its drawings."""
    picture = QPixmap((pages.size * zoom * pixel_ratio).toSize())
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill("white")
    with QPainter(picture) as painter:
        painter.scale(zoom, zoom)
        pages.draw(painter, index)
    return picture
