from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from xcyt.case import Details
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.laboratory import profiles


@pytest.fixture
def pictures(user, tmp_path):
    """Two that have no scale, and a profile that was last used."""
    profiles.create(user.workspace.archive, Profile(name="Bench 40×", um_per_px=0.31))
    user.workspace.archive.set_setting("last_profile", "Bench 40×")
    paths = [tmp_path / "first.png", tmp_path / "second.png"]
    for path, colour in zip(paths, ("plum", "thistle"), strict=True):
        Image.new("RGB", (200, 200), colour).save(path)
    return paths


@pytest.mark.parametrize(("repeats", "whole"), [(1, True), (9, False)])
def test_a_name_is_shown_whole_or_is_seen_to_be_cut(bare, repeats, whole):
    name = "Zoë O’Brien-Featherstonehaugh" * repeats
    bare.workspace.apply("Edit", replace(bare.workspace.case, details=Details(patient_name=name)))
    bare.wait()
    shown = bare.window.header.name.shown_text()
    assert (shown == name, shown.endswith("…")) == (whole, not whole)


def test_neither_the_wheel_nor_a_pan_changes_the_profile(user, pictures):
    user.open(pictures[0])
    box = user.window.laboratory.controls.box
    user.press("Ctrl+Shift+L")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(box.view(), key)
    user.wait()
    assert user.window.focusWidget() is user.window.canvas
    at, plain = QPointF(5, 5), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    turn = QWheelEvent(
        at, at, QPoint(), QPoint(0, -120), *plain, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(box, turn)
    user.wait()
    assert user.workspace.case.profile.name == "Bench 40×"


def test_a_profile_is_not_offered_if_another_field_contradicts_it(user, pictures):
    user.open(*pictures)
    assert user.window.laboratory.offer.isVisible()
    first, second = user.workspace.case.fields
    scaled = replace(second, field=replace(second.field, um_per_px=1.0, scale_source="the file"))
    user.workspace.apply("Set scale", user.workspace.case.with_outlined(scaled))
    user.workspace.show(first.id)
    assert not user.window.laboratory.offer.isVisible()
