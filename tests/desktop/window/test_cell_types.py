import pytest
from PySide6.QtCore import Qt

from xcyt.nuclei.nucleus import TYPE_COLOURS, CellType

KEYS = {
    "I": "inflammatory",
    "T": "stromal",
    "B": "myoepithelial",
    "C": "apocrine",
    "H": "histiocyte",
    "Y": "other",
    "U": "unknown",
    "D": "epithelial",
}


def at(user, outline):
    return user.workspace.index.at(tuple(outline.mean(axis=0)))


def mark(user, outline, key):
    user.click(outline.mean(axis=0))
    user.press(key)
    user.press("Esc")


def test_one_key_retypes_the_selection_and_undo_takes_it_back(outlined, truth):
    counted = outlined.workspace.assessment.nuclei
    outlined.click(truth[0].mean(axis=0))
    for key, cell_type in KEYS.items():
        outlined.press(key)
        assert at(outlined, truth[0]).cell_type == cell_type
        assert outlined.workspace.assessment.nuclei == counted - (key not in "UD")
    outlined.press("Ctrl+Z")
    assert at(outlined, truth[0]).cell_type == "unknown"


def test_a_persons_type_outlasts_a_click_reopening_and_detection(bare, truth):
    bare.press("Ctrl+D")
    bare.wait()
    mark(bare, truth[0], "C")
    bare.click(truth[0].mean(axis=0))
    bare.workspace.reload()
    bare.press("Ctrl+D")
    bare.wait()
    assert (at(bare, truth[0]).cell_type, at(bare, truth[0]).counts) == ("apocrine", False)


def test_the_gallery_counts_the_types_and_shows_one_at_a_time(outlined, truth, qtbot):
    for outline, key in zip(truth, "IIH", strict=False):
        mark(outlined, outline, key)
    gallery, every = outlined.window.gallery, len(outlined.workspace.shown.nuclei)
    shown = [button for button in gallery.types.buttons.values() if button.isVisible()]
    assert [b.text() for b in shown] == ["2 inflammatory", f"{every - 3} unknown", "1 histiocyte"]
    qtbot.mouseClick(shown[0], Qt.MouseButton.LeftButton)
    assert [nucleus.cell_type for nucleus in gallery.nuclei] == ["inflammatory"] * 2
    for left in (1, every):  # With the last of them retyped, all are shown again.
        outlined.press("N")
        outlined.press("D")
        assert len(gallery.nuclei) == left
    outlined.press("Shift+G")
    assert [nucleus.cell_type for nucleus in gallery.nuclei] == ["epithelial"] * 2


@pytest.mark.parametrize("key", ["I", "C"])
def test_a_type_is_marked_on_the_picture(outlined, truth, key):
    def pixels_of_its_colour():
        image, colour = outlined.window.canvas.grab().toImage(), TYPE_COLOURS[CellType(KEYS[key])]
        return bytes(image.constBits()).count(bytes.fromhex(colour[1:])[::-1])

    before = pixels_of_its_colour()
    mark(outlined, truth[0], key)
    assert pixels_of_its_colour() > before + 20
