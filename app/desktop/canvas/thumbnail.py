"""Small pictures of a nucleus and of a field."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from xcyt.arrays import Pixels
from xcyt.imaging.field import Field
from xcyt.nuclei.index import box_of
from xcyt.nuclei.nucleus import Nucleus

from .camera import Camera
from .layer import draw_outlines
from .picture import Picture
from .viewport import GROUND, transform

_SPAN_COHORT_PX = 60
"""Nuclei smaller than this share one magnification, so that their sizes can be compared."""


def nucleus_thumbnail(field: Field, nucleus: Nucleus, side_px: int, ratio: float) -> QPixmap:
    left, top, right, bottom = box_of(nucleus.outline)
    span = max(
        _SPAN_COHORT_PX / (field.cohort_px_per_px or 1), 1.15 * max(right - left, bottom - top)
    )
    x0, y0 = max(int((left + right - span) / 2), 0), max(int((top + bottom - span) / 2), 0)
    crop = field.pixels[y0 : y0 + int(span) + 2, x0 : x0 + int(span) + 2]
    camera = Camera(
        picture=(crop.shape[1], crop.shape[0]),
        view=(side_px, side_px),
        centre=((left + right) / 2 - x0, (top + bottom) / 2 - y0),
        zoom=side_px / span,
    )
    pixmap = _blank(QSize(side_px, side_px), ratio, GROUND)
    with QPainter(pixmap) as painter:
        if crop.size:
            Picture(crop).draw(painter, camera, device_ratio=ratio)
        if not nucleus.counts:
            painter.fillRect(pixmap.rect(), QColor(128, 132, 140, 130))
        painter.setTransform(transform(camera).translate(-x0, -y0))
        draw_outlines(painter, [nucleus], hairline=ratio == 1)
    return pixmap


def field_icon(pixels: Pixels, size: QSize, ratio: float) -> QIcon:
    """An icon whose stain keeps its colour when its row is selected."""
    step = max(pixels.shape[1] // (8 * size.width()), 1)
    sparse = pixels[::step, ::step]
    view = (size.width(), size.height())
    camera = Camera(picture=(sparse.shape[1], sparse.shape[0]), view=view).fitted()
    pixmap = _blank(size, ratio, QColor(0, 0, 0, 0))
    with QPainter(pixmap) as painter:
        Picture(sparse).draw(painter, camera, device_ratio=ratio)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def _blank(size: QSize, ratio: float, ground: QColor) -> QPixmap:
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(ground)
    return pixmap
