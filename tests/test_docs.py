"""The docs point only at pages, headings, files and tools that exist."""

import re

import pytest

from tests.manual import PAGES, ROOT, matches

each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)


def anchors(page):
    headings = matches(r"^#+ (.*)", page)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_its_heading(page):
    for path, anchor in matches(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_named_tools_and_source_files_exist(page):
    for module in matches(r"-m (tools[\w.]*\w)", page):
        path = ROOT.joinpath(*module.split("."))
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
    for path in matches(r"`((?:app|xcyt|tools|tests|resources)/[\w./-]*)`", page):
        assert (ROOT / path).exists(), path


def test_every_page_is_listed_in_its_index():
    for page in PAGES[1:]:
        index = page.with_name("README.md")
        index = index if index.exists() and index != page else ROOT / "README.md"
        assert f"{page.relative_to(index.parent).as_posix()})" in index.read_text(encoding="utf-8")
