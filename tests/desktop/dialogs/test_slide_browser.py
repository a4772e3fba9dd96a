import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from tools.testing.slides import write_smear_slide
from xcyt.app.desktop.dialogs.slide.browser import SlideBrowser
from xcyt.errors import InputError
from xcyt.imaging.slide import Slide
from xcyt.workflows.slide_fields import overlap

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def smear(tmp_path_factory):
    path = tmp_path_factory.mktemp("slide") / "smear.tif"
    return path, write_smear_slide(path, 2304)


@pytest.fixture
def browse(qtbot, smear):
    def browse(**options):
        browser = SlideBrowser(Slide(smear[0]), **options)
        qtbot.addWidget(browser)
        with qtbot.waitActive(browser):
            browser.show()
        return browser

    return browse


def drag(qtbot, view, start, end):
    """Between two points of the slide."""
    first, last = (QPoint(*map(round, view.camera.to_view(point))) for point in (start, end))
    qtbot.mousePress(view, LEFT, pos=first)
    qtbot.mouseMove(view, last)
    qtbot.mouseRelease(view, LEFT, pos=last)


def test_a_framed_region_becomes_a_field_that_knows_its_place(qtbot, browse, smear):
    browser = browse()
    assert not browser.add_button.isEnabled()
    drag(qtbot, browser.view, (1500, 1200), (700, 600))
    with qtbot.waitSignal(browser.chosen) as chosen:
        qtbot.mouseClick(browser.add_button, LEFT)
    [[field]] = chosen.args
    region = field.region
    assert (region.x, region.y, region.width, region.height) == pytest.approx(
        (700, 600, 800, 600), abs=5
    )
    np.testing.assert_array_equal(field.pixels, Slide(smear[0]).read(region))
    assert field.um_per_px == pytest.approx(0.25)
    assert not browser.isVisible()


def test_the_view_shows_the_slides_pixels_and_reads_none_on_the_windows_thread(
    qtbot, browse, smear, monkeypatch
):
    expected = Slide(smear[0]).whole().pixels
    readers, read = set(), Slide.read
    monkeypatch.setattr(Slide, "read", lambda *a: readers.add(threading.get_ident()) or read(*a))
    view = browse().view
    qtbot.mouseDClick(view, LEFT, pos=view.rect().center())
    view.look(view.camera.centred((1000 + view.width() / 2, 900 + view.height() / 2)))
    view.repaint()
    qtbot.waitUntil(lambda: not view.tiles.busy)

    shown = view.grab().toImage()
    for x, y in np.random.default_rng(0).integers(0, 550, (200, 2)).tolist():
        assert shown.pixelColor(x, y).getRgb()[:3] == tuple(expected[900 + y, 1000 + x])
    assert readers
    assert threading.get_ident() not in readers


def test_a_click_on_the_overview_moves_the_view_and_frames_nothing(qtbot, browse):
    browser = browse()
    overview = browser.view.overview
    qtbot.mouseClick(overview, LEFT, pos=QPoint(overview.width() // 4, overview.height() // 2))
    assert browser.view.camera.centre == pytest.approx((576, 1152), abs=15)
    qtbot.mouseClick(browser.view, LEFT)
    assert browser.regions.count() == 0


def test_fields_are_framed_removed_and_added_by_keyboard(qtbot, browse):
    browser = browse()
    for key in (Qt.Key.Key_F, Qt.Key.Key_Delete, Qt.Key.Key_Right, Qt.Key.Key_F):
        qtbot.keyClick(browser.view, key)
    with qtbot.waitSignal(browser.chosen) as chosen:
        qtbot.keyClick(browser.view, Qt.Key.Key_Return)
    [[field]] = chosen.args
    assert (field.width, field.height, field.region.y) == (1024, 1024, 640)
    assert field.region.x > 640


def test_no_nucleus_can_be_taken_twice(qtbot, browse, smear):
    browser = browse(taken=[None, Slide(smear[0]).region(0, 0, 500, 500)])
    drag(qtbot, browser.view, (300, 300), (900, 900))
    assert "count twice" in browser.message.text()
    drag(qtbot, browser.view, (600, 600), (1200, 1200))
    drag(qtbot, browser.view, (1000, 1000), (1600, 1600))
    [ticked] = browser.regions.ticked()
    assert (browser.regions.count(), ticked.x) == (2, pytest.approx(1000, abs=5))


def test_suggested_fields_are_listed_with_the_cancer_first_and_in_view(qtbot, browse, smear):
    browser = browse()
    qtbot.mouseClick(browser.suggest_button, LEFT)
    assert browser.progress.isVisible()
    qtbot.waitUntil(browser.add_button.isEnabled, timeout=60_000)
    first = browser.regions.ticked()[0]
    assert overlap(first, smear[1])
    assert browser.view.camera.centre == (first.x + first.width / 2, first.y + first.height / 2)
    assert not browser.progress.isVisible()


def test_cancel_stops_the_scan(qtbot, browse, monkeypatch):
    began, ended = threading.Event(), threading.Event()

    def endless(slide, *, profile, progress):
        began.set()
        try:
            while not ended.wait(0.005):
                progress(1, 2)
        finally:
            ended.set()

    monkeypatch.setattr("xcyt.app.desktop.dialogs.slide.browser.suggest_fields", endless)
    browser = browse()
    qtbot.mouseClick(browser.suggest_button, LEFT)
    qtbot.waitUntil(began.is_set)
    qtbot.mouseClick(browser.stop_button, LEFT)
    qtbot.waitUntil(ended.is_set)
    assert browser.suggest_button.isVisible()


def test_a_slide_that_cannot_be_read_says_so(qtbot, browse, monkeypatch):
    def damaged(*_):
        raise InputError("smear.tif: it is damaged")

    monkeypatch.setattr(Slide, "read", damaged)
    browser = browse()
    qtbot.waitUntil(lambda: browser.message.text() == "smear.tif: it is damaged")
    qtbot.waitUntil(lambda: not browser.view.tiles.busy)
