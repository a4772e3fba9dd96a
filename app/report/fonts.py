"""Finds the letters that no installed font can print."""

import re

from PySide6.QtGui import QFont, QTextLayout

from xcyt.charts.style import FAMILIES

from .wording import counted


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
