import pytest
from PySide6.QtCore import QSettings


@pytest.fixture(autouse=True, scope="session")
def qt_settings(tmp_path_factory):
    """Keeps Qt's file dialogs from writing to the user's own settings, where they are a file."""
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, folder)
