"""Work that takes long on a large case is done in the background, and what happens meanwhile."""

import threading

import pytest

from tests.desktop.window.steps import sign
from tools.testing.clinician import until
from xcyt.app.desktop.controllers import detection
from xcyt.case import Case, Category, Details
from xcyt.errors import XcytError
from xcyt.nuclei.nucleus import Source


def test_an_outline_drawn_while_detections_are_joined_to_the_field_stands(bare, truth, monkeypatch):
    started, go_on, real = threading.Event(), threading.Event(), detection.reconcile

    def slow(*arguments, **options):
        assert threading.current_thread() is not threading.main_thread()
        started.set()
        go_on.wait(30)
        return real(*arguments, **options)

    monkeypatch.setattr(detection, "reconcile", slow)
    workspace = bare.workspace
    bare.press("Ctrl+D")
    assert started.wait(30)
    bare.hold(truth[0])()
    (drawn,) = workspace.shown.nuclei
    go_on.set()
    bare.wait()
    first, *found = workspace.shown.nuclei
    assert (first, {each.source for each in found}) == (drawn, {Source.DETECTED})
    assert workspace.index.at(tuple(truth[0].mean(axis=0))) is drawn
    (stored,) = workspace.archive.load(workspace.case.id).case.fields
    assert [each.id for each in stored.nuclei] == [each.id for each in (first, *found)]


class SlowArchive:
    """Three cases, `a`, `b` and `c` down the worklist. `a` is open, and the others are slow."""

    def __init__(self, user, monkeypatch):
        self.read, self.go_on, self.error = threading.Event(), threading.Event(), None
        archive = user.workspace.archive
        self._load = archive.load
        for name in "cba":
            archive.add(Case(id=name, details=Details(patient_id=name)))
        user.window.worklist.refresh()
        user.workspace.open("a")
        self.next = user.window.commands["case.next"].shortcut().toString()
        monkeypatch.setattr(archive, "load", self.load)
        monkeypatch.setattr("xcyt.app.desktop.workspace.MOMENT_S", 0)

    def load(self, case_id):
        loaded = self._load(case_id)
        self.read.set()
        if threading.current_thread() is not threading.main_thread():
            self.go_on.wait(30)
        if self.error:
            raise self.error
        return loaded


@pytest.fixture
def slow(user, monkeypatch):
    archive = SlowArchive(user, monkeypatch)
    yield archive
    archive.go_on.set()


def test_nothing_reaches_the_last_patients_case_while_the_next_is_read(user, slow):
    workspace, window = user.workspace, user.window
    user.press(slow.next)
    assert (workspace.case.details, workspace.editable) == (Details(), False)
    enabled = [key for key, each in window.commands.actions.items() if each.isEnabled()]
    assert not {"case.sign", "case.details", "case.follow_up", "case.bin"} & {*enabled}
    assert window.worklist.view.currentIndex().row() == 1
    slow.go_on.set()
    user.wait()
    assert (workspace.case.id, workspace.editable, workspace.opening) == ("b", True, False)
    assert sorted(workspace.archive.search()) == ["a", "b", "c"]


def test_a_case_that_is_being_read_can_be_passed_by(user, slow):
    opened = []
    user.workspace.opened.connect(lambda: opened.append(user.workspace.case.id))
    user.press(slow.next)
    user.press(slow.next)
    slow.go_on.set()
    user.wait()
    assert (opened[-1], "b" in opened) == ("c", False)


def test_a_case_that_is_read_late_does_not_replace_one_begun_since(user, slow, samples):
    user.press(slow.next)
    user.window.files.open([samples / "benign.png"], join=False)
    until(lambda: user.workspace.case.fields)
    slow.go_on.set()
    user.wait()
    assert (user.workspace.shown.field.name, user.workspace.editable) == ("benign.png", True)


def test_the_earlier_case_comes_back_if_the_next_cannot_be_read(user, slow, message):
    user.workspace.set_findings("Nodes", positive_nodes=2)
    slow.error = XcytError("an image is missing")
    user.press(slow.next)
    slow.go_on.set()
    assert "image is missing" in message()
    workspace = user.workspace
    assert (workspace.case.id, workspace.editable, len(workspace.undo_steps)) == ("a", True, 1)
    assert user.window.worklist.view.currentIndex().row() == 0


def test_a_case_that_is_changed_elsewhere_while_it_is_read_is_shown_as_it_is_now(user, slow):
    user.press(slow.next)
    assert slow.read.wait(30)
    user.workspace.archive.bin("b")
    slow.go_on.set()
    user.wait()
    assert (user.workspace.case.id, user.workspace.status) == ("b", "binned")


def test_the_window_starts_without_waiting_for_the_last_case(user, slow):
    user.workspace.archive.set_setting("started", "yes")
    user.workspace.archive.set_setting("last_case", "b")
    user.window.resume()
    until(lambda: user.workspace.awaited == "b")
    slow.go_on.set()
    user.wait()
    assert (user.workspace.case.id, user.workspace.editable) == ("b", True)


def test_a_case_that_is_signed_is_shown_as_stored_without_being_read_again(user, slow):
    workspace = user.workspace
    sign(user, Category.BENIGN)
    assert not slow.read.is_set()
    assert workspace.archive.is_current(workspace.case)
    stored = workspace.archive.load("a")
    assert (workspace.status, workspace.signature) == (stored.status, stored.signature)
