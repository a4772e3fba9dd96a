import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

import xcyt
from tests.samples import SAMPLES
from tools.testing.clinician import at_the_window, until
from xcyt.app.desktop.dialogs.exchange import ExchangeDialog
from xcyt.app.desktop.shell.errors import ErrorDialog


@pytest.fixture
def user(qtbot):
    """A clinician at the window, with automatic detection off."""
    with at_the_window() as clinician:
        clinician.window.detection.automatic = False
        yield clinician


@pytest.fixture
def samples():
    return SAMPLES


@pytest.fixture(scope="session")
def truth():
    """The malignant sample's true outlines that lie well inside it, largest first."""
    field = xcyt.open_field(SAMPLES / "malignant.png")
    outlines = [each.outline for each in xcyt.read_outlines(SAMPLES / "malignant.geojson")]
    inner = (field.width - 20, field.height - 20)
    whole = [each for each in outlines if each.min() > 20 and (each.max(axis=0) < inner).all()]
    return sorted(whole, key=lambda each: -each.std(axis=0).prod())


@pytest.fixture
def bare(user):
    """At the malignant sample, with nothing outlined."""
    user.open(SAMPLES / "malignant.png")
    return user


@pytest.fixture
def outlined(bare):
    """At the malignant sample, with its true outlines."""
    bare.drop(SAMPLES / "malignant.geojson")
    return bare


@pytest.fixture
def message(user, monkeypatch):
    """Returns and closes the message box that is showing. Errors reach it as they do in use."""
    monkeypatch.setattr("sys.excepthook", ErrorDialog())

    def read():
        user.wait()
        box = QApplication.activeModalWidget()
        assert isinstance(box, QMessageBox)
        text = f"{box.text()}\n{box.detailedText()}"
        box.accept()
        user.wait()
        return text

    return read


@pytest.fixture
def folders(user, tmp_path, monkeypatch):
    """The orders and results folders, chosen in the window."""
    monkeypatch.setattr("xcyt.workflows.exchange.inbox.QUIET_SECONDS", 0)
    orders, results = made = tmp_path / "orders", tmp_path / "results"

    def choose(dialog):
        QTest.keyClicks(dialog.orders, str(orders))
        QTest.keyClicks(dialog.results, str(results))
        dialog.proceed.click()
        assert "no such folder" in dialog.fault.text()
        orders.mkdir(), results.mkdir()
        dialog.proceed.click()

    with user.answering(ExchangeDialog, choose):
        user.window.commands["laboratory.exchange"].trigger()
    until(lambda: user.window.exchange.latest and user.window.exchange.latest.sending)
    return made
