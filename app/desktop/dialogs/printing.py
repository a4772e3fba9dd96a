"""Previews a document, and sends it to a printer or a PDF."""

from pathlib import Path

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QKeySequence, QPageLayout, QPageSize, QPaintEvent, QResizeEvent, QShortcut
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QComboBox, QDialog, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from xcyt.errors import XcytError

from ...report.chart import Chart, painting
from ...report.document import Document, Paper, pages, paint, save_pdf
from ...report.style import LIGHT
from ...report.wording import counted
from ..widgets.controls import button, label, run_dialog, tell
from ..widgets.file_dialogs import ask_save_path
from ..widgets.theme import colours

_GAP = 16
_ZOOMS = ("Page width", "Whole page")


class PrintDialog(QDialog):
    """The pages as they will print. No printer is asked for anything until Print is chosen."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.setWindowTitle(document.title)
        self.resize(860, min(980, self.screen().availableGeometry().height() - 70))

        self.paper = QComboBox()
        self.paper.setAccessibleName("Paper")
        for paper in Paper:
            self.paper.addItem(QPageSize.name(paper.value).split(" /")[0], paper)
        self.paper.setCurrentIndex(list(Paper).index(Paper.usual()))
        self.zoom = QComboBox()
        self.zoom.setAccessibleName("Zoom")
        self.zoom.addItems(_ZOOMS)
        self.count = label("", "muted")
        self.preview = _Preview()

        bar = QHBoxLayout()
        bar.setContentsMargins(12, 10, 12, 10)
        bar.setSpacing(8)
        bar.addWidget(self.paper)
        bar.addWidget(self.zoom)
        bar.addWidget(self.count, 1)
        bar.addWidget(button("Close", self.reject))
        bar.addWidget(button("&Save as PDF…", self._ask_path))
        bar.addWidget(button("&Print…", self._ask_printer, primary=True))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.preview, 1)
        layout.addLayout(bar)

        self.paper.currentIndexChanged.connect(self._lay_out)
        self.zoom.currentIndexChanged.connect(lambda index: self.preview.fit(whole=bool(index)))
        QShortcut(QKeySequence.StandardKey.Print, self, self._ask_printer)
        QShortcut(QKeySequence.StandardKey.Save, self, self._ask_path)
        self._lay_out()
        self.preview.setFocus()

    def save(self, path: Path) -> None:
        """Write the PDF and close; on a fault, say so and stay open."""
        try:
            save_pdf(self._document, path, paper=self.paper.currentData())
        except XcytError as error:
            tell(self, "The PDF was not saved", str(error))
        else:
            self.accept()

    def send(self, printer: QPrinter) -> None:
        """Print on the printer's own paper and close; on a fault, say so and stay open."""
        printer.setFullPage(True)
        printer.setPageOrientation(QPageLayout.Orientation.Portrait)
        try:
            paint(self._document, printer)
            if printer.printerState() == QPrinter.PrinterState.Error:
                raise XcytError("the printer reported a fault")
        except XcytError as error:
            tell(self, "Not printed", f"Check the printer: {error}.")
        else:
            self.accept()

    def _lay_out(self) -> None:
        size = self.paper.currentData().size
        laid = pages(self._document, size)
        self.preview.show_pages(laid, size)
        self.count.setText(counted(len(laid), "page"))

    def _ask_path(self) -> None:
        if path := ask_save_path(self, "Save as PDF", self._document.file_stem, {"PDF": "pdf"}):
            self.save(path)

    def _ask_printer(self) -> None:
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(self._document.title)
        printer.setPageSize(QPageSize(self.paper.currentData().value))
        if run_dialog(QPrintDialog(printer, self)):
            self.send(printer)


class _Preview(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._sheets = _Sheets()
        self._whole = False
        self.setWidget(self._sheets)
        self.setAccessibleName("Preview")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def show_pages(self, laid: list[Chart], size: QSizeF) -> None:
        self._sheets.pages, self._sheets.paper = laid, size
        self.fit(whole=self._whole)

    def fit(self, *, whole: bool) -> None:
        self._whole = whole
        sheets, room = self._sheets, self.viewport().size()
        sheets.zoom = (room.width() - 2 * _GAP) / sheets.paper.width()
        if whole:
            sheets.zoom = min(sheets.zoom, (room.height() - 2 * _GAP) / sheets.paper.height())
        height = round(len(sheets.pages) * sheets.pitch + _GAP)
        sheets.resize(room.width(), max(height, room.height()))
        sheets.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit(whole=self._whole)


class _Sheets(QWidget):
    """Pages one below another, of which only those in sight are drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[Chart] = []
        self.paper = Paper.A4.size
        self.zoom = 1.0

    @property
    def pitch(self) -> float:
        return self.zoom * self.paper.height() + _GAP

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self.paper * self.zoom
        with painting(self) as painter:
            painter.fillRect(self.rect(), colours().line)
            for index, page in enumerate(self.pages):
                left, top = (self.width() - size.width()) / 2, _GAP + index * self.pitch
                sheet = QRectF(left, top, size.width(), size.height())
                if sheet.intersects(QRectF(event.rect())):
                    painter.fillRect(sheet, LIGHT.paper)
                    painter.save()
                    painter.translate(sheet.topLeft())
                    painter.scale(self.zoom, self.zoom)
                    page(painter, QRectF(0, 0, self.paper.width(), self.paper.height()), LIGHT)
                    painter.restore()
