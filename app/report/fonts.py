"""Finds the letters that no installed font can print."""

from PySide6.QtGui import QFont, QTextLayout

from xcyt.charts.style import FAMILIES


def unprintable(text: str) -> list[str]:
    """The distinct letters of `text` that would print as boxes, in order."""
    letters = dict.fromkeys(each for each in text if each.isprintable() and not each.isascii())
    return [letter for letter in letters if not _has_glyph(letter)]


def _has_glyph(letter: str) -> bool:
    """Glyph 0 is every font's box. The layout tries the other fonts first, as a page does."""
    layout = QTextLayout(letter, QFont(FAMILIES))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return all(glyph for run in layout.glyphRuns() for glyph in run.glyphIndexes())
