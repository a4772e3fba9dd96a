from contextlib import ExitStack
from itertools import count

import numpy as np
import pytest
from sqlalchemy import select

from tools.testing.random_cases import random_case
from xcyt.archive.database import tables
from xcyt.archive.store import Archive
from xcyt.case import Category


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        local = metafunc.definition.get_closest_marker("sqlite_only")
        metafunc.parametrize(
            "database", ["sqlite", "postgresql"][: 1 if local else 2], indirect=True
        )


@pytest.fixture
def database(request, monkeypatch):
    """Makes `Archive()` open each kind of database in turn."""
    if request.param == "postgresql":
        monkeypatch.setenv("XCYT_DATABASE", request.getfixturevalue("server").address())


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def archive(database):
    with Archive() as opened:
        yield opened


@pytest.fixture
def login(server):
    """Opens the server's archive under a login."""
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(Archive(address=server.address(name)))


@pytest.fixture
def draft(archive, random):
    """Stores a new case with these details, and a patient of its own unless they name one."""
    numbers = count()

    def store(nuclei=12, **details):
        case = random_case(random, nuclei, **{"patient_id": f"N{next(numbers)}"} | details)
        archive.save(None, case)
        return case

    return store


@pytest.fixture
def sign(archive):
    def signed(case, category=Category.BENIGN):
        model = archive.load(case.id).model
        return archive.sign(case, category=category, signer="Tester", model=model)

    return signed


@pytest.fixture
def traces(archive, home):
    """Those of some texts that are in any file's name or content, or in any row of a server."""

    def found(*texts):
        held = [
            path.name.encode() + path.read_bytes() for path in home.rglob("*") if path.is_file()
        ]
        with archive.database.reading() as db:
            for table in tables.metadata.sorted_tables * archive.shared:
                values = [value for row in db.run(select(table)) for value in row]
                held += [v if isinstance(v, bytes) else str(v).encode() for v in values]
        return [text for text in texts if any(text.encode() in data for data in held)]

    return found
