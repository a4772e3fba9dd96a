"""A laboratory that starts with no profile and no old cases."""

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from tests.workflows.laboratory.photographs import picture
from tools.testing.specimens import specimens
from xcyt.app.desktop.dialogs.cases.follow_up import FollowUpDialog
from xcyt.app.desktop.dialogs.laboratory.scale import ScaleDialog
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.analyze import detect
from xcyt.workflows.laboratory import profiles

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def pictures(user, tmp_path):
    user.window.detection.automatic = True
    paths = [tmp_path / "first.png", tmp_path / "second.png"]
    for number, path in enumerate(paths):
        Image.fromarray(picture("benign", number)).save(path)
    return paths


def test_red_cells_give_approximate_sizes_and_the_scale_is_offered_again(user, pictures):
    def mark_red_cells(dialog):
        dialog.red_cells.click()
        assert dialog.ruler.camera.zoom > 2 * dialog.ruler.camera.fitting_zoom
        for cell in range(3):
            QTest.mouseClick(dialog.proceed, LEFT)
            assert "at least 3 red cells" in dialog.fault.text()
            ends = ((x, 60 + 50 * cell) for x in (100, 100 + 7.5 / 0.45))
            start, end = (QPoint(*map(round, dialog.ruler.camera.to_view(at))) for at in ends)
            QTest.mousePress(dialog.ruler, LEFT, pos=start)
            QTest.mouseRelease(dialog.ruler, LEFT, pos=end)
        assert "approximate" in dialog.origin.text()
        assert not dialog.fault.isVisible()
        QTest.mouseClick(dialog.proceed, LEFT)

    user.open(pictures[0])
    result, offer = user.window.result, user.window.laboratory.offer
    assert (result.sizes.isVisible(), offer.isVisible()) == (False, False)
    with user.answering(ScaleDialog, mark_red_cells):
        user.press("Ctrl+L")
    user.wait()
    assert user.workspace.assessment.sizes.mean_um == pytest.approx(
        2 * specimens("benign", 1, seed=3)[0][0].radius_um, rel=0.15
    )
    assert "Mean diameter: about" in result.sizes.text()
    assert not result.chart.isVisible()
    user.press("Ctrl+5")
    assert result.sizes.isVisible()
    assert result.sizes.text().startswith("Mean diameter")
    user.press("Ctrl+2")
    table = user.window.tabs.currentWidget().widget().chart.chart().axes[0]
    cells = [each.get_text() for each in table.texts]
    radius_um = float(cells[cells.index("Radius, µm") + 1])
    assert 2 * radius_um == pytest.approx(user.workspace.assessment.sizes.mean_um, rel=0.05)

    user.open(pictures[1], join=True)
    user.press("[")  # Back to the field that has a scale.
    assert "about 0.4" in offer.words.text()
    assert "Was second.png taken" in offer.words.text()
    assert user.workspace.assessment.sizes is None
    QTest.mouseClick(offer.use, LEFT)
    user.wait()
    assert user.workspace.assessment.sizes.approximate
    assert not offer.isVisible()


@pytest.mark.parametrize("joins", [True, False])
def test_a_confirmed_case_joins_its_profile_and_the_next_shows_how_far_it_has_to_go(
    user, pictures, joins
):
    def confirm(dialog):
        QTest.keyClicks(dialog.diagnosis, "B")
        if not joins:
            dialog.reference.click()
        QTest.mouseClick(dialog.proceed, LEFT)

    profiles.create(user.workspace.archive, Profile(name="Room 2"))
    user.open(pictures[0])
    user.choose_profile("Room 2")
    with user.answering(FollowUpDialog, confirm):
        user.window.commands["case.follow_up"].trigger()
    user.wait()
    user.open(pictures[1])
    user.choose_profile("Room 2")
    assert f"has {int(joins)} benign and 0 malignant" in user.window.result.reason.text()


def test_one_field_can_take_another_stains_profile(user, pictures):
    for name in ("Giemsa", "Pap"):
        profiles.create(user.workspace.archive, Profile(name=name, stain=name))
    user.open(*pictures)
    user.choose_profile("Pap")
    user.window.commands["laboratory.field_profile"].trigger()
    menu = user.window.laboratory.controls.findChild(QMenu)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[1]).center())
    user.wait()
    assert sorted(each.profile for each in user.workspace.assessment.fields) == ["Giemsa", "Pap"]
    assert user.window.laboratory.controls.box.currentText() == "Giemsa"


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_profile_finds_unreviewed_nuclei_again_at_its_scale(
    user, pictures, reviewed, monkeypatch
):
    def fewer_at_a_scale(field):
        return detect(field)[: 9 if field.um_per_px else None]

    monkeypatch.setattr("xcyt.workflows.analyze.detect", fewer_at_a_scale)
    profiles.create(user.workspace.archive, Profile(name="Room 2", um_per_px=0.45))
    user.open(pictures[0])
    found = len(user.workspace.shown.nuclei)
    assert found > 9
    user.workspace.review(reviewed)
    user.choose_profile("Room 2")
    assert len(user.workspace.shown.nuclei) == (found if reviewed else 9)


def test_a_refusal_in_a_dialog_begins_with_a_capital(user, pictures):
    def mistype(dialog):
        dialog.focusWidget().insert("21")
        dialog.proceed.click()
        assert dialog.fault.text().startswith("A scale of 21")

    user.open(pictures[0])
    with user.answering(ScaleDialog, mistype):
        user.press("Ctrl+L")
