from dataclasses import replace

import numpy as np
import pytest
import shapely

from tools.evidence.outlined_fields import overlaps, roughened
from tools.testing.phantoms import painted, shape
from xcyt.nuclei.snake import drag, refine, settle


def distances(outline, boundary):
    return shapely.distance(shapely.points(outline), shapely.LinearRing(boundary))


@pytest.mark.parametrize(
    "true",
    [shape(9), shape(28), shape(18, aspect=2, degrees=30), shape(20, lobes=3, depth=0.18)],
    ids=["small", "large", "long", "lobed"],
)
def test_rough_outlines_land_on_the_boundary_to_a_fraction_of_a_pixel(true):
    field = painted(true, chromatin=12, noise=3)
    refined = refine(field, roughened([true] * 10, np.random.default_rng(0)))
    assert distances(np.concatenate(refined), true).mean() < 0.2


@pytest.mark.parametrize("size", [0.8, 1.5])
def test_an_outline_drawn_well_inside_or_outside_is_drawn_in(size):
    assert distances(refine(painted(shape(18)), [shape(18 * size)])[0], shape(18)).max() < 0.3


def test_a_nucleus_400_pixels_across_is_as_accurate():
    true = shape(200, centre=260 + 260j)
    rough = roughened([true], np.random.default_rng(0))
    assert distances(refine(painted(true, side=520), rough)[0], true).max() < 0.3


def test_a_touching_neighbour_does_not_capture_the_outline():
    left, right = shape(18, centre=46 + 64j), shape(18, centre=82 + 64j)
    rough = roughened([left, right], np.random.default_rng(0))
    refined = refine(painted(left, right, chromatin=10), rough)
    assert overlaps(refined, [left, right]).min() > 0.95


def test_a_dim_exposure_gives_the_same_outline():
    field = painted(shape(15), chromatin=12)
    dim = replace(field, pixels=field.pixels // 3)
    assert distances(refine(dim, [shape(18)])[0], refine(field, [shape(18)])[0]).max() < 0.1


def test_with_nothing_to_see_an_outline_stays():
    assert distances(refine(painted(), [shape(20)])[0], shape(20)).max() < 0.2


def test_a_short_reach_polishes_but_does_not_travel():
    field = painted(shape(20))
    near, far = refine(field, [shape(21), shape(28)], reach=0.3)
    assert distances(near, shape(20)).max() < 0.4
    assert distances(far, shape(28)).max() < 0.3


def test_many_at_once_is_the_same_as_one_by_one():
    field = painted(shape(15), chromatin=12)
    rough = roughened([shape(15)] * 140, np.random.default_rng(0))
    np.testing.assert_allclose(refine(field, rough)[-1], refine(field, rough[-1:])[0], atol=1e-3)
    assert refine(field, []) == []


def test_a_drag_carries_the_neighbours_and_leaves_the_far_side():
    outline = shape(20)[::10]
    moved = np.hypot(*(drag(outline, 0, tuple(outline[0] + (6, 8))) - outline).T)
    assert moved[0] == pytest.approx(10)
    assert moved[0] > moved[1] > moved[3] > 0
    assert moved[-3] == pytest.approx(moved[3])
    assert not moved[9:28].any()


@pytest.mark.parametrize("way", [1, -1], ids=["clockwise", "anticlockwise"])
def test_one_drag_mends_a_wide_dent(way):
    true = shape(22)[::6][::way]
    dented = drag(
        drag(true, 12, tuple(shape(16)[::6][::way][12])), 20, tuple(shape(17)[::6][::way][20])
    )
    pulled = drag(dented, 12, tuple(true[12]))
    settled = settle(painted(shape(22), chromatin=8), pulled, pinned=12)
    assert distances(pulled, shape(22)).max() > 3
    assert distances(settled, shape(22)).max() < 1
    assert (settled[12] == pulled[12]).all()
    assert (settled[28:57] == pulled[28:57]).all()


def test_a_pinned_vertex_holds_against_the_picture():
    true = shape(22)[::6]
    pulled = drag(true, 0, tuple(true[0] + (7, 0)))
    settled = settle(painted(shape(22)), pulled, pinned=0)
    assert (settled[0] == pulled[0]).all()
    assert distances(settled, shape(22))[6] < 0.5 < distances(pulled, shape(22))[6]
