from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QLabel, QWidget

from tests.report.examples import NAME, assessment, case, signature
from xcyt.app.desktop.dialogs.patient_view import PatientView, SheetDialog
from xcyt.archive.report import report_of
from xcyt.case import Category, Confirmation, Findings
from xcyt.workflows.reporting.patient_result import patient_result


def spoken(view):
    """The words now on show, as a screen reader gets them."""
    return "".join(each.accessibleName() for each in view.findChildren(QWidget) if each.isVisible())


def shown(qtbot, of):
    report = report_of(of, assessment(), signature=signature(Category.MALIGNANT))
    view = PatientView(patient_result(report))
    qtbot.addWidget(view)
    with qtbot.waitActive(view):
        view.show()
    qtbot.waitUntil(lambda: bool(spoken(view)), timeout=30_000)
    return view


def test_the_curve_waits_until_it_is_asked_for(qtbot):
    view = shown(qtbot, case(findings=Findings(confirmed=Confirmation.INVASIVE)))
    assert view.isFullScreen()
    assert spoken(view).startswith("What is known now about your breast Invasive")
    assert "1984" not in spoken(view)
    first = view.grab().toImage()
    qtbot.mouseClick(view.turn, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "1984 to 1995" in spoken(view), timeout=30_000)
    assert view.grab().toImage() != first
    qtbot.keyClick(view, Qt.Key.Key_Left)
    assert "About 93 out of 100" in spoken(view)
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    assert not view.isVisible()


def test_no_key_reaches_a_curve_that_may_not_be_shown(qtbot):
    view = shown(qtbot, case())
    before = spoken(view)
    qtbot.keyClick(view, Qt.Key.Key_Right)
    assert spoken(view) == before
    assert not view.turn.isVisible()


def test_the_sheet_has_no_tick_for_a_chart_that_it_cannot_have(qtbot):
    report = report_of(case(), assessment(), signature=signature(Category.MALIGNANT))
    choices = [QAction(name, checkable=True, checked=True) for name in ("Densities", "Curve")]
    qtbot.addWidget(dialog := SheetDialog(lambda: patient_result(report), choices))
    qtbot.waitUntil(dialog.paper.isEnabled, timeout=30_000)
    assert [tick.text() for tick in dialog.findChildren(QCheckBox)] == ["Densities"]


def test_the_name_is_plain_text(qtbot):
    name = shown(qtbot, case()).findChild(QLabel)
    assert (name.text(), name.textFormat()) == (NAME, Qt.TextFormat.PlainText)
