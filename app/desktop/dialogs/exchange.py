"""The orders and results folders, and whatever in the exchange needs a person."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from xcyt.archive.exchange import set_aside
from xcyt.archive.exchange.folders import Folders, load_folders, save_folders
from xcyt.archive.exchange.outbox import Result
from xcyt.archive.exchange.set_aside import SetAside
from xcyt.archive.store import Archive
from xcyt.errors import InputError, XcytError
from xcyt.tables.dates import day
from xcyt.workflows.exchange.delivery import IN_DOUBT, is_sending, settle
from xcyt.workflows.exchange.inbox import try_again
from xcyt.workflows.exchange.watch import Round

from ...report.wording import counted
from ..widgets.controls import button, confirm, label
from ..widgets.file_dialogs import ask_save_path
from ..widgets.form_dialog import FormDialog
from ..widgets.layouts import row
from ..widgets.text_table import TextTable

_MOST_LISTED = 500
_Problem = SetAside | Result | None


class ExchangeDialog(FormDialog):
    """Give it each `Round` as it ends."""

    changed = Signal()

    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        about = (
            "HL7 v2 files, shared with the hospital’s integration engine. An order becomes a "
            "draft, and its file is deleted. Each signature, addendum or void becomes one result."
        )
        super().__init__("Orders and results", "OK", parent, about=about, width=760)
        self._archive = archive
        self._problems: list[tuple[_Problem, str]] = []
        try:
            folders = load_folders(archive.home, archive.database)
        except XcytError:  # The list below says so.
            folders = Folders()
        self.orders = self.add_folder_row("Orders folder", folders.orders, "C&hoose…")
        self.results = self.add_folder_row("Results folder", folders.results, "Choos&e…")
        for box in (self.orders, self.results):
            box.setPlaceholderText("None on this computer")
        self.sending = QCheckBox("&Send results, whichever computer they are signed on")
        self._was_sending = is_sending(archive)
        self.sending.setChecked(self._was_sending)
        self.sending.setEnabled(archive.people.me().role.signs)
        self.add_row("", self.sending)
        self.form.setRowVisible(self.sending, archive.shared)
        self.results.textChanged.connect(self._follow_results)

        self.state = self.add_wide(label("Looking…", "heading"))
        self.table = TextTable("What needs attention", ("When", "What", "Cause"), height=170)
        self.add_wide(self.table)
        self.cause = self.add_wide(label("", "muted"))
        self.again = button("&Try again", partial(self._act, again=True))
        self.dismiss = button("&Dismiss…", partial(self._act, again=False))
        self.save = button("S&ave the message…", self._save)
        self._actions = [self.again, self.save, self.dismiss]
        self.form.addRow(row(*self._actions, None, spacing=8))
        self.table.itemSelectionChanged.connect(self._describe)
        self._describe()
        self.finish(self.orders)

    def show_round(self, found: Round) -> None:
        waiting = f" {counted(found.waiting, 'result')} in the queue." * bool(found.waiting)
        self.state.setText(
            ("These need attention." if found.problems else "Nothing needs attention.") + waiting
        )
        problems: list[tuple[_Problem, str]] = [(None, fault) for fault in found.faults]
        problems += [*found.held.items(), *((each, each.cause) for each in found.set_aside)]
        if (problems := problems[:_MOST_LISTED]) != self._problems:
            chosen, self._problems = self._chosen(), problems
            items = self.table.show_rows((*self._cells(what), why) for what, why in problems)
            if items:
                self.table.setCurrentItem(
                    items[problems.index(chosen) if chosen in problems else 0]
                )
            self._describe()

    def commit(self) -> None:
        typed = (box.text().strip() for box in (self.orders, self.results))
        folders = Folders(*(Path(text) if text else None for text in typed))
        sending = self.sending.isChecked() if self._archive.shared else bool(folders.results)
        touched = sending != self._was_sending
        save_folders(
            self._archive.home,
            self._archive.database,
            folders,
            sending=sending if touched else None,
        )
        self.changed.emit()

    def _follow_results(self, text: str) -> None:
        if text.strip() and self.sending.isEnabled():
            self.sending.setChecked(True)

    def _cells(self, what: _Problem) -> tuple[str, str]:
        if what is None:
            return "Now", "Folder"
        when = f"{day(what.time.astimezone())}, {what.time.astimezone():%H:%M}"
        if isinstance(what, SetAside):
            return when, f"Message in {what.source}"
        named = [each.accession or each.title for each in self._archive.entries([what.case_id])]
        return when, " ".join(["Result", *named, f"({what.kind})"])

    def _chosen(self) -> tuple[_Problem, str]:
        rows = [each for each in self.table.selected_rows() if each < len(self._problems)]
        return self._problems[rows[0]] if rows else (None, "")

    def _describe(self) -> None:
        what, why = self._chosen()
        doubted = isinstance(what, Result) and why == IN_DOUBT
        if isinstance(what, Result):
            why = f"{why}. The message’s control ID is {what.control_id}"
        self.again.setText("Send i&t" if doubted else "&Try again")
        self.dismiss.setText("The hospital has it alrea&dy" if doubted else "&Dismiss…")
        for action in self._actions:
            action.setVisible(isinstance(what, SetAside) or (doubted and action is not self.save))
        self.form.setRowVisible(self.table, bool(self._problems))
        self.show_text(self.cause, why and f"{why}.")

    def _act(self, *, again: bool) -> None:
        self.attempt(partial(self._resolve, again))
        self.changed.emit()

    def _resolve(self, again: bool) -> None:
        what, _ = self._chosen()
        words = "The message is deleted, and its order is not taken."
        if isinstance(what, Result):
            settle(self._archive, what, received=not again)
        elif what and again:
            if refused := try_again(self._archive, what).set_aside:
                raise InputError(f"It still cannot be taken. {refused[0].cause}.")
        elif what and confirm(self, "Dismiss the message", words, "Dismiss"):
            set_aside.remove(self._archive.database, [what.id])

    def _save(self) -> None:
        what, _ = self._chosen()
        path = ask_save_path(self, "Save the message", "order", {"HL7": "hl7"})
        if path and isinstance(what, SetAside):
            with self._archive.home.exporting(path) as temporary:
                temporary.write_bytes(set_aside.message_of(self._archive.database, what.id))
