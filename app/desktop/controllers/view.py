"""The commands that change what is in view, and never the case."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QTabWidget

from xcyt.assessment.warned_nuclei import warned_nuclei

from ...report.wording import counted
from ..canvas.view import Canvas
from ..canvas.viewport import ZOOM_STEP, Viewport
from ..commands import Commands
from ..panels.gallery import Gallery
from ..preferences import THEMES, chosen_theme, remember
from ..widgets.theme import apply_theme
from ..workspace import Workspace

TABS = {
    "prognosis": "Prognosis",
    "features": "Features",
    "why": "Why",
    "grades": "Grades",
    "report": "Report",
}


def add_view_commands(
    commands: Commands,
    workspace: Workspace,
    canvas: Canvas,
    gallery: Gallery,
    tabs: QTabWidget,
    viewport: Callable[[], Viewport],
) -> None:
    """`viewport` gives the canvas, or the slide's view while that stands in its place."""

    def warned() -> dict[str, list[str]]:
        return warned_nuclei(workspace.case, workspace.assessment)

    def select_warned() -> None:
        """Those of the field in view; once they are selected, those of the next that has any."""
        by_field = warned()
        ids = list(by_field)
        place = ids.index(workspace.field_id) if workspace.field_id in ids else 0
        place = (place + (workspace.selection == {*by_field[ids[place]]})) % len(ids)
        workspace.show(ids[place])
        workspace.select(by_field[ids[place]])
        commands["view.outlines"].setChecked(True)
        canvas.fit()
        canvas.setFocus()
        here = counted(len(workspace.selection), "nucleus", "nuclei")
        more = f", in field {place + 1} of the {len(ids)} that have some. W goes on" * (
            len(ids) > 1
        )
        workspace.status_message.emit(f"The warning is about the {here} selected{more}.")

    def select_none() -> None:
        canvas.abandon()
        workspace.select(())

    def show_tab(place: int) -> None:
        tabs.setCurrentIndex(place)
        tabs.currentWidget().setFocus()  # The arrows scroll it, and Tab goes to its first box.

    def use_theme(name: str) -> None:
        remember(workspace.archive, "theme", name)
        if isinstance(application := QApplication.instance(), QApplication):
            apply_theme(application, THEMES[name])

    add = commands.add
    with commands.enabled_while(lambda: workspace.shown):
        add("select.all", "Select &all", lambda: workspace.select(workspace.index.by_id), "Ctrl+A")
        add("select.none", "Select n&one", select_none, "Esc")
        add("select.next", "Select the &next nucleus", partial(gallery.step, 1), "N")
        add("select.previous", "Select the pre&vious nucleus", partial(gallery.step, -1), "P")
        next_type = gallery.types.choose_next
        add("view.next_type", "Show the next &cell type in it", next_type, "Shift+G")
    with commands.enabled_while(warned):
        add("select.warned", "Select the nuclei behind the &warning", select_warned, "W")
    with commands.enabled_while(lambda: workspace.in_view):
        outlines = add("view.outlines", "Show &outlines", keys="A", on=True, icon="eye")
        outlines.toggled.connect(canvas.show_outlines)
        add("view.fill", "&Fill outlines", keys="F", on=False).toggled.connect(canvas.show_fill)
        add("view.gallery", "Show the &gallery", workspace.changed.emit, "G", on=True)
        add("view.zoom_in", "Zoom &in", lambda: viewport().zoom_by(ZOOM_STEP), "+ = Ctrl++")
        add("view.zoom_out", "Zoom o&ut", lambda: viewport().zoom_by(1 / ZOOM_STEP), "- Ctrl+-")
        add("view.fit", "&Whole field", lambda: viewport().fit(), "0", icon="fit")
        add("view.actual_pixels", "&Actual pixels", lambda: viewport().zoom_to(1), "1")
        add("view.next_field", "&Next field", partial(workspace.step_field, 1), "]")
        add("view.previous_field", "&Previous field", partial(workspace.step_field, -1), "[")
    for place, (tab_id, name) in enumerate(TABS.items()):
        add(f"tab.{tab_id}", f"{name} tab", partial(show_tab, place), f"Ctrl+{place + 1}")
    themes, chosen = QActionGroup(commands), chosen_theme(workspace.archive)
    for key, name in zip(("desktop", "light", "dark"), THEMES, strict=True):
        themes.addAction(add(f"theme.{key}", name, partial(use_theme, name), on=name == chosen))
