from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QShortcut, QWheelEvent
from PySide6.QtWidgets import QApplication

from xcyt.app.desktop.panels.grades import GradesPanel
from xcyt.app.desktop.workspace import Workspace
from xcyt.archive.store import Archive
from xcyt.case import Findings


def show(form, grades):
    form.workspace.apply("Show", replace(form.workspace.case, findings=Findings(grades=grades)))


@pytest.fixture
def workspace(qtbot):
    with Archive() as archive:
        yield Workspace(archive)


@pytest.fixture
def form(qtbot, workspace, monkeypatch):
    made, set_findings = GradesPanel(workspace), workspace.set_findings
    qtbot.addWidget(made)
    made.announced = []

    def announce(name, grades):
        made.announced.append(grades)
        set_findings(name, grades=grades)

    monkeypatch.setattr(workspace, "set_findings", announce)
    with qtbot.waitActive(made):
        made.show()
    return made


def test_typing_the_nine_grades_gives_a_call(qtbot, form):
    form.boxes[0].setFocus()
    for grade in (8, 10, 10, 8, 7, 10, 9, 7, 1):
        assert "of 9 graded" in form.result.text()
        qtbot.keyClicks(QApplication.focusWidget(), str(grade))
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    assert form.announced[-1] == (8, 10, 10, 8, 7, 10, 9, 7, 1)
    assert form.result.text().startswith("Malignant by eye: >99%")
    assert form.minimumSizeHint().width() < 380


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_0])
def test_a_cleared_grade_is_missing_and_takes_the_probability_away(qtbot, form, key):
    stolen = []
    QShortcut(key, form, lambda: stolen.append(key))
    show(form, (2,) * 9)
    form.boxes[5].setFocus()
    qtbot.keyClick(form.windowHandle(), key)
    assert form.announced == [(2, 2, 2, 2, 2, None, 2, 2, 2)]
    assert form.result.text().startswith("8 of 9")
    assert not form.chart.isVisible()
    assert not stolen


def test_neither_showing_a_case_nor_scrolling_changes_a_grade(form):
    show(form, (1,) * 9)
    at, buttons = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, -120), *buttons, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(form.boxes[0], wheel)
    assert form.announced == []
    assert form.result.text().startswith("Benign by eye")


def test_a_disagreement_is_shown(form):
    show(form, (1,) * 9)
    form.workspace.assessment = replace(form.workspace.assessment, disagreement="They disagree.")
    form.refresh()
    assert (form.caution.isVisible(), form.caution.text()) == (True, "They disagree.")
