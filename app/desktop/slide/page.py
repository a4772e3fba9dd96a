"""What stands in the middle of the window for a slide: its view, over its scan and its groups."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from ...report.wording import counted
from ..commands import Commands
from ..widgets.controls import ProgressBar, button, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, column, container, row
from .gallery import GroupGallery
from .review import Reviewing
from .view import SlideView

_UNRANKED = "Groups can be accepted only after a whole scan."


class SlidePage(QWidget):
    def __init__(self, view: SlideView, reviewing: Reviewing, commands: Commands) -> None:
        super().__init__()
        self.view, self._reviewing, self._commands = view, reviewing, commands
        self.gallery = GroupGallery(reviewing)
        self.absent = label(role="muted")
        self.absent.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.tally, self.note = label(role="heading", wrap=False), label(role="muted", wrap=False)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.fault = label(role="warning")
        self.progress = ProgressBar()
        self.progress.setFixedWidth(150)
        self.accept = self._button("group.accept", "Accept (Y)")
        self.reject = self._button("group.reject", "Reject (X)")
        self.cancel = self._button("slide.stop_scan", "Cancel")
        self.again = self._button("slide.scan", "Scan again")
        self.grid = self._button("group.grid", "Grid")
        self.grid.setCheckable(True)
        buttons = (self.cancel, self.again, self.accept, self.reject, self.grid)
        bar = row(self.tally, self.note, self.progress, *buttons, grow=self.note, spacing=8)
        self.groups = container(
            column(bar, self.fault, self.gallery, spacing=2, margins=(10, 4, 10, 0)), "panel"
        )
        self.setLayout(
            column(view, self.absent, self.groups, grow=view, spacing=0, margins=NO_MARGINS)
        )

    def refresh(self) -> None:
        reviewing, commands = self._reviewing, self._commands
        loaded, scan = reviewing.loaded, reviewing.scan
        if loaded is None:
            return
        grid = bool(scan) and commands["group.grid"].isChecked()
        # Hiding what has the keyboard would hand it on to the worklist's search.
        focus = self.window().focusWidget()
        keyboard = focus is not None and self.isAncestorOf(focus)
        self.view.setVisible(bool(loaded.slide) and not grid)
        self.absent.setVisible(not loaded.slide)
        self.absent.setText(
            "The slide’s file was not found.\nThe case’s fields and result are whole without it."
            if loaded.missing
            else "Opening the slide…"
        )
        self.groups.setVisible(bool(loaded.slide))
        self.gallery.setVisible(grid or commands["view.gallery"].isChecked())
        self.grid.setChecked(grid)
        if grid != self.gallery.isWrapping():
            self.gallery.show_grid(grid)
        self.setFocusProxy((self.gallery if grid else self.view) if loaded.slide else self.absent)
        if keyboard and focus and not focus.isVisibleTo(self):
            self.setFocus()
        self.gallery.refresh()
        self.show_progress()
        stopped = [loaded.stopped.removesuffix(".") + "."] if loaded.stopped else []
        said = stopped + (scan.cautions if scan else [])
        if (stopped and not (scan and scan.complete)) or (scan and scan.unread):
            said += [_UNRANKED] * bool(scan) + ["You can still frame fields (R)."]
        set_text_or_hide(self.fault, " ".join(said))
        self.again.setVisible(bool(loaded.stopped))
        for each, command_id in ((self.accept, "group.accept"), (self.reject, "group.reject")):
            each.setVisible(reviewing.can_decide and loaded.progress is None)
            each.setEnabled(commands[command_id].isEnabled())
        self.grid.setEnabled(commands["group.grid"].isEnabled())

    def show_progress(self) -> None:
        loaded, scan, review = self._reviewing.loaded, self._reviewing.scan, self._reviewing.review
        done = loaded.progress if loaded else None
        self.progress.setVisible(done is not None)
        self.cancel.setVisible(done is not None)
        groups = counted(len(scan.groups), "group") if scan else ""
        decided = [
            f"{len(ranks):,} {word}"
            for word, ranks in (("accepted", review.accepted), ("rejected", review.rejected))
            if ranks
        ]
        if done is not None:
            self.progress.advance(round(1000 * done), 1000)
            tally, note = f"Scanning: {done:.0%}", groups and f"{groups} so far"
        elif scan is None:
            tally, note = "Fetching the scan…" if loaded and loaded.job else "No scan", ""
        elif not scan.groups:
            tally, note = "No groups", "Frame any cells that you see (R)"
        else:
            tally = groups + ("" if scan.complete else " so far")
            note = ", ".join(decided) or "The most atypical first"
            if decided and self._reviewing.can_decide:
                note += ": enough" if self._reviewing.sampled else ": go on"
        self.tally.setText(tally)
        self.note.setText(note)

    def _button(self, command_id: str, text: str) -> QPushButton:
        action = self._commands[command_id]
        made = button(text, action.trigger)
        made.setToolTip(action.toolTip())
        made.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Each has a key, and the arrows stay put.
        made.setStyleSheet("padding: 3px 10px")
        return made
