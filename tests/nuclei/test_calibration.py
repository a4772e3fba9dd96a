"""The snake and the protocol on real images: the cohort's own two fields, and breast sections."""

from dataclasses import replace

import numpy as np
import pytest

from tools.benchmarks import peer_snake
from tools.evidence import outlined_fields as trials
from tools.evidence.outlined_fields import ORIGINALS, statistics_of
from xcyt.assessment.model import shipped_model
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.nuclei.snake import refine
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES

TOLERANCES = {"radius": 0.08, "perimeter": 0.08, "area": 0.15, "smoothness": 0.2, "texture": 0.2}


@pytest.fixture(scope="module", params=ORIGINALS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def trial(reference_data, name):
    return trials.original(reference_data, name)


def score(statistics):
    return shipped_model().diagnosis.score(np.array(statistics))


def test_the_snake_reaches_the_reference_outlines(trial):
    assert trials.overlaps(trial.rough, trial.reference).mean() < 0.82
    assert trials.overlaps(refine(trial.field, trial.rough), trial.reference).mean() > 0.9


def test_the_snake_beats_active_contour_on_patients_that_neither_was_tuned_on(reference_data):
    gains = [
        trials.overlaps(refine(each.field, each.rough), each.reference)
        - trials.overlaps(peer_snake.refine(each), each.reference)
        for each in trials.tnbc(reference_data, held_out=True)
    ]
    assert np.concatenate(gains).mean() > 0.015


def test_the_means_land_on_the_published_row(reference_data, name, trial):
    found, published = statistics_of(trial), trials.published_row(reference_data, name)
    cohort_sd = diagnostic_cohort().statistics.std(axis=0)
    for column, feature in enumerate(FEATURES):
        allowed = TOLERANCES.get(feature, 0) * published[column] or 1.5 * cohort_sd[column]
        assert found[column] == pytest.approx(published[column], abs=allowed), feature
    assert abs(score(found) - score(published)) < 1.5 * SCORE_SD
    assert score(found) * np.sign(score(published)) > SCORE_SD


def test_every_mean_orders_the_two_cases_as_published(reference_data):
    found = [statistics_of(trials.original(reference_data, name)) for name in ORIGINALS]
    published = [trials.published_row(reference_data, name) for name in ORIGINALS]
    assert (np.greater(*found) == np.greater(*published))[: len(FEATURES)].all()


def test_redrawing_barely_moves_the_score(trial):
    random = np.random.default_rng(0)
    redrawn = [replace(trial, rough=trials.roughened(trial.reference, random)) for _ in range(20)]
    assert score([statistics_of(each) for each in redrawn]).std(ddof=1) < 0.3


def test_turning_and_mirroring_barely_move_the_score(trial):
    turned = [
        trials.transformed(trial, degrees=degrees, mirror=mirror)
        for degrees in (0, 17, 45, 90, 208, 301)
        for mirror in (False, True)
    ]
    assert score([statistics_of(each) for each in turned]).std(ddof=1) < 0.3


def test_outlines_as_drawn_score_as_refined_ones_do(trial):
    for outlines in (trial.rough, trial.reference):
        assert score(statistics_of(trial, outlines)) == pytest.approx(
            score(statistics_of(trial)), abs=0.7
        )


def test_an_enlarged_picture_at_half_the_pixel_size_measures_the_same(trial):
    trial = replace(trial, field=replace(trial.field, cohort_px_per_px=0.3 / 0.31))
    columns = [FEATURES.index(name) for name in ("radius", "area", "texture", "smoothness")]
    enlarged = statistics_of(trials.transformed(trial, zoom=2))
    np.testing.assert_allclose(enlarged[columns], statistics_of(trial)[columns], rtol=0.05)
