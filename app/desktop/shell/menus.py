"""Every command, in its menu, with its key."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from xcyt.archive.store import Status

from ..canvas.view import Tool
from ..canvas.viewport import ZOOM_STEP
from ..controllers.open_files import SAMPLES
from ..preferences import THEMES, chosen_theme
from . import help_pages

if TYPE_CHECKING:
    from .window import Window


def build_menus(window: Window) -> None:
    for title, fill in (
        ("&File", _file),
        ("&Edit", _edit),
        ("&Nuclei", _nuclei),
        ("&View", _view),
        ("&Case", _case),
        ("&Archive", _archive),
        ("&Laboratory", _laboratory),
        ("&Help", _help),
    ):
        fill(window, window.menuBar().addMenu(title))


def _file(window: Window, menu: QMenu) -> None:
    add, state = partial(window.commands.add, menu), window.workspace
    intake, output = window.intake, window.output

    def ready() -> bool:
        return state.stored and not state.jobs.busy

    def in_force() -> bool:
        return ready() and state.status.in_force

    add(
        "&Open pictures…",
        partial(intake.choose, join=False),
        "Ctrl+O",
        picture="open",
        short="Open",
    )
    add(
        "&Add fields to this case…",
        partial(intake.choose, join=True),
        "Ctrl+Shift+O",
        when=lambda: state.editable,
        picture="add",
    )
    samples = menu.addMenu("Open a s&ynthetic sample")
    for name in SAMPLES:
        window.commands.add(samples, name.capitalize(), partial(intake.open_sample, name))
    inbox = window.inbox
    menu.addSeparator()
    menu.addActions([inbox.choose_action, inbox.add_action, inbox.stop_action])
    menu.addSeparator()
    add("&Import outlines…", intake.choose_outlines, "Ctrl+I", when=window.can_outline)
    exports = menu.addMenu("&Export")
    export = partial(window.commands.add, exports, when=lambda: state.shown)
    export("&Outlines of this field…", output.export_outlines)
    export("Each &nucleus as CSV…", output.export_nuclei)
    export("The case’s &statistics as CSV…", output.export_statistics)
    export("The &probability chart…", window.save_probability_chart)
    export(
        "The s&urvival chart…", window.prognosis.save_chart, when=lambda: state.assessment.prognosis
    )
    menu.addSeparator()
    add("&Print report…", output.print_report, "Ctrl+P", when=ready, picture="print", short="Print")
    add("Print the patient’s s&heet…", output.print_sheet, "Ctrl+Shift+P", when=in_force)
    add("Patient &view", output.show_patient, "F11", when=in_force, picture="screen")
    menu.addSeparator()
    add("&Quit", window.close, "Ctrl+Q")


def _edit(window: Window, menu: QMenu) -> None:
    add, state = partial(window.commands.add, menu), window.workspace
    undo = add("&Undo", state.undo, "Ctrl+Z", when=lambda: state.undo_steps, picture="undo")
    redo = add(
        "&Redo", state.redo, "Ctrl+Shift+Z Ctrl+Y", when=lambda: state.redo_steps, picture="redo"
    )

    def name_the_steps() -> None:
        for action, verb, steps in (
            (undo, "&Undo", state.undo_steps),
            (redo, "&Redo", state.redo_steps),
        ):
            action.setText(f"{verb}: {steps[-1].words}" if steps else verb)

    def let_go() -> None:
        window.canvas.abandon()
        state.select(())

    menu.aboutToShow.connect(name_the_steps)
    menu.addSeparator()
    add("&Paste a picture", window.intake.paste, "Ctrl+V")
    menu.addSeparator()
    add("Select &all", window.outlining.select_all, "Ctrl+A", when=lambda: state.shown)
    add("Select n&one", let_go, "Esc", when=lambda: state.shown)
    add("Select the &next nucleus", partial(window.gallery.step, 1), "N", when=lambda: state.shown)
    add(
        "Select the pre&vious nucleus",
        partial(window.gallery.step, -1),
        "P",
        when=lambda: state.shown,
    )


def _nuclei(window: Window, menu: QMenu) -> None:
    state, outlining, detection = window.workspace, window.outlining, window.detection
    add = partial(window.commands.add, menu, when=window.can_outline)
    toggle = partial(window.commands.toggle, menu)

    def selected(fewest: int = 1) -> bool:
        return state.editable and len(state.selection) >= fewest

    tools = QActionGroup(menu)
    for text, tool, key, picture, short in (
        ("&Outline tool", Tool.OUTLINE, "O", "outline", "Outline"),
        ("&Split tool", Tool.SPLIT, "S", "split", "Split"),
        ("Find in a re&gion tool", Tool.REGION, "R", "region", "Find in region"),
    ):
        action = add(text, partial(window.use, tool), key, picture=picture, short=short)
        action.setCheckable(True)
        action.setChecked(tool is Tool.OUTLINE)
        tools.addAction(action)
    menu.addSeparator()
    add("&Find nuclei", detection.whole, "Ctrl+D", picture="detect")
    toggle("Find nuclei &when a field opens", window.detect_automatically, on=detection.automatic)
    toggle("Fit new outlines to the &edge", outlining.set_snap, "Shift+K", on=True)
    menu.addSeparator()
    add("&Leave out or bring in", outlining.leave_out, "X", when=selected)
    add("&Delete", outlining.delete, "Del Backspace", when=selected)
    add("&Merge", outlining.merge, "M", when=partial(selected, 2), picture="merge")
    add("Fi&t to the edge", outlining.settle, "E", when=selected)
    add("&Keep as drawn", outlining.keep_as_drawn, "K")
    menu.addSeparator()
    add(
        "Mark the outlines &reviewed",
        partial(state.review, True),
        "Ctrl+R",
        when=lambda: window.can_outline() and not state.case.reviewed,
    )


def _view(window: Window, menu: QMenu) -> None:
    state, canvas = window.workspace, window.canvas
    add = partial(window.commands.add, menu, when=lambda: state.shown)
    toggle = partial(window.commands.toggle, menu, when=lambda: state.shown)
    toggle("Show &outlines", canvas.show_outlines, "A", on=True, picture="eye")
    toggle("&Fill outlines", canvas.show_fill, "F")
    toggle("Show the &gallery", window.gallery.setVisible, "G", on=True)
    menu.addSeparator()
    add("Zoom &in", partial(canvas.zoom_by, ZOOM_STEP), "+ = Ctrl++")
    add("Zoom o&ut", partial(canvas.zoom_by, 1 / ZOOM_STEP), "- Ctrl+-")
    add("&Whole field", canvas.fit, "0", picture="fit")
    add("&Actual pixels", lambda: canvas.zoom_by(1 / canvas.camera.zoom), "1")
    menu.addSeparator()
    add("&Next field", partial(window.casework.step_field, 1), "]")
    add("&Previous field", partial(window.casework.step_field, -1), "[")
    menu.addSeparator()
    for place, name in enumerate(window.TABS):
        add(f"{name} tab", partial(window.show_tab, place), f"Ctrl+{place + 1}", when=None)
    menu.addSeparator()
    themes = menu.addMenu("&Theme")
    group = QActionGroup(themes)
    for name in THEMES:
        action = window.commands.add(themes, name, partial(window.use_theme, name))
        action.setCheckable(True)
        action.setChecked(name == chosen_theme(state.archive))
        group.addAction(action)


def _case(window: Window, menu: QMenu) -> None:
    state, casework, worklist = window.workspace, window.casework, window.worklist
    add = partial(window.commands.add, menu)

    def stands(*statuses: Status) -> bool:
        return state.stored and state.status in statuses and not state.jobs.busy

    add("&New case…", casework.new_case, "Ctrl+N")
    add(
        "&Patient and specimen…",
        casework.edit_details,
        "Ctrl+E",
        when=lambda: state.editable,
        picture="edit",
    )
    add("&Remove this field", casework.remove_field, when=window.can_outline, picture="close")
    menu.addSeparator()
    add("Ne&xt case", worklist.next_case, "Ctrl+Down")
    add("Pre&vious case", worklist.previous_case, "Ctrl+Up")
    add("Searc&h the cases", worklist.focus_search, "Ctrl+F")
    menu.addSeparator()
    signable = partial(stands, Status.DRAFT, Status.AMENDING)
    sign = partial(casework.sign, window.output.print_report)
    add("&Sign…", sign, "Ctrl+Return", when=signable, picture="sign")
    add("&Amend…", casework.amend, when=partial(stands, Status.SIGNED), picture="edit")
    add(
        "&Discard the amendment…", casework.discard_amendment, when=partial(stands, Status.AMENDING)
    )
    add("&Follow-up…", casework.follow_up, "Ctrl+U", when=lambda: state.stored)
    add("Histor&y…", casework.history, "Ctrl+H", when=lambda: state.stored)
    add("&Export for a second opinion…", casework.export_case, when=lambda: state.stored)
    menu.addSeparator()
    add("Move to the &bin", casework.move_to_bin, when=partial(stands, Status.DRAFT))
    add("V&oid…", casework.void, when=partial(stands, Status.SIGNED))
    add("Erase the pa&tient…", casework.erase_patient, when=partial(stands, *Status))


def _archive(window: Window, menu: QMenu) -> None:
    add, casework = partial(window.commands.add, menu), window.casework
    add("&Back up…", casework.back_up)
    add("&Restore a backup…", casework.restore, when=lambda: not window.workspace.jobs.busy)
    menu.addSeparator()
    add("&Import a case…", casework.import_case)
    add("&Export all cases as CSV…", casework.export_table)
    menu.addSeparator()
    add("Bi&n…", casework.show_bin)


def _laboratory(window: Window, menu: QMenu) -> None:
    add, calibration = partial(window.commands.add, menu), window.calibration
    state = window.workspace
    add(
        "Set the &scale of this field…",
        calibration.set_scale,
        "Ctrl+L",
        when=window.can_outline,
        short="Set the scale",
    )
    add(
        "Choose this case’s p&rofile",
        calibration.choose,
        "Ctrl+Shift+L",
        when=lambda: state.editable,
    )
    menu.addSeparator()
    add("Set &up a microscope…", calibration.set_up)
    add("&Profiles…", calibration.show_profiles)
    add(
        "Use this case as a re&ference…",
        calibration.use_as_reference,
        when=lambda: state.shown and not state.case.synthetic,
    )
    menu.addSeparator()
    add("&Validation…", calibration.validate)
    add("Refit the &model…", calibration.refit)
    menu.addSeparator()
    add("Letter&head…", window.casework.letterhead)


def _help(window: Window, menu: QMenu) -> None:
    add = partial(window.commands.add, menu)
    add("&Mouse and keys", partial(help_pages.show_keys, window), "F1")
    add("Model &facts", lambda: help_pages.show_model_facts(window, window.workspace.model))
    add("&About Xcyt", partial(help_pages.show_about, window))
