import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from xcyt.app.cli.main import main
from xcyt.app.qt import require_qt
from xcyt.archive.store import Archive

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
require_qt(window=False)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An archive folder of the test's own, so that none touches the user's."""
    folder = tmp_path_factory.mktemp("home") / "xcyt"
    monkeypatch.setenv("XCYT_HOME", str(folder))
    monkeypatch.delenv("XCYT_DATABASE", raising=False)
    return folder


@pytest.fixture
def archive(home):
    with Archive() as opened:
        yield opened


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL server that the tests start for themselves, on loopback."""
    from tools.testing.server import Server, server_programs

    if os.name != "posix":
        pytest.skip("the tests' own PostgreSQL server is run by POSIX signals")
    if server_programs() is None:
        pytest.skip("PostgreSQL's server is not installed")
    with Server(durable=False) as started:
        yield started


@pytest.fixture
def server(cluster):
    """That server, with a new archive in which each role has a login of the role's name."""
    cluster.new_archive()
    yield cluster
    cluster.start()
    cluster.drop_database()


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("XCYT_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("XCYT_REFERENCE_DATA does not name the folder of real images and tables")
    return Path(folder).resolve()


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `xcyt ARGUMENTS...` in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run
