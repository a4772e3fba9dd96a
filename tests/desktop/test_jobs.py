import threading

from PySide6.QtCore import QObject
from shiboken6 import delete

from tools.testing.clinician import until
from xcyt.app.desktop.jobs import Jobs


def test_work_that_outlives_its_owner_ends_quietly(qtbot):
    results, finished = [], threading.Semaphore(0)

    def work(_):
        finished.release()
        return "late"

    for _ in range(300):
        owner = QObject()
        Jobs(owner).start(work, results.append)
        finished.acquire()
        delete(owner)
    survivor = Jobs()
    survivor.start(lambda _: "in time", results.append)
    until(lambda: not survivor.busy)
    assert results == ["in time"]
