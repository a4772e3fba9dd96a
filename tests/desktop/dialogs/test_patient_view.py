import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.report.examples import NAME, assessment, case
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.archive.report import report_of
from xcyt.case import Category, Confirmation, Findings
from xcyt.errors import XcytError


def shown(qtbot, of):
    view = PatientView(report_of(of, assessment()))
    qtbot.addWidget(view)
    with qtbot.waitActive(view):
        view.show()
    return view


def test_it_opens_only_once_reviewed(qtbot):
    with pytest.raises(XcytError, match="Review"):
        PatientView(report_of(case(reviewed=False), assessment()))


def test_the_outlook_waits_until_it_is_asked_for(qtbot):
    invasive = Findings(confirmed=Confirmation.INVASIVE)
    view = shown(qtbot, case(category=Category.MALIGNANT, findings=invasive))
    assert view.isFullScreen()
    assert view.spoken().startswith("Cancer cells were found")
    assert "1984" not in view.spoken()
    first = view.grab().toImage()
    qtbot.mouseClick(view.turn, Qt.MouseButton.LeftButton)
    assert "1984 to 1995" in view.spoken()
    qtbot.waitUntil(lambda: view.grab().toImage() != first)
    qtbot.keyClick(view, Qt.Key.Key_Left)
    assert "About 93 out of 100" in view.spoken()
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    assert not view.isVisible()


def test_no_key_reaches_an_outlook_that_may_not_be_shown(qtbot):
    view = shown(qtbot, case(category=Category.MALIGNANT))
    before = view.spoken()
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert view.spoken() == before
    assert not view.turn.isVisible()


def test_the_name_is_plain_text(qtbot):
    name = shown(qtbot, case()).findChild(QLabel)
    assert (name.text(), name.textFormat()) == (NAME, Qt.TextFormat.PlainText)
