"""The docs point only at pages, headings, files and tools that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)


def found(pattern, page):
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE)


def anchors(page):
    headings = found(r"^#+ (.*)", page)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    for path, anchor in found(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_named_tools_and_source_files_exist(page):
    for module in found(r"-m (tools[\w.]*\w)", page):
        path = ROOT.joinpath(*module.split("."))
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
    for path in found(r"`((?:app|xcyt|tools|tests|resources)/[\w./-]*)`", page):
        assert (ROOT / path).exists(), path


def test_every_page_is_listed_in_its_index():
    for page in PAGES[1:]:
        index = page.with_name("README.md")
        index = index if index.exists() and index != page else ROOT / "README.md"
        assert f"{page.relative_to(index.parent).as_posix()})" in index.read_text(encoding="utf-8")
