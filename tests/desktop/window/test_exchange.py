"""From an order in one folder to its result in another, at the window."""

from base64 import b64decode
from io import BytesIO

import hl7
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from tests.desktop.window.steps import scan
from tools.testing.clinician import until
from tools.testing.orders import order
from tools.testing.signed_cases import SIGNERS, made_up, store
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.app.desktop.dialogs.exchange import ExchangeDialog
from xcyt.app.desktop.dialogs.laboratory.audit import AuditDialog
from xcyt.archive.exchange.folders import Folders, save_folders
from xcyt.case import Category
from xcyt.workflows.exchange.inbox import receive


def test_an_order_is_scanned_signed_and_answered(user, folders):
    orders, results = folders
    (orders / "1.hl7").write_bytes((order("C24-10", patient="H2") + order("C24-1")).encode())
    until(lambda: len(user.window.worklist.cases.ids) == 2)
    scan(user, "C24-1")
    assert user.workspace.case.details.patient_id == "H100"

    def sign(dialog):
        dialog.categories[Category.BENIGN].click()
        dialog.signer.setText("The signer")
        dialog.proceed.click()

    with user.answering(SignOffDialog, sign):
        user.press("Ctrl+Return")
    until(lambda: "1 result sent" in user.window.status.words.text())
    (file,) = results.iterdir()
    message = hl7.parse(file.read_bytes())
    assert [str(message.segment("OBR")[n]) for n in (3, 25)] == ["C24-1", "F"]
    page = PdfReader(BytesIO(b64decode(str(message.segments("OBX")[-1][5][0][4])))).pages[0]
    assert all(words in page.extract_text() for words in ("Testpatient", "Benign", "The signer"))
    assert not user.window.exchange.button.isVisible()


def test_a_scan_over_the_picture_edits_nothing_and_single_keys_still_work(outlined):
    user, workspace = outlined, outlined.workspace
    receive(workspace.archive, [order("XI-1").encode()], "")
    workspace.select([workspace.shown.nuclei[0].id])
    before = workspace.case
    user.window.canvas.setFocus()
    scan(user, "XI-2")
    assert (workspace.case, user.window.status.words.text()) == (
        before,
        "No case has the accession XI-2.",
    )
    QTest.keyClicks(user.window.canvas, "XI-1")
    until(lambda: "did not end" in user.window.status.words.text())
    assert workspace.case is before
    user.press("X")
    assert workspace.case.fields[0].nuclei[0].excluded != before.fields[0].nuclei[0].excluded
    scan(user, "XI-1")
    assert workspace.case.details.accession == "XI-1"


def test_a_typed_accession_opens_that_case_and_no_longer_one(user):
    archive, worklist = user.workspace.archive, user.window.worklist
    receive(archive, [order(f"C24-{n}", patient=f"H{n}").encode() for n in (1, 10, 20)], "")
    for typed, filter_, opened in (("c24-1", "Signed", "C24-1"), ("C24-2", "All cases", "C24-1")):
        worklist.filter.setCurrentText(filter_)
        user.press("Ctrl+F")
        scan(user, typed)
        assert user.workspace.case.details.accession == opened
    assert worklist.nothing.text() == "No case has exactly this accession."


def test_a_bad_order_is_announced_until_it_is_dismissed(user, folders):
    (folders[0] / "1.hl7").write_bytes(order(patient="").encode())
    button = user.window.exchange.button
    until(button.isVisible)
    assert button.text() == "1 order set aside"

    def dismiss(dialog):
        assert "names no patient" in dialog.cause.text()
        dialog.again.click()
        assert "still cannot be taken" in dialog.fault.text()
        with user.answering(QMessageBox, lambda box: box.buttons()[0].click()):
            dialog.dismiss.click()
        until(lambda: not dialog.table.isVisible())

    with user.answering(ExchangeDialog, dismiss):
        button.click()
    assert not button.isVisible()


def test_the_signer_is_told_that_another_patients_order_claims_the_accession(user):
    archive = user.workspace.archive
    taken = receive(archive, [order().encode(), order(patient="H2").encode()], "").taken
    user.workspace.open(taken[0].case_id)

    def read(dialog):
        assert any("another patient" in each.text() for each in dialog.findChildren(QLabel))

    with user.answering(SignOffDialog, read):
        user.press("Ctrl+Return")


def test_a_folder_that_has_gone_is_announced(user, tmp_path):
    archive, button = user.workspace.archive, user.window.exchange.button
    save_folders(archive.home, archive.database, Folders(results=tmp_path), sending=True)
    tmp_path.rmdir()
    until(button.isVisible)
    assert "results folder is not there" in user.window.exchange.latest.faults[0]


def test_the_audit_page_follows_its_period_and_signer(user, tmp_path):
    store(user.workspace.archive, made := made_up(60))
    user.window.commands["laboratory.audit"].trigger()
    until(lambda: isinstance(QApplication.activeModalWidget(), AuditDialog))
    dialog = QApplication.activeModalWidget()
    dialog.signer.setCurrentText(SIGNERS[2])
    dialog.activateWindow(), dialog.start.setFocus(), QApplication.processEvents()
    QTest.keyClicks(dialog.start, "2024-01-01")
    QTest.keyClick(dialog.start, Qt.Key.Key_Return)
    until(dialog.paper.isEnabled)
    dialog.save(tmp_path / "audit.pdf")
    wanted = [
        each
        for each in made
        if (each.signer, each.signed.year) == (SIGNERS[2], 2024)
        and not (each.voided or each.sample)
    ]
    text = " ".join(PdfReader(tmp_path / "audit.pdf").pages[0].extract_text().split())
    assert f"from 1 Jan 2024 by {SIGNERS[2]}" in text
    assert f" {len(wanted)} reports, each" in text
