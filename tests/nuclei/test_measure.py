"""The whole protocol, on painted nuclei."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.recfunctions import structured_to_unstructured

from tools.evidence.outlined_fields import roughened
from tools.testing.phantoms import painted, shape
from xcyt.errors import InputError
from xcyt.nuclei import geometry
from xcyt.nuclei.measurement.measure import measure, measured
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.nuclei.snake import refine
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES

DISC = painted(shape(20), chromatin=12, noise=2)


def values(field, outlines):
    return structured_to_unstructured(measure(field, outlines))


@pytest.mark.parametrize(("radius", "side"), [(10, 128), (20, 128), (35, 128), (200, 440)])
def test_a_disc_has_its_size_and_its_chromatin(radius, side):
    disc = shape(radius, centre=side * (0.5 + 0.5j))
    (row,) = measure(painted(disc, side=side, chromatin=12), [disc])
    assert row["radius"] == pytest.approx(radius, abs=0.25)
    assert row["perimeter"] == pytest.approx(2 * np.pi * radius, rel=0.02)
    assert row["area"] == pytest.approx(np.pi * radius**2, rel=0.05)
    assert row["texture"] == pytest.approx(12, rel=0.15)
    assert row["compactness"] < 0.03


def test_an_ellipse_has_its_area_and_compactness_at_any_angle():
    a, b = 18 * np.sqrt(2), 18 / np.sqrt(2)
    ramanujan = np.pi * (3 * (a + b) - np.sqrt((3 * a + b) * (a + 3 * b)))
    for degrees in (0, 20, 45):
        ellipse = shape(18, aspect=2, degrees=degrees)
        (row,) = measure(painted(ellipse), [ellipse])
        assert row["area"] == pytest.approx(np.pi * a * b, rel=0.02)
        assert row["compactness"] == pytest.approx(
            ramanujan**2 / (4 * np.pi**2 * a * b) - 1, abs=0.02
        )


def test_phantoms_span_the_cohort():
    plain, bizarre = shape(7.5), shape(28, lobes=7, depth=0.16)
    low = values(painted(plain, chromatin=8), [plain])[0]
    high = values(painted(bizarre, chromatin=35), [bizarre])[0]
    means = diagnostic_cohort().statistics[:, : len(FEATURES)]
    assert (low <= np.quantile(means, 0.02, axis=0)).all()
    assert (high >= np.quantile(means, 0.98, axis=0)).all()


@pytest.mark.parametrize("start", [shape(18), shape(22), shape(20)[::45], np.round(shape(20))])
def test_the_outline_is_only_a_start(start):
    (row,), (exact,) = measure(DISC, [start]), measure(DISC, [shape(20)])
    assert row["area"] == pytest.approx(exact["area"], rel=0.01)
    assert row["smoothness"] == pytest.approx(exact["smoothness"], abs=0.008)


def test_a_nucleus_measures_the_same_alone_in_company_and_drawn_backward():
    company = roughened([shape(20)] * 70, np.random.default_rng(0))
    together = values(DISC, [*company, shape(9), shape(20)])
    np.testing.assert_allclose(together[-1], values(DISC, [shape(20)])[0], rtol=1e-9)
    np.testing.assert_allclose(together[33], values(DISC, [company[33]])[0], rtol=1e-9)
    backward = np.roll(company[33][::-1], 1, axis=0)
    np.testing.assert_allclose(together[33], values(DISC, [backward])[0], rtol=1e-9)


@pytest.mark.parametrize("scale", [0.3, 0.8, 1.6])
def test_sizes_are_in_cohort_pixels_where_the_scale_is_known(scale):
    disc = shape(14 / scale)
    field = replace(painted(disc), cohort_px_per_px=scale)
    assert measure(field, [disc])["radius"] == pytest.approx([14], abs=0.2)
    unknown = replace(field, cohort_px_per_px=None)
    assert measure(unknown, [disc])["radius"] == pytest.approx([14 / scale], abs=0.2)


@pytest.mark.parametrize("centre", [64j, 12 + 64j, 64 + 5j, 115 + 64j, 64 + 120j])
def test_a_nucleus_that_the_edge_cuts_is_not_measured_however_it_is_outlined(centre):
    true = shape(20, centre=centre)
    field, visible = painted(true, chromatin=12), true.clip(0, 128)
    rough = [each.clip(0, 128) for each in roughened([visible] * 10, np.random.default_rng(0))]
    assert np.isnan(values(field, [true, visible, *refine(field, rough)])).all()


@pytest.mark.parametrize("scale", [1.0, 0.7])
def test_a_whole_nucleus_in_a_corner_is_measured(scale):
    disc = shape(20, centre=21.5 + 106.5j)
    field = replace(painted(disc), cohort_px_per_px=scale)
    assert measure(field, [disc])["radius"] == pytest.approx([20 * scale], abs=0.25)


def test_each_nucleus_gets_its_features_or_its_reason_once():
    nuclei = [
        Nucleus(outline=shape(20)),
        Nucleus(outline=shape(20), excluded=Exclusion.LEFT_OUT),
        Nucleus(outline=shape(20), excluded=Exclusion.CUT),
        Nucleus(outline=shape(20, centre=900j)),
        Nucleus(outline=shape(1)),
        Nucleus(outline=shape(6, aspect=40)),
    ]
    done = measured(DISC, nuclei)
    reasons = [None, Exclusion.LEFT_OUT, None, Exclusion.CUT, *[Exclusion.UNMEASURABLE] * 2]
    assert [nucleus.excluded for nucleus in done] == reasons
    assert [nucleus.features is not None for nucleus in done] == [True] * 3 + [False] * 3
    assert [nucleus.id for nucleus in done] == [nucleus.id for nucleus in nuclei]
    assert measured(DISC, done) == done


def test_a_scale_that_lets_a_nucleus_be_measured_does_not_bring_it_in():
    doubtful = Nucleus(outline=shape(20), excluded=Exclusion.UNSURE)
    too_small = measured(replace(DISC, cohort_px_per_px=0.1), [doubtful])
    assert too_small[0].features is None
    assert measured(DISC, too_small)[0].excluded is Exclusion.UNSURE


def test_a_region_far_larger_than_any_nucleus_is_not_measured():
    assert np.isnan(values(replace(DISC, cohort_px_per_px=50.0), [shape(20)])).all()


def test_snakes_that_collapse_on_specks_give_no_features_and_no_warning():
    random = np.random.default_rng(0)
    specks = [shape(3.3, centre=complex(*random.uniform(20, 108, 2))) for _ in range(200)]
    found = values(painted(shape(60), chromatin=40), specks)
    lost = np.isnan(found).all(axis=1)
    assert 0 < lost.sum() < len(specks)
    assert (found[~lost] >= 0).all()


def test_no_outlines_give_an_empty_table():
    table = measure(DISC, [])
    assert (len(table), table.dtype.names) == (0, FEATURES)


@given(st.lists(st.tuples(st.floats(-9, 137), st.floats(-9, 137)), min_size=3, max_size=12))
def test_any_scribble_gives_all_ten_features_or_none(points):
    try:
        outline = geometry.as_outline(points)
    except InputError:
        return
    for row in values(DISC, [outline, *refine(DISC, [outline])]):
        assert np.isnan(row).all() or (np.isfinite(row).all() and (row >= 0).all())


def test_many_large_nuclei_are_measured_together():
    turns = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = 67 * np.column_stack([np.cos(turns), np.sin(turns)]) + 100
    radii = measure(painted(circle, side=200), [circle] * 60)["radius"]
    assert radii == pytest.approx(67, rel=0.02)
