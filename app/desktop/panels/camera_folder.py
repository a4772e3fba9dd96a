"""The pictures that the microscope's camera has just saved, ready to join the open case."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from xcyt.archive.patients import cases_with_picture
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.camera_folder import Arrival, FolderWatch
from xcyt.imaging.field import Field

from ..canvas.thumbnail import field_icon
from ..commands import Commands
from ..jobs import Jobs
from ..widgets.controls import button, label, set_text_or_hide, tool_button
from ..widgets.file_dialogs import ask_folder
from ..widgets.layouts import Section, column, row

POLL_MS = 400
_ROW_PX = 40
_THUMBNAIL = QSize(48, _ROW_PX - 4)
_MOST_ROWS = 3


class CameraFolderPanel(Section):
    """Hidden until a folder is watched."""

    add_requested = Signal(list)
    """The paths to open as fields of the case named by `set_case`."""
    folder_changed = Signal(object)
    """The folder now watched, or None, for the window to remember."""

    def __init__(self, archive: Archive, commands: Commands) -> None:
        super().__init__("section")
        self._archive = archive
        self._jobs = Jobs(self)
        self._timer = QTimer(self, singleShot=True, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._folder: Path | None = None
        self._watch: FolderWatch | None = None
        self._waiting: list[Arrival] = []
        self._dealt_with: set[object] = set()
        """The keys of the arrivals that have been added or passed over."""
        self._case: str | None = None
        self._bit_depth: int | None = None

        add, stop = commands.add, partial(self.watch, None)
        add("camera.watch", "Watch a camera &folder…", self._choose)
        self.stop_action = add("camera.stop", "Stop watching the folder", stop, icon="close")
        self.add_action = add("camera.add", "Add the camera’s pictures", self._add, "F9")

        self.status = label()
        self.trouble = label(role="warning")
        self.pictures = QListWidget()
        self.add_button = button("", self._add, primary=True)
        self._lay_out()
        self._refresh()
        self.hide()

    def watch(self, folder: Path | None) -> None:
        """Show the pictures saved in a folder from now on; None stops."""
        self._jobs.cancel_all()
        self._timer.stop()
        self._folder, self._watch, self._dealt_with = folder, None, set()
        self._show([])
        self.setVisible(folder is not None)
        self.folder_changed.emit(folder)
        self._poll()

    def stop(self) -> None:
        self._timer.stop()
        self._jobs.close()

    def set_case(self, name: str | None, profile: Profile | None = None) -> None:
        """Name the case that pictures would join; None while it can take none."""
        self._case = name
        self._bit_depth = profile.bit_depth if profile else None
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """In the list, Delete passes a picture over, instead of reaching the window's nuclei."""
        if not (isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Delete):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._dismiss()
        event.accept()
        return True

    def _lay_out(self) -> None:
        title, stop = label("From the camera", "heading"), tool_button(self.stop_action)
        self.pictures.setProperty("role", "bare")
        self.pictures.setAccessibleName("New pictures")
        self.pictures.setIconSize(_THUMBNAIL)
        self.pictures.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.pictures.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pictures.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.pictures.addAction("Pass over this picture", self._dismiss)
        self.pictures.installEventFilter(self)
        parts = (self.pictures, self.trouble, self.status, self.add_button)
        self.setLayout(column(row(title, stop, grow=title), *parts, spacing=4))

    def _choose(self) -> None:
        if folder := ask_folder(self.window(), "The folder in which the camera saves its pictures"):
            self.watch(folder)

    def _poll(self) -> None:
        if self._watch is not None:
            poll = partial(self._watch.poll, bit_depth=self._bit_depth)
            self._jobs.start(lambda _: poll(), self._polled, failed=self._lost)
        elif self._folder is not None:
            begin = partial(FolderWatch, self._folder, filed_in=self._filed_in)
            self._jobs.start(lambda _: begin(), self._begun, failed=self._lost)

    def _filed_in(self, field: Field) -> str | None:
        return next((entry.title for entry in cases_with_picture(self._archive, field)), None)

    def _begun(self, watch: FolderWatch) -> None:
        self._watch = watch
        self._polled([])

    def _polled(self, arrivals: list[Arrival]) -> None:
        once = {arrival.key: arrival for arrival in arrivals}
        self._show([arrival for key, arrival in once.items() if key not in self._dealt_with])
        self._timer.start()

    def _lost(self, error: Exception) -> None:
        """The folder cannot be read, as when a network share drops. It may come back."""
        self._show([])
        set_text_or_hide(self.trouble, str(error))
        self._timer.start()

    def _ready(self) -> list[Arrival]:
        return [arrival for arrival in self._waiting if arrival.fault is None]

    def _add(self) -> None:
        paths = [arrival.path for arrival in self._ready()]
        self._dealt_with.update(arrival.key for arrival in self._waiting)
        self._show([])
        self.add_requested.emit(paths)

    def _dismiss(self) -> None:
        if self.pictures.currentItem() is not None:
            arrival = self._ready()[self.pictures.currentRow()]
            self._dealt_with.add(arrival.key)
            self._show([other for other in self._waiting if other is not arrival])

    def _show(self, waiting: list[Arrival]) -> None:
        if waiting != self._waiting:
            self._waiting = waiting
            self.pictures.clear()
            for arrival in waiting:
                if arrival.thumbnail is not None:
                    picture = field_icon(arrival.thumbnail, _THUMBNAIL, self.devicePixelRatioF())
                    item = QListWidgetItem(picture, arrival.path.name)
                    item.setSizeHint(QSize(0, _ROW_PX))
                    self.pictures.addItem(item)
        set_text_or_hide(
            self.trouble, next((each.fault for each in reversed(waiting) if each.fault), "")
        )
        self._refresh()

    def _refresh(self) -> None:
        count = len(self._ready())
        if not count:
            status = f"Waiting for pictures in “{self._watch.folder.name}”." if self._watch else ""
        elif self._case is None:
            status = "Open a case that is not signed, or start a new one."
        else:
            status = f"For the open case:\n{self._case}"
        self.status.setText(status)
        self.pictures.setVisible(count > 0)
        self.pictures.setFixedHeight(min(count, _MOST_ROWS) * _ROW_PX + 2)
        self.add_button.setVisible(count > 0)
        self.add_button.setText(f"Add {count} pictures (F9)" if count > 1 else "Add picture (F9)")
        for control in (self.add_button, self.add_action):
            control.setEnabled(count > 0 and self._case is not None)
        self.stop_action.setEnabled(self._folder is not None)
