"""The open case as it is shown: its assessment, what is in view, and what is selected."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from xcyt.archive.people import Person
from xcyt.archive.signature import Opinion, Signature
from xcyt.archive.store import Archive, Status, StoredCase
from xcyt.assessment import assess
from xcyt.assessment.blind_read import concealed
from xcyt.assessment.model import Model
from xcyt.case import Case, Category, OutlinedField
from xcyt.nuclei.index import NucleusIndex
from xcyt.nuclei.nucleus import Nucleus
from xcyt.workflows.reporting.report_state import ReportState, report_state

UNDO_STEPS = 1000


@dataclass(frozen=True)
class Step:
    """One step of undo or redo: its name, and the case and view to go back to."""

    name: str
    case: Case
    in_view: str | None


class OpenCase(QObject):
    """The state that all views share. `Workspace` adds the edits.

    Attributes:
        assessment: As it may be shown: during a blind read, it tells nothing of the call.
        names: The printed name of each login.
        field_id, slide_key: Of what is in view, which is a field or a slide.
    """

    leaving = Signal()
    """Another case is about to replace this one."""
    opened = Signal()
    changed = Signal()
    """The case, its assessment or the field in view is new."""
    revised = Signal()
    """Follows `changed` when more of the case may be new than its outlines."""
    selected = Signal()
    archive_changed = Signal()
    """Profiles, or cases other than the open one, may have come, gone or changed."""
    status_message = Signal(str)
    """A line for the status bar: what has happened, or why a gesture did nothing."""

    def __init__(self, archive: Archive, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.archive = archive
        self.model = archive.models.current()
        self.undo_steps: deque[Step] = deque(maxlen=UNDO_STEPS)
        self.redo_steps: deque[Step] = deque()
        self.selection: frozenset[str] = frozenset()
        self.index = NucleusIndex()
        self.field_id: str | None = None
        self.slide_key: str | None = None
        self.stored = False
        self.case = Case()
        self.assessment = self._whole_assessment = assess(self.case, self.model)
        self.report = report_state(archive, self.case.id, stored=False)
        self.phrases = archive.phrases()
        self.assignee = self.proposed_by = ""
        self.opinions: list[Opinion] = []
        self.me = archive.people.me()
        self.names = {self.me.login: self.me.title}
        self._loaded: StoredCase | None = None

    @property
    def status(self) -> Status:
        return self._loaded.status if self._loaded else Status.DRAFT

    @property
    def signature(self) -> Signature | None:
        return self._loaded.signed_as_is if self._loaded else None

    @property
    def before_amendment(self) -> Case | None:
        return self._loaded.before_amendment if self._loaded else None

    @property
    def reported_category(self) -> Category | None:
        """That of the signed report, while it stands."""
        signature = self._loaded and self.status.in_force and self._loaded.signature
        return signature.category if signature else None

    @property
    def chosen_category(self) -> Category | None:
        """None during a blind read, even if a colleague has proposed one."""
        return None if self.report.blind else self.case.category

    @property
    def viewable(self) -> list[str]:
        return viewable_in(self.case)

    @property
    def in_view(self) -> str | None:
        return self.field_id or self.slide_key

    @property
    def shown(self) -> OutlinedField | None:
        """The field in view."""
        return None if self.field_id is None else self.case.outlined(self.field_id)

    @property
    def selected_nuclei(self) -> list[Nucleus]:
        return [self.index.by_id[nucleus_id] for nucleus_id in sorted(self.selection)]

    def open(self, case_id: str) -> None:
        self.leaving.emit()
        self._show_loaded(self.archive.load(case_id))

    def open_stored(self, stored: StoredCase) -> None:
        """Show a case as the archive has just handed it back, without reading it again."""
        self.leaving.emit()
        self._show_loaded(stored)

    def start(self) -> None:
        """Begin an empty case."""
        self.leaving.emit()
        self._switch_to(Case(), self.archive.models.current(), None, [])

    def reload(self) -> None:
        """Read the open case from the archive again, or start an empty one if it is gone."""
        if self.stored and self.archive.entries([self.case.id]):
            self.open(self.case.id)
        else:
            self.start()

    def refresh_report(self) -> None:
        """Read the open case's blind read, addenda and follow-up again."""
        if (state := self._report_of(self.case, self._loaded, self.stored)) != self.report:
            self.report = state
            self._assess_and_show(self.case, self.in_view)

    def set_people(self, me: Person, people: Iterable[Person]) -> None:
        names = {person.login: person.title for person in people}
        if (me, names) != (self.me, self.names):
            self.me, self.names = me, names
            self.changed.emit()

    def show(self, field_or_slide: str) -> None:
        if field_or_slide != self.in_view:
            self._view(field_or_slide)

    def step_field(self, step: int) -> None:
        """Show the next field or slide (1), or the previous one (-1)."""
        if self.in_view in (ids := self.viewable):
            self.show(ids[(ids.index(self.in_view) + step) % len(ids)])

    def select(self, nucleus_ids: Iterable[str]) -> None:
        selection = frozenset(nucleus_ids) & self.index.by_id.keys()
        if selection != self.selection:
            self.selection = frozenset(selection)
            self.selected.emit()

    def _show_loaded(self, loaded: StoredCase) -> None:
        self._switch_to(loaded.case, loaded.model, loaded, self.archive.opinions(loaded.case.id))

    def _switch_to(
        self,
        case: Case,
        model: Model,
        loaded: StoredCase | None,
        opinions: list[Opinion],
        *,
        stored: bool = False,
    ) -> None:
        stored |= loaded is not None
        self.report, self.phrases = self._report_of(case, loaded, stored), self.archive.phrases()
        self.model, self._loaded, self.opinions, self.stored = model, loaded, opinions, stored
        self.assignee, self.proposed_by = (
            (loaded.assignee, loaded.proposed_by) if loaded else ("", "")
        )
        self.undo_steps.clear()
        self.redo_steps.clear()
        self._assess_and_show(case, self.in_view)
        self.opened.emit()

    def _report_of(self, case: Case, loaded: StoredCase | None, stored: bool) -> ReportState:
        signer = loaded.signature.account if loaded and loaded.signature else ""
        return report_state(self.archive, case.id, stored=stored, signer=signer)

    def _assess_and_show(self, case: Case, wanted: str | None, *, outlines: bool = False) -> None:
        loaded = self._loaded
        whole = loaded.assessment(case) if loaded else assess(case, self.model)
        self._whole_assessment = whole
        self.assessment = concealed(whole) if self.report.blind else whole
        self.case = case
        self._view(wanted if wanted in self.viewable else next(iter(self.viewable), None))
        if not outlines:
            self.revised.emit()

    def _view(self, wanted: str | None) -> None:
        is_slide = any(slide.key == wanted for slide in self.case.slides)
        self.field_id, self.slide_key = (None, wanted) if is_slide else (wanted, None)
        nuclei = self.shown.nuclei if self.shown else ()
        if nuclei is not self.index.nuclei:
            self.index = NucleusIndex(nuclei, self.index)
        self.selection = frozenset(self.selection & self.index.by_id.keys())
        self.changed.emit()


def viewable_in(case: Case) -> list[str]:
    """The ids of its fields, and then the keys of its slides."""
    return [outlined.id for outlined in case.fields] + [slide.key for slide in case.slides]
