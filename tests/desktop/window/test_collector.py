import gc
import threading
import weakref

from tools.testing.clinician import at_the_window, until


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_workers_garbage_is_collected_on_the_windows_thread(user):
    freed_on = []

    def litter(_):
        weakref.finalize(Cycle(), lambda: freed_on.append(threading.current_thread()))
        for _ in range(50_000):
            Cycle()

    user.workspace.jobs.start(litter)
    until(lambda: freed_on)
    assert freed_on == [threading.main_thread()]


def test_python_collects_by_itself_once_the_window_has_stopped(qtbot):
    with at_the_window():
        assert gc.get_threshold()[0] == 0
    assert gc.get_threshold()[0] > 0
