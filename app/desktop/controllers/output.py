"""What leaves the open case: printed pages, the patient's view, and exported files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from xcyt.archive.report import archived_report
from xcyt.errors import XcytError
from xcyt.nuclei.formats import write_outlines
from xcyt.workflows.export import write_case_csv, write_nuclei_csv
from xcyt.workflows.reporting.patient_result import PatientResult, patient_result

from ...report.clinical_report import clinical_report
from ..commands import Commands
from ..dialogs.patient_view import PatientView, SheetDialog
from ..dialogs.printing import PrintDialog, ReportDialog, named_printer, print_on
from ..preferences import remember_printer, usual_printer
from ..widgets.controls import run_dialog, show_message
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
        add = commands.add
        with commands.enabled_while(lambda: workspace.shown):
            add("export.outlines", "&Outlines of this field…", self.export_outlines)
            add("export.nuclei", "Each &nucleus as CSV…", self.export_nuclei)
            add("export.statistics", "The case’s &statistics as CSV…", self.export_statistics)
        with commands.enabled_while(lambda: workspace.ready):
            text = "&Print report…"
            add("print.report", text, self.print_report, "Ctrl+P", icon="print", short="Print")
            with commands.enabled_while(lambda: workspace.status.in_force):
                text = "Print the patient’s s&heet…"
                add("print.patient_sheet", text, self.print_sheet, "Ctrl+Shift+P")
                add("print.patient_view", "Patient &view", self.show_patient, "F11", icon="screen")
        self._densities, self._curve = (
            add(f"patient.{name}", text, on=True, short=short)
            for name, text, short in (
                ("densities", "Patient sees the &density chart", "Density chart"),
                ("curve", "Patient sees the disease-free c&urve", "Disease-free curve"),
            )
        )
        self._chosen_for = ""
        workspace.opened.connect(self._reset_choices)

    def print_report(self) -> None:
        if self._workspace.still_there():
            report = archived_report(self._archive, self._workspace.case.id)
            self._run(ReportDialog(report, self._window))

    def print_at_once(self) -> None:
        """Print the report's own page on the usual printer; failing that, show the preview."""
        name = usual_printer(self._archive)
        if (printer := named_printer(name) if name else None) is None:
            self.print_report()
            return
        document = clinical_report(archived_report(self._archive, self._workspace.case.id))

        def send(_: object) -> None:
            if print_on(printer, document, self._window):
                self._workspace.status_message.emit(f"The report has been sent to {name}.")

        self._workspace.jobs.start(lambda _: document.blocks, send)

    def print_sheet(self) -> None:
        choices = [self._densities, self._curve]
        self._show(lambda: SheetDialog(self._for_patient, choices, self._window))

    def show_patient(self) -> None:
        self._show(lambda: PatientView(self._for_patient(), self._window))

    def export_outlines(self) -> None:
        path = self._ask_path("Export outlines", "outlines", _OUTLINE_KINDS)
        if path and (shown := self._workspace.shown):
            self._workspace.jobs.start(lambda _: write_outlines(path, shown.nuclei, shown.field))

    def export_nuclei(self) -> None:
        if path := self._ask_path("Export the nuclei", "nuclei", {"CSV": "csv"}):
            case = self._workspace.case
            self._workspace.jobs.start(lambda _: write_nuclei_csv(path, case))

    def export_statistics(self) -> None:
        if path := self._ask_path("Export the statistics", "case", {"CSV": "csv"}):
            case, assessment = self._workspace.case, self._workspace.assessment
            self._workspace.jobs.start(lambda _: write_case_csv(path, case, assessment))

    def _ask_path(self, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
        """Ask where to export, then bring the case up to date. None if it has been erased."""
        path = ask_save_path(self._window, title, stem, kinds)
        return path if path and self._workspace.still_there() else None

    def _run(self, dialog: QDialog) -> None:
        if isinstance(dialog, PrintDialog):
            dialog.is_current = partial(self._archive.is_current, self._workspace.case)
            if usual := usual_printer(self._archive):
                dialog.offer_printer(usual)
        run_dialog(dialog)
        if isinstance(dialog, PrintDialog) and (name := dialog.printer_used):
            what = "report" if isinstance(dialog, ReportDialog) else "patient’s sheet"
            self._workspace.status_message.emit(f"The {what} has been sent to {name}.")
            if isinstance(dialog, ReportDialog):
                remember_printer(self._archive, name)

    def _show(self, make: Callable[[], QDialog]) -> None:
        if not (self._workspace.still_there() and self._workspace.status.in_force):
            return
        try:
            dialog = make()
        except XcytError as error:
            show_message(self._window, "Not for the patient yet", str(error))
        else:
            self._run(dialog)

    def _for_patient(self) -> PatientResult:
        return patient_result(
            archived_report(self._archive, self._workspace.case.id),
            densities=self._densities.isChecked(),
            curve=self._curve.isChecked(),
        )

    def _reset_choices(self) -> None:
        """Leaving a chart out is a choice for one patient."""
        if self._chosen_for != self._workspace.case.id:
            self._chosen_for = self._workspace.case.id
            self._densities.setChecked(True)
            self._curve.setChecked(True)
