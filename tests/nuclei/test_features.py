"""The definitions, on exact contours."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.testing.phantoms import shape
from xcyt.nuclei import geometry
from xcyt.nuclei.measurement.feature_definitions import as_grey, shape_features, texture
from xcyt.statistics.columns import LENGTH_POWER

TURN = np.exp(2j * np.pi * np.arange(32) / 32)


def features_of(contour):
    return {"texture": 0} | {name: each[0] for name, each in shape_features(contour[None]).items()}


def test_a_regular_polygon():
    half = np.pi / 32
    strides = np.array([1, 2, 4, 8])
    slope = np.polyfit(np.log(strides), np.log(np.sin(strides * half) / strides), 1)[0]
    assert features_of(20 * TURN + 50 + 70j) == pytest.approx(
        {
            "radius": 20,
            "texture": 0,
            "perimeter": 32 * 40 * np.sin(half),
            "area": 16 * 400 * np.sin(2 * half),
            "smoothness": 0,
            "compactness": np.tan(half) / half - 1,
            "concavity": 0,
            "concave_points": 0,
            "symmetry": 0,
            "fractal_dimension": -slope,
        },
        abs=1e-9,
    )


def test_a_star_whose_radii_alternate():
    found = features_of(np.tile([21, 19], 16) * TURN)
    side = abs(21 - 19 * TURN[1])
    chord, depth = 2 * 21 * TURN[1].imag, 21 * TURN[1].real - 19
    assert found["smoothness"] == pytest.approx(2 / side)
    assert found["concave_points"] == 16 / 64
    assert found["concavity"] == pytest.approx(16 * chord * depth / 2 / 64)


def test_symmetry_compares_the_halves_of_each_perpendicular():
    lopsided = 30 * TURN.real + 1j * TURN.imag * np.where(TURN.imag > 0, 15, 5)
    found = features_of(lopsided)["symmetry"]
    # The halves of two half-ellipses, about an axis through their common centroid.
    axis = 4 * (15 - 5) / (3 * np.pi)
    heights = np.sqrt(1 - np.array([-0.8, -0.4, 0, 0.4, 0.8]) ** 2)
    assert found == pytest.approx(np.mean(abs(10 * heights - 2 * axis) / (10 * heights)), rel=0.03)
    assert features_of(30 * TURN.real + 10j * TURN.imag)["symmetry"] == pytest.approx(0, abs=1e-9)


@given(st.floats(0, 7), st.floats(0.5, 3), st.integers(0, 31), st.booleans())
def test_moving_turning_mirroring_and_enlarging_change_only_the_sizes(angle, zoom, first, mirror):
    contour = geometry.as_rings([shape(20, aspect=1.4, lobes=5, depth=0.15)], 32)[0] + TURN**2
    moved = np.roll(contour[::-1].conj() if mirror else contour, first) * zoom * np.exp(1j * angle)
    powers = {**LENGTH_POWER, "concavity": 2}
    expected = {
        name: value * zoom ** powers.get(name, 0) for name, value in features_of(contour).items()
    }
    assert features_of(moved + 9j) == pytest.approx(expected)


def test_texture_is_the_standard_deviation_of_mean_rgb_inside_the_rim():
    y, x = np.indices((64, 64))
    pixels = np.where(((x + y) % 2)[..., None], [90, 30, 180], [120, 90, 180]).astype(np.uint8)
    pixels[np.hypot(x - 31.5, y - 31.5) > 18.5] = 255
    ring = 32 + 32j + 20 * TURN
    assert texture(as_grey(pixels)[None], ring[None]) == pytest.approx([15], abs=0.01)
