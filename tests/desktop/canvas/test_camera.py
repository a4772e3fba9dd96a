import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcyt.app.desktop.canvas.camera import MAX_ZOOM, Camera

FITTED = Camera(picture=(4000, 3000), view=(800, 500)).fitted()
places = st.tuples(st.floats(100, 700), st.floats(50, 450))


def test_fitting_shows_the_whole_picture_and_fills_one_way():
    assert FITTED.visible == pytest.approx((-400, 0, 4400, 3000))


@given(places, st.floats(1, 50))
def test_zooming_keeps_still_what_is_under_the_cursor(at, factor):
    assert FITTED.zoomed(factor, at).to_picture(at) == pytest.approx(FITTED.to_picture(at))


@given(places, st.floats(0.5, 50))
def test_view_and_picture_coordinates_are_inverses(at, factor):
    camera = FITTED.zoomed(factor).panned(30, -20)
    assert camera.to_view(camera.to_picture(at)) == pytest.approx(at)


def test_the_picture_cannot_be_lost():
    assert FITTED.panned(1e6, -1e6).centre == (0, 3000)
    assert FITTED.zoomed(1e-9).zoom == FITTED.zoom / 2
    assert FITTED.zoomed(1e9).zoom == MAX_ZOOM
