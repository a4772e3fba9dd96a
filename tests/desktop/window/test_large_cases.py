"""Work that takes long on a large case is done in the background, and what happens meanwhile."""

import threading

from xcyt.app.desktop.controllers import detection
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
