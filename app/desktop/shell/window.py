"""The main window. It makes its parts, lays them out and connects them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from xcyt.archive.store import Archive, Status

from ..canvas.view import Canvas
from ..canvas.viewport import Viewport
from ..collector import Collector
from ..commands import Commands
from ..controllers.backups import BackupController
from ..controllers.cases import CaseController
from ..controllers.detection import DetectionController
from ..controllers.exchange import ExchangeController
from ..controllers.laboratory import LaboratoryController
from ..controllers.open_files import FileController
from ..controllers.outlining import OutliningController
from ..controllers.output import OutputController
from ..controllers.reporting import ReportingController
from ..controllers.sharing import SharingController
from ..controllers.view import TABS, add_view_commands
from ..jobs import call_soon
from ..panels.camera_folder import CameraFolderPanel
from ..panels.explanation import WhyPanel
from ..panels.features import FeaturesPanel
from ..panels.fields import FieldList
from ..panels.gallery import Gallery
from ..panels.grades import GradesPanel
from ..panels.header import Header
from ..panels.prognosis import PrognosisPanel
from ..panels.report_editor import ReportEditor
from ..panels.result import ResultPanel
from ..panels.status import StatusBar
from ..panels.unsaved import UnsavedBanner
from ..panels.welcome import Welcome
from ..panels.worklist import Worklist
from ..preferences import remember
from ..widgets.controls import commit_typing, confirm, label, scroll_area
from ..widgets.form_dialog import patient_line
from ..widgets.layouts import NO_MARGINS, column, container, row
from ..workspace import Workspace
from . import menus
from .help_pages import add_help_commands

if TYPE_CHECKING:
    from .slide_parts import SlideParts

_LEFT_PX, _RIGHT_PX = 236, 404
_REPORT = list(TABS).index("report")
_UNSAVED = "A change has not been saved. The banner above the field says why."


class Window(QMainWindow):
    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self.setWindowTitle("Xcyt")  # Never the patient: titles reach task bars and their logs.
        self.resize(1366, 740)
        self.setAcceptDrops(True)
        self._collector = Collector(self)
        self.workspace = workspace = Workspace(archive, self)
        self.commands = commands = Commands(self)
        self.canvas = Canvas(workspace)
        self.outlining = OutliningController(workspace, self.canvas, commands)
        self.detection = DetectionController(workspace, self.canvas, commands)
        self.files = FileController(workspace, self, commands)
        self.output = OutputController(workspace, self, commands)
        self.cases = CaseController(workspace, self, commands)
        self.reporting = ReportingController(workspace, self, commands)
        self.laboratory = LaboratoryController(workspace, self, commands)

        self.sharing = SharingController(workspace, self, commands)
        self.backups = BackupController(workspace, self, commands)
        self.exchange = ExchangeController(workspace, self, commands)
        self.reopen = False
        """Whether it closed in order to open on another archive."""
        self.slide: SlideParts | None = None
        """Made when a case first has a slide."""
        self._closing = False
        self._remembered = ""

        self.worklist = Worklist(archive)
        self.banner = UnsavedBanner(workspace)
        self.camera_folder = CameraFolderPanel(archive, commands)
        self.header = Header(
            workspace, commands["case.details"], commands["case.opinions"], self.laboratory.controls
        )
        self.fields = FieldList(
            workspace, commands["file.add_fields"], commands["case.remove_field"]
        )
        self.centre = QStackedWidget()
        self.welcome = Welcome(
            commands["file.open"], commands["sample.malignant"], commands["file.add_fields"]
        )
        self.centre.addWidget(self.welcome)
        self.centre.addWidget(self.canvas)
        opening = label("Opening the picture…", "muted")
        opening.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.centre.addWidget(opening)
        self.gallery = Gallery(workspace, commands["case.review_and_sign"])
        self.tabs = QTabWidget()
        add_view_commands(commands, workspace, self.canvas, self.gallery, self.tabs, self.viewport)
        self.result = ResultPanel(
            workspace,
            [commands["laboratory.scale"], commands["laboratory.set_up"]],
            commands["select.warned"],
            commands["tab.report"],
        )
        self.prognosis = PrognosisPanel(workspace, commands["case.follow_up"])
        self.why = WhyPanel(workspace)
        self.grades = GradesPanel(workspace)
        self.editor = ReportEditor(workspace, self.reporting.categories)
        panels = (self.prognosis, FeaturesPanel(workspace), self.why, self.grades, self.editor)
        for name, panel in zip(TABS.values(), panels, strict=True):
            self.tabs.addTab(scroll_area(panel), name)
        self.status = StatusBar(workspace)
        self.status.addPermanentWidget(self.exchange.button)
        self.exchange.button.hide()
        self.status.addPermanentWidget(self.backups.button)
        self._add_commands()
        self._lay_out()
        self._connect()
        workspace.changed.emit()
        self._focus_centre()
        self.sharing.poll()

    def resume(self) -> None:
        """Open the case that was last open, or a sample at the first start on one's own archive."""
        archive = self.workspace.archive
        if folder := archive.setting("camera_folder"):
            self.camera_folder.watch(Path(folder))
        last = archive.setting("last_case")
        own = not (archive.shared or archive.database.read_only)
        if own and archive.setting("started") is None:
            remember(archive, "started", "yes")
            self.files.open_sample("malignant")
        elif last and any(entry.status is not Status.BINNED for entry in archive.entries([last])):
            call_soon(self, partial(self.workspace.open_in_background, last))

    def viewport(self) -> Viewport:
        """The canvas, or the slide's view while that is shown."""
        return (
            self.slide.controller.view if self.slide and self.workspace.slide_key else self.canvas
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        """Close once every edit under way is stored, and any unsaved one has been given up."""
        workspace = self.workspace
        workspace.leaving.emit()  # Takes the number being typed, and cancels detection.
        self._closing = workspace.jobs.busy
        if self._closing:
            self.status.hint("Finishing the last change before closing…")
            event.ignore()
        elif workspace.unsaved and not confirm(self, "Quit", _UNSAVED, "Quit and lose it"):
            self.reopen = False
            event.ignore()
        else:
            self.stop()

    def stop(self) -> None:
        """End all work in the background, so that the archive can be closed."""
        self.workspace.jobs.close()
        if self.slide:
            self.slide.controller.stop()
        for part in (self.sharing, self.backups, self.exchange, self.worklist, self.camera_folder):
            part.stop()
        self._collector.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.files.accepts(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accepted as a copy, so that the sender never deletes the file; any question comes later,
        # so that the sender is not kept waiting.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        call_soon(self, self.files.receive(event.mimeData()))

    def _add_commands(self) -> None:
        """Add the commands that act on the window's own parts, and so have no controller."""
        workspace, commands, worklist = self.workspace, self.commands, self.worklist
        add = commands.add
        add_help_commands(commands, workspace, self)
        add("file.quit", "&Quit", self.close, "Ctrl+Q")
        with commands.enabled_while(lambda: workspace.editable and workspace.undo_steps):
            add("edit.undo", "&Undo", workspace.undo, "Ctrl+Z", icon="undo")
        with commands.enabled_while(lambda: workspace.editable and workspace.redo_steps):
            add("edit.redo", "&Redo", workspace.redo, "Ctrl+Shift+Z Ctrl+Y", icon="redo")
        add("case.next", "Ne&xt case", worklist.next_case, "Ctrl+Down")
        add("case.previous", "Pre&vious case", worklist.previous_case, "Ctrl+Up")
        add("case.search", "Searc&h the cases", worklist.focus_search, "Ctrl+F")
        with commands.enabled_while(lambda: workspace.shown):
            add("export.probability_chart", "The &probability chart…", self.result.chart.save)
        with commands.enabled_while(
            lambda: workspace.assessment.prognosis or workspace.report.follow_up.staged
        ):
            add("export.survival_chart", "The s&urvival chart…", self.prognosis.save_chart)

    def _lay_out(self) -> None:
        """The worklist and fields on the left, the field in the middle, the result on the right."""
        left = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        left.addWidget(_column(self.worklist, self.camera_folder, grow=self.worklist))
        left.addWidget(self.fields)
        left.setStretchFactor(0, 1)
        left.setSizes([420, 200])
        middle = _column(
            container(row(self.header, grow=self.header, spacing=0, margins=NO_MARGINS), "panel"),
            self.banner,
            self.laboratory.offer,
            self.centre,
            self.gallery,
            grow=self.centre,
        )
        right = _column(self.result, self.tabs, grow=self.tabs)
        right.setMinimumWidth(_RIGHT_PX - 20)
        columns = QSplitter(handleWidth=1)
        for place, part in enumerate((left, middle, right)):
            columns.addWidget(part)
            columns.setCollapsible(place, part is left)
            columns.setStretchFactor(place, part is middle)
        columns.setSizes([_LEFT_PX, self.width() - _LEFT_PX - _RIGHT_PX, _RIGHT_PX])
        self.setCentralWidget(columns)
        self.setStatusBar(self.status)
        self.toolbar = menus.toolbar(self.commands, menus.FIELD_TOOLS)
        self.addToolBar(self.toolbar)
        for menu in menus.fill_menu_bar(self.menuBar(), self.commands):
            menu.aboutToShow.connect(self._name_undo_steps)
        for widget in (self.canvas, self.gallery):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            widget.addActions([self.commands[each] for each in menus.NUCLEUS_MENU.split()])

    def _connect(self) -> None:
        workspace, commands = self.workspace, self.commands
        workspace.changed.connect(self._follow)
        workspace.opened.connect(self._focus_centre)
        self.centre.currentChanged.connect(self._focus_centre)
        workspace.selected.connect(commands.refresh)
        workspace.jobs.busy_changed.connect(commands.refresh)
        workspace.leaving.connect(commit_typing)
        commands.starting.connect(commit_typing)
        workspace.jobs.busy_changed.connect(self._go_on_closing, Qt.ConnectionType.QueuedConnection)
        self.sharing.polled.connect(self.worklist.refresh_in_background)
        self.sharing.polled.connect(self.exchange.poll)
        self.exchange.ambiguous.connect(self.worklist.search.setText)
        self.exchange.scan_failed.connect(self.status.warn)
        self.sharing.backed_up.connect(self.backups.show_last)
        self.cases.print_wanted.connect(self.output.print_at_once)
        workspace.written.connect(commands.refresh)
        workspace.opened.connect(self._offer_report)
        self.tabs.currentChanged.connect(lambda place: self.result.set_brief(place == _REPORT))
        commands["tab.report"].triggered.connect(self.editor.begin)
        self.laboratory.profile_offered.connect(self.result.set_profile_offered)
        self.header.report_wanted.connect(commands["tab.report"].trigger)
        self.reporting.chosen.connect(commands["tab.report"].trigger)
        self.editor.left.connect(self._leave_editor)
        self.sharing.moved.connect(self._close_to_reopen)
        workspace.archive_changed.connect(self.worklist.refresh)
        workspace.revised.connect(self.worklist.read_open_line)
        self.canvas.tool_changed.connect(self.status.use)
        self.worklist.chosen.connect(workspace.open_in_background)
        self.worklist.found.connect(self._focus_centre)
        self.detection.progressed.connect(self.status.progress.advance)
        self.camera_folder.add_requested.connect(partial(self.files.open, join=True))
        self.camera_folder.folder_changed.connect(
            lambda folder: remember(workspace.archive, "camera_folder", folder and str(folder))
        )

    def _go_on_closing(self) -> None:
        if self._closing:
            self.close()

    def _close_to_reopen(self) -> None:
        self.reopen = True
        self.close()

    def _name_undo_steps(self) -> None:
        for command_id, verb, steps in (
            ("edit.undo", "&Undo", self.workspace.undo_steps),
            ("edit.redo", "&Redo", self.workspace.redo_steps),
        ):
            self.commands[command_id].setText(f"{verb}: {steps[-1].name}" if steps else verb)

    def _focus_centre(self) -> None:
        """Take the keys, though not from someone going down the worklist or writing this report."""
        busy = self.worklist.view.hasFocus() or self.editor.in_use
        if (shown := self.centre.currentWidget()) and not busy:
            shown.setFocus()

    def _leave_editor(self) -> None:
        self.setFocus()
        self._focus_centre()

    def _offer_report(self) -> None:
        """An order and a blind read are both answered in the Report tab."""
        workspace = self.workspace
        if workspace.editable and (workspace.case.details.order_number or workspace.report.blind):
            self.tabs.setCurrentIndex(_REPORT)

    def _follow(self) -> None:
        workspace, case = self.workspace, self.workspace.case
        if case.slides and self.slide is None:
            from .slide_parts import SlideParts

            self.slide = SlideParts(
                self,
                workspace,
                self.commands,
                centre=self.centre,
                toolbar=self.toolbar,
                header=self.header,
                camera_folder=self.camera_folder,
                status=self.status,
            )
        if self.slide:
            self.slide.follow()
        if not workspace.slide_key:
            self.centre.setCurrentIndex(2 if workspace.opening else bool(case.fields))
        self.gallery.setVisible(bool(workspace.shown) and self.commands["view.gallery"].isChecked())
        self.welcome.show_for(stored=workspace.stored, locked=not workspace.status.editable)
        self.commands.refresh()
        self.commands["case.amend"].setVisible(workspace.status is Status.SIGNED)
        self.commands["case.sign"].setVisible(workspace.status is not Status.SIGNED)
        sign, signs = self.commands["case.sign"], workspace.me.role.signs
        sign.setText("&Sign…" if signs else "Propo&se a category…")
        sign.setIconText("Sign" if signs else "Propose")
        onward = self.commands["case.review_and_sign"]
        onward.setText("Reviewed, &now sign…" if signs else "Reviewed, &propose…")
        onward.setIconText(onward.text().replace("&", ""))
        self.worklist.cases.names = workspace.names
        self.worklist.set_online(not workspace.disconnected)
        self.worklist.show_case(case.id if workspace.stored else workspace.awaited)
        joinable = workspace.editable and not case.synthetic
        self.camera_folder.set_case(patient_line(case.details) if joinable else None, case.profile)
        if workspace.stored and case.id != self._remembered:
            self._remembered = case.id
            remember(workspace.archive, "last_case", case.id)


def _column(*widgets: QWidget, grow: QWidget) -> QWidget:
    return container(column(*widgets, grow=grow, spacing=0, margins=NO_MARGINS), "panel")
