import pytest
from PySide6.QtCore import QSettings


@pytest.fixture(autouse=True, scope="session")
def qt_settings(tmp_path_factory):
    """Keeps Qt's file dialogs from writing to the user's own settings, where they are a file."""
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)


@pytest.fixture(autouse=True)
def cases_open_at_once(monkeypatch):
    """However slow the machine, a case that is chosen is open before the next event."""
    monkeypatch.setattr("xcyt.app.desktop.workspace.MOMENT_S", 60)
