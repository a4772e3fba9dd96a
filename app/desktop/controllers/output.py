"""What leaves the open case: printed pages, the patient's view, and exported files."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from xcyt.archive.report import Report, report_of
from xcyt.archive.store import Status
from xcyt.nuclei.formats import write_outlines
from xcyt.workflows.export import write_case_csv, write_nuclei_csv

from ...report.clinical_report import clinical_report
from ...report.patient_sheet import patient_sheet
from ...report.patient_wording import refusal
from ..commands import Commands
from ..dialogs.patient_view import PatientView
from ..dialogs.printing import PrintDialog
from ..widgets.controls import confirm, run_dialog
from ..widgets.file_dialogs import ask_save_path
from ..workspace import Workspace
from . import Controller

_OUTLINE_KINDS = {
    "QuPath GeoJSON": "geojson",
    "ImageJ ROI set": "zip",
    "Label image": "tif",
}


class OutputController(Controller):
    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        export = partial(commands.add, when=lambda: workspace.shown)
        patient = partial(commands.add, when=lambda: workspace.ready and workspace.status.in_force)
        export("export.outlines", "&Outlines of this field…", self.export_outlines)
        export("export.nuclei", "Each &nucleus as CSV…", self.export_nuclei)
        export("export.statistics", "The case’s &statistics as CSV…", self.export_statistics)
        commands.add(
            "print.report",
            "&Print report…",
            self.print_report,
            "Ctrl+P",
            when=lambda: workspace.ready,
            icon="print",
            short="Print",
        )
        patient(
            "print.patient_sheet", "Print the patient’s s&heet…", self.print_sheet, "Ctrl+Shift+P"
        )
        patient("print.patient_view", "Patient &view", self.show_patient, "F11", icon="screen")

    def print_report(self) -> None:
        run_dialog(PrintDialog(clinical_report(self._report()), self._window))

    def print_sheet(self) -> None:
        if self._reviewed():
            run_dialog(PrintDialog(patient_sheet(self._report()), self._window))

    def show_patient(self) -> None:
        if self._reviewed():
            run_dialog(PatientView(self._report(), self._window))

    def export_outlines(self) -> None:
        shown = self._workspace.shown
        if shown and (
            path := ask_save_path(self._window, "Export outlines", "outlines", _OUTLINE_KINDS)
        ):
            self._write(lambda: write_outlines(path, shown.nuclei, shown.field))

    def export_nuclei(self) -> None:
        case = self._workspace.case
        if path := ask_save_path(self._window, "Export the nuclei", "nuclei", {"CSV": "csv"}):
            self._write(lambda: write_nuclei_csv(path, case))

    def export_statistics(self) -> None:
        case, assessment = self._workspace.case, self._workspace.assessment
        if path := ask_save_path(self._window, "Export the statistics", "case", {"CSV": "csv"}):
            self._write(lambda: write_case_csv(path, case, assessment))

    def _write(self, write: Callable[[], None]) -> None:
        self._workspace.jobs.start(lambda _: write(), lambda _: None)

    def _reviewed(self) -> bool:
        """Whether the patient may be shown the result, asking for the review if it is due."""
        workspace = self._workspace
        why = refusal(workspace.case)
        if why and confirm(self._window, "Review the outlines", why, "I have reviewed them"):
            workspace.review(True)
        return refusal(workspace.case) is None

    def _report(self) -> Report:
        workspace = self._workspace
        return report_of(
            workspace.case,
            workspace.assessment,
            signature=workspace.signature,
            letterhead=workspace.archive.letterhead(),
            voided=workspace.status is Status.VOIDED,
        )
