"""Flows blocks over pages, and draws them for the preview, the printer and a PDF alike."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import (
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
)

from .blocks import Block, Strip, draw_strips, height_of, stack
from .chart import PX_PER_INCH, Chart, painting, saving
from .pen import Align, elided, rule, write
from .style import LIGHT, Ink, font
from .wording import NOTICE

_MARGINS = QMarginsF(60, 44, 56, 40)
_FOOTER = 30
_LETTER_TERRITORIES = {"CA", "CL", "CO", "CR", "GT", "MX", "PA", "PH", "PR", "US", "VE"}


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
        return QPageSize(self.value).size(QPageSize.Unit.Inch) * PX_PER_INCH


@dataclass(frozen=True, kw_only=True)
class Document:
    """What is to be printed, on any size of paper.

    Attributes:
        title: Names the print job, so it holds nothing about a patient.
        accession: Tells this case's file from the others', in the name that is offered for it.
        header: At the head of every page.
        struck: A word written across every page.
        one_page: Whether to set it smaller rather than run on to a second page.
    """

    title: str
    blocks: tuple[Block, ...]
    header: tuple[Block, ...] = ()
    struck: str = ""
    one_page: bool = False
    accession: str = ""

    @property
    def file_stem(self) -> str:
        return " ".join([self.title, re.sub(r"\W+", "-", self.accession)]).strip()


@dataclass(frozen=True, kw_only=True)
class _Page:
    head: list[Strip]
    body: list[Strip]
    zoom: float
    footer: str
    struck: str


def pages(document: Document, size: QSizeF) -> list[Chart]:
    """The document's pages, each to be drawn in a rectangle of `size`."""
    room = size.shrunkBy(_MARGINS)
    head = stack(document.header)(room.width())
    room.setHeight(room.height() - height_of(head) - _FOOTER)
    body = stack(document.blocks)
    strips, zoom = shrunk_to_fit(body, room) if document.one_page else (body(room.width()), 1.0)
    bodies = _paginate(strips, room.height() / zoom)
    return [
        partial(
            _draw_page,
            _Page(
                head=head,
                body=strips,
                zoom=zoom,
                footer=f"Page {number} of {len(bodies)}",
                struck=document.struck,
            ),
        )
        for number, strips in enumerate(bodies, 1)
    ]


def shrunk_to_fit(block: Block, room: QSizeF, zoom: float = 1) -> tuple[list[Strip], float]:
    """The block laid out at the greatest zoom, from `zoom` down, at which it fits the room."""
    while height_of(strips := block(room.width() / zoom)) * zoom > room.height():
        zoom *= 0.97
    return strips, zoom


def paint(document: Document, device: QPagedPaintDevice) -> None:
    """Draw on a printer or a PDF writer whose origin is the paper's corner."""
    size = device.pageLayout().fullRect(QPageLayout.Unit.Inch).size() * PX_PER_INCH
    ranges = device.pageRanges()
    wanted = [
        page
        for number, page in enumerate(pages(document, size), 1)
        if ranges.isEmpty() or ranges.contains(number)
    ]
    with painting(device) as painter:
        painter.scale(device.logicalDpiX() / PX_PER_INCH, device.logicalDpiY() / PX_PER_INCH)
        for index, page in enumerate(wanted):
            if index:
                device.newPage()
            page(painter, QRectF(0, 0, size.width(), size.height()), LIGHT)


def save_pdf(document: Document, path: Path, *, paper: Paper | None = None) -> None:
    """Write the whole file or nothing, on the country's usual paper by default."""
    with saving(path) as buffer:
        pdf = QPdfWriter(buffer)
        pdf.setTitle(document.title)
        pdf.setCreator("Xcyt")
        pdf.setPageSize(QPageSize((paper or Paper.usual()).value))
        pdf.setPageMargins(QMarginsF())
        paint(document, pdf)


def _paginate(strips: list[Strip], room: float) -> list[list[Strip]]:
    bodies: list[list[Strip]] = [[]]
    used = 0.0
    for run in _runs(strips, room):
        if used + height_of(run) > room and bodies[-1]:
            if not any(strip.draw for strip in run):
                used = room
                continue
            bodies.append(list(run[0].repeat))
            used = height_of(bodies[-1])
        bodies[-1] += run
        used += height_of(run)
    return bodies


def _runs(strips: list[Strip], room: float) -> list[list[Strip]]:
    """The strips in groups that stay together; a group too long to move whole is let go."""
    runs: list[list[Strip]] = []
    run: list[Strip] = []
    for index, strip in enumerate(strips, 1):
        run.append(strip)
        if not strip.holds_next or index == len(strips):
            fits = height_of(run) + height_of(run[0].repeat) <= room
            runs += [run] if fits else [[part] for part in run]
            run = []
    return runs


def _draw_page(page: _Page, painter: QPainter, paper: QRectF, ink: Ink) -> None:
    area = paper.marginsRemoved(_MARGINS)
    draw_strips(painter, page.head, area, ink)

    painter.save()
    painter.translate(area.left(), area.top() + height_of(page.head))
    painter.scale(page.zoom, page.zoom)
    draw_strips(painter, page.body, QRectF(0, 0, area.width() / page.zoom, 0), ink)
    painter.restore()

    y = area.bottom() - 6
    rule(painter, (area.left(), y - 12), (area.right(), y - 12), ink.grid)
    taken = write(painter, area.right(), y, page.footer, ink.muted, size=10, align=Align.RIGHT)
    notice = elided(NOTICE, taken.left() - area.left() - 12, 10)
    write(painter, area.left(), y, notice, ink.muted, size=10)
    if page.struck:
        _strike(painter, paper, page.struck, ink)


def _strike(painter: QPainter, paper: QRectF, word: str, ink: Ink) -> None:
    """In outline, so that what lies beneath can still be read."""
    letters = QPainterPath()
    letters.addText(0, 0, font(230, bold=True), word)
    painter.save()
    painter.translate(paper.center())
    painter.rotate(-50)
    painter.translate(-letters.boundingRect().center())
    painter.strokePath(letters, QPen(ink.tint(ink.malignant, 0.6), 2.5))
    painter.restore()
