import threading

import pytest

from xcyt.app.desktop.controllers import detection


@pytest.fixture
def detected(user, samples):
    user.window.detection.automatic = True
    user.open(samples / "malignant.png")
    return user


def test_a_field_is_outlined_as_it_opens_in_one_undo_step(detected):
    assert detected.window.result.call.text() == "Malignant"
    detected.press("Ctrl+Z")
    detected.wait()
    assert detected.workspace.shown.nuclei == ()


def test_finding_the_same_nuclei_again_changes_nothing(detected):
    detected.press("Ctrl+R")
    detected.workspace.reload()
    case = detected.workspace.case
    detected.press("Ctrl+D")
    detected.wait()
    assert (detected.workspace.case, case.reviewed) == (case, True)


def test_running_it_again_keeps_a_persons_edits_even_after_reopening(detected, truth):
    workspace = detected.workspace
    deleted, left_out, redrawn = (outline.mean(axis=0) for outline in truth[:3])
    for key, point in (("Del", deleted), ("X", left_out)):
        detected.click(point)
        detected.press(key)
    detected.press("Esc")
    detected.drag(truth[2])
    own = workspace.index.at(tuple(redrawn)).outline
    count = len(workspace.shown.nuclei)
    workspace.reload()
    detected.press("Ctrl+D")
    detected.wait()
    assert workspace.index.at(tuple(deleted)) is None
    assert not workspace.index.at(tuple(left_out)).counts
    assert (workspace.index.at(tuple(redrawn)).outline == own).all()
    assert len(workspace.shown.nuclei) == count


def test_a_click_outlines_a_missed_nucleus_and_not_the_background(bare, truth):
    bare.click((30, 30))
    assert bare.workspace.shown.nuclei == ()
    bare.click(truth[0].mean(axis=0))
    (nucleus,) = bare.workspace.shown.nuclei
    assert nucleus.counts
    assert nucleus.outline.mean(axis=0) == pytest.approx(truth[0].mean(axis=0), abs=3)


def test_finding_within_a_region(bare):
    bare.press("R")
    bare.drag([(400, 300), (800, 600)])
    bare.wait()
    centres = [each.outline.mean(axis=0) for each in bare.workspace.shown.nuclei]
    assert centres
    assert all(x >= 398 and y >= 298 for x, y in centres)


def test_a_late_result_never_lands_on_another_case(bare, monkeypatch, samples):
    workspace, first = bare.workspace, bare.workspace.case.id
    bare.open(samples / "benign.png")
    started, go_on, real = threading.Event(), threading.Event(), detection.detect

    def slow(field, **_):
        started.set()
        go_on.wait(30)
        return real(field)

    monkeypatch.setattr(detection, "detect", slow)
    bare.press("Ctrl+D")
    assert started.wait(30)
    workspace.open(first)
    go_on.set()
    bare.wait()
    assert workspace.case.id == first
    assert workspace.shown.nuclei == ()


def test_no_want_of_nuclei_is_announced_while_they_are_being_found(bare, monkeypatch):
    done, result = threading.Event(), bare.window.result
    monkeypatch.setattr(detection, "detect", lambda *_, **__: done.wait(30) and ())
    bare.press("Ctrl+D")
    said = result.basis.text(), result.reason.isVisible()
    done.set()
    bare.wait()
    assert said == ("Finding the nuclei…", False)
    assert "No nuclei count" in result.reason.text()
