"""The type of pages and captions, and the letters that no installed font can print."""

import re
from functools import cache

from PySide6.QtGui import QFont, QTextLayout

from xcyt.charts.style import FAMILIES

from .wording import counted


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


def font_warning(text: str) -> str:
    """What to tell whoever prints `text`; empty if all of it can be printed."""
    letters = unprintable(text)
    codes = ", ".join(f"U+{ord(letter):04X}" for letter in letters[:3])
    return codes and (
        f"This computer has no font for {counted(len(letters), 'letter')} in the report’s names or "
        f"text ({codes}), which will print as boxes. Install a font for that script, such as Noto, "
        "and start Xcyt again. The stored text is unharmed."
    )


def unprintable(text: str) -> list[str]:
    """The distinct letters of `text` that would print as boxes, in order."""
    letters = dict.fromkeys(re.findall(r"[^\x00-\x7f]", text))
    return [letter for letter in letters if letter.isprintable() and not _has_glyph(letter)]


def _has_glyph(letter: str) -> bool:
    """Glyph 0 is every font's box. The layout tries the other fonts first, as a page does."""
    layout = QTextLayout(letter, QFont(FAMILIES))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return all(glyph for run in layout.glyphRuns() for glyph in run.glyphIndexes())
