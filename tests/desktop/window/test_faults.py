import pytest

from xcyt.app import qt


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
