"""Counts what a person does, beside typing, to answer an order for a plain benign aspirate."""

import hl7
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from tests.desktop.window.test_clinic_day import register
from tests.desktop.window.test_exchange import folders, scan
from tests.outputs import pdf_pages
from tests.workflows.laboratory.photographs import picture, set_up
from tools.testing.clinician import until
from tools.testing.orders import order
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.printing import ReportDialog
from xcyt.app.desktop.preferences import remember_printer, usual_printer
from xcyt.archive.people import Person
from xcyt.case import Category

__all__ = ["folders"]


@pytest.fixture
def paper(user, tmp_path, monkeypatch):
    """The file that stands in for what comes out of the usual printer."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "paper.pdf"))
    monkeypatch.setattr("xcyt.app.desktop.controllers.output.named_printer", {"Lab": printer}.get)
    remember_printer(user.workspace.archive, "Lab")
    return tmp_path / "paper.pdf"


def test_an_order_is_signed_printed_and_sent_in_eight_actions(user, folders, paper, tmp_path):
    window, archive, (orders, results) = user.window, user.workspace.archive, folders
    # What a laboratory does once: its microscope, the signer's name, its folders and its printer.
    archive.set_setting("last_profile", set_up(archive, tmp_path).name)
    archive.people.put(Person(login=user.workspace.me.login, name="The signer"))
    user.workspace.archive_changed.emit()
    window.detection.automatic = True
    Image.fromarray(picture("benign", 10)).save(smear := tmp_path / "smear.png")
    (orders / "1.hl7").write_bytes(order("C24-1").encode())
    until(lambda: archive.search("C24-1"))
    actions = []

    def act(name, do, *arguments, **options):
        actions.append(name)
        do(*arguments, **options)
        user.wait()

    def click(widget):
        assert not widget.visibleRegion().isEmpty()
        at = widget.rect().center()
        at.setX(8)
        act(widget.text(), QTest.mouseClick, widget, Qt.MouseButton.LeftButton, pos=at)

    def add_to_case(box):
        click(next(each for each in box.buttons() if "this case" in each.text()))

    def sign(dialog):
        click(dialog.reviewed)
        click(dialog.and_print)

    act("Scan the slide's label", scan, user, "C24-1")
    with user.answering(QMessageBox, add_to_case):
        act("Drop the picture", user.drop, smear)
    assert "choose the picture’s profile" in window.result.basis.text()
    assert not window.result.reason.isVisible()
    click(window.laboratory.offer.use)
    click(window.editor.categories[Category.BENIGN])
    with user.answering(SignOffDialog, sign):
        act("Sign", user.press, "Ctrl+Return")
    until(lambda: paper.exists() and list(results.glob("*.hl7")))

    assert len(actions) <= 8, actions
    (page,) = pdf_pages(paper)
    (file,) = results.glob("*.hl7")
    message = hl7.parse(file.read_bytes())
    assert str(message.segment("OBR")[25]) == "F"
    for words in ("Testpatient", "Lump for two months", "Benign breast epithelium.", "Probability"):
        assert words in page
        assert words in str(message)
    assert "SIGNED" in page
    assert window.focusWidget() is window.canvas  # So the next label can be scanned.


def test_a_printer_is_used_at_once_only_after_it_has_been_chosen(outlined, paper):
    def sign(dialog):
        dialog.categories[Category.MALIGNANT].click()
        dialog.reviewed.click()
        dialog.signer.setText("The signer")
        dialog.and_print.click()

    def choose_another(dialog):
        dialog.printer_used = "Ward"
        dialog.accept()

    remember_printer(outlined.workspace.archive, "One that has gone")
    register(outlined, "Name", 1)
    with outlined.answering(SignOffDialog, sign), outlined.answering(ReportDialog, choose_another):
        outlined.press("Ctrl+Return")
    assert (paper.exists(), usual_printer(outlined.workspace.archive)) == (False, "Ward")
