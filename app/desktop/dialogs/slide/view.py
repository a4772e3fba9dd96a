"""Shows a whole slide, with an overview, and lets a region be framed on it."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Point

from ....report.overlay import draw_scale_bar
from ...canvas.viewport import Viewport, transform
from ...widgets.theme import colours
from .tiles import Tile, Tiles

_MARGIN_PX = 12
_OVERVIEW_PX = 170
_LEAST_DRAG_PX = 6
# These lie on the slide, which is bright in either theme.
_CHOSEN = QColor("#0b5cc4")
_NOT_CHOSEN = QColor("#6b7280")
_IN_VIEW = QColor("#d55e00")


class Mark(NamedTuple):
    """A region to outline on the slide, with its caption."""

    region: SlideRegion
    caption: str
    chosen: bool


def as_rect(region: SlideRegion) -> QRectF:
    return QRectF(region.x, region.y, region.width, region.height)


def size_in_words(region: SlideRegion, um_per_px: float | None) -> str:
    scale, unit = (um_per_px, "µm") if um_per_px else (1, "px")
    return f"{region.width * scale:,.0f} × {region.height * scale:,.0f} {unit}"


class SlideView(Viewport):
    """Dragging with the left button frames a region; a double click goes in to full resolution."""

    framed = Signal(object)

    def __init__(self, slide: Slide, um_per_px: float | None) -> None:
        super().__init__()
        self.tiles = Tiles(slide, self)
        self.marks: list[Mark] = []
        self._slide, self._um_per_px = slide, um_per_px
        self._corners: tuple[Point, Point] | None = None
        self.overview = Overview(self, QSize(slide.width, slide.height))
        self.tiles.arrived.connect(self.update)
        self.setAccessibleName("Slide")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(400, 300)
        self.frame((slide.width, slide.height))

    def set_marks(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.update()

    def show_region(self, region: SlideRegion) -> None:
        zoom = 0.85 * min(self.width() / region.width, self.height() / region.height)
        middle = as_rect(region).center()
        self.look(self.camera.zoomed(zoom / self.camera.zoom).centred((middle.x(), middle.y())))

    def pressed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self._corners = (point, point)

    def pointed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        if self._corners is not None:
            self._corners = (self._corners[0], point)
            self.update()

    def released(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.pointed(point, modifiers)
        region, self._corners = self._dragged(), None
        if region is not None:
            self.framed.emit(region)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            closer = replace(self.camera, zoom=max(self.camera.zoom, 1.0))
            self.look(closer.centred(self.under(event.position())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.overview.move(self.width() - self.overview.width() - _MARGIN_PX, _MARGIN_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        tiles = self.tiles.covering(self.camera.visible, self.camera.zoom * self.devicePixelRatio())
        self.tiles.want(tiles)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().line))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for tile in tiles:
                self._draw_tile(painter, tile)
            for mark in self.marks:
                self._draw_mark(painter, mark)
            if region := self._dragged():
                caption = size_in_words(region, self._um_per_px)
                self._draw_mark(painter, Mark(region, caption, chosen=True))
            corner = QPointF(_MARGIN_PX, self.height() - _MARGIN_PX)
            draw_scale_bar(painter, corner, self._um_per_px, self.camera.zoom)

    def _dragged(self) -> SlideRegion | None:
        if self._corners is None:
            return None
        box = QRectF(*(QPointF(*corner) for corner in self._corners)).normalized()
        region = self._slide.region(box.x(), box.y(), box.width(), box.height())
        meant = min(region.width, region.height) * self.camera.zoom >= _LEAST_DRAG_PX
        return region if meant else None

    def _draw_tile(self, painter: QPainter, tile: Tile) -> None:
        if (best := self.tiles.best(tile)) is None:
            return
        found, image = best
        wanted, held = as_rect(self.tiles.region(tile)), self.tiles.region(found)
        to_image = QTransform.fromScale(image.width() / held.width, image.height() / held.height)
        source = to_image.mapRect(wanted.translated(-held.x, -held.y))
        painter.drawImage(transform(self.camera).mapRect(wanted), image, source)

    def _draw_mark(self, painter: QPainter, mark: Mark) -> None:
        box = transform(self.camera).mapRect(as_rect(mark.region))
        if not box.intersects(QRectF(self.rect())):
            return
        colour = _CHOSEN if mark.chosen else _NOT_CHOSEN
        painter.setPen(QPen(colour, 2))
        painter.drawRect(box)
        words = painter.fontMetrics().size(0, mark.caption) + QSize(10, 2)
        plate = QRect(QPoint(round(box.left()) - 1, round(box.top()) - words.height()), words)
        painter.fillRect(plate, colour)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, mark.caption)


class Overview(QWidget):
    """The whole slide in small, with the part in view. A click or a drag moves the view."""

    def __init__(self, view: SlideView, slide: QSize) -> None:
        super().__init__(view)
        self._view = view
        self._scale = _OVERVIEW_PX / max(slide.width(), slide.height())
        self.setFixedSize(slide * self._scale)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Overview")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            point = event.position() / self._scale
            self._view.look(self._view.camera.centred((point.x(), point.y())))

    def paintEvent(self, event: QPaintEvent) -> None:
        tiles = self._view.tiles
        left, top, right, bottom = self._view.camera.visible
        in_view = QRectF(QPointF(left, top), QPointF(right, bottom))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if best := tiles.best(tiles.top):
                painter.drawImage(self.rect(), best[1])
            for mark in self._view.marks:
                colour = _CHOSEN if mark.chosen else _NOT_CHOSEN
                painter.fillRect(self._shrunk(as_rect(mark.region), least=4), colour)
            painter.setPen(QPen(_IN_VIEW, 2))
            painter.drawRect(self._shrunk(in_view, least=9))
            painter.setPen(_NOT_CHOSEN)
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _shrunk(self, box: QRectF, *, least: float) -> QRectF:
        """A box of the slide in the overview's pixels, never too small to see."""
        size = (box.size() * self._scale).expandedTo(QSize(1, 1) * least)
        shrunk = QRectF(QPointF(), size)
        shrunk.moveCenter(box.center() * self._scale)
        return shrunk
