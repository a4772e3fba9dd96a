from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.outputs import pdf_pages
from xcyt.app.report.document import save_pdf
from xcyt.app.report.validation import validation_page
from xcyt.archive.signature import Letterhead
from xcyt.assessment import Diagnosis
from xcyt.diagnosis.classifier import Call
from xcyt.workflows.laboratory.validation import Outcome, Validation, drift


def validation_of(*cases):
    """From each case's score, or None, and whether it was a cancer; a week apart."""

    def diagnosis(score):
        probability = 1 / (1 + np.exp(-score))
        return Diagnosis(
            score=score,
            score_interval=(score, score),
            probability=probability,
            interval=(probability, probability),
            call=Call.INDETERMINATE
            if abs(score) < 1
            else Call.MALIGNANT
            if score > 0
            else Call.BENIGN,
        )

    outcomes = (
        Outcome(
            day=date(2025, 1, 6) + timedelta(weeks=week),
            cancer=cancer,
            diagnosis=None if score is None else diagnosis(score),
            score_today=score,
            scored_by="<b>Room $2$</b>",
        )
        for week, (score, cancer) in enumerate(cases)
    )
    return Validation(outcomes=tuple(outcomes), profile_name="<b>Room 2</b>")


def benign_run(count, last_ten_by):
    scores = np.random.default_rng(0).normal(-5, 2, count)
    scores[-10:] += last_ten_by
    return [(score, False) for score in scores.tolist()]


def test_each_share_counts_what_its_name_says():
    cancers = [(score, True) for score in (5, 5, 5, 0.1, -4, None)]
    benign = [(score, False) for score in (-5, -5, -0.1, 3)]
    shares = validation_of(*cancers, *benign).shares()
    counts = [(share.count, share.total) for share in shares.values()]
    assert counts == [(3, 4), (2, 3), (3, 6), (1, 6), (2, 10), (1, 10)]
    expected = binomtest(3, 4).proportion_ci(method="wilson")
    assert next(iter(shares.values())).interval == pytest.approx(tuple(expected), abs=1e-5)


def test_drift_is_told_from_chance():
    assert drift(validation_of(*benign_run(19, 0)).outcomes) is None
    assert not drift(validation_of(*benign_run(40, 0)).outcomes).plain
    found = drift(validation_of(*benign_run(40, -4), (20, True)).outcomes)
    assert found.plain
    assert found.interval[0] < -4 < found.interval[1]


def test_a_second_microscope_with_other_scores_is_no_drift():
    outcomes = validation_of(*benign_run(40, -4)).outcomes
    outcomes = (*outcomes[:30], *(replace(each, scored_by="Room 3") for each in outcomes[30:]))
    first, second = map(drift, Validation(outcomes=outcomes).series().values())
    assert (first.plain, second) == (False, None)


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ([*benign_run(40, -4), (6, True), (30, True), (None, True)], "risks missed cancers"),
        ([(-3, False)], "need both benign and malignant"),
        ([(None, True)], "1 of 1"),
    ],
)
def test_the_page_prints_on_one_sheet_whatever_the_cases(qapp, tmp_path, cases, words):
    save_pdf(validation_page(validation_of(*cases), Letterhead()), tmp_path / "page.pdf")
    (text,) = pdf_pages(tmp_path / "page.pdf")
    assert words in text
    assert "<b>Room 2</b>" in text
    assert ("<b>Room $2$</b>" in text) == (cases[0][0] is not None)
