import shutil
from importlib.resources import files

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow

from xcyt.app.desktop.panels.camera_folder import CameraFolderPanel

SAMPLE = files("xcyt.sample_images") / "benign.png"


@pytest.fixture
def inbox(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.imaging.camera_folder._STILL_S", 0)
    monkeypatch.setattr("xcyt.app.desktop.panels.camera_folder.POLL_MS", 10)
    (tmp_path / "camera").mkdir()
    shutil.copy(SAMPLE, tmp_path / "camera/last patient.png")
    window = QMainWindow()
    qtbot.addWidget(window)
    inbox = CameraFolderPanel()
    window.setCentralWidget(inbox)
    window.addAction(inbox.add_action)
    with qtbot.waitActive(window):
        window.show()
    inbox.watch(tmp_path / "camera")
    qtbot.waitUntil(lambda: "Waiting for pictures in camera" in inbox.status.text())
    yield inbox
    inbox.watch(None)


def take(qtbot, inbox, path):
    before = inbox.pictures.count()
    shutil.copy(SAMPLE, path)
    qtbot.waitUntil(lambda: inbox.pictures.count() == before + 1)
    return path


def test_one_key_adds_new_pictures_once_to_the_case_that_is_named(qtbot, inbox, tmp_path):
    inbox.set_case("<b>Ann</b>")
    paths = [take(qtbot, inbox, tmp_path / "camera" / name) for name in ("b.png", "a.png")]
    assert inbox.status.text() == "For the open case:\n<b>Ann</b>"
    assert inbox.status.textFormat() == Qt.TextFormat.PlainText
    with qtbot.waitSignal(inbox.add_requested) as added:
        qtbot.keyClick(inbox.window(), Qt.Key.Key_F9)
    assert added.args == [paths]

    take(qtbot, inbox, tmp_path / "camera/c.png")
    assert [inbox.pictures.count(), inbox.pictures.item(0).text()] == [1, "c.png"]


def test_pictures_wait_while_no_case_can_take_them(qtbot, inbox, tmp_path):
    take(qtbot, inbox, tmp_path / "camera/a.png")
    with qtbot.assertNotEmitted(inbox.add_requested):
        qtbot.keyClick(inbox.window(), Qt.Key.Key_F9)
    assert inbox.pictures.count() == 1


def test_a_picture_can_be_passed_over_and_its_file_stays(qtbot, inbox, tmp_path):
    inbox.set_case("Ann")
    blurred, good = (take(qtbot, inbox, tmp_path / "camera" / name) for name in ("a.png", "b.png"))
    inbox.pictures.setFocus()
    inbox.pictures.setCurrentRow(0)
    qtbot.keyClick(inbox.pictures, Qt.Key.Key_Delete)
    with qtbot.waitSignal(inbox.add_requested) as added:
        qtbot.mouseClick(inbox.add_button, Qt.MouseButton.LeftButton)
    assert added.args == [[good]]
    assert blurred.exists()


def test_a_folder_that_drops_out_is_said_to_and_watched_again(qtbot, inbox, tmp_path):
    (tmp_path / "camera").rename(tmp_path / "away")
    qtbot.waitUntil(inbox.trouble.isVisible)
    (tmp_path / "away").rename(tmp_path / "camera")
    take(qtbot, inbox, tmp_path / "camera/a.png")
    assert not inbox.trouble.isVisible()
