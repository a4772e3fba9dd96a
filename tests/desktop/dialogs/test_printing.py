import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPageRanges
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QMessageBox

from tests.report.examples import assessment, case, printed
from tools.testing.signed_cases import made_up, store
from xcyt.app.desktop.dialogs import printing
from xcyt.app.report.audit import audit_page
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import Pages, Paper
from xcyt.archive.report import FurtherPage, report_of
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Archive
from xcyt.workflows.audit import Scope, audit, signed_reports


@pytest.fixture
def document(qapp):
    return clinical_report(report_of(case(), assessment()), [FurtherPage.STATISTICS])


@pytest.fixture
def dialog(qtbot, document):
    made = printing.PrintDialog(document)
    qtbot.addWidget(made)
    with qtbot.waitActive(made):
        made.show()
    qtbot.waitUntil(made.paper.isEnabled, timeout=30_000)
    return made


def printer_to(path):
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(path))
    return printer


def test_the_preview_shows_the_pages(qtbot, dialog):
    assert dialog.count.text() == "2 pages"
    view = dialog.preview.viewport()
    assert view.grab().toImage().pixelColor(30, 30) == QColor("white")
    height = dialog.preview.widget().height()
    qtbot.keyClick(dialog.zoom, Qt.Key.Key_Down)
    assert dialog.preview.widget().height() < min(height, 2 * view.height())


def test_a_long_audit_is_set_a_page_at_a_time_and_loses_no_case(qtbot, tmp_path):
    with Archive() as archive:
        store(archive, made_up(1500))
        found = audit(signed_reports(archive), Scope())
    document = audit_page(lambda: found, Letterhead())
    pages = printed(document, tmp_path)
    assert any("continued" in page for page in pages)
    assert Pages(document, Paper.usual().size).count < len(pages)
    words = " ".join(pages).split()
    assert all(each.accession in words for each in found.overdue)
    qtbot.addWidget(dialog := printing.PrintDialog(document))
    qtbot.waitUntil(dialog.paper.isEnabled, timeout=30_000)
    assert dialog.count.text() == f"{len(pages)} pages"


def test_the_pdf_is_on_the_chosen_paper(qtbot, dialog, tmp_path, monkeypatch):
    monkeypatch.setattr(printing, "ask_save_path", lambda *_: tmp_path / "saved.pdf")
    qtbot.keyClick(dialog.paper, Qt.Key.Key_End)
    with qtbot.waitSignal(dialog.accepted):
        qtbot.keyClick(dialog, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert PdfReader(tmp_path / "saved.pdf").pages[0].mediabox.width == 612
    assert not dialog.isVisible()


def test_the_printer_gets_the_same_pages_as_the_pdf_and_only_those_asked_for(
    qtbot, dialog, document, tmp_path
):
    printer = printer_to(tmp_path / "job.pdf")
    printer.setPageRanges(QPageRanges.fromString("2"))
    with qtbot.waitSignal(dialog.accepted):
        dialog.send(printer)
    (page,) = PdfReader(tmp_path / "job.pdf").pages
    assert " ".join(page.extract_text().split()) == printed(document, tmp_path)[1]


@pytest.mark.parametrize("how", ["save", "send"])
def test_a_fault_is_told_and_the_preview_stays(how, dialog, tmp_path):
    path = tmp_path / "missing" / "out.pdf"
    if how == "save":
        dialog.save(path)
    else:
        dialog.send(printer_to(path))
    assert dialog.findChild(QMessageBox).isVisible()
    assert dialog.isVisible()
