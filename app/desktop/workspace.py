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
from xcyt.nuclei.index import NucleusIndex
from xcyt.nuclei.nucleus import Nucleus

from .jobs import Jobs

UNDO_STEPS = 1000
Edit = Callable[[Case], Case]


@dataclass(frozen=True)
class Step:
    """One step of undo or redo: its name, and the case and field in view to go back to."""

    name: str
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
    archive_changed = Signal()
    """Profiles, or cases other than the open one, may have come, gone or changed."""
    status_message = Signal(str)
    """A line for the status bar: what has happened, or why a gesture did nothing."""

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
    def ready(self) -> bool:
        """Whether the case is stored, with no edit under way in the background."""
        return self.stored and not self.jobs.busy

    def can_outline(self) -> bool:
        return self.editable and self.field_id is not None

    @property
    def shown(self) -> OutlinedField | None:
        """The field in view."""
        return None if self.field_id is None else self.case.outlined(self.field_id)

    @property
    def selected_nuclei(self) -> list[Nucleus]:
        return [self.index.by_id[nucleus_id] for nucleus_id in sorted(self.selection)]

    def open(self, case_id: str) -> None:
        self.leaving.emit()
        kept = self.archive.load(case_id)
        self._switch_to(
            kept.case, kept.model, stored=True, status=kept.status, signature=kept.signed_as_is
        )

    def start(self) -> None:
        """Begin an empty case."""
        self.leaving.emit()
        self._switch_to(Case(), self.archive.models.current(), stored=False)

    def reload(self) -> None:
        """Read the open case from the archive again, or start an empty one if it is gone."""
        if self.stored and self.archive.entries([self.case.id]):
            self.open(self.case.id)
        else:
            self.start()

    def apply(self, name: str, case: Case, *, show: str | None = None) -> bool:
        """Make `case` the open case as one undo step; False, with nothing changed, if refused."""
        step = Step(name, self.case, self.field_id)
        if not self._store(case):
            return False
        self.undo_steps.append(step)
        self.redo_steps.clear()
        self._assess_and_show(case, show or self.field_id)
        return True

    def review(self, reviewed: bool) -> None:
        self.apply("Review outlines", replace(self.case, reviewed=reviewed))

    def start_in_background(self, fill: Edit, *, then: Callable[[], object]) -> None:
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
                self._switch_to(case, self.archive.models.current(), stored=True)
            else:
                self.archive_changed.emit()
            then()

        self.jobs.start(work, done)

    def apply_in_background(
        self, name: str, edit: Edit, *, then: Callable[[], object] = lambda: None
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

        def save_closed_case(_: object) -> None:
            own = self.archive.load(before.id).case if self.archive.entries([before.id]) else None
            if own is not None or not was_stored:
                self.archive.save(own, edit(own or before))

        def done(after: Case) -> None:
            if self.case.id != before.id:
                self.jobs.start(save_closed_case, lambda _: self._saved_closed_case(before.id))
                return
            if self.case is not before:
                self.apply_in_background(name, edit, then=then)
                return
            known = {outlined.id for outlined in before.fields}
            added = (outlined.id for outlined in after.fields if outlined.id not in known)
            if after is not before:
                self.apply(name, after, show=next(added, None))
            then()

        self.jobs.start(work, done)

    def set_findings(self, name: str, **findings: Any) -> None:
        """Change some of the clinician's findings."""
        noted = replace(self.case.findings, **findings)
        if noted != self.case.findings:
            self.apply(name, replace(self.case, findings=noted))

    def undo(self) -> None:
        self._step(self.undo_steps, self.redo_steps)

    def redo(self) -> None:
        self._step(self.redo_steps, self.undo_steps)

    def show_field(self, field_id: str) -> None:
        if field_id != self.field_id:
            self._view(field_id)

    def step_field(self, step: int) -> None:
        """Show the next field (1) or the previous one (-1)."""
        ids = [outlined.id for outlined in self.case.fields]
        if self.field_id in ids:
            self.show_field(ids[(ids.index(self.field_id) + step) % len(ids)])

    def select(self, nucleus_ids: Iterable[str]) -> None:
        selection = frozenset(nucleus_ids) & self.index.by_id.keys()
        if selection != self.selection:
            self.selection = frozenset(selection)
            self.selected.emit()

    def _switch_to(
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
        self._assess_and_show(case, self.field_id)
        self.opened.emit()

    def _saved_closed_case(self, case_id: str) -> None:
        if case_id == self.case.id:
            self.reload()
        self.archive_changed.emit()

    def _step(self, source: deque[Step], sink: deque[Step]) -> None:
        if source and self._store(source[-1].case):
            step = source.pop()
            sink.append(Step(step.name, self.case, self.field_id))
            self._assess_and_show(step.case, step.field_id)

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

    def _assess_and_show(self, case: Case, field_id: str | None) -> None:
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
