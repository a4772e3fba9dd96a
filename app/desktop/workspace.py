"""Edits of the open case. Each is stored first, then assessed, then shown."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from xcyt.archive.errors import ConflictError, ConnectionLostError, LockedError
from xcyt.archive.store import Archive, StoredCase
from xcyt.case import Case
from xcyt.errors import XcytError
from xcyt.workflows.laboratory.profiles import as_amended
from xcyt.workflows.merge import merged

from .jobs import Job, Jobs
from .open_case import OpenCase, Step, viewable_in

Edit = Callable[[Case], Case]

MOMENT_S = 0.04
"""A case that is read within it replaces the open one with no empty window between them."""


@dataclass(frozen=True)
class UnsavedEdit:
    """An edit that the archive refused, held until it is saved or the user discards it.

    `before` is the case as it was stored, or None for a new one.
    """

    name: str
    before: Case | None
    after: Case
    error: XcytError

    @property
    def conflict(self) -> bool:
        """Whether someone else changed the case first, so that trying again cannot help."""
        return isinstance(self.error, ConflictError | LockedError)


class Workspace(OpenCase):
    """Every edit passes through here. It starts with an empty case, stored at its first edit.

    Attributes:
        unsaved: By case id. A case takes no further edits while it has one.
        disconnected: Why the server cannot be used; empty while it can.
        awaited: The id of the case that is being read. An empty one, which takes no edits, is
            open meanwhile.
    """

    written = Signal()
    """Only words of the report are new, on which no result and no other view depends."""

    def __init__(self, archive: Archive, parent: QObject | None = None) -> None:
        super().__init__(archive, parent)
        self.jobs = Jobs(self)
        self.unsaved: dict[str, UnsavedEdit] = {}
        self.disconnected = ""
        self.awaited: str | None = None
        self._reading = Job()
        self._under_way: Counter[str] = Counter()
        self.leaving.connect(self._stop_reading)

    @property
    def editable(self) -> bool:
        return self.status.editable and not self._held

    @property
    def ready(self) -> bool:
        """Whether the case is stored, with no edit unsaved or under way in the background."""
        return self.stored and not (self.jobs.busy or self._held)

    @property
    def opening(self) -> bool:
        """Whether the case, or its first picture, is still being read."""
        return bool(self.awaited) or (not self.viewable and self._under_way[self.case.id] > 0)

    @property
    def awaits_picture(self) -> bool:
        """Whether the case was begun here just now, and has nothing yet but its patient."""
        begun = self._loaded is None and self.editable and not self.opening
        return begun and not self.viewable and self.case.findings == Case().findings

    @property
    def _held(self) -> bool:
        return bool(self.disconnected or self.awaited) or self.case.id in self.unsaved

    def can_outline(self) -> bool:
        return self.editable and self.field_id is not None

    def catch_up(self) -> None:
        """Show whatever has been done to the open case elsewhere."""
        for case_id, edit in list(self.unsaved.items()):
            if edit.before and not self.archive.entries([case_id]):
                self.discard(edit)  # Nothing of an erased patient may be kept.
        if not self.stored:
            return
        if not self.archive.is_current(self.case):
            self.reload()
            what = (
                "changed elsewhere, and is shown as it is now"
                if self.stored
                else "erased elsewhere"
            )
            self.status_message.emit(f"The case was {what}.")
        elif entries := self.archive.entries([self.case.id]):
            now = entries[0].assignee, entries[0].proposed_by, self.archive.opinions(self.case.id)
            if now != (self.assignee, self.proposed_by, self.opinions):
                self.assignee, self.proposed_by, self.opinions = now
                self.changed.emit()
                self.revised.emit()
            self.refresh_report()

    def still_there(self) -> bool:
        """Catch up with the archive, and return whether it still has the open case."""
        self.catch_up()
        return self.stored

    def lose_connection(self, error: XcytError) -> None:
        if not self.disconnected:
            self.disconnected = str(error)
            self.changed.emit()

    def reconnect(self) -> None:
        """The server answers: save the edits that were waiting for it."""
        if self.disconnected:
            self.disconnected = ""
            self.changed.emit()
            self.status_message.emit("The connection is back.")
            for edit in [each for each in self.unsaved.values() if not each.conflict]:
                self.retry(edit)

    def apply(
        self, name: str, case: Case, *, show: str | None = None, outlines: bool = False
    ) -> bool:
        """Make `case` the open case as one undo step. If the archive refuses, the open case stays
        as stored, the edit joins `unsaved`, and the result is False. `outlines` says that nothing
        else is edited."""
        step = Step(name, self.case, self.in_view)
        with suppress(XcytError):  # The save meets the same fault, and keeps the edit.
            case = as_amended(self.archive, self.before_amendment, case)
        outlines &= case.profiles == self.case.profiles
        if not self._store(name, case):
            return False
        self.undo_steps.append(step)
        self.redo_steps.clear()
        self._assess_and_show(case, show or self.in_view, outlines=outlines)
        return True

    def write(self, name: str, case: Case) -> None:
        """`apply` for an edit of words alone. Those in a row under one name are one undo step."""
        if not (self.stored and self.editable):
            self.apply(name, case)
        elif self._store(name, case):
            if self.redo_steps or not self.undo_steps or self.undo_steps[-1].name != name:
                self.undo_steps.append(Step(name, self.case, self.in_view))
            self.redo_steps.clear()
            self.case = case
            self.written.emit()

    def choose_category(self, case: Case) -> None:
        """Apply an edit that gives the case its category. That ends a blind read."""
        if self.apply("Choose a category", case) and self.report.blind and case.category:
            self.archive.record_blind_read(case.id, case.category, self._whole_assessment)
            self.refresh_report()

    def retry(self, edit: UnsavedEdit) -> None:
        del self.unsaved[edit.after.id]
        if edit.after.id == self.case.id and edit.before is (self.case if self.stored else None):
            self.apply(edit.name, edit.after)
        elif self._save(edit.name, edit.before, edit.after):
            self._saved_closed_case(edit.after.id)

    def merged(self, edit: UnsavedEdit) -> Case | None:
        """The open case with a conflicting edit added, if that would undo nobody's work."""
        possible = edit.after.id == self.case.id and self.status.editable
        return merged(edit.before, edit.after, self.case) if possible and edit.before else None

    def merge(self, edit: UnsavedEdit) -> None:
        if case := self.merged(edit):
            del self.unsaved[case.id]
            self.apply(edit.name, case)

    def keep_as_draft(self, edit: UnsavedEdit) -> None:
        self.archive.save_copy(edit.after)
        self.discard(edit)
        self.archive_changed.emit()
        self.status_message.emit("Your version is in the worklist, as a draft of its own.")

    def discard(self, edit: UnsavedEdit) -> None:
        del self.unsaved[edit.after.id]
        self.changed.emit()

    def review(self, reviewed: bool) -> None:
        self.apply("Review outlines", replace(self.case, reviewed=reviewed))

    def open_in_background(self, case_id: str) -> None:
        """Open a case, without holding up the window if it is large or the archive is slow.

        If it cannot be read, the earlier one stays or comes back.
        """
        self.leaving.emit()
        go_back = self._way_back()

        def done(loaded: StoredCase) -> None:
            was_awaited, self.awaited = self.awaited, None
            self._show_loaded(loaded)
            if was_awaited:
                self.catch_up()

        def failed(error: Exception) -> None:
            if self.awaited:
                self._stop_reading()
                go_back()
            raise error

        reading = self.jobs.start(lambda _: self.archive.load(case_id), done, failed=failed)
        if not self.jobs.wait_for(reading, MOMENT_S):
            self.awaited, self._reading = case_id, reading
            self._switch_to(Case(), self.model, None, [])

    def start_in_background(self, fill: Edit, *, then: Callable[[], object]) -> None:
        """Begin a new case at once, so that whatever is typed next is its own, and fill it.

        If that fails while the new case is untouched, the earlier one comes back.
        """
        self.leaving.emit()
        go_back = self._way_back()
        self.start()
        begun = self.case

        def filled() -> None:
            if self.case.id == begun.id:
                self.undo_steps.clear()
            then()

        def after_error() -> None:
            if self.case is begun:
                self.leaving.emit()  # What is being typed belongs to this case.
            if self.case is begun and not (self.opening or QGuiApplication.modalWindow()):
                go_back()

        self.apply_in_background("Open pictures", fill, then=filled, after_error=after_error)

    def apply_in_background(
        self,
        name: str,
        edit: Edit,
        *,
        then: Callable[[], object] = lambda: None,
        after_error: Callable[[], object] = lambda: None,
        show_added: bool = True,
    ) -> None:
        """Make an edit that takes time, in the background, and show any field or slide it adds.

        It is worked out again if the case changes meanwhile. If another is opened, it still goes
        to the case that it was meant for.
        """
        before, was_stored = self.case, self.stored

        def work(_: object) -> Case:
            after = edit(before)
            with suppress(XcytError):  # The save meets the same fault, and keeps the edit.
                for outlined in after.fields:
                    self.archive.keep_image(outlined.field)
            return after

        def done(after: Case) -> None:
            self._under_way[before.id] -= 1
            if waiting := self.unsaved.get(before.id):
                both = f"{waiting.name}, {name}"
                self.unsaved[before.id] = replace(waiting, name=both, after=edit(waiting.after))
                self.changed.emit()
            elif self.case.id != before.id:
                self._apply_to_closed_case(name, edit, before if was_stored else None, after)
            elif self.case is not before:
                self.apply_in_background(
                    name, edit, then=then, after_error=after_error, show_added=show_added
                )
                return
            elif after is not before:
                added = (each for each in viewable_in(after) if each not in self.viewable)
                self.apply(name, after, show=next(added, None) if show_added else None)
            then()

        def failed(error: Exception) -> None:
            self._under_way[before.id] -= 1
            after_error()
            self.changed.emit()
            raise error

        self._under_way[before.id] += 1
        self.jobs.start(work, done, failed=failed)
        if self.opening:
            self.changed.emit()

    def set_findings(self, name: str, **findings: Any) -> None:
        """Change some of the clinician's findings."""
        noted = replace(self.case.findings, **findings)
        if noted != self.case.findings:
            self.apply(name, replace(self.case, findings=noted))

    def undo(self) -> None:
        self._step(self.undo_steps, self.redo_steps)

    def redo(self) -> None:
        self._step(self.redo_steps, self.undo_steps)

    def _way_back(self) -> Callable[[], None]:
        """A function that brings back the case now open, if it is stored, with its undo steps."""
        earlier = (self.case, self.model, self._loaded, self.opinions)
        was_stored, steps = self.stored, (list(self.undo_steps), list(self.redo_steps))

        def go_back() -> None:
            if was_stored:
                self._switch_to(*earlier, stored=True)
                self.undo_steps.extend(steps[0])
                self.redo_steps.extend(steps[1])
                self.catch_up()

        return go_back

    def _stop_reading(self) -> None:
        self._reading.cancel()
        if self.awaited:
            self.awaited = None
            self.changed.emit()

    def _apply_to_closed_case(
        self, name: str, edit: Edit, before: Case | None, after: Case
    ) -> None:
        """`after` is `edit` of the case as it was when the edit began."""

        def work(_: object) -> None:
            nonlocal before, after
            if self.archive.entries([after.id]):
                own = self.archive.load(after.id).case
                before, after = own, edit(own)
            elif before is not None:
                return  # It has been erased.
            self.archive.save(before, after)

        def failed(error: Exception) -> None:
            if not isinstance(error, XcytError):
                raise error
            self._keep_unsaved(UnsavedEdit(name, before, after, error))

        self.jobs.start(work, lambda _: self._saved_closed_case(after.id), failed=failed)

    def _saved_closed_case(self, case_id: str) -> None:
        if case_id == self.case.id:
            self.open(case_id)
        self.changed.emit()
        self.archive_changed.emit()

    def _step(self, source: deque[Step], sink: deque[Step]) -> None:
        if source and self.editable and self._store(source[-1].name, source[-1].case):
            step = source.pop()
            sink.append(Step(step.name, self.case, self.in_view))
            self._assess_and_show(step.case, step.in_view)

    def _store(self, name: str, case: Case) -> bool:
        if case.id in self.unsaved:
            self.status_message.emit("First decide what becomes of the change that is not saved.")
            self.changed.emit()
            return False
        saved = self._save(name, self.case if self.stored else None, case)
        self.stored |= saved
        return saved

    def _save(self, name: str, before: Case | None, after: Case) -> bool:
        try:
            self.archive.save(before, after)
        except XcytError as error:
            self._keep_unsaved(UnsavedEdit(name, before, after, error))
            return False
        return True

    def _keep_unsaved(self, edit: UnsavedEdit) -> None:
        self.unsaved[edit.after.id] = edit
        if isinstance(edit.error, ConnectionLostError):
            self.lose_connection(edit.error)
        self.changed.emit()  # Whatever showed the edit in advance goes back.
        if edit.conflict:
            self.catch_up()
