"""The slide's commands and gestures, and what they make the window's slide parts show."""

import math
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QSizePolicy, QWidget

from xcyt.imaging.slide import SLIDE_SUFFIXES
from xcyt.nuclei.index import Box, Point
from xcyt.workflows.slide_review import (
    placed_fields,
    rank_at,
    scale_of,
    with_framed,
    without_slide,
)

from ..canvas.viewport import as_rect
from ..commands import Commands
from ..controllers import Controller
from ..jobs import call_soon
from ..panels.profile import Offer
from ..preferences import remember
from ..widgets.controls import run_dialog
from ..widgets.file_dialogs import ask_open_path
from ..widgets.form_dialog import patient_line
from ..workspace import Workspace
from .evidence import EvidencePanel
from .label import LabelButton, LabelDialog
from .loading import LoadedSlide, LoadedSlides
from .marks import FIELD, GROUP, REJECTED, Mark
from .overlay import Map, Overlay
from .page import SlidePage
from .review import Reviewing, Verdict
from .view import OBJECTIVES, SlideTool, SlideView

_MARKED_GROUPS = 8
"""So many of the first groups are boxed on the slide."""
_FRAME_UM, _FRAME_PX = 256, 1024
_TOOL_COMMANDS = {
    SlideTool.MOVE: ("&Move", "M"),
    SlideTool.FRAME: ("&Frame a field", "R"),
    SlideTool.RULER: ("&Ruler", "L"),
}
_MAP_COMMANDS = {Map.ATYPIA: ("Map of a&typia", "T"), Map.CELLULARITY: ("Map of &cellularity", "C")}
_GUIDES = {
    SlideTool.MOVE: "N goes to the next group. Y accepts epithelium, even if benign; X rejects "
    "anything else. V goes between a field and its place.",
    SlideTool.FRAME: "Drag round the cells that are to be a field. M goes back to moving.",
    SlideTool.RULER: "Drag along what is to be measured. M goes back to moving.",
}


class SlideController(Controller):
    """It owns the parts that a slide adds to the window, which the shell places."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._commands = commands
        self.slides = LoadedSlides(workspace)
        self.reviewing = Reviewing(workspace, self.slides)
        self.view = SlideView()
        self._wanted: Box | None = None
        self._field_wanted = False
        self._add_commands()
        self.page = SlidePage(self.view, self.reviewing, commands)
        self.label = LabelButton(commands["slide.label"])
        self.label.turn(int(self._archive.setting("label_turns") or 0))
        self.evidence = EvidencePanel()
        self.missing = Offer()
        self.missing.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

        self.reviewing.changed.connect(self._refresh)
        self.reviewing.box_wanted.connect(self.view.show_box)
        self.slides.progressed.connect(self._refresh_progress)
        self.view.moved.connect(self._show_objective)
        self.view.clicked.connect(self._choose_at)
        self.view.double_clicked.connect(self._open_at)
        self.view.framed.connect(self._frame)
        self.page.gallery.opened.connect(self._leave_grid)
        workspace.leaving.connect(self._abandon)
        for command_id in ("view.outlines", "view.fill", "view.gallery"):
            commands[command_id].toggled.connect(self._refresh)

    @property
    def guide(self) -> str:
        """What the mouse and the keys do now."""
        return _GUIDES[self.view.tool]

    @property
    def _loaded(self) -> LoadedSlide:
        assert self.reviewing.loaded is not None, "its commands are offered only with a slide"
        return self.reviewing.loaded

    def stop(self) -> None:
        self.view.show_slide(None)
        self.slides.close()

    def _add_commands(self) -> None:
        workspace, commands, reviewing = self._workspace, self._commands, self.reviewing
        add, enabled_while = commands.add, commands.enabled_while

        def scanning() -> bool:
            return bool(reviewing.loaded and reviewing.loaded.job)

        with enabled_while(lambda: workspace.slide_key and reviewing.slide):
            self._add_group_commands()
            self._add_view_commands()
            with enabled_while(lambda: not scanning()):
                add("slide.scan", "&Scan the slide again", lambda: self.slides.scan(self._loaded))
        with enabled_while(scanning):
            add("slide.stop_scan", "St&op the scan", lambda: self.slides.stop(self._loaded))
        with enabled_while(
            lambda: workspace.slide_key or (workspace.shown and workspace.shown.slide)
        ):
            add("slide.go_between", "&Go between the field and its place", self.go_between, "V")
        with enabled_while(lambda: reviewing.loaded and reviewing.loaded.label is not None):
            add("slide.label", "Show the la&bel", self._show_label)
        with enabled_while(lambda: reviewing.loaded and reviewing.loaded.missing):
            add("slide.locate", "&Locate the slide…", self.locate)
        with enabled_while(lambda: workspace.slide_key and workspace.editable):
            add("slide.remove", "Remo&ve the slide and its fields", self._remove)
        commands.require(["slide.frame", "slide.frame_middle"], lambda: workspace.editable)
        commands.require(["edit.undo", "edit.redo"], lambda: not reviewing.deciding)

    def _add_group_commands(self) -> None:
        add, reviewing = self._commands.add, self.reviewing
        with self._commands.enabled_while(lambda: reviewing.scan and reviewing.scan.groups):
            add("group.next", "&Next group", partial(reviewing.step, 1), "N")
            add("group.previous", "&Previous group", partial(reviewing.step, -1), "P")
            add("group.grid", "Show the groups as a gri&d", self._show_grid, "Shift+G", on=False)
        with self._commands.enabled_while(lambda: reviewing.can_decide and reviewing.rank):
            decide = reviewing.decide_current
            add("group.accept", "&Accept the group", partial(decide, Verdict.ACCEPTED), "Y")
            add("group.reject", "Re&ject the group", partial(decide, Verdict.REJECTED), "X Del")
            text = "Leave the group &undecided"
            add("group.undecide", text, partial(decide, Verdict.UNDECIDED), "U")

    def _add_view_commands(self) -> None:
        add, view = self._commands.add, self.view
        tools, maps = QActionGroup(self), QActionGroup(self)
        maps.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        for tool, (text, key) in _TOOL_COMMANDS.items():
            use, on, short = partial(self._use, tool), tool is view.tool, tool.capitalize()
            tools.addAction(add(f"slide.{tool}", text, use, key, on=on, icon=tool, short=short))
        for kind, (text, key) in _MAP_COMMANDS.items():
            on, short = kind is Map.ATYPIA, kind.capitalize()
            maps.addAction(add(f"map.{kind}", text, self._refresh, key, on=on, short=short))
        add("slide.frame_middle", "Frame the m&iddle", self._frame_middle, "Shift+R")
        add("slide.clear_ruler", "Cl&ear the ruler", view.abandon, "Esc")
        with self._commands.enabled_while(lambda: view.um_per_px):
            for digit, power in enumerate(OBJECTIVES, start=2):
                use, short = partial(view.use_objective, power), f"{power}×"
                text = f"{short} objective"
                add(f"slide.objective_{power}", text, use, str(digit), on=False, short=short)

    def go_between(self) -> None:
        """From a field or the grid to its place on the slide; from there, to the nearest field."""
        workspace, shown, review = self._workspace, self._workspace.shown, self.reviewing.review
        if shown and shown.field.region:
            self._wanted = shown.field.region.box
            self._commands["group.grid"].setChecked(False)
            workspace.show(shown.slide)
            ranks = (rank for rank, field_id in review.accepted.items() if field_id == shown.id)
            self.reviewing.choose(next(ranks, 0))
        elif self._commands["group.grid"].isChecked():
            self._leave_grid()
        elif self.reviewing.deciding:
            self._field_wanted = True  # It may be the one that is on its way.
        elif fields := self._fields_from(self.view.camera.centre):
            workspace.show(fields[0][0])
        else:
            workspace.status_message.emit("There is no field yet. Accept a group, or frame one.")

    def locate(self) -> None:
        loaded = self._loaded
        title = f"Where is {self._workspace.case.slide(loaded.key).name}?"
        path = ask_open_path(
            self._window, title, {"Slides": (*SLIDE_SUFFIXES, ".tif", ".tiff", ".czi")}
        )
        if path and loaded is self.reviewing.loaded:
            self.slides.locate(loaded, path)

    def _refresh(self, *_: object) -> None:
        workspace, reviewing, view = self._workspace, self.reviewing, self.view
        loaded, slide, scan = reviewing.loaded, reviewing.slide, reviewing.scan
        self.label.show_label(loaded.label if loaded else None)
        if loaded and loaded.missing:
            self.missing.ask(loaded.missing, "Locate the slide…", self.locate)
        else:
            self.missing.hide()
        view.um_per_px = scale_of(workspace.case, slide) if slide else None
        view.show_slide(slide)
        self._commands.refresh()
        self.evidence.show_scan(scan)
        if not workspace.slide_key:
            return
        if view.tool is SlideTool.FRAME and not workspace.editable:
            self._commands["slide.move"].setChecked(True)
            view.use(SlideTool.MOVE)
        self.page.refresh()
        maps = (kind for kind in Map if self._commands[f"map.{kind}"].isChecked())
        overlay = Overlay(
            scan=scan,
            outlines=self._commands["view.outlines"].isChecked(),
            fill=self._commands["view.fill"].isChecked(),
            map=next(maps, None),
            rank=reviewing.rank,
        )
        view.show_overlay(overlay, self._marks())
        if slide and self._wanted:
            view.show_box(self._wanted)
            self._wanted = None
        if self._field_wanted and not reviewing.deciding:
            self._field_wanted = False
            call_soon(self, self.go_between)

    def _abandon(self) -> None:
        self._wanted, self._field_wanted = None, False
        self.view.abandon()

    def _refresh_progress(self) -> None:
        if self.page.progress.isHidden():
            self._refresh()
        self.page.show_progress()

    def _marks(self) -> list[Mark]:
        """The first groups, then the case's fields, and on top the current group."""
        reviewing, case = self.reviewing, self._workspace.case
        first = reviewing.scan.groups[:_MARKED_GROUPS] if reviewing.scan else []
        marks = [
            Mark(group.region.box, str(group.rank), GROUP)
            for group in reversed(first)
            if reviewing.verdict(group.rank) is Verdict.UNDECIDED and group.rank != reviewing.rank
        ]
        ranks = {field_id: rank for rank, field_id in reviewing.review.accepted.items()}
        for outlined, region in placed_fields(case, self._workspace.slide_key or ""):
            rank = ranks.get(outlined.id)
            if rank != reviewing.rank:
                marks.append(Mark(region.box, f"✓ {rank:,}" if rank else "Field", FIELD))
        if group := reviewing.group:
            verdict = reviewing.verdict(group.rank)
            colour = {Verdict.ACCEPTED: FIELD, Verdict.REJECTED: REJECTED}.get(verdict, GROUP)
            words = f"Group {group.rank:,}" + f", {verdict}" * (verdict is not Verdict.UNDECIDED)
            marks.append(Mark(group.region.box, words, colour, current=True))
        return marks

    def _show_grid(self) -> None:
        self._refresh()
        self.page.setFocus()

    def _leave_grid(self) -> None:
        self._commands["group.grid"].setChecked(False)
        self._show_grid()
        self.reviewing.go_to(self.reviewing.rank)

    def _use(self, tool: SlideTool) -> None:
        self.view.use(tool)
        self._workspace.changed.emit()

    def _show_objective(self) -> None:
        for power in OBJECTIVES:
            in_use = math.isclose(self.view.power or 0, power)
            self._commands[f"slide.objective_{power}"].setChecked(in_use)

    def _fields_from(self, point: Point) -> list[tuple[str, Box]]:
        """The id and place of each field on the slide in view, the nearest first."""
        placed = placed_fields(self._workspace.case, self._workspace.slide_key or "")
        boxes = [(outlined.id, region.box) for outlined, region in placed]
        return sorted(boxes, key=lambda pair: math.dist(as_rect(pair[1]).center().toTuple(), point))

    def _choose_at(self, point: Point) -> None:
        if (scan := self.reviewing.scan) and (rank := rank_at(scan, point)):
            self.reviewing.choose(rank)

    def _open_at(self, point: Point) -> None:
        """Open the field at a point, or else go close to it."""
        under = [each for each, box in self._fields_from(point) if as_rect(box).contains(*point)]
        if under:
            self._workspace.show(under[0])
        else:
            self.view.show_box((*point, *point))

    def _frame(self, box: Box) -> None:
        workspace, slide = self._workspace, self.reviewing.slide
        if slide and workspace.editable:
            region = slide.region(box[0], box[1], box[2] - box[0], box[3] - box[1])
            edit = partial(with_framed, slide=slide, region=region)
            workspace.apply_in_background("Frame a field", edit, show_added=False)

    def _frame_middle(self) -> None:
        um_per_px, (x, y) = self.view.um_per_px, self.view.camera.centre
        half = (_FRAME_UM / um_per_px if um_per_px else _FRAME_PX) / 2
        self._frame((x - half, y - half, x + half, y + half))

    def _show_label(self) -> None:
        patient = patient_line(self._workspace.case.details)
        run_dialog(LabelDialog(self.label, patient, self._window))
        remember(self._archive, "label_turns", str(self.label.quarter_turns))

    def _remove(self) -> None:
        workspace = self._workspace
        workspace.apply("Remove slide", without_slide(workspace.case, workspace.slide_key or ""))
