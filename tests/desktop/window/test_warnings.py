from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from xcyt.nuclei.nucleus import CellType, Nucleus


def test_a_warning_shows_its_nuclei_field_by_field(outlined, samples):
    user, workspace = outlined, outlined.workspace
    assert not user.window.result.warned.isVisible()
    user.open(samples / "benign.png", join=True)
    user.drop(samples / "benign.geojson")
    case, inflamed = workspace.case, []
    for each in case.fields:
        typed = [replace(n, cell_type=CellType.INFLAMMATORY) for n in each.nuclei[9:]]
        case = case.with_nuclei(each.id, (*each.nuclei[:9], *typed))
        inflamed.append((each.id, {nucleus.id for nucleus in typed}))
    workspace.apply("Mark", case)
    user.press("A")
    assert "look inflammatory" in user.window.result.reason.text()

    QTest.mouseClick(user.window.result.warned, Qt.MouseButton.LeftButton)
    assert (workspace.field_id, workspace.selection) == inflamed[1]
    assert user.window.commands["view.outlines"].isChecked()
    user.press("W")
    assert (workspace.field_id, workspace.selection) == inflamed[0]
    assert "field 1 of the 2" in user.window.status.words.text()


def test_another_pictures_outlines_are_the_ones_shown(outlined):
    shown = outlined.workspace.shown
    astray = [
        Nucleus(outline=(n.outline + 45) % 2000, features=n.features) for n in shown.nuclei[:12]
    ]
    outlined.workspace.apply("Shift", outlined.workspace.case.with_nuclei(shown.id, tuple(astray)))
    assert "do not lie on nuclei" in outlined.window.result.reason.text()
    outlined.press("W")
    assert outlined.workspace.selection == {each.id for each in astray if each.counts}
