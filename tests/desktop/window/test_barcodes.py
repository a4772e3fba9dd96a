"""A label is scanned wherever the keyboard happens to be."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.desktop.window.steps import scan
from tools.testing.clinician import until
from tools.testing.orders import order
from xcyt.app.desktop.dialogs.cases.sign_off import SignOffDialog
from xcyt.archive.store import Status
from xcyt.workflows.exchange.inbox import receive


@pytest.fixture
def draft(user):
    """The open one of two orders, with a benign phrase."""
    orders = [order("S24-1").encode(), order("S24-2", patient="H2").encode()]
    user.workspace.open(receive(user.workspace.archive, orders, "").taken[0].case_id)
    user.press("Alt+2")
    user.wait()
    return user.workspace.case


def stored(user, case):
    return user.workspace.archive.load(case.id).case


@pytest.mark.parametrize("box", ["description", "requester", "taken_on", "examination"])
def test_a_scan_in_the_report_opens_its_case_and_writes_nothing(user, folders, draft, box):
    user.window.editor.boxes[box].setFocus()
    scan(user, "S24-9")
    assert user.window.status.words.text() == "No case has the accession S24-9."
    assert user.window.status.words.property("wrong")
    scan(user, "S24-2")
    assert user.workspace.case.details.accession == "S24-2"
    after = stored(user, draft)
    assert (after.details, after.narrative) == (draft.details, draft.narrative)


def test_a_scan_without_enter_or_folders_gives_back_the_text_that_it_replaced(user, draft):
    box = user.window.editor.boxes["description"]
    box.selectAll()
    QTest.keyClicks(box, "S24-2")
    until(lambda: "did not end" in user.window.status.words.text())
    user.press("Esc")
    assert stored(user, draft).narrative == draft.narrative


def test_dictation_stays_in_the_report(user, folders, draft):
    scan(user, "As in S24-2")
    user.press("Esc")
    assert stored(user, draft).narrative.description.endswith("As in S24-2")


def test_typing_that_reaches_a_busy_window_all_at_once_is_no_scan(user, folders, draft):
    box = user.window.editor.boxes["description"]
    for number, letter in enumerate("S24-2\r", 1):
        key = Qt.Key.Key_Return if letter == "\r" else ord(letter)
        event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, letter)
        event.setTimestamp(150 * number)
        QApplication.sendEvent(box, event)
    assert box.toPlainText().endswith("S24-2\n")
    assert user.workspace.case.id == draft.id


def test_a_scanners_enter_does_not_sign(user, folders, draft):
    def scan_next(dialog):
        dialog.signer.setText("The signer")
        dialog.activateWindow()
        QApplication.processEvents()
        for key in [*"S24-2", Qt.Key.Key_Return]:
            QTest.keyClick(QApplication.focusWidget(), key)

    with user.answering(SignOffDialog, scan_next):
        user.press("Ctrl+Return")
    assert (user.workspace.case.id, user.workspace.status) == (draft.id, Status.DRAFT)


def test_the_worklist_scrolls_to_a_case_that_it_did_not_list(user, folders):
    orders = [order(f"S24-{n}", patient=f"H{n}").encode() for n in range(20)]
    receive(user.workspace.archive, orders, "")
    scan(user, "S24-0")
    view = user.window.worklist.view
    assert view.viewport().rect().contains(view.visualRect(view.currentIndex()).center())
