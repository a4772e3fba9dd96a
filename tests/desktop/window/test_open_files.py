import shutil
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from tools.testing.clinician import pressing
from xcyt.nuclei.nucleus import Source


@pytest.fixture
def picture(tmp_path, samples):
    """A picture of unknown scale, as a camera would save it."""
    path = tmp_path / "Zoë 李.JPG"
    Image.open(samples / "benign.png").save(path, "JPEG", quality=95)
    return path


@pytest.fixture
def another(tmp_path, samples):
    Image.open(samples / "borderline.png").save(tmp_path / "another.jpg")
    return tmp_path / "another.jpg"


def test_the_first_start_opens_a_sample_and_the_next_opens_the_last_case(user, picture):
    user.window.resume()
    user.wait()
    assert user.workspace.case.synthetic
    user.open(picture)
    last = user.workspace.case.id
    user.workspace.start()
    user.window.resume()
    user.wait()
    assert user.workspace.case.id == last


def test_a_picture_opens_from_the_dialog_with_no_form_first(user, picture):
    def choose(dialog):
        dialog.findChild(QLineEdit).setText(str(picture))
        dialog.accept()

    with user.answering(QFileDialog, choose):
        user.press("Ctrl+O")
    assert user.workspace.shown.field.name == picture.name
    assert user.window.centre.currentWidget() is user.window.canvas


def test_an_unknown_scale_gets_measurements_and_a_reason(user, picture, samples):
    user.drop(picture)
    user.drop(samples / "benign.geojson")
    result = user.window.result
    assert (result.call.text(), result.probability.text()) == ("No probability", "")
    assert "scale" in result.reason.text()
    assert user.workspace.assessment.statistics["mean_radius"] > 0


def test_importing_outlines_twice_counts_no_nucleus_twice(outlined, samples):
    count = outlined.workspace.assessment.nuclei
    outlined.drop(samples / "malignant.geojson")
    assert outlined.workspace.assessment.nuclei == count


def test_outlines_imported_on_a_second_photograph_count_no_nucleus_twice(user, samples, tmp_path):
    smear = Image.open(samples / "malignant.png").convert("RGB")
    smear.save(tmp_path / "first.bmp")
    smear.save(tmp_path / "second.jpg", quality=90)
    user.drop(tmp_path / "first.bmp")
    user.drop(samples / "malignant.geojson")
    count = user.workspace.assessment.nuclei
    with user.answering(QMessageBox, pressing("Add")):
        user.drop(tmp_path / "second.jpg")
    user.drop(samples / "malignant.geojson")
    assert any(each.source is Source.IMPORTED for each in user.workspace.case.fields[1].nuclei)
    assert user.workspace.assessment.nuclei == pytest.approx(count, abs=1)


@pytest.mark.parametrize(("answer", "fields"), [("Add", 2), ("new", 1)])
def test_a_dropped_picture_joins_a_case_only_when_asked(user, picture, another, answer, fields):
    user.drop(picture)
    first = user.workspace.case.id
    with user.answering(QMessageBox, pressing(answer)):
        user.drop(another)
    assert len(user.workspace.case.fields) == fields
    assert (user.workspace.case.id == first) == (answer == "Add")
    assert user.window.fields.list.count() == fields


def test_a_pasted_picture_has_the_pixels_of_its_file(user, samples):
    QApplication.clipboard().setImage(QImage(samples / "benign.png"))
    user.window.commands["file.paste"].trigger()
    user.wait()
    QApplication.clipboard().clear()
    pixels = user.workspace.shown.field.pixels
    assert pixels.tobytes() == Image.open(samples / "benign.png").convert("RGB").tobytes()


@pytest.mark.parametrize("name", ["cut.png", "cut.tif", "cut.svs", "cut.geojson", "cut.xcytcase"])
def test_an_unreadable_file_gets_one_line_and_the_work_is_untouched(
    outlined, message, tmp_path, samples, name
):
    (tmp_path / name).write_bytes((samples / "benign.png").read_bytes()[:900])
    case = outlined.workspace.case
    outlined.drop(tmp_path / name)
    while QApplication.activeModalWidget() and not isinstance(
        QApplication.activeModalWidget(), QMessageBox
    ):
        outlined.wait()
    text = message().strip()
    assert name in text
    assert "\n" not in text
    assert outlined.workspace.case is case
    assert outlined.workspace.archive.search() == [case.id]


def test_one_bad_file_does_not_hold_back_the_others(user, message, picture, tmp_path):
    (tmp_path / "empty.png").touch()
    user.open(picture, tmp_path / "empty.png")
    assert "empty.png" in message()
    assert len(user.workspace.case.fields) == 1


def test_a_field_still_being_read_goes_to_its_own_case(user, picture, another):
    workspace = user.workspace
    user.open(picture)
    other = workspace.case.id
    user.open(picture)
    own = workspace.case.id
    user.window.files.open([another], join=True)
    workspace.open(other)
    user.wait()
    assert (workspace.case.id, len(workspace.case.fields)) == (other, 1)
    assert len(workspace.archive.load(own).case.fields) == 2


@pytest.mark.parametrize("command", ["file.open", "archive.back_up", "camera.watch"])
def test_no_folder_is_noted_in_qts_settings(user, tmp_path, command):
    """On Windows these settings are the registry."""
    folder = tmp_path / "Patient Zoe" / "left"
    folder.mkdir(parents=True)
    QSettings(QSettings.Scope.UserScope, "QtProject").remove("FileDialog/lastVisited")

    def visit(dialog):
        for each in (folder.parent, folder):
            dialog.setDirectory(str(each))

    with user.answering(QFileDialog, visit):
        user.window.commands[command].trigger()
    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    assert settings.contains("FileDialog/lastVisited")
    assert not [key for key in settings.allKeys() if "Zoe" in str(settings.value(key))]

    def reopened(dialog):
        assert Path(dialog.directory().absolutePath()) == folder

    with user.answering(QFileDialog, reopened):
        user.window.commands[command].trigger()


def test_one_picture_cannot_be_two_fields_of_a_case(user, picture, message):
    user.open(picture)
    user.open(Path(shutil.copy(picture, picture.with_name("copy.jpg"))), join=True)
    assert "copy.jpg is the same picture" in message()
    assert len(user.workspace.case.fields) == 1


def test_each_file_of_a_dropped_folder_is_opened_or_named(user, message, samples, tmp_path):
    (folder := tmp_path / "case").mkdir()
    one, two = (Image.open(samples / f"{name}.png") for name in ("benign", "borderline"))
    one.save(folder / "scenes.tif", save_all=True, append_images=[two])
    (folder / "notes.txt").write_text("left breast")
    (folder / "IMG_7.DNG").write_bytes(bytes(500))
    user.drop(folder)
    said = message()
    assert ("notes.txt (not a picture)" in said, "IMG_7.DNG: it is not" in said) == (True, True)
    names = [outlined.field.name for outlined in user.workspace.case.fields]
    assert names == ["scenes.tif, scene 1 of 2", "scenes.tif, scene 2 of 2"]
