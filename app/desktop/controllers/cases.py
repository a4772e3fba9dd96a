"""The commands that carry the open case from new patient to signed report, and mind the archive."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from ..dialogs.cases import backup_and_export
from ..dialogs.cases.bin_and_erase import BinDialog, EraseDialog
from ..dialogs.cases.details import DetailsDialog
from ..dialogs.cases.follow_up import FollowUpDialog
from ..dialogs.cases.history import HistoryDialog
from ..dialogs.cases.letterhead import LetterheadDialog
from ..dialogs.cases.sign_off import SignOffDialog, amend_dialog, void_dialog
from ..widgets.controls import confirm, run_dialog
from ..workspace import Workspace


class Casework(QObject):
    archive_changed = Signal()
    """Cases other than the open one may have come, gone or changed."""
    hinted = Signal(str)

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._archive, self._window = workspace, workspace.archive, window

    def new_case(self) -> None:
        self._workspace.start()
        self.edit_details()

    def edit_details(self) -> None:
        workspace = self._workspace
        dialog = DetailsDialog(self._archive, workspace.case, self._window)
        if run_dialog(dialog):
            workspace.apply("Edit details", replace(workspace.case, details=dialog.details))

    def remove_field(self) -> None:
        case, field_id = self._workspace.case, self._workspace.field_id
        others = tuple(outlined for outlined in case.fields if outlined.id != field_id)
        self._workspace.apply("Remove field", case.with_fields(others))

    def step_field(self, step: int) -> None:
        ids = [outlined.id for outlined in self._workspace.case.fields]
        if self._workspace.field_id in ids:
            self._workspace.show_field(ids[(ids.index(self._workspace.field_id) + step) % len(ids)])

    def sign(self, print_report: Callable[[], None]) -> None:
        case, assessment = self._workspace.case, self._workspace.assessment
        dialog = SignOffDialog(self._archive, case, assessment, self._window)
        self._then_reload(dialog)
        if dialog.print_wanted:
            print_report()

    def amend(self) -> None:
        self._then_reload(amend_dialog(self._archive, self._workspace.case, self._window))

    def discard_amendment(self) -> None:
        case_id = self._workspace.case.id
        words = "The case goes back to how it was last signed, and the changes since are lost."
        if confirm(self._window, "Discard the amendment", words, "Discard"):
            self._archive.discard_amendment(case_id)
            self._workspace.reload()

    def void(self) -> None:
        self._then_reload(void_dialog(self._archive, self._workspace.case, self._window))

    def follow_up(self) -> None:
        if run_dialog(FollowUpDialog(self._archive, self._workspace.case, self._window)):
            self.archive_changed.emit()

    def history(self) -> None:
        run_dialog(HistoryDialog(self._archive, self._workspace.case, self._window))

    def move_to_bin(self) -> None:
        self._archive.bin(self._workspace.case.id)
        self._start_afresh()
        self.hinted.emit("The case is in the bin. Archive ▸ Bin brings it back.")

    def show_bin(self) -> None:
        dialog = BinDialog(self._archive, self._window)
        run_dialog(dialog)
        self.archive_changed.emit()
        if dialog.recovered:
            self._workspace.open(dialog.recovered[-1])

    def erase_patient(self) -> None:
        dialog = EraseDialog(self._archive, self._workspace.case, self._window)
        dialog.changed.connect(self._start_afresh)
        if run_dialog(dialog):
            self.hinted.emit("The patient has been erased from the archive.")

    def letterhead(self) -> None:
        run_dialog(LetterheadDialog(self._archive, self._window))

    def back_up(self) -> None:
        backup_and_export.back_up_archive(self._archive, self._window)

    def restore(self) -> None:
        backup_and_export.restore_archive(self._archive, self._window, self._start_afresh)

    def export_case(self) -> None:
        run_dialog(
            backup_and_export.ExportDialog(self._archive, self._workspace.case, self._window)
        )

    def import_case(self) -> None:
        backup_and_export.import_case_file(self._archive, self._window, self._workspace.open)

    def export_table(self) -> None:
        backup_and_export.export_table(self._archive, self._window)

    def _then_reload(self, dialog: QDialog) -> None:
        if run_dialog(dialog):
            self._workspace.reload()
            self.archive_changed.emit()

    def _start_afresh(self) -> None:
        self._workspace.start()
        self.archive_changed.emit()
