"""The open case's slides, and its fields as thumbnails."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QPixmapCache
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from xcyt.case import OutlinedField
from xcyt.imaging.field import Field

from ...report import wording
from ..canvas.thumbnail import field_icon
from ..widgets.controls import label, tool_button
from ..widgets.layouts import row
from ..widgets.theme import icon
from ..workspace import Workspace
from .panel import Panel

_THUMBNAIL = QSize(64, 48)


class FieldList(Panel):
    def __init__(self, workspace: Workspace, add: QAction, remove: QAction) -> None:
        super().__init__(workspace)
        self._listed: list[Field | str] = []
        self._ids: list[str] = []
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
        head = row(title, tool_button(add), tool_button(remove), grow=title)
        self.lay_out(head, self.list, spacing=2, margins=(10, 4, 6, 4))

    def refresh(self) -> None:
        workspace = self.workspace
        fields = [outlined.field for outlined in workspace.case.fields]
        slides = workspace.case.slides
        keys = [slide.key for slide in slides]
        self._ids = keys + [outlined.id for outlined in workspace.case.fields]
        with QSignalBlocker(self.list):
            if [*keys, *fields] != self._listed:
                self._relist([*keys, *fields])
            for place, slide in enumerate(slides):
                self.list.item(place).setText(f"{slide.name}\nWhole slide")
            for place, score in enumerate(workspace.assessment.fields):
                words = wording.counted(score.nuclei, "nucleus", "nuclei")
                if fields[place].synthetic:
                    words += ", synthetic"
                elif score.call and len(fields) > 1:
                    words += f"\n{score.call.capitalize()}"
                name = _name(workspace.case.fields[place], keys) or f"Field {place + 1}"
                self.list.item(len(slides) + place).setText(f"{name}\n{words}")
            if workspace.in_view:
                self.list.setCurrentRow(self._ids.index(workspace.in_view))

    def _relist(self, fields: list[Field | str]) -> None:
        """A slide is listed by its key."""
        icons = {field: self.list.item(place).icon() for place, field in enumerate(self._listed)}
        self.list.clear()
        QPixmapCache.clear()  # Qt would keep a copy of every thumbnail that it has drawn.
        for field in fields:
            if isinstance(field, str):
                icons[field] = icon("slide")
            elif field not in icons:
                icons[field] = field_icon(field.pixels, _THUMBNAIL, self.devicePixelRatioF())
            self.list.addItem(QListWidgetItem(icons[field], ""))
        self._listed = fields

    def _choose(self, place: int) -> None:
        if place >= 0:
            self.workspace.show(self._ids[place])


def _name(outlined: OutlinedField, slide_keys: list[str]) -> str:
    """A field of a slide is named in short, since the slide is listed above it."""
    if not (outlined.slide and (region := outlined.field.region)):
        return outlined.field.name
    name = f"Group {region.rank:,}" if region.rank else "Framed"
    return name + f", slide {slide_keys.index(outlined.slide) + 1}" * (len(slide_keys) > 1)
