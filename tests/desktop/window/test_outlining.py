import numpy as np
import pytest
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from xcyt.nuclei.nucleus import Exclusion

SHIFT = Qt.KeyboardModifier.ShiftModifier


def roughened(outline):
    centre = outline.mean(axis=0)
    return centre + 1.12 * (outline - centre) + (1.5, -1)


def iou(one, other):
    one, other = shapely.Polygon(one), shapely.Polygon(other)
    return (one & other).area / (one | other).area


def nuclei(user):
    return user.workspace.shown.nuclei


def test_a_rough_stroke_converges_on_the_nucleus(bare, truth):
    bare.drag(roughened(truth[0]))
    (nucleus,) = nuclei(bare)
    assert iou(roughened(truth[0]), truth[0]) < 0.82 < 0.9 < iou(nucleus.outline, truth[0])
    assert nucleus.counts


def test_an_outline_can_be_kept_as_drawn_and_fitted_again(bare, truth):
    bare.drag(roughened(truth[0]))
    bare.press("K")
    assert iou(nuclei(bare)[0].outline, roughened(truth[0])) > 0.99
    bare.click(truth[0].mean(axis=0))
    bare.press("E")
    assert iou(nuclei(bare)[0].outline, truth[0]) > 0.9


def test_drawing_round_a_nucleus_again_replaces_its_outline(bare, truth):
    bare.drag(roughened(truth[0]))
    bare.drag(roughened(truth[1]))
    first, second = nuclei(bare)
    bare.drag(truth[0])
    assert [each.id for each in nuclei(bare)] == [first.id, second.id]
    assert nuclei(bare)[0] is not first


def test_dragging_a_boundary_moves_that_part_only(bare, truth):
    bare.drag(truth[0])
    before = nuclei(bare)[0].outline
    centre, edge = before.mean(axis=0), before[0]
    target = edge + 8 * (edge - centre) / np.hypot(*(edge - centre))
    bare.click(centre)
    bare.drag([edge, (edge + target) / 2, target])
    (nucleus,) = nuclei(bare)
    boundary = shapely.LinearRing(nucleus.outline)
    assert boundary.distance(shapely.Point(target)) < 1
    assert boundary.distance(shapely.Point(before[len(before) // 2])) < 0.1


def test_a_scribble_adds_nothing_and_says_what_to_do(bare):
    bare.drag([(100, 100), (130, 100), (160, 100)])
    assert nuclei(bare) == ()
    assert "all the way round" in bare.window.status.words.text()


def test_escape_abandons_a_stroke(bare, truth):
    let_go = bare.hold(truth[0])
    bare.press("Esc")
    let_go()
    assert nuclei(bare) == ()


def test_a_nucleus_cut_by_the_edge_is_greyed_and_stays_so(bare):
    bare.press("Shift+K")
    bare.drag([(-5, 100), (20, 100), (20, 130), (-5, 130)])
    bare.click((10, 115))
    bare.press("X")
    assert [each.excluded for each in nuclei(bare)] == [Exclusion.CUT]


def test_one_key_leaves_a_nucleus_out_and_one_click_brings_it_in(outlined, truth):
    counted, centre = outlined.workspace.assessment.nuclei, truth[0].mean(axis=0)
    outlined.click(centre)
    outlined.press("X")
    assert outlined.workspace.assessment.nuclei == counted - 1
    outlined.click(centre)
    assert outlined.workspace.assessment.nuclei == counted


def test_every_edit_is_undone_and_redone(outlined, truth):
    workspace = outlined.workspace
    cases = [workspace.case]
    for key, outline in (("Del", truth[0]), ("X", truth[1]), ("E", truth[2])):
        outlined.click(outline.mean(axis=0))
        outlined.press(key)
        cases.append(workspace.case)
    for edit in (lambda: outlined.press("Ctrl+R"), outlined.window.cases.remove_field):
        edit()
        cases.append(workspace.case)
    assert len(set(cases)) == 6
    for case in cases[-2::-1]:
        outlined.press("Ctrl+Z")
        assert workspace.case is case
    assert len(workspace.archive.load(case.id).case.fields[0].nuclei) == len(case.fields[0].nuclei)
    for case in cases[1:]:
        outlined.press("Ctrl+Y")
        assert workspace.case is case


def test_changing_an_outline_takes_back_the_review(outlined, truth):
    outlined.press("Ctrl+R")
    assert outlined.window.gallery.reviewed.isChecked()
    outlined.drag(truth[0])
    assert not outlined.window.gallery.reviewed.isChecked()


def test_split_and_merge(bare, truth):
    bare.drag(truth[0])
    whole = nuclei(bare)[0].outline
    (x, y), reach = whole.mean(axis=0), np.ptp(whole[:, 1])
    bare.press("S")
    bare.drag([(x, y - reach), (x, y), (x, y + reach)])
    assert len(nuclei(bare)) == 2
    bare.press("O")
    bare.drag([whole.min(axis=0) - 5, whole.max(axis=0) + 5], keys=SHIFT)
    bare.press("M")
    (merged,) = nuclei(bare)
    assert iou(merged.outline, whole) > 0.85


def test_the_gallery_is_sorted_and_shares_the_selection(outlined, truth):
    gallery = outlined.window.gallery
    gallery.order.setCurrentText("By texture")
    textures = [each.features["texture"] for each in gallery.nuclei if each.counts]
    assert textures == sorted(textures, reverse=True)
    third = gallery.strip.visualRect(gallery.strip.model().index(2)).center()
    QTest.mouseClick(gallery.strip.viewport(), Qt.MouseButton.LeftButton, pos=third)
    assert outlined.workspace.selected_nuclei == [gallery.nuclei[2]]
    outlined.press("N")
    assert outlined.workspace.selected_nuclei == [gallery.nuclei[3]]
    outlined.click(truth[0].mean(axis=0))
    (row,) = gallery.strip.selectedIndexes()
    assert iou(gallery.nuclei[row.row()].outline, truth[0]) > 0.99


def test_outlines_land_where_they_are_drawn_after_zooming_and_panning(bare, truth):
    canvas, at = bare.window.canvas, QPointF(300, 200)
    under, zoom = canvas.under(at), canvas.camera.zoom
    bare.wheel(at, 3)
    assert canvas.under(at) == pytest.approx(under)
    assert canvas.camera.zoom > 1.9 * zoom
    centre = canvas.camera.centre
    bare.drag([(300, 300), (320, 310)], button=Qt.MouseButton.MiddleButton)
    QTest.keyPress(canvas, Qt.Key.Key_Space)
    bare.drag([(300, 300), (320, 310)])
    QTest.keyRelease(canvas, Qt.Key.Key_Space)
    assert canvas.camera.centre == pytest.approx((centre[0] - 40, centre[1] - 20))
    bare.drag(truth[0])
    (nucleus,) = nuclei(bare)
    assert iou(nucleus.outline, truth[0]) > 0.9


def test_redrawing_only_what_changed_matches_drawing_afresh(outlined, truth, monkeypatch):
    monkeypatch.setattr("xcyt.app.desktop.canvas.layer._FRAME_S", 60)
    canvas = outlined.window.canvas
    original = canvas.grab().toImage()
    for key, outline in (("Del", truth[0]), ("X", truth[1])):
        outlined.click(outline.mean(axis=0))
        canvas.grab()
        outlined.press(key)
        canvas.grab()
    patched = canvas.grab().toImage()
    outlined.press("F")
    assert canvas.grab().toImage() != patched
    outlined.press("F")
    patched, afresh, original = (
        np.array(image.constBits(), dtype=int)
        for image in (patched, canvas.grab().toImage(), original)
    )
    assert np.count_nonzero(abs(patched - afresh) > 32) == 0
    assert np.count_nonzero(abs(patched - original) > 32) > 200
