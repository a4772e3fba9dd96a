import numpy as np
import pytest

from tools.evidence.laboratory_simulation import (
    PIXEL_SIZES_UM,
    held_out,
    with_microns,
    with_references,
)
from xcyt.assessment.model import shipped_model
from xcyt.assessment.references import check_references
from xcyt.diagnosis.checks import far_from_cohort, foreign_units, impossible, out_of_scale
from xcyt.diagnosis.link import LENGTH_POWERS, from_microns, from_references, without_one
from xcyt.statistics.cohorts import diagnostic_cohort

COHORT = diagnostic_cohort()
BENIGN, CANCERS = COHORT.statistics[~COHORT.malignant], COHORT.statistics[COHORT.malignant]


@pytest.fixture(scope="module")
def splits():
    return held_out(2)


def test_references_undo_a_laboratorys_scale_and_stain():
    gains = 1.7**LENGTH_POWERS * np.tile([1, 0.6, 1, 1, 1.4, 1, 1, 1, 1, 1], 3)
    link = from_references(BENIGN * gains)
    assert link.apply(CANCERS * gains) == pytest.approx(CANCERS)


def test_leaving_one_out_is_the_link_of_the_others():
    linked, wider = without_one(from_references(BENIGN[:6]), BENIGN[:1])
    others = from_references(BENIGN[1:6])
    assert linked[0] == pytest.approx(others.apply(BENIGN[0]))
    assert wider.covariance == pytest.approx(others.covariance)


@pytest.mark.parametrize("link", [from_microns(), from_references(BENIGN[:5])])
def test_the_score_range_agrees_with_sampling_the_link(link):
    classifier = shipped_model().diagnosis
    for row in (BENIGN[0], CANCERS[0]):
        sampled = np.quantile(classifier.score(row * link.errors(20_000)), (0.05, 0.95))
        ends = np.ravel(link.score_range(classifier, row[None]))
        assert ends == pytest.approx(sampled, abs=0.05 * np.ptp(sampled))


def test_the_links_interval_holds_the_true_score_nine_times_in_ten():
    generator, classifier = np.random.default_rng(0), shipped_model().diagnosis
    truth, held = classifier.score(COHORT.statistics[::10]), []
    for _ in range(300):
        link = from_references(generator.choice(BENIGN, 5))
        low, high = link.score_range(classifier, link.apply(COHORT.statistics[::10]))
        held.append((low < truth) & (truth < high))
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("count", [3, 5, 10, 20, 40])
def test_simulated_laboratories_seldom_make_a_wrong_definite_call(splits, count):
    rates = with_references(splits, count, laboratories=8)
    assert rates.wrong <= 0.015
    assert rates.withheld < 0.03
    if count == 20:
        assert rates.indeterminate <= 0.10
        assert rates.accuracy >= 0.96


def test_microns_alone_are_safe_at_any_true_pixel_size_and_still_useful(splits):
    rates = [with_microns(splits, size) for size in PIXEL_SIZES_UM]
    assert max(each.wrong for each in rates) <= 0.03
    assert np.mean([each.definite for each in rates]) >= 0.25


def test_a_check_on_cancers_cuts_the_misses_of_biased_references(splits):
    unchecked, checked = (
        with_references(splits, 20, laboratories=8, biased=True, cancers=count) for count in (0, 5)
    )
    assert checked.cancers_called_benign < 0.85 * unchecked.cancers_called_benign


def test_a_malignant_or_off_scale_reference_is_set_aside():
    odd = [np.median(CANCERS, axis=0), BENIGN[20] * 0.4**LENGTH_POWERS]
    standing = check_references(np.vstack([BENIGN[:10], odd]))
    assert standing.doubts[:10] == (None,) * 10
    assert "malignant" in standing.doubts[10]
    assert "Off-scale" in standing.doubts[11]
    assert standing.link.shift == pytest.approx(from_references(BENIGN[:10]).shift)


def test_references_that_are_all_cancers_give_no_benign_calls():
    assert "vary in size as a cancer's do" in check_references(CANCERS[:20]).distrust
    assert check_references(BENIGN[:20]).distrust is None


def test_two_references_make_no_link():
    assert check_references(BENIGN[:2]).link is None


def test_no_case_of_the_cohort_is_far_from_it_or_impossible():
    assert not any(far_from_cohort(COHORT.statistics))
    assert not any(impossible(COHORT.statistics))
    assert not any(out_of_scale(COHORT.statistics))


def test_single_rows_from_a_wrong_objective_are_caught_but_large_cancers_are_not():
    def caught(rows, length):
        return np.mean([bool(reason) for reason in out_of_scale(rows * length**LENGTH_POWERS)])

    assert caught(CANCERS, 0.5) > 0.95
    assert caught(BENIGN, 2) > 0.5
    assert caught(CANCERS, 1.5) < 0.03


@pytest.mark.parametrize("length", [0.31, 0.5, 0.7, 1.5, 2, 4])
def test_a_table_at_another_scale_is_foreign(length):
    assert foreign_units(COHORT.statistics * length**LENGTH_POWERS)


def test_tables_of_only_small_or_only_very_large_nuclei_are_not_foreign():
    by_size = COHORT.statistics[np.argsort(COHORT.statistics[:, 0])]
    for rows in (by_size, by_size[:20], by_size[-20:] * 1.4**LENGTH_POWERS, BENIGN, CANCERS):
        assert foreign_units(rows) is None
