"""Editors that each keep one of the clinician's findings in step with the open case."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from ..widgets.controls import Choice, NumberEdit, label, set_text_or_hide
from ..widgets.layouts import NO_MARGINS, column, row
from ..workspace import Workspace


class NumberFinding(QWidget):
    """A labelled number. What is typed is the finding times `scale`."""

    def __init__(
        self, workspace: Workspace, finding: str, words: str, edit: NumberEdit, *, scale: float = 1
    ) -> None:
        super().__init__()
        self._workspace, self._finding, self._words, self._scale = workspace, finding, words, scale
        self.edit = edit
        self.fault = label(role="warning")
        self.fault.hide()
        edit.setAccessibleName(words)
        edit.setFixedWidth(104)
        edit.setAlignment(Qt.AlignmentFlag.AlignRight)
        name = label(words)
        self.setLayout(column(row(name, edit, grow=name), self.fault, margins=NO_MARGINS))
        edit.committed.connect(self._commit)
        edit.refused.connect(lambda cause: set_text_or_hide(self.fault, f"Not used: {cause}."))
        workspace.changed.connect(self._follow)
        workspace.opened.connect(self._show)

    def _commit(self, typed: float | None) -> None:
        if not self.edit.isModified():
            return  # The box has only lost the keyboard, perhaps as another case opens.
        self.fault.hide()
        self.edit.setModified(False)
        value = typed if typed is None or self._scale == 1 else typed / self._scale
        if value is not None and self.edit.whole:
            value = int(value)
        self._workspace.set_findings(self._words, **{self._finding: value})

    def _follow(self) -> None:
        """Take the case's value, unless a result from the background lands amid typing."""
        if not (self.edit.hasFocus() and self.edit.isModified()):
            self._show()

    def _show(self) -> None:
        value = getattr(self._workspace.case.findings, self._finding)
        self.edit.set_value(None if value is None else value * self._scale)
        self.edit.setEnabled(self._workspace.editable)
        self.fault.hide()


class ChoiceFinding(QWidget):
    """A list of values by their names. `other` is for a stored one not offered."""

    def __init__(
        self,
        workspace: Workspace,
        finding: str,
        words: str,
        choices: Mapping[Any, str],
        *,
        other: str = "",
    ) -> None:
        super().__init__()
        self._workspace, self._finding, self._other = workspace, finding, other
        self._choices, self.edit = choices, Choice(choices, name=words)
        name = label(words)
        self.setLayout(row(name, self.edit, grow=name, margins=NO_MARGINS))
        self.edit.activated.connect(self._commit)
        workspace.changed.connect(self._follow)

    def _commit(self) -> None:
        findings = {self._finding: self.edit.value()}
        self._workspace.set_findings(self.edit.accessibleName(), **findings)

    def _follow(self) -> None:
        value = getattr(self._workspace.case.findings, self._finding)
        self.edit.offer({**self._choices, value: self._choices.get(value, self._other)})
        self.edit.set_value(value)
        self.edit.setEnabled(self._workspace.editable)
