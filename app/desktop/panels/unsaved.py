"""The banner for a lost connection, and for an edit that the archive refused."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from ..widgets.controls import button, label
from ..widgets.form_dialog import patient_line
from ..widgets.layouts import Section, column, row
from ..workspace import UnsavedEdit, Workspace

_TRY_AGAIN = ". Try again when it is back"
"""The error's advice to a shell, which the window follows by itself."""


class UnsavedBanner(Section):
    """Hidden while all is saved. It shows one edit at a time, the open case's first."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("alert")
        self._workspace = workspace
        self.heading, self.words = label(role="heading"), label()
        self.retry = self._button("Try again", workspace.retry)
        self.merge = self._button("Add my change to theirs", workspace.merge)
        self.keep = self._button("Keep mine as another draft", workspace.keep_as_draft)
        self.discard = self._button("Discard my change", workspace.discard)
        buttons = row(self.retry, self.merge, self.keep, self.discard, None)
        self.setLayout(column(self.heading, self.words, buttons, spacing=4, margins=(12, 8, 10, 8)))
        workspace.changed.connect(self._refresh)

    def _button(self, text: str, act: Callable[[UnsavedEdit], object]) -> QPushButton:
        return button(text, lambda: (edit := self._edit()) and act(edit))

    def _edit(self) -> UnsavedEdit | None:
        unsaved = self._workspace.unsaved
        return unsaved.get(self._workspace.case.id) or next(iter(unsaved.values()), None)

    def _refresh(self) -> None:
        workspace, edit = self._workspace, self._edit()
        self.setVisible(bool(edit or workspace.disconnected))
        change = ""
        if edit is not None:
            other = edit.after.id != workspace.case.id
            where = f" to another case ({patient_line(edit.after.details)})" if other else ""
            change = f"Your change “{edit.name}”{where} is not saved"
        if workspace.disconnected:
            self.heading.setText("No connection to the archive. Xcyt keeps trying")
            waiting = f" {change} yet, and will be once the connection is back." if edit else ""
            self.words.setText(f"{workspace.disconnected.removesuffix(_TRY_AGAIN)}.{waiting}")
        elif edit is not None:
            self.heading.setText(change)
            self.words.setText(f"{edit.error}.")
        deciding = edit is not None and not workspace.disconnected
        conflict = edit is not None and deciding and edit.conflict
        self.retry.setVisible(deciding and not conflict)
        self.merge.setVisible(conflict and edit is not None and bool(workspace.merged(edit)))
        self.keep.setVisible(conflict)
        self.discard.setVisible(deciding)
