"""Sets blocks on pages with `QTextDocument`, for the preview, the printer and a PDF alike."""

import logging
import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
    QPyTextObject,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtSvg import QSvgRenderer

from xcyt.atomic import replacing
from xcyt.charts.style import LIGHT, Palette
from xcyt.errors import XcytError

from .blocks import NEW_PAGE, WIDTH, cell, grid, style_sheet
from .fonts import font, font_warning
from .wording import NOTICE

_PX_PER_INCH = 96
_TOP, _FOOT = 44, 70
_LETTER_TERRITORIES = {"CA", "CL", "CO", "CR", "GT", "MX", "PA", "PH", "PR", "US", "VE"}
_TAB_IN_GLYPH_MAP = re.compile(rb"<0009>(?=[ <>0-9A-F]*\])")
"""Qt's PDFs say that the glyph of a space stands for a tab, which is what would then be copied."""


class Paper(Enum):
    A4 = QPageSize.PageSizeId.A4
    LETTER = QPageSize.PageSizeId.Letter

    @classmethod
    def usual(cls) -> "Paper":
        """The size that the user's country has."""
        territory = QLocale.territoryToCode(QLocale().territory())
        return cls.LETTER if territory in _LETTER_TERRITORIES else cls.A4

    @property
    def size(self) -> QSizeF:
        """In logical pixels."""
        return QPageSize(self.value).size(QPageSize.Unit.Inch) * _PX_PER_INCH


@dataclass(frozen=True, kw_only=True)
class Document:
    """What is to be printed, on any size of paper.

    Attributes:
        title: Names the print job, so it holds nothing about a patient.
        compose: Gives the blocks, in any thread. A page break parts only a very long block.
        header: A block for the head of every page.
        watermark: A word written across every page.
        least_zoom: How much smaller the blocks may be set, to keep them to one page.
        compose_further: Gives blocks that begin a new page after those.
        accession: Tells this case's file from the others', in the name that is offered for it.
    """

    title: str
    compose: Callable[[], Iterable[str]]
    header: str = ""
    watermark: str = ""
    least_zoom: float = 1
    compose_further: Callable[[], Iterable[str]] = tuple
    accession: str = ""

    @cached_property
    def blocks(self) -> tuple[list[str], list[str]]:
        """Its own, and the further ones."""
        return list(filter(None, self.compose())), list(filter(None, self.compose_further()))

    @property
    def file_stem(self) -> str:
        return " ".join([self.title, re.sub(r"\W+", "-", self.accession)]).strip()


class Flow(QTextDocument):
    """Blocks set one below another, `WIDTH` wide."""

    def __init__(self, blocks: Iterable[str], palette: Palette = LIGHT) -> None:
        super().__init__()
        self.documentLayout().registerHandler(QTextFormat.ObjectTypes.ImageObject, _Svg(self))
        self.setDefaultFont(font(1))
        self.setDefaultStyleSheet(style_sheet(palette))
        self.setUseDesignMetrics(True)
        self.setDocumentMargin(0)
        self.setTextWidth(WIDTH)
        self.setHtml("".join(grid(cell(block), below=4) for block in blocks))

    def shrink_to(self, height: float, least_zoom: float) -> float | None:
        """The largest zoom at which it fits `height`, set as much wider; None if there is none."""
        if self.size().height() * least_zoom**2 > 1.5 * height:
            return None  # Far too long, and each try would set all of it again.
        for percent in range(100, round(100 * least_zoom) - 1, -2):
            self.setTextWidth(WIDTH * 100 / percent)
            if (self.size().height() + 1) * percent / 100 <= height:
                return percent / 100
        self.setTextWidth(WIDTH)
        return None

    def paginate(self, height: float) -> None:
        """Break it into pages, moving on whole each block that is under two thirds of one."""
        box, frames = self.documentLayout().frameBoundingRect, self.rootFrame().childFrames()
        needs = [box(frame).height() for frame in frames]
        self.setPageSize(QSizeF(WIDTH, height))
        for frame, need in zip(frames, needs, strict=True):
            # Qt rounds the top of a page down, which must not pass for the foot of the last.
            left = height - (box(frame).top() + 0.1) % height
            if left < need + 2 and (need < 2 * height / 3 or left < 100):
                moved = frame.frameFormat()
                moved.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
                frame.setFrameFormat(moved)
        # Cut a paragraph where a page does, or Qt repeats its last line, unseen, on the next.
        block = self.begin()
        while block.isValid():
            top, lines = self.documentLayout().blockBoundingRect(block).top(), block.layout()
            for line in map(lines.lineAt, range(1, lines.lineCount())):
                if (top + line.y() + 8) // height > (top + lines.lineAt(0).y() + 8) // height:
                    cursor = QTextCursor(block)
                    cursor.setPosition(block.position() + line.textStart())
                    cursor.insertBlock()
                    break
            block = block.next()

    def draw(self, painter: QPainter, room: QRectF, zoom: float = 1, start: float = 0) -> None:
        """Paint it from `start` downward, at the top of `room` and centred across it."""
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = QRectF(-2, start + 0.5, self.textWidth() + 4, room.height() / zoom - 1)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.setClipRect(room, Qt.ClipOperation.IntersectClip)
        left = room.center().x() - zoom * self.textWidth() / 2
        painter.translate(left, room.top() - zoom * start)
        painter.scale(zoom, zoom)
        self.documentLayout().draw(painter, context)
        painter.restore()


class _Svg(QPyTextObject):
    """Paints each image as vectors, where Qt's own handler would make a bitmap of it."""

    def intrinsicSize(self, _: QTextDocument, __: int, image: QTextFormat) -> QSizeF:
        return QSizeF(image.toImageFormat().width(), image.toImageFormat().height())

    def drawObject(
        self, painter: QPainter, box: QRectF | QRect, _: QTextDocument, __: int, image: QTextFormat
    ) -> None:
        QSvgRenderer(b64decode(image.toImageFormat().name().partition(",")[2])).render(painter, box)


class Pages:
    """A document on paper of `size` logical pixels. It is whole once `set_more` is False."""

    def __init__(self, document: Document, size: QSizeF) -> None:
        self.size, self._watermark = size, document.watermark
        self._head = Flow([document.header])
        top = _TOP + self._head.size().height()
        self._room = QRectF(0, top, size.width(), size.height() - top - _FOOT)
        own, further = document.blocks
        runs = groupby([*own, NEW_PAGE, *further], NEW_PAGE.__eq__)
        self._parts = [list(blocks) for is_break, blocks in runs if not is_break] or [[]]
        self._pages = self._set(self._parts.pop(0), document.least_zoom)

    @property
    def count(self) -> int:
        return len(self._pages)

    def set_more(self) -> bool:
        """Set the blocks that follow the next `NEW_PAGE`. False if all were set already."""
        if more := bool(self._parts):
            self._pages += self._set(self._parts.pop(0))
        return more

    def _set(self, blocks: list[str], least_zoom: float = 1) -> list[tuple[Flow, float, float]]:
        """For each page that the blocks take: their flow, its zoom, and where the page starts."""
        body, height = Flow(blocks), self._room.height()
        if zoom := body.shrink_to(height, least_zoom):
            return [(body, zoom, 0)]
        body.paginate(height)
        return [(body, 1, index * height) for index in range(body.pageCount())]

    def draw(self, painter: QPainter, index: int) -> None:
        """Paint one page, counted from 0, with the painter's origin at its corner."""
        self._head.draw(painter, QRectF(0, _TOP, self.size.width(), self._room.top() - _TOP))
        body, zoom, start = self._pages[index]
        body.draw(painter, self._room, zoom, start)
        foot = QRectF((self.size.width() - WIDTH) / 2, self._room.bottom() + 12, WIDTH, 20)
        painter.setPen(QColor(LIGHT.grid))
        painter.drawLine(foot.topLeft(), foot.topRight())
        painter.setPen(QColor(LIGHT.muted))
        painter.setFont(font(10))
        flag, number = Qt.AlignmentFlag, f"Page {index + 1} of {self.count}"
        painter.drawText(foot, flag.AlignRight | flag.AlignBottom, number)
        painter.drawText(foot, flag.AlignLeft | flag.AlignBottom, NOTICE)
        if self._watermark:
            # In outline, so that what lies beneath can still be read.
            letters = QPainterPath()
            letters.addText(0, 0, font(230, bold=True), self._watermark)
            painter.save()
            painter.translate(self.size.width() / 2, self.size.height() / 2)
            painter.rotate(-50)
            painter.translate(-letters.boundingRect().center())
            painter.strokePath(letters, QPen(QColor(LIGHT.tint("malignant", 0.6)), 2.5))
            painter.restore()


def paint(document: Document, device: QPagedPaintDevice) -> None:
    """Draw on a printer or a PDF writer whose origin is the paper's corner."""
    pages = Pages(
        document, device.pageLayout().fullRect(QPageLayout.Unit.Inch).size() * _PX_PER_INCH
    )
    while pages.set_more():
        pass
    ranges = device.pageRanges()
    wanted = [at for at in range(pages.count) if ranges.isEmpty() or ranges.contains(at + 1)]
    with QPainter(device) as painter:
        if not painter.isActive():
            raise XcytError("the printer did not accept the job")
        painter.scale(device.logicalDpiX() / _PX_PER_INCH, device.logicalDpiY() / _PX_PER_INCH)
        for index in wanted:
            if index != wanted[0]:
                device.newPage()
            pages.draw(painter, index)


def pdf_bytes(document: Document, paper: Paper | None = None) -> bytes:
    """The document as a PDF, on the country's usual paper by default.

    Letters with no font are logged, so every command that makes a PDF says so on standard error.
    """
    own, further = document.blocks
    if warning := font_warning("".join([document.header, *own, *further])):
        logging.getLogger(__name__).warning("xcyt: %s", warning)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setTitle(document.title)
    pdf.setCreator("Xcyt")
    pdf.setPageSize(QPageSize((paper or Paper.usual()).value))
    pdf.setPageMargins(QMarginsF())
    paint(document, pdf)
    return _TAB_IN_GLYPH_MAP.sub(b"<0020>", bytes(buffer.data().data()))


def save_pdf(document: Document, path: Path, *, paper: Paper | None = None) -> None:
    """Write the whole file or nothing. Qt's own file writers pass over a full disk in silence."""
    data = pdf_bytes(document, paper)
    with replacing(path) as temporary:
        temporary.write_bytes(data)
