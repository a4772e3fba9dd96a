"""Runs the detector in the background, and applies what it finds as one undo step."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal

from xcyt.archive.encoding import pack_ahead
from xcyt.case import Case, OutlinedField
from xcyt.imaging.field import Field
from xcyt.nuclei.detection.detector import detect
from xcyt.nuclei.editing import awaits_detection, reconcile
from xcyt.nuclei.index import Box
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Nucleus
from xcyt.progress import Progress
from xcyt.workflows.analyze import new_to_case

from ..canvas.view import Canvas
from ..commands import Commands
from ..jobs import Job
from ..preferences import remember
from ..workspace import Workspace
from . import Controller

Region = tuple[int, int, int, int]
Nuclei = tuple[Nucleus, ...]


class DetectionController(Controller):
    """While `automatic`, each field that nobody has outlined yet is searched as it opens."""

    progressed = Signal(int, int)

    def __init__(self, workspace: Workspace, canvas: Canvas, commands: Commands) -> None:
        super().__init__(workspace, canvas)
        self.automatic = self._archive.setting("detect") != "off"
        self._seen: set[str] = set()
        self._running: dict[str, Job] = {}
        workspace.leaving.connect(self._forget)
        workspace.changed.connect(self._search_new_fields)
        canvas.region_framed.connect(self.within)
        with commands.enabled_while(workspace.can_outline):
            commands.add("nuclei.find", "&Find nuclei", self.whole, "Ctrl+D", icon="detect")
        text = "Find nuclei &when a field opens"
        commands.add("nuclei.find_automatically", text, self._toggle, on=self.automatic)

    def whole(self) -> None:
        """Search the field in view."""
        if shown := self._workspace.shown:
            self._start(shown, None)

    def within(self, box: Box) -> None:
        """Search part of the field in view."""
        if shown := self._workspace.shown:
            left, top = max(math.floor(box[0]), 0), max(math.floor(box[1]), 0)
            right = min(math.ceil(box[2]), shown.field.width)
            bottom = min(math.ceil(box[3]), shown.field.height)
            if left < right and top < bottom:
                self._start(shown, (left, top, right - left, bottom - top))

    def _toggle(self) -> None:
        self.automatic = not self.automatic
        remember(self._archive, "detect", None if self.automatic else "off")

    def _forget(self) -> None:
        for job in self._running.values():
            job.cancel()
        self._running.clear()
        self._seen.clear()

    def _search_new_fields(self) -> None:
        for outlined in self._workspace.case.fields:
            if outlined.id not in self._seen:
                self._seen.add(outlined.id)
                untouched = awaits_detection(outlined.nuclei, outlined.deleted)
                if self.automatic and untouched and self._workspace.editable:
                    self._start(outlined, None)

    def _start(self, outlined: OutlinedField, region: Region | None) -> None:
        def search(progress: Progress) -> Nuclei:
            return measured(field, detect(field, region=region, progress=progress))

        field = outlined.field
        self._run(outlined.id, field, region, search)

    def _run(
        self, field_id: str, field: Field, region: Region | None, find: Callable[[Progress], Nuclei]
    ) -> None:
        def work(progress: Progress) -> tuple[Nuclei, Case, Nuclei]:
            found = find(progress)
            case = self._workspace.case  # As it stands by now.
            return found, case, _joined(case, field_id, found, region)

        def failed(error: Exception) -> None:
            del self._running[field_id]
            raise error

        if field_id in self._running:
            self._running[field_id].cancel()
        self._running[field_id] = self._workspace.jobs.start(
            work,
            lambda result: self._apply(field_id, field, region, *result),
            failed=failed,
            progress=self.progressed.emit,
        )

    def _apply(
        self,
        field_id: str,
        field: Field,
        region: Region | None,
        found: Nuclei,
        joined_to: Case,
        nuclei: Nuclei,
    ) -> None:
        del self._running[field_id]
        case = self._workspace.case
        now = _field_of(case, field_id)
        if now is None or not self._workspace.editable:
            return
        if now.field is not field:  # Its scale was changed meanwhile.
            self._start(now, region)
            return
        if case.fields != joined_to.fields:
            self._run(field_id, field, region, lambda _: found)
            return
        if nuclei != now.nuclei:
            self._workspace.apply("Find nuclei", case.with_nuclei(field_id, nuclei), outlines=True)
        where = "in that region" if region else f"in {field.name or 'the field'}"
        self._workspace.status_message.emit(
            f"Nuclei found {where}: {len(found):,}. Review them before you rely on the result."
            if found
            else f"No nuclei were found {where}. Drag round any that you see."
        )


def _joined(case: Case, field_id: str, found: Nuclei, region: Region | None) -> Nuclei:
    """The field's nuclei with those `found`, ready to be stored. Thousands take time."""
    if (now := _field_of(case, field_id)) is None:
        return ()
    fresh = _as_held(new_to_case(case, field_id, found), now.nuclei)
    nuclei = reconcile(now.nuclei, fresh, region=region, deleted=now.deleted)
    pack_ahead(set(nuclei).difference(now.nuclei))
    return nuclei


def _field_of(case: Case, field_id: str) -> OutlinedField | None:
    return next((outlined for outlined in case.fields if outlined.id == field_id), None)


def _as_held(found: Sequence[Nucleus], held: Sequence[Nucleus]) -> list[Nucleus]:
    """Each that is found just as it was stays the same nucleus, and so is not stored again."""
    by_outline = {each.outline.tobytes(): each for each in held}
    apart = {"id": "", "outline": None}

    def as_held(new: Nucleus) -> Nucleus:
        old = by_outline.get(new.outline.tobytes())
        return old if old and vars(old) | apart == vars(new) | apart else new

    return list(map(as_held, found))
