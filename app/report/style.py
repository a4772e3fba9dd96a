"""The colours and type of every chart and page."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtGui import QColor, QFont

FAMILIES = ["Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "DejaVu Sans"]


@dataclass(frozen=True, kw_only=True)
class Ink:
    """A palette. Benign and malignant differ in lightness too, so a grey printer parts them."""

    text: QColor
    muted: QColor
    grid: QColor
    paper: QColor
    benign: QColor
    indeterminate: QColor
    malignant: QColor
    accent: QColor

    def of(self, tone: str) -> QColor:
        """A colour by its name, which may be a call."""
        colour: QColor = getattr(self, tone)
        return colour

    def tint(self, colour: QColor, strength: float) -> QColor:
        """`colour` thinned with paper. It is opaque, since printers rasterise transparency."""
        paper = self.paper
        return QColor.fromRgbF(
            paper.redF() + strength * (colour.redF() - paper.redF()),
            paper.greenF() + strength * (colour.greenF() - paper.greenF()),
            paper.blueF() + strength * (colour.blueF() - paper.blueF()),
        )


LIGHT = Ink(
    text=QColor("#1a212b"),
    muted=QColor("#5a6574"),
    grid=QColor("#dce1e7"),
    paper=QColor("#ffffff"),
    benign=QColor("#1c79bd"),
    indeterminate=QColor("#946800"),
    malignant=QColor("#a12c12"),
    accent=QColor("#0c6470"),
)
DARK = Ink(
    text=QColor("#e8ebef"),
    muted=QColor("#9da7b5"),
    grid=QColor("#3a424d"),
    paper=QColor("#1f242c"),
    benign=QColor("#7cc4f8"),
    indeterminate=QColor("#e6c35a"),
    malignant=QColor("#f47b55"),
    accent=QColor("#4fc4cf"),
)


@cache
def font(size_px: int, *, bold: bool = False) -> QFont:
    """Type that measures the same on screen and paper. Callers must not change it."""
    face = QFont(FAMILIES)
    face.setStyleHint(QFont.StyleHint.SansSerif)
    face.setPixelSize(size_px)
    face.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    face.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # A substituted glyph has no character of its own, so it could not be copied from a PDF.
    for feature in ("calt", "liga"):
        face.setFeature(QFont.Tag(feature), 0)
    return face
