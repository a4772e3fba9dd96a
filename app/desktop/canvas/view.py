"""The field on screen, with its outlines, its scale bar and the gesture in progress."""

from enum import StrEnum, auto

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from xcyt.imaging.field import Field
from xcyt.nuclei.editing import comes_in_on_click
from xcyt.nuclei.geometry import area
from xcyt.nuclei.index import Box, Point, box_of
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus

from ...report.wording import SYNTHETIC
from ..workspace import Workspace
from .drawing import draw_scale_bar, draw_tag, polygon
from .gestures import Frame, Gesture, Pull, Stroke
from .layer import HALO, SELECTED, OutlineLayer, Scene, pen, shape
from .picture import Picture
from .viewport import GROUND, Viewport, transform

_GRAB_PX = 6


class Tool(StrEnum):
    """What a drag with the left button does."""

    OUTLINE = auto()
    SPLIT = auto()
    REGION = auto()


class Canvas(Viewport):
    """Selects nuclei by itself. Any other gesture ends in a signal, in the field's pixels."""

    tool_changed = Signal(object)
    clicked = Signal(object)
    drawn = Signal(object)
    """A stroke of the outline tool."""
    cut = Signal(object)
    """A stroke of the split tool."""
    pulled = Signal(object, object, int)
    """A nucleus, its dragged outline, and the vertex that was held."""
    region_framed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.tool = Tool.OUTLINE
        self._outlines_shown = True
        self._fill = False
        self._picture: Picture | None = None
        self._layer = OutlineLayer()
        self.setAccessibleName("Field")
        self.setMinimumSize(320, 200)
        workspace.changed.connect(self._refresh)
        workspace.selected.connect(self._reveal_selection)
        workspace.leaving.connect(self.abandon)

    def use(self, tool: Tool) -> None:
        self.tool = tool
        self.tool_changed.emit(tool)

    def show_outlines(self, shown: bool) -> None:
        self._outlines_shown = shown
        self.update()

    def show_fill(self, fill: bool) -> None:
        self._fill = fill
        self.update()

    def _reveal_selection(self) -> None:
        """Bring into view a nucleus that was selected elsewhere."""
        if len(self._workspace.selection) == 1:
            left, top, right, bottom = box_of(self._workspace.selected_nuclei[0].outline)
            seen = self.camera.visible
            if left < seen[0] or top < seen[1] or right > seen[2] or bottom > seen[3]:
                self.look(self.camera.centred(((left + right) / 2, (top + bottom) / 2)))
        self.update()

    def pointed(self, point: Point) -> None:
        grabbing = self._grabbed(point) is not None
        self.setCursor(Qt.CursorShape.SizeAllCursor if grabbing else Qt.CursorShape.CrossCursor)
        self.hover(self._workspace.index.at(point))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), GROUND)
            shown = self._workspace.shown
            if self._picture is None or shown is None:
                return
            ratio = self.devicePixelRatioF()
            self._picture.draw(painter, self.camera, device_ratio=ratio)
            if self._outlines_shown:
                scene = Scene(
                    camera=self.camera,
                    index=self._workspace.index,
                    selection=self._workspace.selection,
                    fill=self._fill,
                    device_ratio=ratio,
                )
                if not self._layer.draw(painter, scene, moving=self.settling.isActive()):
                    QTimer.singleShot(0, self, self.update)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_live(painter)
            corner = QPointF(12, self.height() - 12)
            draw_scale_bar(painter, corner, shown.field.um_per_px, self.camera.zoom)
            if shown.field.synthetic:
                draw_tag(painter, QPointF(10, 10), SYNTHETIC)
            if not self._outlines_shown:
                draw_tag(painter, QPointF(self.width(), 10), "Outlines are hidden (A)")
            if self.hovered is not None:
                left, _, _, bottom = box_of(self.hovered.outline)
                below = QPointF(*self.camera.to_view((left, bottom))) + QPointF(0, 6)
                draw_tag(painter, below, self._caption(shown.field, self.hovered))

    def gesture_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Gesture | None:
        if self._picture is None:
            return None
        self.hover(None)
        slop, select = self.slop, self._select_at
        adding = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
        if modifiers & adding or not self._workspace.editable:
            on_click = self._toggle_at if modifiers & adding else select
            return Frame([point], slop=slop, on_click=on_click, on_frame=self._select_within)
        if self.tool is Tool.REGION:
            return Frame([point], slop=slop, on_click=select, on_frame=self.region_framed.emit)
        if self.tool is Tool.SPLIT:
            return Stroke([point], slop=slop, on_click=select, on_stroke=self.cut.emit)
        if grabbed := self._grabbed(point):
            return Pull([point], *grabbed, on_pull=self.pulled.emit)
        return Stroke([point], slop=slop, on_click=self.clicked.emit, on_stroke=self.drawn.emit)

    def _select_at(self, point: Point) -> None:
        nucleus = self._workspace.index.at(point)
        self._workspace.select([nucleus.id] if nucleus else ())

    def _toggle_at(self, point: Point) -> None:
        if nucleus := self._workspace.index.at(point):
            self._workspace.select(self._workspace.selection ^ {nucleus.id})

    def _select_within(self, box: Box) -> None:
        self._workspace.select(nucleus.id for nucleus in self._workspace.index.centred_in(box))

    def _caption(self, field: Field, nucleus: Nucleus) -> str:
        """A nucleus's type if known, and its area or why it does not count."""
        kind = f"{nucleus.cell_type.capitalize()}. " * (nucleus.cell_type is not CellType.UNKNOWN)
        if nucleus.excluded is not None:
            why = "" if nucleus.excluded is Exclusion.CELL_TYPE else f": {nucleus.excluded}"
            can_return = self._workspace.editable and comes_in_on_click(nucleus)
            return f"{kind}Not counted{why}" + ". Click to bring it in" * can_return
        um_per_px, pixels = field.um_per_px, area(nucleus.outline)
        return kind + (f"{pixels * um_per_px**2:.0f} µm²" if um_per_px else f"{pixels:.0f} px²")

    def _grabbed(self, point: Point) -> tuple[Nucleus, int] | None:
        """The one selected nucleus and its nearest point, if the cursor is on its boundary."""
        workspace = self._workspace
        if len(workspace.selection) != 1 or self.tool is not Tool.OUTLINE or not workspace.editable:
            return None
        (nucleus,) = workspace.selected_nuclei
        distances = np.hypot(*(nucleus.outline - point).T)
        spacing = np.hypot(*np.diff(nucleus.outline, axis=0).T).mean()
        reach = max(_GRAB_PX / self.camera.zoom, spacing / 2)
        return (nucleus, int(distances.argmin())) if distances.min() <= reach else None

    def _refresh(self) -> None:
        shown = self._workspace.shown
        self.hovered = None
        if shown is None:
            self._picture = self.gesture = None
            self._layer.forget()
        elif self._picture is None or self._picture.pixels is not shown.field.pixels:
            self._picture, self.gesture = Picture(shown.field.pixels), None
            self._layer.forget()
            self.frame((shown.field.width, shown.field.height))
            self.settling.stop()
        self.update()

    def _draw_live(self, painter: QPainter) -> None:
        """The gesture's trace, or the nucleus under the cursor."""
        if self.gesture is not None:
            line, colour = polygon(self.gesture.trace()), SELECTED
        elif self.hovered is not None and self.hovered.id not in self._workspace.selection:
            line, colour = shape(self.hovered), QColor("white")
        else:
            return
        painter.save()
        painter.setTransform(transform(self.camera))
        for stroke, width in ((HALO, 3.2), (colour, 1.8)):
            painter.setPen(pen(stroke, width * self.devicePixelRatioF()))
            if isinstance(self.gesture, Stroke):
                painter.drawPolyline(line)
            else:
                painter.drawPolygon(line)
        painter.restore()
