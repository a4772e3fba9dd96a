import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QRadioButton

from tools.build.archive_fixture import FIXTURES
from xcyt.archive.store import Archive


@pytest.fixture
def archive(home):
    """It holds a draft named =1+1, and a malignant case of patient TEST-1 signed twice."""
    with Archive(shutil.copytree(FIXTURES / "1" / "home", home)) as opened:
        yield opened


@pytest.fixture
def signed(archive):
    return archive.load(archive.search("TEST-1")[0]).case


@pytest.fixture
def draft(archive):
    return archive.load(archive.search("=1+1")[0]).case


@pytest.fixture
def shown(qtbot):
    def show(widget):
        qtbot.addWidget(widget)
        with qtbot.waitActive(widget):
            widget.show()
            widget.activateWindow()
        return widget

    return show


@pytest.fixture
def press(qtbot):
    def pressed(*buttons: QAbstractButton):
        for button in buttons:
            if isinstance(button, QCheckBox | QRadioButton):
                qtbot.keyClick(button, Qt.Key.Key_Space)
            else:
                qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return pressed
