import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tools.testing.phantoms import shape
from xcyt.errors import InputError
from xcyt.nuclei import geometry

SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10]]


@pytest.mark.parametrize("closing", [[], [[0, 0]], [[0, 0], [0, 0]]])
def test_a_simple_polygon_is_kept_as_it_is_closed_or_not(closing):
    assert geometry.as_outline(SQUARE + closing).tolist() == SQUARE


def test_a_bow_tie_keeps_both_halves_and_survives_rounding():
    outline = geometry.as_outline([[0, 0], [20, 20], [20, 0], [0, 20]])
    assert geometry.area(outline) == pytest.approx(200, rel=0.01)
    assert shapely.Polygon(outline.round(2)).is_valid


def test_a_stroke_that_goes_round_twice_encloses_the_disc():
    angles = np.linspace(0, 4.2 * np.pi, 200)
    spiral = geometry.as_points((20 + 0.3 * np.sin(1.5 * angles)) * np.exp(1j * angles))
    assert geometry.area(geometry.as_outline(spiral)) == pytest.approx(np.pi * 400, rel=0.03)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([], "x, y pairs"),
        ("circle", "x, y pairs"),
        ([[1, 2, 3]] * 4, "x, y pairs"),
        ([[1, 2], [3]], "x, y pairs"),
        ([[1, 2], [3, 4]], "three points"),
        ([[5, 5]] * 5000, "three points"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        (np.random.default_rng(0).uniform(0, 400, (5000, 2)), "a tangle"),
        ([[0, 0], [9, np.nan], [0, 9]], "not a position"),
        ([[0, 0], [1e300, 0], [0, 9]], "not a position"),
    ],
)
def test_what_is_not_an_outline_is_refused_with_the_cause(points, cause):
    with pytest.raises(InputError, match=cause):
        geometry.as_outlines([SQUARE, points])


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), min_size=3, max_size=14))
def test_any_scribble_is_refused_or_agrees_with_shapely(points):
    try:
        outline = geometry.as_outline(points)
    except InputError:
        assert shapely.make_valid(shapely.Polygon(points)).area < 1e-6
        return
    polygon = shapely.Polygon(outline)
    assert polygon.is_valid
    assert geometry.area(outline) == pytest.approx(polygon.area)
    assert geometry.centroid(outline) == pytest.approx(polygon.centroid.coords[0])


def test_rings_are_evenly_spaced_from_the_first_point_whichever_way_they_were_drawn():
    square = np.array(SQUARE, float)
    rings = geometry.as_rings([square, square[[0, 3, 2, 1]], square + 100], 8)
    expected = np.array([0, 5, 10, 10 + 5j, 10 + 10j, 5 + 10j, 10j, 5j])
    np.testing.assert_allclose(rings, [expected, expected, expected + 100 + 100j], atol=1e-9)
    np.testing.assert_allclose(geometry.normals(rings)[0, 1::2], [-1j, 1, 1j, -1], atol=1e-9)


def test_smoothing_takes_off_ripples_and_leaves_an_ellipse_alone():
    ellipse, rippled = (
        geometry.as_complex(shape(20, aspect=2, lobes=20, depth=depth)) for depth in (0, 0.1)
    )
    assert np.abs(geometry.smoothed(rippled, 4) - ellipse).max() < 0.02
