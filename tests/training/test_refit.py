from dataclasses import replace

import numpy as np
import pytest

from xcyt.assessment.model import shipped_model
from xcyt.errors import InputError
from xcyt.statistics.cohorts import diagnostic_cohort, prognostic_cohort
from xcyt.training.folds import LabelledCases
from xcyt.training.recurrence_surface import SurvivalData
from xcyt.training.refit_wisconsin_model import Change, Choices, Method, refit
from xcyt.training.wisconsin_model import fit_diagnosis

COHORT = diagnostic_cohort()
CASES = LabelledCases(values=COHORT.statistics, malignant=COHORT.malignant, patients=np.arange(569))
FOLLOWED = SurvivalData.of(prognostic_cohort())
NO_FOLLOW_UP = FOLLOWED.take(np.arange(0))
SOME = CASES.take(np.arange(0, 569, 4))
ALONE = Choices(with_cohort=False)


def test_a_laboratory_with_smaller_nuclei_gets_a_better_plane_on_the_same_scale():
    current, cases = shipped_model(), replace(SOME, values=SOME.values * 0.8)
    outcome = refit(cases, NO_FOLLOW_UP, current, ALONE)
    assert outcome.diagnosis.change is Change.BETTER
    assert (
        outcome.diagnosis.current.sensitivity < 0.7 < 0.85 < outcome.diagnosis.refitted.sensitivity
    )
    assert outcome.model.version.startswith("laboratory-")
    assert (outcome.model.prognosis, outcome.model.visual) == (current.prognosis, current.visual)
    assert outcome.model.diagnosis.score(cases.values).std() == pytest.approx(
        current.diagnosis.score(SOME.values).std(), rel=0.2
    )
    assert "prognosis needs 40 patients" in outcome.notes[0]


def test_a_refit_that_does_worse_is_not_offered():
    # The cohort's unscaled cases outvote the laboratory's, which the current model was fitted to.
    fitted = fit_diagnosis(LabelledCases.of(SOME.values * 0.5, SOME.malignant), resamples=0)
    current = replace(shipped_model(), diagnosis=fitted)
    outcome = refit(replace(SOME, values=SOME.values * 0.5), NO_FOLLOW_UP, current, Choices())
    assert outcome.diagnosis.change is Change.WORSE
    assert outcome.model is None


def test_a_patients_repeated_cases_cannot_flatter_the_comparison():
    rows = np.tile(np.arange(64), 4)
    noise = LabelledCases(values=SOME.values[rows], malignant=rows % 2 == 0, patients=rows)
    choices = replace(ALONE, method=Method.MSM)
    by_patient, by_case = (
        refit(cases, NO_FOLLOW_UP, shipped_model(), choices).diagnosis.refitted.accuracy
        for cases in (noise, replace(noise, patients=np.arange(len(rows))))
    )
    assert by_patient < 0.6 < by_case


def test_cases_that_are_also_in_the_cohort_count_once():
    classifier = refit(SOME, NO_FOLLOW_UP, shipped_model(), Choices()).diagnosis.classifier
    assert len(classifier.benign_scores) + len(classifier.malignant_scores) == 569


def test_too_few_cases_are_refused_with_what_is_needed():
    with pytest.raises(InputError, match=r"needs 30 benign and 30 malignant .* there are 1 and 19"):
        refit(CASES.take(np.arange(20)), NO_FOLLOW_UP, shipped_model(), ALONE)
