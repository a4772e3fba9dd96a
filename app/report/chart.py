"""What a chart is, and how one is saved."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter

from xcyt.atomic import replacing
from xcyt.errors import InputError, XcytError

from .style import LIGHT, Ink

Chart = Callable[[QPainter, QRectF, Ink], None]
"""Draws itself within a rectangle of logical pixels, 96 to the inch, on the ink's paper."""

PX_PER_INCH = 96
_MARGIN = 16
_PNG_SCALE = 2
_TAB_IN_GLYPH_MAP = re.compile(rb"<0009>(?=[ <>0-9A-F]*\])")
"""Qt's PDFs say that the glyph of a space stands for a tab, which is what would then be copied."""


@contextmanager
def painting(device: QPaintDevice) -> Iterator[QPainter]:
    """A smooth painter on `device`, ended on the way out."""
    with QPainter(device) as painter:
        if not painter.isActive():
            raise XcytError("the printer did not accept the job")
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        yield painter


def chart_image(chart: Chart, size: tuple[int, int], ink: Ink = LIGHT) -> QImage:
    """The chart with a margin, at twice its logical size."""
    image = QImage(QSize(*size) * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    _draw(chart, image, size, ink)
    return image


def save_chart(chart: Chart, path: Path, *, size: tuple[int, int] = (560, 400)) -> None:
    """Write a PNG, SVG or PDF, by the suffix."""
    with saving(path) as buffer:
        _encode(chart, path, buffer, size)


@contextmanager
def saving(path: Path) -> Iterator[QBuffer]:
    """A buffer that becomes the file. Qt's own file writers pass over a full disk in silence."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    content = bytes(buffer.data().data())
    if content.startswith(b"%PDF"):
        content = _TAB_IN_GLYPH_MAP.sub(b"<0020>", content)
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _encode(chart: Chart, path: Path, buffer: QBuffer, size: tuple[int, int]) -> None:
    match path.suffix.lower():
        case ".png":
            chart_image(chart, size).save(buffer, "PNG")  # type: ignore[call-overload]
        case ".svg":
            from PySide6.QtSvg import QSvgGenerator

            svg = QSvgGenerator()
            svg.setOutputDevice(buffer)
            svg.setResolution(PX_PER_INCH)
            svg.setSize(QSize(*size))
            svg.setViewBox(QRectF(0, 0, *size))
            svg.setTitle(path.stem)
            svg.setDescription("")
            _draw(chart, svg, size, LIGHT)
        case ".pdf":
            pdf = QPdfWriter(buffer)
            pdf.setResolution(PX_PER_INCH)
            pdf.setPageSize(
                QPageSize(
                    QSize(*size) * (72 / PX_PER_INCH), "", QPageSize.SizeMatchPolicy.ExactMatch
                )
            )
            pdf.setPageMargins(QMarginsF())
            _draw(chart, pdf, size, LIGHT)
        case _:
            raise InputError(f"{path.name}: a chart is saved as .png, .svg or .pdf")


def _draw(chart: Chart, device: QPaintDevice, size: tuple[int, int], ink: Ink) -> None:
    whole = QRectF(0, 0, *size)
    with painting(device) as painter:
        painter.fillRect(whole, ink.paper)
        chart(painter, whole.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN), ink)
