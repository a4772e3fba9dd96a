"""Makes the `Diagnosis` that is shown from a row of `diagnose`'s results."""

from dataclasses import replace

import numpy as np

from xcyt.assessment.result import Adjusted, Diagnosis
from xcyt.case import Findings
from xcyt.diagnosis.classifier import Call, Classifier, with_prior
from xcyt.diagnosis.diagnose import Basis, Diagnoses, diagnose
from xcyt.diagnosis.reason_wording import SETTLE_BY_GRADES, explain
from xcyt.diagnosis.reasons import Cause, Reason


def diagnosis_of(found: Diagnoses, row: int, *, settle: str) -> Diagnosis | None:
    """One row's diagnosis, or None if it is withheld. `settle` says what would decide it."""
    call, why = found.calls[row], found.reasons[row]
    if call is None:
        return None
    score, score_low, score_high = found.scores[row].tolist()
    probability, low, high = found.probabilities[row].tolist()
    return Diagnosis(
        score=score,
        score_interval=(score_low, score_high),
        probability=probability,
        interval=(low, high),
        call=call,
        why=why,
        reason=explain(why, settle=settle) if why else None,
    )


def with_malignant_field(pooled: Diagnosis, field: Diagnosis, name: str) -> Diagnosis:
    """A case's diagnosis under one half, once one of its fields is malignant on its own.

    Nothing says which of the two stands for the lesion, so the interval spans both.
    """
    why = Reason(Cause.MALIGNANT_FIELD, {"field": name})
    return replace(
        pooled,
        score_interval=(pooled.score_interval[0], field.score_interval[1]),
        probability=0.5,
        interval=(pooled.interval[0], field.interval[1]),
        call=Call.INDETERMINATE,
        why=why,
        reason=explain(why),
    )


def adjusted(diagnosis: Diagnosis | None, prior: float | None) -> Diagnosis | None:
    """The diagnosis with a separate figure for a pre-test probability, by Bayes' rule."""
    if diagnosis is None or prior is None or not 0 < prior < 1:
        return diagnosis
    even = [diagnosis.probability, *diagnosis.interval]
    probability, low, high = with_prior(even, prior).tolist()
    figure = Adjusted(prior=prior, probability=probability, interval=(low, high))
    return replace(diagnosis, adjusted=figure)


def visual_diagnosis(classifier: Classifier, findings: Findings) -> Diagnosis | None:
    """From the nine grades; None while any is missing, which a zero also means."""
    if not all(findings.grades):
        return None
    found = diagnose(Basis(classifier=classifier), np.array([findings.grades], dtype=np.float64))
    return adjusted(diagnosis_of(found, 0, settle=SETTLE_BY_GRADES), findings.pretest_probability)


def disagreement(picture: Diagnosis | None, visual: Diagnosis | None) -> str | None:
    """In words, that the picture and the grades get opposite calls, if they do."""
    if not (picture and visual) or {picture.call, visual.call} != {Call.BENIGN, Call.MALIGNANT}:
        return None
    return (
        f"The measured nuclei are called {picture.call}, but the visual grades are called "
        f"{visual.call}. Review the outlines and the grades before relying on either."
    )
