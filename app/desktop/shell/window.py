"""The main window. It only wires its parts together."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QTabWidget

from xcyt.archive.store import Archive, Status

from ..canvas.view import Canvas, Tool
from ..controllers.cases import Casework
from ..controllers.detection import Detection
from ..controllers.laboratory import Calibration
from ..controllers.open_files import Intake
from ..controllers.outlining import Outlining
from ..controllers.output import Output
from ..panels.camera_folder import Inbox
from ..panels.explanation import WhyPanel
from ..panels.features import FeaturesPanel
from ..panels.fields import FieldList
from ..panels.gallery import Gallery
from ..panels.grades import GradesPanel
from ..panels.header import Header
from ..panels.panel import scrolling
from ..panels.prognosis import PrognosisPanel
from ..panels.result import ResultPanel
from ..panels.status import StatusBar
from ..panels.welcome import Welcome
from ..panels.worklist import Worklist
from ..preferences import THEMES, remember
from ..widgets.controls import commit_typing, tell
from ..widgets.form_dialog import whose
from ..widgets.theme import apply_theme
from ..workspace import Workspace
from .commands import Commands
from .layout import lay_out
from .menus import build_menus


class Window(QMainWindow):
    TABS = ("Prognosis", "Features", "Why", "Grades")

    def __init__(self, archive: Archive) -> None:
        super().__init__()
        self.setWindowTitle("Xcyt")  # Never the patient: titles reach task bars and their logs.
        self.resize(1366, 740)
        self.setAcceptDrops(True)
        self.workspace = workspace = Workspace(archive, self)
        self.outlining = Outlining(workspace)
        self.detection = Detection(workspace)
        self.detection.automatic = archive.setting("detect") != "off"
        self.intake = Intake(workspace, self)
        self.output = Output(workspace, self)
        self.casework = Casework(workspace, self)
        self.calibration = Calibration(workspace, self)
        self.canvas = Canvas(workspace, self.outlining, self.detection)
        self.worklist = Worklist(archive)
        self.inbox = Inbox()
        self.gallery = Gallery(workspace)
        self.prognosis = PrognosisPanel(workspace)
        self.why = WhyPanel(workspace)
        self.grades = GradesPanel(workspace)

        self.commands = commands = Commands(self)
        build_menus(self)
        self.header = Header(workspace, commands["Patient and specimen"], self.calibration.controls)
        self.fields = FieldList(
            workspace, commands["Add fields to this case"], commands["Remove this field"]
        )
        self.result = ResultPanel(
            workspace, [commands["Set the scale of this field"], commands["Set up a microscope"]]
        )
        self.stage = QStackedWidget()
        self.stage.addWidget(Welcome(commands["Open pictures"], commands["Malignant"]))
        self.stage.addWidget(self.canvas)
        self.tabs = QTabWidget()
        panels = (self.prognosis, FeaturesPanel(workspace), self.why, self.grades)
        for name, panel in zip(self.TABS, panels, strict=True):
            self.tabs.addTab(scrolling(panel), name)
        self.status = StatusBar(workspace)
        self.setStatusBar(self.status)
        lay_out(self)
        self._connect()
        workspace.changed.emit()
        self._focus_stage()

    def resume(self) -> None:
        """Open the case that was last open, or a sample at the very first start."""
        archive = self.workspace.archive
        if folder := archive.setting("camera_folder"):
            self.inbox.watch(Path(folder))
        last = archive.setting("last_case")
        if archive.setting("started") is None and not archive.database.read_only:
            remember(archive, "started", "yes")
            self.intake.open_sample("malignant")
        elif last and any(entry.status is not Status.BINNED for entry in archive.entries([last])):
            QTimer.singleShot(0, self, partial(self.workspace.open, last))

    def can_outline(self) -> bool:
        return self.workspace.editable and self.workspace.shown is not None

    def use(self, tool: Tool) -> None:
        self.canvas.use(tool)
        self.status.use(tool)

    def use_theme(self, name: str) -> None:
        remember(self.workspace.archive, "theme", name)
        if isinstance(application := QApplication.instance(), QApplication):
            apply_theme(application, THEMES[name])

    def detect_automatically(self, automatic: bool) -> None:
        self.detection.automatic = automatic
        remember(self.workspace.archive, "detect", None if automatic else "off")

    def show_tab(self, place: int) -> None:
        self.tabs.setCurrentIndex(place)
        self.tabs.currentWidget().setFocus()  # The arrows scroll it, and Tab goes to its first box.

    def save_probability_chart(self) -> None:
        self.result.chart.save()

    def closeEvent(self, event: QCloseEvent) -> None:
        commit_typing()
        self.workspace.jobs.close()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.worklist.refresh()  # Another window or the command line may have added cases.

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.intake.accepts(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accepted as a copy, so that the sender never deletes the file; any question comes later,
        # so that the sender is not kept waiting.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        QTimer.singleShot(0, self, self.intake.receive(event.mimeData()))

    def _connect(self) -> None:
        workspace, commands = self.workspace, self.commands
        workspace.changed.connect(self._follow)
        workspace.opened.connect(self._focus_stage)
        self.stage.currentChanged.connect(self._focus_stage)
        workspace.selected.connect(commands.refresh)
        workspace.jobs.busy_changed.connect(commands.refresh)
        workspace.leaving.connect(commit_typing)
        commands.starting.connect(commit_typing)
        workspace.refused.connect(partial(tell, self, "The change was not made"))
        workspace.landed_elsewhere.connect(self.worklist.refresh)
        self.casework.archive_changed.connect(self.worklist.refresh)
        self.casework.archive_changed.connect(self.calibration.reread)
        self.calibration.archive_changed.connect(self.worklist.refresh)
        self.worklist.chosen.connect(workspace.open)
        self.detection.progressed.connect(self.status.show_progress)
        for source in (self.outlining, self.detection, self.intake, self.casework):
            source.hinted.connect(self.status.hint)
        self.inbox.add_requested.connect(partial(self.intake.open, join=True))
        self.inbox.folder_changed.connect(
            lambda folder: remember(workspace.archive, "camera_folder", folder and str(folder))
        )
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.gallery.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        names = ("Leave out or bring in", "Delete", "Merge", "Fit to the edge", "Keep as drawn")
        for widget in (self.canvas, self.gallery):
            widget.addActions([commands[name] for name in names])

    def _focus_stage(self) -> None:
        """Take the keys from any text box, though not from someone going down the worklist."""
        if (shown := self.stage.currentWidget()) and not self.worklist.view.hasFocus():
            shown.setFocus()

    def _follow(self) -> None:
        workspace, case = self.workspace, self.workspace.case
        self.stage.setCurrentIndex(bool(case.fields))
        self.gallery.setVisible(bool(case.fields) and self.commands["Show the gallery"].isChecked())
        self.commands.refresh()
        self.commands["Amend"].setVisible(workspace.status is Status.SIGNED)
        self.commands["Sign"].setVisible(workspace.status is not Status.SIGNED)
        self.worklist.show_case(case.id if workspace.stored else None)
        joinable = workspace.editable and not case.synthetic
        self.inbox.set_case(whose(case.details) if joinable else None, case.profile)
        if workspace.stored:
            remember(workspace.archive, "last_case", case.id)
