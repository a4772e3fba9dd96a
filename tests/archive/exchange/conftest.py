from dataclasses import replace

import hl7
import pytest

from tools.testing.measured_cases import case_of, fitting_profile, nuclei_like
from tools.testing.orders import order
from xcyt.archive.exchange.folders import Folders, save_folders
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.workflows.exchange import hl7 as syntax
from xcyt.workflows.exchange.delivery import deliver
from xcyt.workflows.exchange.inbox import receive


@pytest.fixture
def arrive(archive):
    """Takes messages, and returns each order's outcome and then each cause of setting one aside."""

    def take(*messages):
        received = receive(archive, syntax.messages("".join(messages).encode()), "in.hl7")
        return [each.outcome for each in received.taken] + [e.cause for e in received.set_aside]

    return take


@pytest.fixture
def ordered(archive, arrive, random):
    """The case of a new order, with a picture added."""

    def make(accession="C24-1", **fields):
        assert arrive(order(accession, **fields)) == ["new draft"]
        before = archive.load(archive.search(accession)[0]).case
        measured = case_of(nuclei_like(diagnostic_cohort().statistics[0], 20, random))
        after = replace(before, fields=measured.fields, profile=fitting_profile(measured))
        archive.save(before, after)
        return after

    return make


@pytest.fixture
def results(archive, tmp_path):
    """The results folder, with sending switched on."""
    (folder := tmp_path / "results").mkdir()
    save_folders(archive.home, archive.database, Folders(results=folder), sending=True)
    return folder


@pytest.fixture
def draw():
    """Stands in for the page, which has tests of its own."""
    return lambda report: f"%PDF {report.stamp} {len(report.addenda)}".encode()


@pytest.fixture
def engine(archive, results, draw):
    """Delivers, then takes the files away as an engine does, and parses them with python-hl7."""

    def collect():
        assert not deliver(archive, draw).held
        files = sorted(results.iterdir())
        messages = [hl7.parse(each.read_bytes()) for each in files]
        for each in files:
            each.unlink()
        return messages

    return collect
