"""What heads every page about a patient: the laboratory, whose page it is, and its standing."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from xcyt.archive.signature import Letterhead, Signature
from xcyt.assessment import Assessment
from xcyt.case import Case, Details

from .blocks import Block, beside, columns, divider, figure, notice, space, text
from .document import Document
from .pen import Align, text_width, write
from .style import Ink
from .wording import SYNTHETIC, day

_LOGO = QSizeF(140, 52)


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
            letterhead_block(self.letterhead, title, self.standing),
            divider(above=10, below=6, strong=True),
            _patient(self.case.details),
            divider(above=5, below=8),
        ]
        if self.case.synthetic:
            header.append(notice(SYNTHETIC))
        return Document(
            title=title,
            header=tuple(header),
            blocks=tuple(blocks),
            struck="VOID" if self.voided else "",
            one_page=one_page,
            accession=self.case.details.accession,
        )


def letterhead_block(letterhead: Letterhead, title: str, standing: str = "") -> Block:
    """The laboratory on the left; on the right, the title over any stamp."""
    name = letterhead.laboratory or "Breast fine-needle aspirate"
    address = ", ".join(
        filter(None, (line.strip(" ,") for line in letterhead.address.splitlines()))
    )
    laboratory = [text(name, size=16, bold=True, tone="accent", most_lines=2)]
    for line in filter(None, (address, letterhead.contact)):
        laboratory.append(text(line, size=10, tone="muted", most_lines=3))
    kind = [text(title, size=16, bold=True, align=Align.RIGHT)]
    if standing:
        kind += [space(3), _stamp(standing)]
    named = columns(laboratory, kind, shares=(5, 2), gutter=12)

    logo = QImage.fromData(letterhead.logo or b"")
    if logo.isNull():
        return named
    size = logo.size().toSizeF().scaled(_LOGO, Qt.AspectRatioMode.KeepAspectRatio)

    def draw_logo(painter: QPainter, area: QRectF, ink: Ink) -> None:
        painter.drawImage(QRectF(area.topLeft(), size), logo)

    return beside([figure(draw_logo, size.height())], size.width(), [named], gutter=14)


def _stamp(standing: str) -> Block:
    """Quiet for a report that stands, and solid for one that does not."""
    stands = standing in ("SIGNED", "AMENDED")
    words = "DRAFT · not signed" if standing == "DRAFT" else standing

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        box = QRectF(area)
        box.setLeft(area.right() - text_width(words, 12, bold=True) - 20)
        painter.setPen(QPen(ink.accent if stands else ink.text, 1.2))
        painter.setBrush(ink.paper if stands else ink.text)
        painter.drawRoundedRect(box, 3, 3)
        colour = ink.accent if stands else ink.paper
        write(painter, box.left() + 10, box.center().y(), words, colour, size=12, bold=True)

    return figure(draw, 22)


def _patient(details: Details) -> Block:
    known = {
        "Patient": details.patient_name,
        "Patient ID": details.patient_id,
        "Date of birth": day(details.birth_date),
        "Accession": details.accession,
    }
    entries = [
        [
            text(label, size=10, tone="muted"),
            text(value or "–", size=13, bold=label == "Patient", most_lines=4),
        ]
        for label, value in known.items()
    ]
    return columns(*entries, shares=(2.4, 1.2, 0.9, 1.2), gutter=14)
