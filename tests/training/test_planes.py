from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.benchmarks.models import primal_minimum
from xcyt.diagnosis.surface import Surface
from xcyt.statistics.cohorts import visual_cohort
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.training.evaluation import PUBLISHED_VISUAL_PLANE
from xcyt.training.folds import LabelledCases, wisconsin_cases
from xcyt.training.planes import (
    XCYT_PLANE,
    Design,
    Labelled,
    growing_trees,
    multisurfaces,
    single_planes,
    trees,
)
from xcyt.training.search import search, training_errors


def corner(seed, count=300):
    """Malignant in one corner of a square, which no single plane can cut off."""
    points = np.random.default_rng(seed).uniform(-1, 1, (count, 2))
    return Labelled(points, (points > -0.2).all(axis=1))


def test_the_plane_on_the_diagnostic_cohort_is_the_known_one():
    cases = XCYT_PLANE.labelled(wisconsin_cases())
    (plane,) = single_planes([cases])
    assert (*plane.weights, plane.offset) == pytest.approx(
        (0.011176, 68.373, 0.23222, -22.7545), rel=1e-4
    )
    assert cases.errors(plane) == 569 - 555


def test_the_nine_grade_plane_is_the_published_one_but_for_a_misplaced_zero():
    cohort = visual_cohort().training_cases()
    (plane,) = single_planes([Labelled(cohort.grades, cohort.malignant)])
    published = np.array(PUBLISHED_VISUAL_PLANE.weights) * [1, 1, 1, 1, 10, 1, 1, 1, 1]
    assert len(cohort.grades) == 682
    assert plane.weights == pytest.approx(published, abs=0.005)
    assert plane.offset == pytest.approx(PUBLISHED_VISUAL_PLANE.offset, abs=0.01)


@given(seed=st.integers(0, 1000), inputs=st.integers(1, 4), apart=st.floats(0, 6))
def test_the_dual_reaches_the_minimum_of_the_program_as_published(seed, inputs, apart):
    generator = np.random.default_rng(seed)
    malignant = np.arange(40) < 13
    points = generator.normal(size=(40, inputs)) + apart * malignant[:, None]
    cases = Labelled(points * 10.0 ** generator.integers(-2, 3, inputs), malignant)
    _, plane = single_planes([corner(seed, 30), cases])
    score = plane.score(cases.points)
    violation = (1 - score[malignant]).clip(0).mean() + (1 + score[~malignant]).clip(0).mean()
    assert violation == pytest.approx(primal_minimum(cases), abs=1e-6)


def test_of_the_planes_that_separate_the_classes_the_widest_margin_wins():
    points = np.c_[np.r_[-3, -2, -1, 1, 2, 3], [5, -4, 0, 0, 3, -6]].astype(float)
    (plane,) = single_planes([Labelled(points, points[:, 0] > 0)])
    assert (*plane.weights, plane.offset) == pytest.approx((1, 0, 0), abs=1e-6)


def test_a_constant_input_does_no_harm():
    points = np.c_[np.arange(10.0), np.full(10, 0.1)]
    cases = Labelled(points, points[:, 0] > 4)
    assert cases.errors(single_planes([cases])[0]) == 0


def test_a_trees_second_plane_finds_a_group_on_the_far_side():
    def flanked(seed):
        centres = np.repeat([0, 9, -9], [100, 80, 20])
        noise = np.random.default_rng(seed).normal(size=(200, 2))
        return Labelled(noise + centres[:, None], centres != 0)

    one, two, three = (stage[0] for stage in growing_trees([flanked(0)], planes=3))
    assert flanked(1).errors(one) >= 20
    assert flanked(1).errors(two) == 0
    assert three == two


def test_parallel_planes_decide_rightly_all_that_lies_outside_them():
    cases = corner(0)
    (surface,) = multisurfaces([cases], stages=2)
    upper, lower, _ = surface.planes()
    assert upper.weights == lower.weights
    assert cases.malignant[upper.score(cases.points) > 0].all()
    assert not cases.malignant[lower.score(cases.points) <= 0].any()
    assert cases.errors(multisurfaces([cases], stages=12)[0]) < cases.errors(surface) / 2


def test_separable_classes_need_no_second_plane():
    points = corner(0).points
    cases = Labelled(points, points.sum(axis=1) > 0)
    for (surface,) in (trees([cases], planes=3), multisurfaces([cases], stages=3)):
        assert (len(list(surface.planes())), cases.errors(surface)) == (1, 0)


@given(seed=st.integers(0, 1000))
def test_a_tree_scores_with_the_sign_of_its_decision_and_never_jumps(seed):
    generator = np.random.default_rng(seed)

    def plane(**sides):
        return Surface(
            weights=tuple(generator.uniform(-1, 1, 2)), offset=generator.normal() / 3, **sides
        )

    tree = plane(below=plane(), above=plane())
    path = np.linspace(*generator.uniform(-2, 2, (2, 2)), 2000)
    root, below, above = (each.score(path) for each in tree.planes())
    assert np.array_equal(tree.score(path) > 0, np.where(root > 0, above, below) > 0)
    assert np.abs(np.diff(tree.score(path))).max() < 0.005


def test_the_search_finds_the_inputs_that_matter():
    values = np.random.default_rng(0).uniform(1, 10, (150, 9))
    values = values[abs(values[:, 1] + values[:, 5] - 11) > 0.5]
    steps = []
    found = search(
        LabelledCases.of(values, values[:, 1] + values[:, 5] > 11),
        most_inputs=3,
        most_planes=1,
        progress=lambda *step: steps.append(step),
    )
    assert found.chosen == Design(inputs=(GRADE_NAMES[1], GRADE_NAMES[5]))
    assert len(found.errors) == steps[-1][1] == 9 + 36 + 84


def test_no_rival_triple_fits_better_than_xcyts():
    rivals = ("worst_radius", "worst_texture", "worst_concave_points", "se_area")
    triples = list(combinations((*XCYT_PLANE.inputs, *rivals), 3))
    errors = training_errors(wisconsin_cases(), triples)
    assert sorted(errors.values())[1] > errors[XCYT_PLANE]
