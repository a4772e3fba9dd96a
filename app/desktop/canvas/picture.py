"""Draws a field's pixels at any zoom, in a time that does not grow with the field."""

import math

import cv2
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from xcyt.arrays import Pixels

from .camera import Camera
from .drawing import as_image

_SHOW_PIXELS_FROM_ZOOM = 8


class Picture:
    """A field's pixels, and each halving of them that has been needed so far."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self._levels = [pixels]

    def draw(self, painter: QPainter, camera: Camera, *, device_ratio: float) -> None:
        pixels = self._level(camera.zoom * device_ratio)
        height, width = pixels.shape[:2]
        step_x, step_y = camera.picture[0] / width, camera.picture[1] / height
        left, top, right, bottom = camera.visible
        x0, x1 = max(int(left / step_x) - 1, 0), min(int(right / step_x) + 2, width)
        y0, y1 = max(int(top / step_y) - 1, 0), min(int(bottom / step_y) + 2, height)
        if x0 >= x1 or y0 >= y1:
            return
        image = as_image(pixels[y0:y1, x0:x1])
        corner = camera.to_view((x0 * step_x, y0 * step_y))
        size = (image.width() * step_x * camera.zoom, image.height() * step_y * camera.zoom)
        smooth = camera.zoom < _SHOW_PIXELS_FROM_ZOOM
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(QRectF(*corner, *size), image)

    def _level(self, zoom: float) -> Pixels:
        """The halving nearest to one of its pixels for each of the screen's."""
        halvings = max(int(0.25 - math.log2(zoom)), 0)
        while len(self._levels) <= halvings and min(self._levels[-1].shape[:2]) > 1:
            last = self._levels[-1]
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(half.astype(last.dtype, copy=False))
        return self._levels[min(halvings, len(self._levels) - 1)]
