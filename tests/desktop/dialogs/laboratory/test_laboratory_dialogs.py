from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from tests.workflows.laboratory.photographs import folder_of, picture
from xcyt.app.desktop.dialogs.laboratory.microscope import MicroscopeDialog
from xcyt.app.desktop.dialogs.laboratory.profiles import ProfilesDialog
from xcyt.app.desktop.dialogs.laboratory.references import ReferenceDialog
from xcyt.app.desktop.dialogs.laboratory.scale import ScaleDialog
from xcyt.app.desktop.dialogs.laboratory.setup import SetUpDialog
from xcyt.app.desktop.dialogs.printing import PrintDialog
from xcyt.app.desktop.panels.worklist import Worklist
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.case import Case, Details
from xcyt.diagnosis.profile import WISCONSIN, Profile
from xcyt.imaging.field import Field
from xcyt.workflows.analyze import analyze
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder

LEFT = Qt.MouseButton.LeftButton
PIXELS = np.full((400, 600, 3), 200, np.uint8)
PATIENCE_MS = 60_000


@pytest.fixture
def shown(qtbot):
    def show(dialog):
        qtbot.addWidget(dialog)
        with qtbot.waitExposed(dialog):
            dialog.show()
        return dialog

    return show


def drag(qtbot, ruler, start, end, modifier=Qt.KeyboardModifier.NoModifier):
    first, last = (QPoint(*map(round, ruler.camera.to_view(point))) for point in (start, end))
    qtbot.mousePress(ruler, LEFT, pos=first)
    qtbot.mouseMove(ruler, last)
    qtbot.mouseRelease(ruler, LEFT, modifier, last)


def settle(qtbot, members):
    qtbot.waitUntil(
        lambda: not members.busy and members.picture.sizeHint().width() > 200, timeout=PATIENCE_MS
    )


def test_a_files_scale_keeps_its_source_until_another_is_typed(qtbot, shown):
    field = Field(pixels=PIXELS, um_per_px=0.4990001, scale_source="the OME metadata")
    kept = shown(ScaleDialog(field))
    assert "the OME metadata" in kept.origin.text()
    qtbot.mouseClick(kept.proceed, LEFT)
    assert (kept.um_per_px, kept.source) == (0.4990001, "the OME metadata")

    typed = shown(ScaleDialog(field))
    typed.scale.selectAll()
    qtbot.keyClicks(typed.scale, "0,25")
    qtbot.keyClick(typed.scale, Qt.Key.Key_Return)
    assert (typed.result(), typed.um_per_px, typed.source) == (1, 0.25, "typed")


def test_a_drawn_line_gives_the_scale_and_either_end_can_be_moved(qtbot, shown):
    dialog = shown(ScaleDialog(Field(pixels=PIXELS)))
    drag(qtbot, dialog.ruler, (100, 200), (120, 200))
    qtbot.mouseClick(dialog.proceed, LEFT)
    assert "how long the line is" in dialog.fault.text()
    qtbot.keyClicks(dialog.length, "10")
    qtbot.mouseClick(dialog.proceed, LEFT)
    assert "at least 50 pixels" in dialog.fault.text()
    drag(qtbot, dialog.ruler, (120, 200), (500, 260), Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClicks(dialog.length, "0")
    qtbot.mouseClick(dialog.proceed, LEFT)
    assert dialog.um_per_px == pytest.approx(0.25, rel=0.01)
    assert (dialog.result(), dialog.source) == (1, "a line of 100 µm")


@pytest.mark.parametrize(
    ("text", "cause"), [("0.5", "profile wisconsin"), ("fine", "not a number")]
)
def test_a_scale_that_cannot_be_is_refused_in_place(qtbot, shown, text, cause):
    dialog = shown(ScaleDialog(Field(pixels=PIXELS), WISCONSIN))
    qtbot.keyClicks(dialog.scale, text)
    qtbot.mouseClick(dialog.proceed, LEFT)
    assert dialog.isVisible()
    assert cause in dialog.fault.text()


def test_the_set_up_goes_from_a_micrometer_to_a_checked_profile(
    qtbot, shown, archive, tmp_path, monkeypatch
):
    first = shown(MicroscopeDialog(archive))
    qtbot.mouseClick(first.proceed, LEFT)
    assert "needs a name" in first.fault.text()
    qtbot.keyClicks(first.name, "<b>Room 2</b>")
    qtbot.keyClicks(first.stain, "Diff-Quik")
    Image.fromarray(PIXELS).save(tmp_path / "micrometer.png")
    first.measure_micrometer(tmp_path / "micrometer.png")
    qtbot.waitUntil(lambda: first.findChild(ScaleDialog) is not None, timeout=PATIENCE_MS)
    scale = first.findChild(ScaleDialog)
    drag(qtbot, scale.ruler, (100, 200), (500, 200))
    qtbot.keyClicks(scale.length, "180")
    qtbot.mouseClick(scale.proceed, LEFT)
    qtbot.mouseClick(first.proceed, LEFT)
    assert first.profile.um_per_px == pytest.approx(0.45, rel=0.01)

    dialog = shown(SetUpDialog(archive, first.profile))
    assert "0 of 8 benign and 0 of 8 malignant" in dialog.members.advice.text()
    for kind, numbers in (("benign", range(4)), ("malignant", [0])):
        folder = folder_of(tmp_path / kind, kind, numbers)
        (folder / "broken.png").write_text("not a picture")
        monkeypatch.setattr(
            "xcyt.app.desktop.dialogs.laboratory.references.ask_folder", lambda *_, at=folder: at
        )
        qtbot.keyClick(dialog.members.table, Qt.Key.Key_Return)  # It must not skip the step.
        assert not dialog.onward.isEnabled()
        settle(qtbot, dialog.members)
        assert "Not used: broken.png" in dialog.members.trouble.text()
        assert dialog.members.table.topLevelItem(0).text(1) == kind.capitalize()
        qtbot.keyClick(dialog.members.table, Qt.Key.Key_Return)
    profile = archive.profiles.get("<b>Room 2</b>")
    assert (dialog.result(), profile.stain) == (1, "Diff-Quik")
    assert [each.malignant for each in profile.references] == [False] * 4 + [True]


def test_references_are_marked_removed_reviewed_and_validated(qtbot, shown, archive, tmp_path):
    assert "no profile yet" in shown(ProfilesDialog(archive)).facts.text()
    folder = folder_of(tmp_path / "benign", "benign", range(3))
    profile = add_folder(
        archive, profiles.create(archive, Profile(name="Room 2")), folder, Confirmed.BENIGN
    ).profile
    case, _ = analyze([Field(pixels=picture("benign", 3))], profile=profile)
    archive.add(case)
    assert not shown(ReferenceDialog(archive, case)).proceed.isEnabled()
    archive.set_follow_up(case.id, FollowUp(diagnosis=Confirmed.BENIGN))
    marking = shown(ReferenceDialog(archive, case))
    with qtbot.waitSignal(marking.accepted, timeout=PATIENCE_MS):
        qtbot.mouseClick(marking.proceed, LEFT)
    assert case.id in archive.profiles.get(marking.names.currentText()).case_ids

    dialog = shown(ProfilesDialog(archive))
    assert "Version 3" in dialog.facts.text()
    assert "4 of 8 benign" in dialog.members.advice.text()
    qtbot.mouseClick(dialog.remove, LEFT)
    settle(qtbot, dialog.members)
    assert "Version 4" in dialog.facts.text()
    assert "3 of 8 benign" in dialog.members.advice.text()

    qtbot.mouseClick(dialog.validation, LEFT)
    qtbot.waitUntil(lambda: dialog.findChild(PrintDialog) is not None, timeout=PATIENCE_MS)
    dialog.findChild(PrintDialog).reject()
    with qtbot.waitSignal(dialog.case_requested) as requested:
        qtbot.mouseClick(dialog.review, LEFT)
    assert requested.args[0] in archive.profiles.get("Room 2").case_ids


def test_old_pictures_used_as_references_stay_out_of_the_days_work(shown, archive, tmp_path):
    folder = folder_of(tmp_path / "old", "benign", range(3))
    profile = profiles.create(archive, Profile(name="Room 2", um_per_px=0.45))
    *old, named = add_folder(archive, profile, folder, Confirmed.BENIGN).profile.case_ids
    case = archive.load(named).case
    archive.save(case, replace(case, details=Details(patient_id="P-1")))
    archive.save(None, Case(id="today"))
    worklist = shown(Worklist(archive))
    for choice, listed in (
        ("To sign", {named, "today"}),
        ("References", set(old)),
        ("All cases", {named, "today"}),
    ):
        worklist.filter.setCurrentText(choice)
        assert set(worklist.cases.ids) == listed
    worklist.search.setText("zoe")
    assert set(worklist.cases.ids) == {*old, named}
