"""Turns gestures and commands on the field in view into edits of the open case."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QActionGroup

from xcyt.case import OutlinedField
from xcyt.errors import InputError
from xcyt.nuclei import editing, snake
from xcyt.nuclei.detection.detector import nucleus_at
from xcyt.nuclei.geometry import as_outline
from xcyt.nuclei.index import Point, box_of
from xcyt.nuclei.nucleus import CellType, Nucleus, Outline

from ..canvas.type_marks import type_icon
from ..canvas.view import Canvas, Tool
from ..commands import Commands
from ..workspace import Workspace
from . import Controller

_TOOL_COMMANDS = {
    Tool.OUTLINE: ("&Outline tool", "O", "Outline"),
    Tool.SPLIT: ("&Split tool", "S", "Split"),
    Tool.REGION: ("Find in a re&gion tool", "R", "Find in region"),
}
_TYPE_COMMANDS = {
    CellType.EPITHELIAL: ("Epithelial (&duct or tumour)", "D"),
    CellType.INFLAMMATORY: ("&Inflammatory", "I"),
    CellType.STROMAL: ("S&tromal", "T"),
    CellType.MYOEPITHELIAL: ("Myoepithelial (&bare bipolar)", "B"),
    CellType.APOCRINE: ("Apo&crine", "C"),
    CellType.HISTIOCYTE: ("&Histiocyte", "H"),
    CellType.OTHER: ("An&y other", "Y"),
    CellType.UNKNOWN: ("&Unknown", "U"),
}


class OutliningController(Controller):
    """The outlining tools. While `snap` is ticked, the snake refines what is drawn."""

    def __init__(self, workspace: Workspace, canvas: Canvas, commands: Commands) -> None:
        super().__init__(workspace, canvas)
        self._as_drawn: dict[str, Outline] = {}
        workspace.opened.connect(self._as_drawn.clear)
        canvas.clicked.connect(self.click)
        canvas.drawn.connect(self.draw)
        canvas.pulled.connect(self.pull)
        canvas.cut.connect(self.split)

        add, enabled_while, tools = commands.add, commands.enabled_while, QActionGroup(self)
        self.snap = add("nuclei.snap", "Fit new outlines to the &edge", keys="Shift+K", on=True)
        with enabled_while(workspace.can_outline):
            for tool, (text, key, short) in _TOOL_COMMANDS.items():
                use, on = partial(canvas.use, tool), tool is canvas.tool
                tools.addAction(add(f"tool.{tool}", text, use, key, on=on, icon=tool, short=short))
            add("nuclei.keep_as_drawn", "&Keep as drawn", self.keep_as_drawn, "K")
            with enabled_while(lambda: not workspace.case.reviewed):
                review = partial(workspace.review, True)
                add("nuclei.mark_reviewed", "Mark the outlines &reviewed", review, "Ctrl+R")
        with enabled_while(lambda: workspace.editable and workspace.selection):
            add("nuclei.leave_out", "&Leave out or bring in", self.leave_out, "X")
            add("nuclei.delete", "&Delete", self.delete, "Del Backspace")
            add("nuclei.fit", "Fi&t to the edge", self.settle, "E")
            for cell_type, (text, key) in _TYPE_COMMANDS.items():
                action = add(f"type.{cell_type}", text, partial(self.set_type, cell_type), key)
                action.setIcon(type_icon(cell_type))
            with enabled_while(lambda: len(workspace.selection) > 1):
                add("nuclei.merge", "&Merge", self.merge, "M", icon="merge")

    def draw(self, stroke: Outline) -> None:
        """Outline a nucleus, or redraw the one that the stroke goes round."""
        drawn = editing.outline_from_stroke(stroke)
        if drawn is None:
            self._workspace.status_message.emit("Drag all the way round a nucleus, then let go.")
            return
        outline = snake.refine(self._shown.field, [drawn])[0] if self.snap.isChecked() else drawn
        old = editing.redrawn_by(outline, self._workspace.index.touching(box_of(outline)))
        nucleus = editing.redrawn(old, outline) if old else Nucleus(outline=outline, edited=True)
        if self._put("Redraw outline" if old else "Outline nucleus", [nucleus]):
            self._as_drawn.pop(nucleus.id, None)
            self._as_drawn[nucleus.id] = drawn
            self._workspace.select(())

    def pull(self, nucleus: Nucleus, pulled: Outline, vertex: int) -> None:
        """Let the snake settle around a dragged point of the boundary."""
        snap = self.snap.isChecked()
        outline = snake.settle(self._shown.field, pulled, pinned=vertex) if snap else pulled
        if self._put("Drag boundary", [editing.reshaped(nucleus, as_outline(outline))]):
            self._as_drawn[nucleus.id] = as_outline(pulled)

    def click(self, point: Point) -> None:
        """Select a nucleus, bring in a greyed one, or outline one that was missed."""
        nucleus = self._workspace.index.at(point)
        if nucleus is None:
            self._outline_at(point)
            return
        if editing.comes_in_on_click(nucleus):
            self._edit("Bring in nucleus", editing.set_counted(self._shown, [nucleus], count=True))
        self._workspace.select([nucleus.id])

    def delete(self) -> None:
        self._edit("Delete", editing.without(self._shown, self._workspace.selected_nuclei))

    def leave_out(self) -> None:
        """Leave the selected nuclei out, or bring them in if none of them counts."""
        chosen = self._workspace.selected_nuclei
        count = not any(nucleus.counts for nucleus in chosen)
        if all(nucleus.excluded and nucleus.excluded.final for nucleus in chosen):
            self._workspace.status_message.emit(f"That nucleus cannot count: {chosen[0].excluded}.")
            return
        ruled = editing.set_counted(self._shown, chosen, count=count)
        self._edit("Bring in" if count else "Leave out", ruled)

    def set_type(self, cell_type: CellType) -> None:
        """Give the selected nuclei a cell type."""
        typed = editing.set_type(self._shown, self._workspace.selected_nuclei, cell_type)
        self._edit(f"Mark as {cell_type}", typed)

    def keep_as_drawn(self) -> None:
        """Take back the snake's work on the selected outlines, or else on the last one drawn."""
        here = self._workspace.index.by_id
        drawn = [nucleus_id for nucleus_id in self._as_drawn if nucleus_id in here]
        wanted = self._workspace.selection.intersection(drawn)
        ids = wanted if self._workspace.selection else drawn[-1:]
        if not ids:
            self._workspace.status_message.emit(
                "Draw an outline first; this keeps it as the mouse drew it."
            )
            return
        self._put("Keep as drawn", [editing.reshaped(here[i], self._as_drawn[i]) for i in ids])

    def settle(self) -> None:
        """Run the snake on the selected outlines."""
        chosen = self._workspace.selected_nuclei
        outlines = snake.refine(self._shown.field, [nucleus.outline for nucleus in chosen])
        self._put("Fit to the edge", list(map(editing.reshaped, chosen, outlines)))

    def split(self, stroke: Outline) -> None:
        """Cut in two the nucleus that the stroke runs through."""
        crossed = editing.crossed_by(stroke, self._workspace.index.touching(box_of(stroke)))
        if crossed is None:
            self._workspace.status_message.emit(
                "Draw a line right across the outline that holds two nuclei."
            )
            return
        try:
            parts = editing.split(self._shown.field, crossed.outline, stroke)
        except InputError as error:
            self._workspace.status_message.emit(str(error))
            return
        self._put("Split", [editing.made_from([crossed], part) for part in parts], [crossed])

    def merge(self) -> None:
        chosen = self._workspace.selected_nuclei
        try:
            outline = editing.merge(self._shown.field, [nucleus.outline for nucleus in chosen])
        except InputError as error:
            self._workspace.status_message.emit(str(error))
            return
        merged = editing.made_from(chosen, outline)
        if self._put("Merge", [merged], chosen):
            self._workspace.select([merged.id])

    @property
    def _shown(self) -> OutlinedField:
        shown = self._workspace.shown
        assert shown is not None, "the tools are offered only with a field in view"
        return shown

    def _outline_at(self, point: Point) -> None:
        self._workspace.select(())
        field = self._shown.field
        if not (0 <= point[0] < field.width and 0 <= point[1] < field.height):
            return
        found = nucleus_at(field, *point)
        near = self._workspace.index.touching(box_of(found.outline)) if found else []
        if found is None or editing.redrawn_by(found.outline, near):
            self._workspace.status_message.emit(
                "No new nucleus was found there. Drag round one to outline it."
            )
            return
        self._put("Outline nucleus", [replace(found, edited=True, excluded=None)])

    def _put(self, words: str, nuclei: Sequence[Nucleus], gone: Sequence[Nucleus] = ()) -> bool:
        replacing = {nucleus.id for nucleus in gone}
        return self._edit(words, editing.put(self._shown, nuclei, replacing=replacing))

    def _edit(self, words: str, outlined: OutlinedField) -> bool:
        return self._workspace.apply(
            words, self._workspace.case.with_outlined(outlined), outlines=True
        )
