"""The open case's fields, as thumbnails."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from xcyt.imaging.field import Field

from ...report import wording
from ..canvas.thumbnail import field_thumbnail
from ..widgets.controls import label, tool_button
from ..widgets.layouts import row
from ..workspace import Workspace
from .panel import Panel

_THUMBNAIL = QSize(64, 48)


class FieldList(Panel):
    def __init__(self, workspace: Workspace, add: QAction, remove: QAction) -> None:
        super().__init__(workspace)
        self._listed: list[Field] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Fields of this case")
        self.list.setProperty("role", "bare")
        self.list.setIconSize(_THUMBNAIL)
        self.list.setSpacing(3)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.addActions([add, remove])
        self.list.currentRowChanged.connect(self._choose)
        title = label("Fields", "heading")
        self.column.setContentsMargins(10, 4, 6, 4)
        self.column.setSpacing(2)
        self.column.addLayout(row(title, tool_button(add), tool_button(remove), grow=title))
        self.add(self.list)

    def refresh(self) -> None:
        workspace = self.workspace
        fields = [outlined.field for outlined in workspace.case.fields]
        with QSignalBlocker(self.list):
            if fields != self._listed:
                self._relist(fields)
            for place, score in enumerate(workspace.assessment.fields):
                words = wording.counted(score.nuclei, "nucleus", "nuclei")
                if fields[place].synthetic:
                    words += ", synthetic"
                elif score.call and len(fields) > 1:
                    words += f"\n{wording.headline(score.call)}"
                self.list.item(place).setText(
                    f"{fields[place].name or f'Field {place + 1}'}\n{words}"
                )
                if score.field_id == workspace.field_id:
                    self.list.setCurrentRow(place)

    def _relist(self, fields: list[Field]) -> None:
        icons = {field: self.list.item(place).icon() for place, field in enumerate(self._listed)}
        self.list.clear()
        for field in fields:
            if field not in icons:
                picture = field_thumbnail(field, _THUMBNAIL, self.devicePixelRatioF())
                icons[field] = QIcon(picture)
                icons[field].addPixmap(picture, QIcon.Mode.Selected)
            self.list.addItem(QListWidgetItem(icons[field], ""))
        self._listed = fields

    def _choose(self, place: int) -> None:
        if place >= 0:
            self.workspace.show_field(self.workspace.case.fields[place].id)
