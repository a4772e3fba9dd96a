import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from PySide6.QtCore import QLocale, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from tests.report.examples import outlined, printed
from xcyt.app.desktop.canvas.drawing import as_image, draw_scale_bar, polygon
from xcyt.app.report.blocks import WIDTH, columns, drawing, facts, heading, notice, paragraph, table
from xcyt.app.report.document import Document, Flow, Paper, save_pdf
from xcyt.app.report.field_figure import scale_bar
from xcyt.charts import LIGHT
from xcyt.errors import XcytError

WORDS = [f"w{number}x" for number in range(2500)]


def document(*blocks, **options):
    return Document(title="t", compose=lambda: blocks, **options)


def box(height, words=""):
    """A drawing with `words` at its foot."""
    text = f'<text x="0" y="{height}" font-size="10">{words}</text>'
    return drawing(f'<svg viewBox="0 0 100 {height}">{text}</svg>', 100, height)


@pytest.mark.parametrize(
    "block",
    [paragraph, notice, lambda words: facts([("Label", words)])],
    ids=["text", "panel", "cell"],
)
def test_text_longer_than_a_page_flows_on_with_nothing_lost(block, tmp_path):
    text = printed(document(block(" ".join(WORDS))), tmp_path)
    assert len(text) > 1
    # Some versions of pypdf read a break into a word that is whole on the page.
    assert re.findall(r"w\d+x", "".join(text).replace(" ", "")) == WORDS
    for number, page in enumerate(text, 1):
        assert f"Page {number} of {len(text)}" in page
        assert "not a certified medical device" in page


def test_a_table_repeats_its_header_on_each_page(tmp_path):
    rows = [(word, "1") for word in WORDS[:100]]
    text = printed(document(table(("Word", "Count"), rows)), tmp_path)
    assert len(text) > 1
    assert all("Word Count" in page for page in text)
    assert re.findall(r"w\d+x", " ".join(text)) == WORDS[:100]


def test_a_block_that_just_fills_a_page_leaves_no_blank_one():
    for high in range(865, 890):
        flow = Flow([box(high), heading("Method") + paragraph("one")])
        flow.paginate(900.6)
        assert flow.pageCount() == 2


def test_a_heading_moves_to_the_page_of_its_text(tmp_path):
    blocks = (paragraph("First"), box(930), heading("Findings") + paragraph("one\ntwo\nthree"))
    first, second = printed(document(*blocks), tmp_path)
    assert "Findings" not in first
    assert "Findings one two three" in second


@given(st.lists(st.integers(12, 520), max_size=10))
def test_a_block_is_printed_once_and_never_parted(tmp_path_factory, heights):
    blocks = [
        heading(f"h{n}x") + box(high, f"b{n}x") + paragraph(f"p{n}x")
        for n, high in enumerate(heights)
    ]
    pages = printed(document(*blocks), tmp_path_factory.mktemp("pages"), Paper.LETTER)
    found = [[re.findall(rf"{part}(\d)x", page) for page in pages] for part in "hbp"]
    assert found[0] == found[1] == found[2]
    assert [int(n) for page in found[0] for n in page] == list(range(len(heights)))


def test_one_page_is_set_smaller_instead_of_running_on(tmp_path):
    (page,) = printed(document(paragraph(" ".join(WORDS[:1500])), least_zoom=0.5), tmp_path)
    assert re.findall(r"w\d+x", page) == WORDS[:1500]


@given(st.text("ab 李😀é\n<>&\"'$", max_size=300), st.integers(40, 200))
def test_typed_text_keeps_every_character_within_the_width(words, width):
    flow = Flow([columns(paragraph(words), "", widths=[width]), paragraph(words + "w" * 200)])
    assert "".join(flow.toPlainText().split()) == "".join(words.split()) * 2 + "w" * 200
    assert flow.size().width() == WIDTH


@pytest.mark.parametrize(("locale", "points"), [("en_US", (612, 792)), ("de_DE", (595, 842))])
def test_the_paper_is_the_country_s(locale, points, tmp_path):
    before = QLocale()
    QLocale.setDefault(QLocale(locale))
    try:
        save_pdf(document(), tmp_path / "out.pdf")
    finally:
        QLocale.setDefault(before)
    box = PdfReader(tmp_path / "out.pdf").pages[0].mediabox
    assert (round(box.width), round(box.height)) == points


def test_a_fault_in_drawing_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "report.pdf"
    path.write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        save_pdf(Document(title="t", compose=lambda: 1 / 0), path)
    assert path.read_text() == "earlier"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(XcytError, match="nowhere"):
        save_pdf(document(), tmp_path / "nowhere" / "report.pdf")


@pytest.mark.parametrize("words", ["Two words", "abcd efgh"], ids=["fewer", "nine glyphs"])
def test_a_space_is_copied_as_a_space(words, tmp_path):
    save_pdf(document(paragraph(words, bold=True)), tmp_path / "out.pdf")
    copied = PdfReader(tmp_path / "out.pdf", strict=True).pages[0].extract_text()
    assert words in copied
    assert "\t" not in copied


@pytest.mark.parametrize("zoom", [1, 1.37, 1.73])
def test_a_panel_s_bar_has_no_seams(zoom):
    image = QImage(40, 300, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        Flow([notice("line\n" * 30)]).draw(painter, QRectF(0, 0, zoom * WIDTH, 300), zoom)
    assert {image.pixelColor(1, y).name() for y in range(300)} == {LIGHT.indeterminate}


@pytest.mark.parametrize(
    ("accession", "stem"), [("", "Report"), ("C27/12.3", "Report C27-12-3"), ("../x", "Report -x")]
)
def test_the_name_offered_for_a_file_is_its_own_and_holds_no_path(accession, stem):
    assert Document(title="Report", compose=list, accession=accession).file_stem == stem


@pytest.mark.parametrize(
    ("um_per_px", "zoom", "label", "length"),
    [(0.25, 1, "20 µm", 80), (0.5, 0.04, "1 mm", 80), (None, 2, "50 px", 100)],
)
def test_the_scale_bar_is_as_long_as_it_says(um_per_px, zoom, label, length):
    assert scale_bar(um_per_px, zoom) == (pytest.approx(length), label)
    image = QImage(300, 30, QImage.Format.Format_Grayscale8)
    image.fill(0)
    with QPainter(image) as painter:
        draw_scale_bar(painter, QPointF(0, 20), um_per_px, zoom)
    row = np.array(image.constBits()).reshape(30, 300)[10]
    assert (row[: length + 12] == 255).sum() == length


def test_an_image_keeps_its_colours_and_a_polygon_keeps_its_points():
    field = outlined(pixels=np.zeros((3, 5, 3), np.uint8)).field
    field.pixels[2, 4] = (1, 2, 3)
    assert as_image(field.pixels).pixelColor(4, 2).name() == "#010203"
    assert [point.toTuple() for point in polygon([(0.5, 1), (2, 3.25)])] == [(0.5, 1), (2, 3.25)]
