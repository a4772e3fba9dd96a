"""Takes orders and sends results in the background, and says when one needs a person."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from xcyt.archive.exchange.intake import Outcome
from xcyt.archive.patients import cases_with_accession
from xcyt.errors import XcytError
from xcyt.workflows.exchange.delivery import export_result, send_again
from xcyt.workflows.exchange.watch import ROUND_SECONDS, Round, Watch

from ...report.clinical_report import report_pdf
from ...report.wording import counted
from ..commands import Commands
from ..dialogs.exchange import ExchangeDialog
from ..jobs import Jobs
from ..widgets.barcode import BarcodeReader
from ..widgets.controls import confirm, restyle, run_dialog, status_button
from ..widgets.file_dialogs import ask_save_path
from ..widgets.progress import ProgressDialog
from ..workspace import Workspace
from . import Controller

_UNENDED = "That scan did not end with Enter. Scan again, or set the scanner to send it."


class ExchangeController(Controller):
    """`button` belongs in the status bar, and is seen only while something needs a person."""

    polled = Signal(object)
    """A `Round` has ended."""
    ambiguous = Signal(str)
    """A scanned accession that several cases have."""
    scan_failed = Signal(str)
    """Why a scan opened nothing, and so left the last patient's case in view."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self.latest: Round | None = None
        self._watch = Watch(self._archive, report_pdf)
        self._jobs, self._again, self._stopped = Jobs(self), False, False
        self._timer = QTimer(self, interval=round(1000 * ROUND_SECONDS), singleShot=True)
        self._timer.timeout.connect(self.poll)
        self.barcodes = BarcodeReader(window, self._is_accession)
        self.barcodes.scanned.connect(self.open_accession)
        self.barcodes.unended.connect(partial(self.scan_failed.emit, _UNENDED))
        add = commands.add
        show = add("laboratory.exchange", "&Orders and results…", self._show)
        with commands.enabled_while(lambda: workspace.ready and workspace.signature):
            add("export.hl7", "The report as &HL7…", self._export)
            with commands.enabled_while(lambda: workspace.me.role.signs):
                self._send = add("case.send_result", "Send the result again…", self._send_again)
        self._send.setVisible(False)
        self.button = status_button(show.trigger)
        restyle(self.button, "wrong", True)
        workspace.archive_changed.connect(self.poll)

    def poll(self) -> None:
        """Begin a round, now or as soon as the one under way has ended."""
        self._again = self._jobs.busy
        # Behind a progress bar the archive may be closed, for a restore.
        if isinstance(QApplication.activeModalWidget(), ProgressDialog):
            self._timer.start()
        elif not (self._again or self._stopped):
            self._jobs.start(self._watch.round, self._done, failed=self._failed)

    def open_accession(self, accession: str) -> None:
        found = cases_with_accession(self._archive, accession)
        if QApplication.activeModalWidget():
            self.scan_failed.emit(f"Close the dialog, then scan {accession} again.")
        elif sum(each.status.in_force for each in found) > 1:
            self.ambiguous.emit(accession)
        elif not found:
            self.scan_failed.emit(f"No case has the accession {accession}.")
        elif found[0].case_id != self._workspace.case.id:
            self._workspace.open_in_background(found[0].case_id)

    def stop(self) -> None:
        self._stopped = True
        self._timer.stop()
        self._jobs.close()

    def _is_accession(self, text: str) -> bool:
        return not self._workspace.disconnected and bool(cases_with_accession(self._archive, text))

    def _done(self, found: Round) -> None:
        self.latest, watching = found, bool(found.folders.orders or found.folders.results)
        self.barcodes.expecting = watching or found.sending
        self._send.setVisible(found.sending)
        self.button.setText(_problems(found))
        self.button.setVisible(bool(found.problems))
        if news := _news(found):
            self._workspace.status_message.emit(news)
        self.polled.emit(found)
        if self._again:
            self.poll()
        elif watching or found.waiting:
            self._timer.start()

    def _failed(self, error: Exception) -> None:
        """A fault of the archive is left to the banner, or to whatever the user does next."""
        if not isinstance(error, XcytError):
            raise error
        self._timer.start()

    def _show(self) -> None:
        dialog = ExchangeDialog(self._archive, self._window)
        dialog.changed.connect(self._workspace.archive_changed)
        self.polled.connect(dialog.show_round)
        if self.latest:
            dialog.show_round(self.latest)
        self.poll()
        run_dialog(dialog)

    def _export(self) -> None:
        archive, case_id = self._archive, self._workspace.case.id
        if path := ask_save_path(self._window, "Export the report", "result", {"HL7": "hl7"}):
            self._workspace.jobs.start(lambda _: export_result(archive, case_id, path, report_pdf))

    def _send_again(self) -> None:
        words = (
            "The hospital is sent the report as it now stands, whether or not it has it already."
        )
        case_id = self._workspace.case.id
        if confirm(self._window, "Send the result again", words, "Send"):
            send_again(self._archive, case_id)
            self.poll()


def _problems(found: Round) -> str:
    parts = [f"{counted(len(found.set_aside), 'order')} set aside"] * bool(found.set_aside)
    parts += [f"{counted(len(found.held), 'result')} not sent"] * bool(found.held)
    return ", ".join(parts) or "Check the orders and results folders"


def _news(found: Round) -> str:
    told = (Outcome.CREATED, Outcome.JOINED, Outcome.CHANGED, Outcome.CANCELLED, Outcome.REINSTATED)
    taken = [each for each in found.taken if each.outcome in told]
    news = [f"Order {each.accession}: {each.outcome}." for each in taken]
    news = news if len(news) < 3 else [f"{counted(len(news), 'order')} came in."]
    if found.sent:
        news.append(f"{counted(len(found.sent), 'result')} sent to the hospital.")
    return " ".join(news)
