"""Which of the slide's groups is being looked at, and the decisions on their way into the case."""

from collections import deque
from enum import StrEnum, auto
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from xcyt.case import Case
from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Point
from xcyt.workflows.scan import Group, Scan
from xcyt.workflows.slide_review import (
    Review,
    is_sampled,
    rank_at,
    review_of,
    with_accepted,
    with_rejected,
    with_undecided,
)

from ..workspace import Edit, Workspace
from .loading import LoadedSlide, LoadedSlides


class Verdict(StrEnum):
    UNDECIDED = auto()
    ACCEPTED = auto()
    REJECTED = auto()


class _Decision(NamedTuple):
    loaded: LoadedSlide
    rank: int
    verdict: Verdict
    name: str
    edit: Edit


_VERBS = {Verdict.UNDECIDED: "Reconsider", Verdict.ACCEPTED: "Accept", Verdict.REJECTED: "Reject"}


class Reviewing(QObject):
    """Accepting reads the slide, so decisions wait in a queue and no key has to.

    Attributes:
        rank: Of the current group; 0 for none. It follows the group as a scan ranks it anew.
    """

    changed = Signal()
    box_wanted = Signal(object)
    """A group's box is to be brought into view."""

    def __init__(self, workspace: Workspace, slides: LoadedSlides) -> None:
        super().__init__(slides)
        self._workspace, self._slides = workspace, slides
        self.loaded: LoadedSlide | None = None
        self.slide: Slide | None = None
        self.scan: Scan | None = None
        self.rank = 0
        self.review = Review(accepted={}, rejected={})
        self._basis: object = None
        self._place: Point | None = None
        self._queue: deque[_Decision] = deque()
        slides.changed.connect(self._follow)

    @property
    def group(self) -> Group | None:
        return self.scan.groups[self.rank - 1] if self.scan and self.rank else None

    @property
    def can_decide(self) -> bool:
        """Ranks are final, and so groups can be accepted, only once all the slide is searched."""
        scan = self.scan
        return bool(scan and scan.complete and not scan.unread and self._workspace.editable)

    @property
    def sampled(self) -> bool:
        return self.loaded is not None and is_sampled(self._workspace.case, self.loaded.key)

    @property
    def deciding(self) -> bool:
        return bool(self._queue)

    def verdict(self, rank: int) -> Verdict:
        for decision in reversed(self._queue):
            if decision.loaded is self.loaded and decision.rank == rank:
                return decision.verdict
        return _verdict(self.review, rank)

    def choose(self, rank: int) -> None:
        """Make a group the current one, or none with 0, and leave the view where it is."""
        self.rank, self._place = rank, None
        if self.scan and (group := self.group):
            x, y = self.scan.nuclei.centres[group.members[0]].tolist()
            self._place = (x, y)
        self.changed.emit()

    def go_to(self, rank: int) -> None:
        if self.scan and 0 < rank <= len(self.scan.groups):
            self.choose(rank)
            self.box_wanted.emit(self.scan.groups[rank - 1].region.box)

    def step(self, step: int) -> None:
        """Go to the next group (1) or the previous (-1); at first, to where the review stands."""
        self.go_to(self.rank + step if self.rank else self._next_undecided() or 1)

    def decide_current(self, verdict: Verdict) -> None:
        """Once the current group is accepted or rejected, go on to the next."""
        self.decide(self.rank, verdict)
        if verdict is not Verdict.UNDECIDED:
            self.go_to(self._next_undecided())

    def decide(self, rank: int, verdict: Verdict) -> None:
        loaded, slide, scan = self.loaded, self.slide, self.scan
        if not (loaded and slide and scan) or self.verdict(rank) is verdict:
            return
        group = scan.groups[rank - 1]
        edits: dict[Verdict, Edit] = {
            Verdict.ACCEPTED: partial(with_accepted, slide=slide, scan=scan, group=group),
            Verdict.REJECTED: partial(with_rejected, key=loaded.key, scan=scan, group=group),
            Verdict.UNDECIDED: partial(with_undecided, key=loaded.key, scan=scan, group=group),
        }
        name = f"{_VERBS[verdict]} group {rank:,}"
        self._queue.append(_Decision(loaded, rank, verdict, name, edits[verdict]))
        if len(self._queue) == 1:
            self._apply_first(self._queue)
        self.changed.emit()

    def _next_undecided(self) -> int:
        count = len(self.scan.groups) if self.scan else 0
        ranks = chain(range(self.rank + 1, count + 1), range(1, self.rank))
        return next((rank for rank in ranks if self.verdict(rank) is Verdict.UNDECIDED), 0)

    def _apply_first(self, queue: deque[_Decision]) -> None:
        workspace, first = self._workspace, queue[0]

        def edit(case: Case) -> Case:
            """Once its case has been left, the rest must go with it."""
            due = [first] if workspace.case.id == case.id else list(queue)
            return reduce(lambda edited, decision: decision.edit(edited), due, case)

        def go_on() -> None:
            if workspace.case.id == first.loaded.case_id:
                queue.popleft()
                if queue:
                    self._apply_first(queue)
                self.changed.emit()

        def give_up() -> None:
            queue.clear()
            if first.loaded is self.loaded:
                self.go_to(first.rank)

        workspace.apply_in_background(
            first.name, edit, then=go_on, after_error=give_up, show_added=False
        )

    def _follow(self) -> None:
        case, loaded = self._workspace.case, self._slides.current
        slide, scan = (loaded.slide, loaded.scan) if loaded else (None, None)
        earlier = self.review
        same_scan = scan is self.scan
        if loaded is not self.loaded:
            self._place = None
        if self._queue and self._queue[0].loaded.case_id != case.id:
            self._queue = deque()
        self.loaded, self.slide, self.scan = loaded, slide, scan
        if not same_scan:
            self.rank = rank_at(scan, self._place) if scan and self._place else 0
        basis = (scan, case.slides, [(each.id, each.slide) for each in case.fields])
        if basis != self._basis:
            self._basis, self.review = basis, Review(accepted={}, rejected={})
            if loaded and scan:
                self.review = review_of(case, loaded.key, scan)
            ranks = {
                *earlier.accepted,
                *earlier.rejected,
                *self.review.accepted,
                *self.review.rejected,
            }
            undone = [
                rank for rank in ranks if _verdict(earlier, rank) != _verdict(self.review, rank)
            ]
            if undone and same_scan and not self._queue:
                self.go_to(min(undone))
        self.changed.emit()


def _verdict(review: Review, rank: int) -> Verdict:
    if rank in review.accepted:
        return Verdict.ACCEPTED
    return Verdict.REJECTED if rank in review.rejected else Verdict.UNDECIDED
