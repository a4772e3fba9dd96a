"""What heads every page about a patient: the laboratory, whose page it is, and its standing."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from xcyt.assessment import Assessment
from xcyt.case import Case, Details
from xcyt.signing import Letterhead, Signature

from .blocks import Block, figure, panel, space, text
from .chart import Chart
from .document import Document
from .pen import Align, elided, rule, text_width, wrapped, write
from .style import Ink
from .wording import SYNTHETIC, day

_LETTERHEAD_HEIGHT = 56
_LOGO_WIDTH = 150


@dataclass(frozen=True, kw_only=True)
class Issue:
    """One printing of a case: a draft, or what a signature fixed."""

    case: Case
    assessment: Assessment
    signature: Signature | None
    letterhead: Letterhead
    voided: bool
    superseded: bool

    @classmethod
    def of(
        cls,
        case: Case,
        assessment: Assessment,
        signature: Signature | None,
        letterhead: Letterhead | None,
        *,
        voided: bool,
        superseded: bool = False,
    ) -> "Issue":
        """A signature's own category, numbers and letterhead take the place of today's."""
        return cls(
            case=replace(case, category=signature.category) if signature else case,
            assessment=signature.assessment if signature else assessment,
            signature=signature,
            letterhead=signature.letterhead if signature else letterhead or Letterhead(),
            voided=voided,
            superseded=superseded,
        )

    @property
    def standing(self) -> str:
        if self.voided:
            return "VOID"
        if self.superseded:
            return "SUPERSEDED"
        if self.signature is None:
            return "DRAFT"
        return "AMENDED" if self.signature.version > 1 else "SIGNED"

    def document(self, title: str, blocks: list[Block], *, one_page: bool = False) -> Document:
        """The blocks on this issue's stationery."""
        header = [
            figure(_letterhead(self.letterhead, title, self.standing), _LETTERHEAD_HEIGHT),
            space(8),
            figure(_patient_line(self.case.details), 30),
            space(8),
        ]
        if self.case.synthetic:
            header.append(panel(text(SYNTHETIC, bold=True), call="indeterminate"))
        return Document(
            title=title,
            header=tuple(header),
            blocks=tuple(blocks),
            struck="VOID" if self.voided else "",
            one_page=one_page,
        )


def _letterhead(letterhead: Letterhead, title: str, standing: str) -> Chart:
    logo = QImage.fromData(letterhead.logo or b"")
    address = ", ".join(
        line.strip(" ,") for line in letterhead.address.splitlines() if line.strip()
    )

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        named = write(
            painter,
            area.right(),
            area.top() + 11,
            title,
            ink.text,
            size=15,
            bold=True,
            align=Align.RIGHT,
        )
        stamp = _draw_stamp(painter, area.right(), area.top() + 28, standing, ink)
        left = area.left()
        if not logo.isNull():
            size = logo.size().toSizeF().scaled(_LOGO_WIDTH, 52, Qt.AspectRatioMode.KeepAspectRatio)
            painter.drawImage(QRectF(area.topLeft(), size), logo)
            left += size.width() + 14
        name = letterhead.laboratory or "Breast fine-needle aspirate"
        room = named.left() - left - 20
        size_px = next(
            (px for px in range(16, 11, -1) if text_width(name, px, bold=True) <= room), 11
        )
        name = elided(name, room, size_px, bold=True)
        write(painter, left, area.top() + 11, name, ink.accent, size=size_px, bold=True)
        room = stamp.left() - left - 20
        lines = wrapped(address, room, 10) if address else []
        lines = [*lines[:1], " ".join(lines[1:]), letterhead.contact]
        for index, line in enumerate(filter(None, lines)):
            write(
                painter,
                left,
                area.top() + 29 + 13 * index,
                elided(line, room + 1, 10),
                ink.muted,
                size=10,
            )

    return draw


def _draw_stamp(painter: QPainter, right: float, top: float, standing: str, ink: Ink) -> QRectF:
    """Quiet for a report that stands, and solid for one that does not."""
    stands = standing in ("SIGNED", "AMENDED")
    words = "DRAFT · not signed" if standing == "DRAFT" else standing
    width = text_width(words, 12, bold=True) + 20
    box = QRectF(right - width, top, width, 22)
    colour = ink.accent if stands else ink.malignant
    painter.setPen(QPen(colour, 1.2))
    painter.setBrush(ink.paper if stands else colour)
    painter.drawRoundedRect(box, 3, 3)
    x, y = box.center().x(), box.center().y()
    write(
        painter,
        x,
        y,
        words,
        colour if stands else ink.paper,
        size=12,
        bold=True,
        align=Align.CENTRE,
    )
    return box


def _patient_line(details: Details) -> Chart:
    known = (
        ("ID", details.patient_id),
        ("Born", day(details.birth_date)),
        ("Accession", details.accession),
    )

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        rule(painter, (area.left(), area.top()), (area.right(), area.top()), ink.accent, 1.5)
        rule(painter, (area.left(), area.bottom()), (area.right(), area.bottom()), ink.grid)
        y, right = area.center().y() + 0.5, area.right()
        for label, value in reversed(known):
            if value:
                value = elided(value, area.width() / 4, 12)
                taken = write(painter, right, y, value, ink.text, size=12, align=Align.RIGHT)
                taken = write(
                    painter, taken.left() - 5, y, label, ink.muted, size=12, align=Align.RIGHT
                )
                right = taken.left() - 18
        name = elided(details.patient_name, right - area.left(), 13, bold=True)
        colour = ink.text if name else ink.muted
        write(painter, area.left(), y, name or "No name entered", colour, size=13, bold=bool(name))

    return draw
