"""The commands that write a report: its category, the blind read, addenda and the phrases."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from xcyt.archive.reporting import records
from xcyt.archive.store import Status
from xcyt.case import Category
from xcyt.workflows.reporting import drafting

from ..commands import Commands
from ..dialogs.cases.addendum import AddendumDialog
from ..dialogs.cases.phrases import PhrasesDialog
from ..widgets.controls import run_dialog
from ..workspace import Workspace
from . import Controller

_CATEGORIES = ("&Insufficient", "&Benign", "&Atypical", "&Suspicious", "&Malignant")


class ReportingController(Controller):
    chosen = Signal()
    """A category has been chosen, so the report's words come next."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        add, enabled_while = commands.add, commands.enabled_while
        self.categories: dict[Category, QAction] = {}
        with enabled_while(lambda: workspace.editable):
            for number, (each, text) in enumerate(zip(Category, _CATEGORIES, strict=True), 1):
                choose, keys = partial(self._choose, each), f"Alt+{number}"
                self.categories[each] = add(f"category.{each}", text, choose, keys, on=False)
        blind = bool(self._archive.setting(records.BLIND_SINCE))
        self._blind = add("case.blind_read", "B&lind read", self._read_blind, on=blind)
        with enabled_while(lambda: workspace.me.role.signs):
            add("laboratory.phrases", "Report phras&es…", self._edit_phrases)
            with enabled_while(lambda: workspace.ready and workspace.status is Status.SIGNED):
                add("case.addendum", "Add an addend&um…", self._add_addendum, "Ctrl+Shift+A")
        workspace.changed.connect(self._follow)

    def _choose(self, category: Category) -> None:
        workspace = self._workspace
        self._follow()  # A click on the chosen one would otherwise untick it.
        if category is not workspace.chosen_category:
            phrases = workspace.phrases = self._archive.phrases()
            case = drafting.with_category(workspace.case, category, phrases)
            workspace.choose_category(drafting.with_first_phrase(case, phrases))
        self.chosen.emit()

    def _follow(self) -> None:
        for category, action in self.categories.items():
            action.setChecked(category is self._workspace.chosen_category)

    def _read_blind(self) -> None:
        on = self._blind.isChecked()
        self._blind.setChecked(not on)  # Until the archive has taken it.
        self._archive.read_blind(on)
        self._blind.setChecked(on)
        self._workspace.refresh_report()

    def _add_addendum(self) -> None:
        workspace = self._workspace
        if workspace.still_there() and run_dialog(
            AddendumDialog(self._archive, workspace.case, self._window)
        ):
            workspace.refresh_report()
            workspace.status_message.emit("The addendum is signed, and prints with the report.")

    def _edit_phrases(self) -> None:
        if run_dialog(PhrasesDialog(self._archive, self._window)):
            self._workspace.phrases = self._archive.phrases()
            self._workspace.changed.emit()
