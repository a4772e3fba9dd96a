import pytest

from tools.testing.clinician import at_the_window
from xcyt.app import qt
from xcyt.errors import XcytError


def test_an_unexpected_error_shows_a_dialog_and_leaves_the_work_intact(
    outlined, message, truth, monkeypatch
):
    def fail(*_):
        raise KeyError("Zoë Example")

    case = outlined.workspace.case
    outlined.click(truth[0].mean(axis=0))
    monkeypatch.setattr("xcyt.nuclei.snake.refine", fail)
    outlined.press("E")
    text = message()
    assert "unexpected error" in text
    assert "KeyError" in text
    assert "Zoë" not in text
    assert outlined.workspace.case is case


def test_an_edit_that_cannot_be_stored_is_not_shown_as_made(outlined, message, monkeypatch):
    def full(*_):
        raise XcytError("the disk is full")

    monkeypatch.setattr(outlined.workspace.archive, "save", full)
    outlined.window.gallery.reviewed.click()
    assert "the disk is full" in message()
    assert not outlined.window.gallery.reviewed.isChecked()


def test_a_second_window_never_overwrites_the_first(outlined, message, truth):
    count = len(outlined.workspace.shown.nuclei)
    with at_the_window() as other:
        other.workspace.open(outlined.workspace.case.id)
        other.click(truth[0].mean(axis=0))
        other.press("Del")
    outlined.drag(truth[1])
    assert "window" in message()
    assert len(outlined.workspace.shown.nuclei) == count - 1


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_missing_system_library_is_named_with_its_package(monkeypatch, cli):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(qt, "_loads", lambda name: name != "libxcb-cursor.so.0")
    run = cli()
    assert run.code == 2
    assert "sudo apt install libxcb-cursor0`" in run.err
    monkeypatch.delenv("DISPLAY")
    assert "no display" in cli().err
