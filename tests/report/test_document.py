import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from PySide6.QtCore import QLocale, QRectF
from PySide6.QtGui import QImage, QPainter, QPicture

from tests.report.examples import printed
from xcyt.app.report.blocks import (
    draw_strips,
    facts,
    figure,
    heading,
    notice,
    paragraph,
    space,
    table,
)
from xcyt.app.report.chart import painting
from xcyt.app.report.document import Document, Paper, pages, save_pdf
from xcyt.app.report.pen import text_width, wrapped
from xcyt.app.report.style import LIGHT
from xcyt.errors import XcytError

WORDS = [f"w{number}x" for number in range(2500)]


@pytest.mark.parametrize(
    "block",
    [paragraph, notice, lambda words: facts([("Label", words)])],
    ids=["text", "panel", "cell"],
)
def test_text_longer_than_a_page_flows_on_with_nothing_lost(block, tmp_path):
    text = printed(Document(title="t", blocks=(block(" ".join(WORDS)),)), tmp_path)
    assert len(text) > 1
    assert re.findall(r"w\d+x", " ".join(text)) == WORDS
    for number, page in enumerate(text, 1):
        assert f"Page {number} of {len(text)}" in page
        assert "not a certified medical device" in page


def test_a_table_repeats_its_header_on_each_page(tmp_path):
    rows = [(word, "1") for word in WORDS[:100]]
    text = printed(Document(title="t", blocks=(table(("Word", "Count"), rows),)), tmp_path)
    assert len(text) > 1
    assert all("Word Count" in page for page in text)
    assert re.findall(r"w\d+x", " ".join(text)) == WORDS[:100]


def test_a_heading_moves_to_the_page_of_its_text(tmp_path):
    blocks = (paragraph("First"), space(940), heading("Findings"), paragraph("one\ntwo\nthree"))
    first, second = printed(Document(title="t", blocks=blocks), tmp_path)
    assert "Findings" not in first
    assert "Findings one two three" in second


@given(st.lists(st.integers(1, 900), max_size=12))
def test_every_figure_is_drawn_once_and_within_the_paper(heights):
    drawn = []

    def note(painter, area, ink):
        drawn.append(painter.transform().mapRect(area))

    blocks = tuple(block for height in heights for block in (figure(note, height), space(30)))
    size, sheet = Paper.LETTER.size, QPicture()
    with QPainter(sheet) as painter:
        for page in pages(Document(title="t", blocks=blocks), size):
            page(painter, QRectF(0, 0, size.width(), size.height()), LIGHT)
    assert [round(area.height()) for area in drawn] == heights
    assert all(area.bottom() < size.height() - 60 for area in drawn)


def test_one_page_is_set_smaller_instead_of_running_on(tmp_path):
    document = Document(title="t", blocks=(paragraph(" ".join(WORDS[:1500])),), one_page=True)
    (page,) = printed(document, tmp_path)
    assert re.findall(r"w\d+x", page) == WORDS[:1500]


@given(st.text("ab 李😀é\n", max_size=120), st.integers(40, 200))
def test_wrapping_keeps_every_character_within_the_width(words, width):
    lines = wrapped(words, width)
    assert "".join("".join(lines).split()) == "".join(words.split())
    assert all(text_width(line) <= width + 1 for line in lines)


@pytest.mark.parametrize(("locale", "points"), [("en_US", (612, 792)), ("de_DE", (595, 842))])
def test_the_paper_is_the_country_s(locale, points, tmp_path):
    before = QLocale()
    QLocale.setDefault(QLocale(locale))
    try:
        save_pdf(Document(title="t", blocks=()), tmp_path / "out.pdf")
    finally:
        QLocale.setDefault(before)
    box = PdfReader(tmp_path / "out.pdf").pages[0].mediabox
    assert (round(box.width), round(box.height)) == points


def test_a_fault_in_drawing_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "report.pdf"
    path.write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        save_pdf(Document(title="t", blocks=(figure(lambda *_: 1 / 0, 10),)), path)
    assert path.read_text() == "earlier"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(XcytError, match="nowhere"):
        save_pdf(Document(title="t", blocks=()), tmp_path / "nowhere" / "report.pdf")


@pytest.mark.parametrize("words", ["Two words", "abcd efgh"], ids=["fewer", "nine glyphs"])
def test_a_space_is_copied_as_a_space(words, tmp_path):
    document = Document(title="t", blocks=(paragraph(words, bold=True),))
    save_pdf(document, tmp_path / "out.pdf")
    copied = PdfReader(tmp_path / "out.pdf", strict=True).pages[0].extract_text()
    assert words in copied
    assert "\t" not in copied


@pytest.mark.parametrize("zoom", [1, 1.37, 1.73])
def test_a_panel_s_bar_has_no_seams(zoom):
    image = QImage(40, 300, QImage.Format.Format_RGB32)
    with painting(image) as painter:
        painter.scale(zoom, zoom)
        draw_strips(painter, notice("line\n" * 30)(300), QRectF(0, 0, 300, 0), LIGHT)
    assert {image.pixel(1, y) for y in range(300)} == {LIGHT.indeterminate.rgb()}


@pytest.mark.parametrize(
    ("accession", "stem"), [("", "Report"), ("C27/12.3", "Report C27-12-3"), ("../x", "Report -x")]
)
def test_the_name_offered_for_a_file_is_its_own_and_holds_no_path(accession, stem):
    assert Document(title="Report", blocks=(), accession=accession).file_stem == stem
