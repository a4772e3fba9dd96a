import shutil
from itertools import count

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMainWindow

from tests.samples import SAMPLES
from tools.testing.clinician import until
from xcyt.app.desktop.commands import Commands
from xcyt.app.desktop.panels.camera_folder import CameraFolderPanel
from xcyt.case import Case, Details, OutlinedField
from xcyt.imaging.reader import read_field

SAMPLE = SAMPLES / "benign.png"
ANGLES = count(1)


@pytest.fixture
def panel(qtbot, archive, tmp_path, monkeypatch):
    monkeypatch.setattr("xcyt.imaging.camera_folder._STILL_S", 0)
    monkeypatch.setattr("xcyt.app.desktop.panels.camera_folder.POLL_MS", 10)
    (tmp_path / "camera").mkdir()
    shutil.copy(SAMPLE, tmp_path / "camera/last patient.png")
    window = QMainWindow()
    qtbot.addWidget(window)
    panel = CameraFolderPanel(archive, Commands(window))
    window.setCentralWidget(panel)
    window.addAction(panel.add_action)
    with qtbot.waitActive(window):
        window.show()
    panel.watch(tmp_path / "camera")
    until(lambda: "Waiting for pictures in “camera”" in panel.status.text())
    yield panel
    panel.stop()


def take(panel, path):
    before = panel.pictures.count()
    Image.open(SAMPLE).rotate(next(ANGLES)).save(path, pnginfo=None)
    until(lambda: panel.pictures.count() == before + 1)
    return path


def test_one_key_adds_new_pictures_once_to_the_case_that_is_named(qtbot, panel, tmp_path):
    panel.set_case("<b>Ann</b>")
    paths = [take(panel, tmp_path / "camera" / name) for name in ("b.png", "a.png")]
    assert panel.status.text() == "For the open case:\n<b>Ann</b>"
    assert panel.status.textFormat() == Qt.TextFormat.PlainText
    with qtbot.waitSignal(panel.add_requested) as added:
        qtbot.keyClick(panel.window(), Qt.Key.Key_F9)
    assert added.args == [paths]

    take(panel, tmp_path / "camera/c.png")
    assert [panel.pictures.count(), panel.pictures.item(0).text()] == [1, "c.png"]


def test_pictures_wait_while_no_case_can_take_them(qtbot, panel, tmp_path):
    take(panel, tmp_path / "camera/a.png")
    with qtbot.assertNotEmitted(panel.add_requested):
        qtbot.keyClick(panel.window(), Qt.Key.Key_F9)
    assert panel.pictures.count() == 1


def test_a_picture_can_be_passed_over_and_its_file_stays(qtbot, panel, tmp_path):
    panel.set_case("Ann")
    blurred, good = (take(panel, tmp_path / "camera" / name) for name in ("a.png", "b.png"))
    panel.pictures.setFocus()
    panel.pictures.setCurrentRow(0)
    qtbot.keyClick(panel.pictures, Qt.Key.Key_Delete)
    with qtbot.waitSignal(panel.add_requested) as added:
        qtbot.mouseClick(panel.add_button, Qt.MouseButton.LeftButton)
    assert added.args == [[good]]
    assert blurred.exists()


def test_a_folder_that_drops_out_is_said_to_and_watched_again(panel, tmp_path):
    (tmp_path / "camera").rename(tmp_path / "away")
    until(panel.trouble.isVisible)
    (tmp_path / "away").rename(tmp_path / "camera")
    take(panel, tmp_path / "camera/a.png")
    assert not panel.trouble.isVisible()


def test_a_used_picture_is_known_by_its_pixels(panel, archive, tmp_path):
    panel.set_case("The next patient")
    used = tmp_path / "used.png"
    Image.open(SAMPLE).rotate(180).save(used)
    field = OutlinedField(field=read_field(used))
    archive.save(None, Case(fields=(field,), details=Details(patient_name="Earlier")))
    Image.open(used).save(tmp_path / "camera/saved again.bmp")
    until(lambda: "already in the case “Earlier”" in panel.trouble.text())
    assert not panel.pictures.count()


def test_renaming_offers_no_picture_twice(qtbot, panel, tmp_path):
    camera = tmp_path / "camera"
    panel.set_case("Ann")
    added = take(panel, camera / "a.png")
    qtbot.keyClick(panel.window(), Qt.Key.Key_F9)
    (camera / "done").mkdir()
    added.rename(camera / "done/Ann.png")
    (camera / "last patient.png").rename(camera / "done/last.png")
    until(lambda: "last.png is not new" in panel.trouble.text())
    new = take(panel, camera / "b.png")
    shutil.copy(new, camera / "b copy.png")
    take(panel, camera / "c.png")
    with qtbot.waitSignal(panel.add_requested) as requested:
        qtbot.keyClick(panel.window(), Qt.Key.Key_F9)
    assert [path.name[0] for path in requested.args[0]] == ["b", "c"]
