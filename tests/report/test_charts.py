import xml.etree.ElementTree as ET
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from PySide6.QtGui import QColor, QImage

from tests.report.examples import assessment, diagnosis, outlined
from xcyt.app.report.axes import round_ticks
from xcyt.app.report.chart import chart_image, save_chart
from xcyt.app.report.diagnosis_charts import densities, dots, probability_bar
from xcyt.app.report.feature_charts import STRIPS_HEIGHT, shares, statistic_strips
from xcyt.app.report.overlay import draw_scale_bar, picture, polygon
from xcyt.app.report.plane_chart import plane_3d
from xcyt.app.report.plot import Series, Style, line_chart
from xcyt.app.report.style import DARK, LIGHT
from xcyt.app.report.survival_chart import survival
from xcyt.assessment import assess
from xcyt.case import Case
from xcyt.diagnosis.surface import Surface
from xcyt.errors import InputError


def pixels(chart, size=(380, 260), ink=LIGHT):
    image = chart_image(chart, size, ink).convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def where(drawn, colour):
    return (drawn == QColor(colour).getRgb()[:3]).all(axis=-1)


def words(chart, folder, size=(380, 260)):
    """Each text of the chart, with its x."""
    save_chart(chart, folder / "chart.svg", size=size)
    texts = ET.parse(folder / "chart.svg").iterfind(".//{*}text")
    return [(text.text, float(text.get("x"))) for text in texts]


def luminance(colour):
    channels = np.array(colour.getRgbF()[:3])
    linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722) + 0.05


@pytest.mark.parametrize("ink", [LIGHT, DARK], ids=["light", "dark"])
def test_colours_can_be_read_and_the_two_classes_differ_in_grey(ink):
    def contrast(one, other):
        return np.exp(abs(np.log(luminance(one) / luminance(other))))

    for tone in ("text", "muted", "benign", "indeterminate", "malignant", "accent"):
        assert contrast(ink.of(tone), ink.paper) >= 4.5
    assert contrast(ink.benign, ink.malignant) > 1.4


@pytest.mark.parametrize("size", [(330, 190), (380, 300), (900, 500)])
def test_charts_stay_within_their_rectangle(size):
    result = assessment()
    for chart in (
        densities(result.model.diagnosis, diagnosis(0.99, score=200, score_interval=(150, 250))),
        probability_bar(diagnosis(0.998)),
        shares(result),
        plane_3d(result, azimuth=45, elevation=60),
        survival(result.prognosis),
        line_chart([Series(x=[1, 1000], y=[0, 2e4], label="a" * 300)], "x", "y"),
    ):
        inked = ~where(pixels(chart, size, DARK), DARK.paper)
        assert inked.any()
        inked[28:-28, 28:-28] = False
        assert not inked.any()


@pytest.mark.parametrize("count", [1, 37, 99])
def test_dots_fill_as_many_as_they_say(count):
    filled = where(pixels(dots(count, key=("yes", "no"))), LIGHT.accent)
    assert cv2.connectedComponents(filled.astype(np.uint8))[0] - 1 == count + 1  # one in the key


def test_the_marker_stands_at_the_score_on_the_axis(tmp_path):
    chart = densities(assessment().model.diagnosis, diagnosis(0.9, score=5, score_interval=(3, 7)))
    column = where(pixels(chart), LIGHT.text).sum(axis=0).argmax() / 2
    assert column == pytest.approx(dict(words(chart, tmp_path))["5"] + 3.3, abs=1.5)


def test_a_score_beyond_the_axis_is_still_given(tmp_path):
    chart = densities(assessment().model.diagnosis, diagnosis(0.99, score=200))
    assert "This case: +200.0 →" in dict(words(chart, tmp_path))


def test_the_curve_stops_with_its_data_on_a_ten_year_axis(tmp_path):
    prognosis = assessment().prognosis
    chart = survival(prognosis)
    texts = words(chart, tmp_path)
    ticks = dict(texts[5:11])
    assert list(ticks) == ["0", "2", "4", "6", "8", "10"]
    end = np.flatnonzero(where(pixels(chart)[80:320], LIGHT.accent).any(axis=0)).max() / 2
    years = 8 * (end - 6 - ticks["0"]) / (ticks["8"] - ticks["0"])
    assert years == pytest.approx(prognosis.patient.years[-1], abs=0.15)
    for curve in (prognosis.patient, prognosis.cohort):
        assert {str(curve.at_risk[month]) for month in (0, 24, 48)} <= dict(texts).keys()


def test_statistics_in_other_units_are_not_placed_on_the_cohort():
    size, tint = (380, STRIPS_HEIGHT + 32), LIGHT.tint(LIGHT.malignant, 0.75)
    for known in (True, False):
        drawn = pixels(statistic_strips(assessment(cohort_units=known)), size)
        assert where(drawn, tint).any() == known


def test_a_case_with_no_result_has_no_marker(tmp_path):
    empty = assess(Case())
    for chart in (densities(empty.model.diagnosis, None), plane_3d(empty), shares(empty)):
        assert not any("This case" in text for text, _ in words(chart, tmp_path))


def test_a_plane_of_one_input_is_drawn_in_three_dimensions(tmp_path):
    result = assessment()
    single = replace(
        result.model.diagnosis,
        inputs=("worst_radius",),
        columns=(20,),
        surface=Surface(weights=(1.0,), offset=-17.0),
    )
    chart = plane_3d(replace(result, model=replace(result.model, diagnosis=single)))
    assert "Worst radius →" in dict(words(chart, tmp_path))


@pytest.mark.parametrize("style", Style)
@pytest.mark.parametrize("y", [[], [1], [2, 2], [1, np.nan, np.inf]])
def test_a_line_chart_takes_thin_data(style, y, tmp_path):
    series = Series(x=range(1, len(y) + 1), y=y, low=y, high=y, style=style, label="Thin")
    assert "Thin" in dict(words(line_chart([series], "x", "y", log_x=True), tmp_path))


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e4), st.integers(3, 12))
def test_ticks_are_few_distinct_and_in_range(low, span, most):
    ticks = round_ticks(low, low + span, most)
    assert 1 <= len(set(ticks.values())) == len(ticks) <= most + 1
    assert all(low - 1e-6 * span <= value <= low + span * (1 + 1e-6) for value in ticks)


@pytest.mark.parametrize(
    ("um_per_px", "zoom", "label", "length"),
    [(0.25, 1, "20 µm", 80), (0.5, 0.04, "1 mm", 80), (None, 2, "50 px", 100)],
)
def test_the_scale_bar_is_as_long_as_it_says(um_per_px, zoom, label, length, tmp_path):
    def chart(painter, area, ink):
        draw_scale_bar(painter, area.bottomLeft(), um_per_px, zoom)

    assert [text for text, _ in words(chart, tmp_path)] == [label]
    white = where(pixels(chart, ink=DARK), "white").astype(np.uint8)
    assert cv2.connectedComponentsWithStats(white)[2][1:, cv2.CC_STAT_WIDTH].max() == 2 * length


def test_a_picture_shares_the_field_s_pixels_and_a_polygon_keeps_its_points():
    field = outlined(pixels=np.zeros((3, 5, 3), np.uint8)).field
    image = picture(field)
    field.pixels[2, 4] = (1, 2, 3)
    assert image.pixelColor(4, 2) == QColor(1, 2, 3)
    assert [point.toTuple() for point in polygon([(0.5, 1), (2, 3.25)])] == [(0.5, 1), (2, 3.25)]


def test_a_chart_is_saved_by_its_suffix(tmp_path):
    chart = survival(assessment().prognosis)
    save_chart(chart, tmp_path / "é.PNG")
    save_chart(chart, tmp_path / "é.pdf")
    assert QImage(str(tmp_path / "é.PNG")).width() == 1120
    (page,) = PdfReader(tmp_path / "é.pdf").pages
    assert "Similar" in page.extract_text()
    assert not page.images
    with pytest.raises(InputError, match=r"chart\.jpg"):
        save_chart(chart, tmp_path / "chart.jpg")
