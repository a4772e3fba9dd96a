from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from xcyt.app.desktop.panels.worklist import Worklist
from xcyt.archive.store import Archive
from xcyt.case import Case, Category, Details


@pytest.fixture
def archive():
    with Archive() as opened:
        for name in ("Cleo", "<b>Zoë</b>", "Ann"):
            opened.save(None, Case(id=name, details=Details(patient_name=name, patient_id=name)))
        yield opened


@pytest.fixture
def worklist(archive, shown):
    """Wired as the window does, with the ids that it was asked to open in `opened`."""
    widget = shown(Worklist(archive))
    widget.opened = []
    widget.chosen.connect(widget.opened.append)
    widget.chosen.connect(widget.show_case)
    return widget


def click_row(qtbot, worklist, row):
    centre = worklist.view.visualRect(worklist.cases.index(row)).center()
    qtbot.mouseClick(worklist.view.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def marked(worklist):
    return [worklist.cases.ids[index.row()] for index in worklist.view.selectedIndexes()]


def test_a_click_and_the_arrow_keys_open_cases(qtbot, worklist):
    worklist.view.setFocus()
    assert worklist.opened == []
    click_row(qtbot, worklist, 1)
    qtbot.keyClick(worklist.view, Qt.Key.Key_Down)
    assert worklist.opened == ["<b>Zoë</b>", "Cleo"]
    assert worklist.cases.index(1).data().startswith("<b>Zoë</b>, ")


def test_typing_narrows_the_list_and_only_enter_opens_a_case(qtbot, worklist):
    worklist.show_case("Ann")
    qtbot.keyClicks(worklist.search, "zoe")
    assert (worklist.cases.ids, worklist.opened, marked(worklist)) == (["<b>Zoë</b>"], [], [])
    qtbot.keyClick(worklist.search, Qt.Key.Key_Return)
    assert worklist.opened == ["<b>Zoë</b>"]
    qtbot.keyClicks(worklist.search, "x")
    assert worklist.nothing.isVisible()


def test_next_and_previous_follow_the_order_and_stop_at_its_ends(worklist):
    worklist.order.setCurrentText("Oldest")
    for step in [worklist.next_case] * 4 + [worklist.previous_case] * 3:
        step()
    assert worklist.opened == ["Cleo", "<b>Zoë</b>", "Ann", "<b>Zoë</b>", "Cleo"]


def test_next_skips_nobody_after_signing_takes_a_case_off_the_list(archive, worklist):
    worklist.filter.setCurrentText("To sign")
    worklist.show_case("<b>Zoë</b>")
    stored = archive.load("<b>Zoë</b>")
    archive.sign(stored.case, category=Category.INSUFFICIENT, signer="T", model=stored.model)
    worklist.read_open_line()
    assert worklist.cases.ids == ["Ann", "Cleo"]
    worklist.next_case()
    assert worklist.opened == ["Cleo"]


def test_a_case_that_does_not_open_is_not_left_marked(qtbot, archive, shown):
    worklist = shown(Worklist(archive))
    worklist.show_case("Ann")
    click_row(qtbot, worklist, 2)
    assert marked(worklist) == ["Ann"]


def test_an_edit_searches_again_only_if_it_changes_the_line(qtbot, archive, worklist):
    case = archive.load("Ann").case
    worklist.show_case("Ann")
    with qtbot.assertNotEmitted(worklist.cases.modelReset):
        archive.save(case, case := replace(case, reviewed=True))
        worklist.read_open_line()
    archive.save(case, replace(case, details=Details(patient_name="Anne")))
    worklist.read_open_line()
    assert worklist.cases.entry(0).title == "Anne"
