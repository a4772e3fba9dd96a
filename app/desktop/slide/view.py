"""The slide on screen, with what was found on it and the tool in hand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum, auto

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QTransform

from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Box, Point

from ..canvas.camera import Camera
from ..canvas.drawing import draw_scale_bar, draw_tag
from ..canvas.gestures import Frame, Gesture, Stroke
from ..canvas.viewport import GROUND, Viewport, as_rect, transform
from .marks import (
    FIELD,
    Mark,
    Ruler,
    draw_legend,
    draw_marks,
    draw_ruler,
    length_in_words,
    uncrowded,
)
from .overlay import Overlay
from .overview import Overview
from .tiles import Tile, Tiles

OBJECTIVES = (4, 10, 20, 40, 60)
_UM_PER_PX_AT_1X = 10.0
"""Scanners call 0.25 µm a pixel 40×."""
_MARGIN_PX = 10


class SlideTool(StrEnum):
    """What a drag with the left button does."""

    MOVE = auto()
    FRAME = auto()
    RULER = auto()


class SlideView(Viewport):
    """Its signals give places in the slide's full-resolution pixels.

    Attributes:
        ruler: The line that was last measured.
        fault: Why a part of the slide cannot be shown.
    """

    clicked = Signal(object)
    double_clicked = Signal(object)
    framed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: Tiles | None = None
        self.um_per_px: float | None = None
        self.marks: Sequence[Mark] = ()
        self.ruler: Ruler | None = None
        self.overview = Overview(self)
        self.fault = ""
        self._cameras: dict[str, Camera] = {}
        self.moved.connect(lambda: self.hover(None))
        self.setAccessibleName("Slide")
        self.setMinimumSize(320, 160)
        self.use(SlideTool.MOVE)

    @property
    def power(self) -> float | None:
        """The objective that the present zoom stands for; None if the scale is unknown."""
        return self.um_per_px and self.camera.zoom * _UM_PER_PX_AT_1X / self.um_per_px

    def show_slide(self, slide: Slide | None) -> None:
        """Show it where it was last left, or else whole."""
        if slide is (self.tiles and self.tiles.slide):
            return
        if self.tiles:
            self._cameras[self.tiles.slide.key] = self.camera
            self.tiles.close()
        self.tiles, self.fault = Tiles(slide, self) if slide else None, ""
        self.abandon()
        if slide and self.tiles:
            self.tiles.arrived.connect(self.update)
            self.tiles.failed.connect(self._show_fault)
            self.overview.fit_to(slide.width, slide.height)
            self._place_overview()
            if camera := self._cameras.get(slide.key):
                self.look(replace(camera, view=self.camera.view))
            else:
                self.frame((slide.width, slide.height))

    def show_overlay(self, overlay: Overlay, marks: Sequence[Mark]) -> None:
        overlay = replace(overlay, device_ratio=self.devicePixelRatioF())
        if self.tiles and overlay != self.tiles.overlay:
            self.tiles.overlay = overlay
        self.marks = marks
        self.overview.fields = [mark.box for mark in marks if mark.colour is FIELD]
        self.update()

    def use(self, tool: SlideTool) -> None:
        self.tool, self.gesture = tool, None
        moving = tool is SlideTool.MOVE
        self.usual_cursor = Qt.CursorShape.ArrowCursor if moving else Qt.CursorShape.CrossCursor
        self.setCursor(self.usual_cursor)

    def use_objective(self, power: float) -> None:
        if self.power:
            self.zoom_by(power / self.power)

    def show_box(self, box: Box) -> None:
        """Look at a box through the 40× objective, or from as much further off as it needs."""
        rect, (width, height) = as_rect(box), self.camera.view
        zoom = self.camera.zoom * 40 / self.power if self.power else 1
        zoom = min(zoom, 0.85 * width / max(rect.width(), 1), 0.85 * height / max(rect.height(), 1))
        self.look(replace(self.camera, zoom=zoom).centred((rect.center().x(), rect.center().y())))

    def abandon(self) -> None:
        """Drop the drag in progress, and the ruler's line."""
        self.ruler = None
        super().abandon()

    def gesture_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Gesture:
        if self.tool is SlideTool.FRAME:
            return Frame([point], slop=self.slop, on_frame=self._frame)
        if self.tool is SlideTool.RULER:
            self.ruler = None
            return Stroke([point], slop=self.slop, on_move=self._measure)
        return Stroke([point], slop=self.slop, on_move=self._pan, on_click=self.clicked.emit)

    def pointed(self, point: Point) -> None:
        self.hover(self.tiles and self.tiles.overlay.caption_at(point, self.camera.zoom))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.tool is SlideTool.MOVE:
            self.double_clicked.emit(self.under(event.position()))
        else:
            self.mousePressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_overview()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), GROUND)
            if self.tiles is None:
                return
            self._draw_slide(painter, self.tiles)
            draw_marks(painter, self.camera, uncrowded(self.camera, self.marks))
            if isinstance(self.gesture, Frame) and self._is_meant(box := self.gesture.box):
                sides = (box[2] - box[0], box[3] - box[1])
                size = " × ".join(length_in_words(side, self.um_per_px) for side in sides)
                draw_marks(painter, self.camera, [Mark(box, size, FIELD)])
            if self.ruler:
                draw_ruler(painter, self.camera, self.ruler)
            if self.hovered:
                draw_tag(painter, QPointF(*self.camera.to_view(self.hovered[0])), self.hovered[1])
            bottom = self.height() - _MARGIN_PX
            draw_scale_bar(painter, QPointF(_MARGIN_PX, bottom), self.um_per_px, self.camera.zoom)
            if legend := self.tiles.overlay.legend:
                draw_legend(painter, QPointF(self.width() - _MARGIN_PX, bottom), legend)
            if power := self.power:
                draw_tag(painter, QPointF(), f"{power:.0f}×" if power >= 10 else f"{power:.2g}×")
            if self.fault:
                draw_tag(painter, QPointF(0, bottom - 80), self.fault)

    def _draw_slide(self, painter: QPainter, tiles: Tiles) -> None:
        ratio = self.devicePixelRatioF()
        wanted = tiles.covering(self.camera.visible, self.camera.zoom * ratio)
        tiles.want(wanted)
        # On a fine screen, smoothing takes most of a frame and cannot be seen while it moves.
        smooth = ratio < 1.5 or not self.settling.isActive()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        for tile in wanted:
            self._draw_tile(painter, tiles, tile)
        if whole := tiles.best(tiles.top):
            self.overview.show_picture(whole[1])

    def _draw_tile(self, painter: QPainter, tiles: Tiles, tile: Tile) -> None:
        if (best := tiles.best(tile)) is None:
            return
        found, image = best
        wanted, held = as_rect(tiles.region(tile).box), tiles.region(found)
        to_image = QTransform.fromScale(image.width() / held.width, image.height() / held.height)
        source = to_image.mapRect(wanted.translated(-held.x, -held.y))
        painter.drawImage(transform(self.camera).mapRect(wanted), image, source)

    def _pan(self, held: Point, point: Point) -> None:
        zoom = self.camera.zoom
        self.look(self.camera.panned((point[0] - held[0]) * zoom, (point[1] - held[1]) * zoom))

    def _measure(self, start: Point, end: Point) -> None:
        length = math.dist(start, end)
        words = length_in_words(length, self.um_per_px)
        self.ruler = Ruler((start, end), words) if length > self.slop else None

    def _frame(self, box: Box) -> None:
        if self._is_meant(box):
            self.framed.emit(box)

    def _is_meant(self, box: Box) -> bool:
        return min(box[2] - box[0], box[3] - box[1]) > self.slop

    def _place_overview(self) -> None:
        self.overview.move(self.width() - self.overview.width() - _MARGIN_PX, _MARGIN_PX)

    def _show_fault(self, words: str) -> None:
        self.fault = words
        self.update()
