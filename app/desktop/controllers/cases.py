"""The commands of the Case and Archive menus."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from xcyt.archive.patients import lacks_patient
from xcyt.archive.store import Status
from xcyt.workflows.analyze import without_field
from xcyt.workflows.reporting.drafting import with_category

from ..commands import Commands
from ..dialogs.cases import backup_and_export as files
from ..dialogs.cases.bin_and_erase import BinDialog, EraseDialog
from ..dialogs.cases.details import DetailsDialog
from ..dialogs.cases.follow_up import FollowUpDialog
from ..dialogs.cases.history import HistoryDialog
from ..dialogs.cases.letterhead import LetterheadDialog
from ..dialogs.cases.sign_off import AmendDialog, BlindReadDialog, SignOffDialog, VoidDialog
from ..preferences import usual_printer
from ..widgets.controls import confirm, run_dialog
from ..workspace import Workspace
from . import CaseDialog, Controller


class CaseController(Controller):
    print_wanted = Signal()

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        archive, add, enabled_while = self._archive, commands.add, commands.enabled_while
        add("case.new", "&New case…", self.new_case, "Ctrl+N")
        with enabled_while(lambda: workspace.editable):
            add("case.details", "&Patient and specimen…", self.edit_details, "Ctrl+E", icon="edit")
        with enabled_while(workspace.can_outline):
            add("case.remove_field", "&Remove this field", self.remove_field, icon="close")
        with enabled_while(lambda: workspace.stored):
            add("case.follow_up", "&Follow-up…", self.follow_up, "Ctrl+U")
            add("case.history", "Histor&y…", partial(self._run, HistoryDialog), "Ctrl+Shift+H")
            add("case.export", "&Export for a second opinion…", self.export_case)
        with enabled_while(lambda: workspace.ready):
            add("case.erase", "Erase the pa&tient…", self.erase_patient)
            with enabled_while(lambda: workspace.editable):
                add("case.sign", "&Sign…", self.sign, "Ctrl+Return Ctrl+Enter", icon="sign")
                with enabled_while(workspace.can_outline):
                    text, keys = "Reviewed, &now sign…", "Ctrl+Shift+Return Ctrl+Shift+Enter"
                    add("case.review_and_sign", text, partial(self.sign, reviewed=True), keys)
            with enabled_while(lambda: workspace.status is Status.DRAFT):
                add("case.bin", "Move to the &bin", self.move_to_bin)
            with enabled_while(lambda: workspace.status is Status.SIGNED):
                add("case.amend", "&Amend…", partial(self._run, AmendDialog), icon="edit")
                add("case.void", "V&oid…", partial(self._run, VoidDialog))
            with enabled_while(lambda: workspace.status is Status.AMENDING):
                add("case.discard_amendment", "&Discard the amendment…", self.discard_amendment)

        restore = partial(files.restore_archive, archive, window, self._start_afresh)
        import_case = partial(files.import_case_file, archive, window, workspace.open)
        export_table = partial(files.export_table, archive, window)
        add("archive.back_up", "&Back up…", partial(files.back_up_archive, archive, window))
        with enabled_while(lambda: not workspace.jobs.busy):
            add("archive.restore", "&Restore a backup…", restore)
        add("archive.import_case", "&Import a case…", import_case)
        add("archive.export_table", "&Export all cases as CSV…", export_table)
        add("archive.bin", "Bi&n…", self.show_bin)
        add("laboratory.letterhead", "Letter&head…", self.edit_letterhead)

    def new_case(self) -> None:
        self._workspace.start()
        self.edit_details()

    def edit_details(self, *, to_sign: bool = False) -> bool:
        """Returns whether they were stored."""
        workspace = self._workspace
        dialog = DetailsDialog(self._archive, workspace.case, self._window, to_sign=to_sign)
        return bool(run_dialog(dialog)) and workspace.apply(
            "Edit details", replace(workspace.case, details=dialog.details)
        )

    def remove_field(self) -> None:
        if shown := self._workspace.shown:
            self._workspace.apply("Remove field", without_field(self._workspace.case, shown.id))

    def sign(self, *, reviewed: bool = False) -> None:
        """`reviewed` is the signer's word, just given, that they have reviewed the outlines."""
        workspace = self._workspace
        if lacks_patient(self._archive, workspace.case) and not self.edit_details(to_sign=True):
            return
        if workspace.report.blind and not self._read_blind():
            return
        case, printer = workspace.case, usual_printer(self._archive)
        dialog = SignOffDialog(
            self._archive,
            case,
            workspace.assessment,
            self._window,
            printer=printer,
            reviewed=reviewed,
        )
        if run_dialog(dialog):
            workspace.open_stored(dialog.stored)
            workspace.archive_changed.emit()
        if dialog.print_wanted:
            self.print_wanted.emit()

    def discard_amendment(self) -> None:
        case_id = self._workspace.case.id
        words = "The case goes back to how it was last signed, and the changes since are lost."
        if confirm(self._window, "Discard the amendment", words, "Discard"):
            self._archive.discard_amendment(case_id)
            self._workspace.reload()

    def follow_up(self) -> None:
        workspace, reported = self._workspace, self._workspace.reported_category
        if run_dialog(
            FollowUpDialog(self._archive, workspace.case, self._window, reported=reported)
        ):
            workspace.refresh_report()
            workspace.archive_changed.emit()

    def export_case(self) -> None:
        run_dialog(files.ExportDialog(self._archive, self._workspace.case, self._window))

    def move_to_bin(self) -> None:
        self._archive.bin(self._workspace.case.id)
        self._start_afresh()
        self._workspace.status_message.emit("The case is in the bin. Archive ▸ Bin brings it back.")

    def show_bin(self) -> None:
        dialog = BinDialog(self._archive, self._window)
        run_dialog(dialog)
        self._workspace.archive_changed.emit()
        if dialog.recovered:
            self._workspace.open_in_background(dialog.recovered[-1])

    def edit_letterhead(self) -> None:
        run_dialog(LetterheadDialog(self._archive, self._window))

    def erase_patient(self) -> None:
        dialog = EraseDialog(self._archive, self._workspace.case, self._window)
        dialog.changed.connect(self._start_afresh)
        if run_dialog(dialog):
            self._workspace.status_message.emit("The patient has been erased from the archive.")

    def _read_blind(self) -> bool:
        """Ask for the category. Returns whether the call is then in view."""
        workspace = self._workspace
        dialog = BlindReadDialog(self._archive, workspace.case, self._window)
        if run_dialog(dialog) and dialog.category:
            workspace.choose_category(
                with_category(workspace.case, dialog.category, workspace.phrases)
            )
        return not workspace.report.blind

    def _run(self, dialog: CaseDialog) -> None:
        workspace = self._workspace
        if workspace.still_there() and run_dialog(
            dialog(self._archive, workspace.case, self._window)
        ):
            workspace.reload()
            workspace.archive_changed.emit()

    def _start_afresh(self) -> None:
        self._workspace.start()
        self._workspace.catch_up()
        self._workspace.archive_changed.emit()
