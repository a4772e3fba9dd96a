"""Makes a diagnosis of an estimate: the call, and in words why it is not a definite one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xcyt.assessment.result import Adjusted, Diagnosis
from xcyt.assessment.subgroups import Part
from xcyt.assessment.wording import SETTLE_BY_GRADES, explain
from xcyt.case import Findings
from xcyt.diagnosis.classifier import Call, Classifier, with_prior
from xcyt.diagnosis.diagnose import Diagnoses, diagnose
from xcyt.diagnosis.reasons import Cause, Reason


def diagnosis_of(diagnoses: Diagnoses, *, settle: str) -> Diagnosis:
    """The diagnosis of the last row, which has a call. `settle` says what would decide it."""
    found, call, why = diagnoses.estimates, diagnoses.calls[-1], diagnoses.reasons[-1]
    assert call is not None
    return Diagnosis(
        score=float(found.score[-1]),
        score_interval=(float(found.score_low[-1]), float(found.score_high[-1])),
        probability=float(found.probability[-1]),
        interval=(float(found.low[-1]), float(found.high[-1])),
        call=call,
        why=why,
        reason=explain(why, settle=settle) if why else None,
    )


def barred(pooled: Diagnosis, suspects: Sequence[Part]) -> Diagnosis:
    """The diagnosis once some of the nuclei have barred a benign call.

    Nothing says whether the whole or its worst part stands for the lesion. So the interval spans
    both, and the probability rises to the part's own, as far as one half.
    """
    if not suspects or pooled.probability >= 0.5:
        return pooled
    worst = max(suspects, key=lambda part: part.probability)
    named = next(part for part in suspects if part.band is worst.band)
    finding = "looks malignant" if worst.band is Call.MALIGNANT else "is not benign"
    why = Reason(Cause.SUSPECT_PART, {"part": named.words, "finding": finding})
    return replace(
        pooled,
        score_interval=(pooled.score_interval[0], max(pooled.score_interval[1], worst.score_high)),
        probability=max(pooled.probability, min(worst.probability, 0.5)),
        interval=(pooled.interval[0], max(pooled.interval[1], worst.high)),
        call=Call.INDETERMINATE,
        why=why,
        reason=explain(why),
    )


def adjusted(diagnosis: Diagnosis, prior: float | None) -> Diagnosis:
    """The diagnosis with a separate figure for a pre-test probability, by Bayes' rule."""
    if prior is None or not 0 < prior < 1:
        return diagnosis
    probability, low, high = with_prior(
        [diagnosis.probability, *diagnosis.interval], prior
    ).tolist()
    figure = Adjusted(prior=prior, probability=probability, interval=(low, high))
    return replace(diagnosis, adjusted=figure)


def visual_diagnosis(classifier: Classifier, findings: Findings) -> Diagnosis | None:
    """From the nine grades; None while any is missing, which a zero also means."""
    if not all(findings.grades):
        return None
    found = diagnose(classifier, np.array([findings.grades], dtype=np.float64))
    diagnosis = diagnosis_of(found, settle=SETTLE_BY_GRADES)
    return adjusted(diagnosis, findings.pretest_probability)


def disagreement(picture: Diagnosis, visual: Diagnosis | None) -> str | None:
    if visual is None or {picture.call, visual.call} != {Call.BENIGN, Call.MALIGNANT}:
        return None
    return (
        f"The measured nuclei are called {picture.call}, but the visual grades are called "
        f"{visual.call}. Review the outlines and the grades before relying on either."
    )
