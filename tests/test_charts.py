import subprocess
import sys
from copy import copy
from dataclasses import replace
from functools import partial
from io import BytesIO

import cv2
import matplotlib
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from tests.report.examples import assessment, diagnosis, with_few_cases
from xcyt import charts
from xcyt.assessment import assess
from xcyt.case import Case, Confirmation, Findings
from xcyt.charts import DARK, LIGHT
from xcyt.charts.canvas import line_chart, svg
from xcyt.charts.diagnosis import class_densities
from xcyt.diagnosis.surface import Surface
from xcyt.errors import InputError, XcytError


def pixels(figure, **options):
    figure.savefig(image := BytesIO(), format="png", **options)
    return np.array(Image.open(image))[..., :3]


def where(drawn, colour):
    return (drawn == tuple(bytes.fromhex(colour[1:]))).all(axis=-1)


def words(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def luminance(colour):
    channels = np.array(to_rgb(colour))
    linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722) + 0.05


@pytest.mark.parametrize("palette", [LIGHT, DARK], ids=["light", "dark"])
def test_colours_can_be_read_and_the_two_classes_differ_in_grey(palette):
    def contrast(one, other):
        return np.exp(abs(np.log(luminance(one) / luminance(other))))

    for tone in ("text", "muted", "benign", "indeterminate", "malignant", "accent"):
        assert contrast(palette[tone], palette.paper) >= 4.5
    assert contrast(palette.benign, palette.malignant) > 1.4


@pytest.mark.parametrize("size", [(330, 280), (900, 500)])
def test_charts_stay_within_their_rectangle(size):
    result = assessment(diagnosis=diagnosis(0.99, score=200, score_interval=(150, 250)))
    turned = partial(charts.plane_3d, azimuth=45, elevation=60)
    figures = [charts.probability_bar(diagnosis(0.998), size=size)]
    figures += [
        each(result, size=size)
        for each in (charts.densities, charts.shares, charts.survival, turned)
    ]
    for figure in figures:
        drawn = ~where(pixels(figure, bbox_inches=figure.bbox_inches.padded(16 / 72)), LIGHT.paper)
        assert drawn.any()
        drawn[28:-28, 28:-28] = False
        assert not drawn.any(), words(figure)


@pytest.mark.parametrize("count", [1, 37, 99])
def test_dots_fill_as_many_as_they_say(count):
    filled = where(pixels(charts.dots(count)), LIGHT.accent)
    filled = cv2.erode(filled.astype(np.uint8), np.ones((5, 5)))  # leaves no empty dot's rim
    assert cv2.connectedComponents(filled)[0] - 1 == count


def test_the_marker_stands_at_the_score_on_the_axis():
    figure = charts.densities(assessment(diagnosis=diagnosis(0.9, score=5, score_interval=(3, 7))))
    column = where(pixels(figure), LIGHT.text).sum(axis=0).argmax()
    assert column == pytest.approx(figure.axes[0].transData.transform((5, 0))[0], abs=2)


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_few_cases_are_each_marked_under_whole_curves_at_any_scale(scale):
    result = with_few_cases(assessment(), scale)
    classifier, figure = result.classifier, charts.densities(result)
    (axes,) = figure.axes
    marks = [
        [start[0] for start, _ in each.get_segments()] for each in axes.findobj(LineCollection)
    ]
    assert marks[:2] == [list(classifier.benign_scores), list(classifier.malignant_scores)]
    for curve in axes.lines[:2]:
        assert curve.get_ydata()[[0, -1]].max() < 0.02 * curve.get_ydata().max()
    assert {"10 benign cases", "10 malignant cases"} <= set(words(figure))


@pytest.mark.parametrize("plain", [False, True])
def test_a_profile_s_name_is_kept_as_typed_and_clear_of_the_key(plain):
    result = with_few_cases(assessment())
    classifier = copy(result.classifier)
    vars(classifier)["source"] = r"Room $\two$"
    figure = class_densities(classifier, result.diagnosis, plain=plain, size=(325, 150))
    pixels(figure)
    whose = figure.texts[-1]
    assert whose.get_text().endswith("this laboratory" if plain else r"Room $\two$")
    assert all(key.get_window_extent().y0 > whose.get_window_extent().y1 for key in figure.legends)


def test_a_score_beyond_the_axis_is_still_given():
    figure = charts.densities(assessment(diagnosis=diagnosis(0.99, score=200)))
    assert "This case: +200.0 →" in words(figure)


def test_the_curve_stops_with_its_data_on_a_ten_year_axis():
    prognosis, figure = assessment().prognosis, charts.survival(assessment(), captioned=False)
    (axes,) = figure.axes
    assert list(axes.get_xticks()) == [0, 2, 4, 6, 8, 10]
    end = np.flatnonzero(where(pixels(figure)[52:-152], LIGHT.accent).any(axis=0)).max()
    years = axes.transData.inverted().transform((end - 6, 0))[0]
    assert years == pytest.approx(prognosis.patient.years[-1], abs=0.1)
    for curve in (prognosis.patient, prognosis.cohort):
        assert {str(curve.at_risk[month]) for month in (0, 24, 48)} <= set(words(figure))


@pytest.mark.parametrize("nodes", [None, 0, 20])
def test_a_curve_gives_its_figures_and_says_whose_patients_it_rests_on(nodes):
    findings = Findings(confirmed=Confirmation.INVASIVE, grade=2, positive_nodes=nodes)
    result = assess(Case(findings=findings))
    shown, prognosis = " ".join(" ".join(words(charts.survival(result))).split()), result.prognosis
    for month in (60, 120):
        assert f"{prognosis.patient.disease_free[month]:.0%}" in shown
    assert all(cohort.name in shown for cohort in prognosis.cohorts)
    assert f"treated {min(cohort.first_year for cohort in prognosis.cohorts)} to" in shown
    assert ("nothing of stage" in shown) == (nodes is None)


@pytest.mark.parametrize("size", [(380, 814), (678, 257)])
@pytest.mark.parametrize("known", [True, False])
def test_statistics_in_other_units_are_not_placed_on_the_cohort(known, size):
    drawn = pixels(charts.statistics(assessment(cohort_units=known), size=size))
    assert (where(drawn, LIGHT.tint("malignant", 0.75)).sum() > 100) == known


def test_a_case_with_no_result_has_no_marker():
    figure = charts.densities(assess(Case()), require_case=False)
    assert "357 benign cases" in words(figure)
    assert not any("This case" in text for text in words(figure))


@pytest.mark.parametrize("name", ["densities", "survival", "shares", "statistics", "plane_3d"])
def test_nothing_to_draw_is_an_error_that_says_why(name):
    with pytest.raises(XcytError, match=r"no \w+ to draw"):
        getattr(charts, name)(assess(Case()))


def test_a_plane_of_one_input_is_drawn_in_three_dimensions():
    result = assessment()
    single = replace(
        result.classifier,
        inputs=("worst_radius",),
        columns=(20,),
        surface=Surface(weights=(1.0,), offset=-17.0),
    )
    figure = charts.plane_3d(replace(result, model=replace(result.model, diagnosis=single)))
    assert ">Worst radius<" in svg(figure)


@pytest.mark.parametrize("y", [[], [1], [2, 2], [1, np.nan, np.inf]])
def test_a_line_chart_takes_thin_data_and_keeps_a_label_as_typed(y):
    with line_chart("x", "y") as (figure, axes):
        axes.plot(y, label=r"$\thin$ <b>")
    assert r">$\thin$ &lt;b&gt;<" in svg(figure)


def test_a_line_chart_s_legend_is_clear_of_its_axis():
    with line_chart("Across", "Up", size=(295, 205)) as (figure, axes):
        axes.plot([0, 1], label="A line with a long name")
    svg(figure)
    with figure.styled():
        figure.draw_without_rendering()
        assert figure.legends[0].get_window_extent().y1 < axes.xaxis.label.get_window_extent().y0


def test_a_chart_is_saved_by_its_suffix(tmp_path):
    figure = charts.survival(assessment())
    charts.save(figure, tmp_path / "é.PNG")
    charts.save(figure, tmp_path / "é.pdf")
    assert Image.open(tmp_path / "é.PNG").width >= 1120
    (page,) = PdfReader(tmp_path / "é.pdf").pages
    assert "Similar" in page.extract_text()
    assert not page.images
    with pytest.raises(InputError, match=r"chart\.jpg"):
        charts.save(figure, tmp_path / "chart.jpg")


def test_the_caller_s_own_settings_neither_change_a_chart_nor_are_changed():
    plain = pixels(figure := charts.densities(assessment()))
    assert isinstance(figure, Figure)
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True, "text.usetex": True}):
        before = dict(dict.items(matplotlib.rcParams))
        assert (pixels(charts.densities(assessment())) == plain).all()
        assert dict(dict.items(matplotlib.rcParams)) == before


def test_charts_need_no_qt_or_pyplot_and_load_matplotlib_only_to_draw():
    script = """if True:
        import sys, xcyt
        from xcyt.assessment import assess
        from xcyt.case import Case, Confirmation, Findings
        draw = xcyt.charts.densities
        assert "matplotlib" not in sys.modules
        draw(assess(Case()), require_case=False)._repr_png_()
        assert not {"PySide6", "matplotlib.pyplot"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
