"""The manual's pages, for the tests that hold them to the product."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def matches(pattern, page):
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE)
