"""The open case. Every edit passes through here: stored first, then assessed, then shown."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from xcyt.archive.errors import ConflictError
from xcyt.archive.signature import Signature
from xcyt.archive.store import Archive, Status
from xcyt.assessment import assess
from xcyt.assessment.model import Model
from xcyt.case import Case, OutlinedField
from xcyt.errors import XcytError
from xcyt.nuclei.nucleus import Nucleus

from .canvas.index import NucleusIndex
from .jobs import Jobs

UNDO_STEPS = 1000
Edit = Callable[[Case], Case]


@dataclass(frozen=True)
class Step:
    """The case on the far side of an edit, and the field that was in view."""

    words: str
    case: Case
    field_id: str | None


class Workspace(QObject):
    """The state that all views share. It starts with an empty case, stored at its first edit."""

    leaving = Signal()
    """Another case is about to replace this one."""
    opened = Signal()
    changed = Signal()
    """The case, its assessment or the field in view is new."""
    selected = Signal()
    refused = Signal(str)
    landed_elsewhere = Signal()
    """A slow edit has reached its own case, which is no longer the open one."""

    def __init__(self, archive: Archive, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.archive = archive
        self.jobs = Jobs(self)
        self.model = archive.models.current()
        self.undo_steps: deque[Step] = deque(maxlen=UNDO_STEPS)
        self.redo_steps: deque[Step] = deque()
        self.selection: frozenset[str] = frozenset()
        self.index = NucleusIndex()
        self.field_id: str | None = None
        self.stored = False
        self.status = Status.DRAFT
        self.signature: Signature | None = None
        self.case = Case()
        self.assessment = assess(self.case, self.model)

    @property
    def editable(self) -> bool:
        return self.status.editable

    @property
    def shown(self) -> OutlinedField | None:
        """The field in view."""
        return None if self.field_id is None else self.case.outlined(self.field_id)

    @property
    def chosen(self) -> list[Nucleus]:
        """The selected nuclei."""
        return [self.index.by_id[nucleus_id] for nucleus_id in sorted(self.selection)]

    def open(self, case_id: str) -> None:
        self.leaving.emit()
        kept = self.archive.load(case_id)
        self._enter(
            kept.case, kept.model, stored=True, status=kept.status, signature=kept.signed_as_is
        )

    def start(self) -> None:
        """Begin an empty case."""
        self.leaving.emit()
        self._enter(Case(), self.archive.models.current(), stored=False)

    def reload(self) -> None:
        """Take up what was changed in the archive: a signature, a profile, an adopted model."""
        if self.stored and self.archive.entries([self.case.id]):
            self.open(self.case.id)
        else:
            self.start()

    def apply(self, words: str, case: Case, *, show: str | None = None) -> bool:
        """Make `case` the open case as one undo step; False, with nothing changed, if refused."""
        step = Step(words, self.case, self.field_id)
        if not self._store(case):
            return False
        self.undo_steps.append(step)
        self.redo_steps.clear()
        self._take(case, show or self.field_id)
        return True

    def review(self, reviewed: bool) -> None:
        self.apply("Review outlines", replace(self.case, reviewed=reviewed))

    def start_slowly(self, fill: Edit, *, then: Callable[[], object]) -> None:
        """Make a new case in the background. The open one is left only once that has worked.

        If the user has turned to another case or a dialog meanwhile, it waits in the worklist.
        """
        leaving = self.case.id

        def work(_: object) -> Case:
            case = fill(Case())
            self.archive.save(None, case)
            return case

        def done(case: Case) -> None:
            if self.case.id == leaving and QGuiApplication.modalWindow() is None:
                self.leaving.emit()
                self._enter(case, self.archive.models.current(), stored=True)
            else:
                self.landed_elsewhere.emit()
            then()

        self.jobs.start(work, done)

    def apply_slowly(
        self, words: str, edit: Edit, *, then: Callable[[], object] = lambda: None
    ) -> None:
        """Make an edit that takes time, in the background, and show any field that it adds.

        It is worked out again if the case changes meanwhile. If another is opened, it still goes
        to the case that it was meant for.
        """
        before, was_stored = self.case, self.stored

        def work(_: object) -> Case:
            after = edit(before)
            for outlined in after.fields:
                self.archive.keep_image(outlined.field)
            return after

        def land_elsewhere(_: object) -> None:
            own = self.archive.load(before.id).case if self.archive.entries([before.id]) else None
            if own is not None or not was_stored:
                self.archive.save(own, edit(own or before))

        def done(after: Case) -> None:
            if self.case.id != before.id:
                self.jobs.start(land_elsewhere, lambda _: self._catch_up(before.id))
                return
            if self.case is not before:
                self.apply_slowly(words, edit, then=then)
                return
            known = {outlined.id for outlined in before.fields}
            added = (outlined.id for outlined in after.fields if outlined.id not in known)
            if after is not before:
                self.apply(words, after, show=next(added, None))
            then()

        self.jobs.start(work, done)

    def note(self, words: str, **findings: Any) -> None:
        """Change some of the clinician's findings."""
        noted = replace(self.case.findings, **findings)
        if noted != self.case.findings:
            self.apply(words, replace(self.case, findings=noted))

    def undo(self) -> None:
        self._step(self.undo_steps, self.redo_steps)

    def redo(self) -> None:
        self._step(self.redo_steps, self.undo_steps)

    def show_field(self, field_id: str) -> None:
        if field_id != self.field_id:
            self._view(field_id)

    def select(self, nucleus_ids: Iterable[str]) -> None:
        selection = frozenset(nucleus_ids) & self.index.by_id.keys()
        if selection != self.selection:
            self.selection = frozenset(selection)
            self.selected.emit()

    def _enter(
        self,
        case: Case,
        model: Model,
        *,
        stored: bool,
        status: Status = Status.DRAFT,
        signature: Signature | None = None,
    ) -> None:
        self.model, self.stored, self.status, self.signature = model, stored, status, signature
        self.undo_steps.clear()
        self.redo_steps.clear()
        self._take(case, self.field_id)
        self.opened.emit()

    def _catch_up(self, case_id: str) -> None:
        if case_id == self.case.id:
            self.reload()
        self.landed_elsewhere.emit()

    def _step(self, source: deque[Step], sink: deque[Step]) -> None:
        if source and self._store(source[-1].case):
            step = source.pop()
            sink.append(Step(step.words, self.case, self.field_id))
            self._take(step.case, step.field_id)

    def _store(self, case: Case) -> bool:
        try:
            self.archive.save(self.case if self.stored else None, case)
        except ConflictError as error:
            self.reload()
            self.refused.emit(str(error))
            return False
        except XcytError as error:
            self.refused.emit(str(error))
            self.changed.emit()  # Whatever showed the edit in advance goes back.
            return False
        self.stored = True
        return True

    def _take(self, case: Case, field_id: str | None) -> None:
        self.assessment = self.signature.assessment if self.signature else assess(case, self.model)
        self.case = case
        known = [outlined.id for outlined in case.fields]
        self._view(field_id if field_id in known else next(iter(known), None))

    def _view(self, field_id: str | None) -> None:
        self.field_id = field_id
        nuclei = self.shown.nuclei if self.shown else ()
        if nuclei is not self.index.nuclei:
            self.index = NucleusIndex(nuclei, self.index)
        self.selection = frozenset(self.selection & self.index.by_id.keys())
        self.changed.emit()
