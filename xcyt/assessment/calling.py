"""Makes a diagnosis of an estimate: the call, and in words why it is not a definite one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xcyt.assessment.references import WANTS_REFERENCES
from xcyt.assessment.result import Adjusted, Diagnosis
from xcyt.assessment.subgroups import Part
from xcyt.case import Findings
from xcyt.diagnosis.classifier import Call, Classifier, call_for, with_prior
from xcyt.diagnosis.estimate import Estimates, estimate
from xcyt.diagnosis.link import Link

BETWEEN = "It lies where the cohort's benign and malignant cases overlap."
_SETTLE_BY_PICTURE = " More nuclei from the most atypical field, or a core biopsy, would settle it."
_SETTLE_BY_GRADES = " Measuring the nuclei, or a core biopsy, would settle it."


def diagnosis_of(found: Estimates, *, reason: str) -> Diagnosis:
    """The diagnosis of a single row. `reason` is kept only if the call is indeterminate."""
    (call,) = found.calls
    return Diagnosis(
        score=float(found.score[0]),
        score_interval=(float(found.score_low[0]), float(found.score_high[0])),
        probability=float(found.probability[0]),
        interval=(float(found.low[0]), float(found.high[0])),
        call=call,
        reason=reason if call is Call.INDETERMINATE else None,
    )


def why_indeterminate(link: Link, probability_if_exact: float, *, otherwise: str = BETWEEN) -> str:
    """Blames the link where it is the link's uncertainty that stands in the way."""
    if link.nominal:
        return (
            "Only microns are known, and the cohort's own scale is too uncertain for them to "
            f"settle this case. Set up a profile with {WANTS_REFERENCES} from this microscope to "
            "narrow the range: five settle most cases."
        )
    if link.references and call_for(probability_if_exact) is not Call.INDETERMINATE:
        return (
            f"With {link.references} references, the link to the cohort could still overturn the "
            f"call. More {WANTS_REFERENCES} would narrow it."
        )
    return otherwise


def picture_diagnosis(classifier: Classifier, found: Estimates, link: Link) -> Diagnosis:
    exact = float(classifier.probability(found.score)[0])
    reason = why_indeterminate(link, exact, otherwise=BETWEEN + _SETTLE_BY_PICTURE)
    return diagnosis_of(found, reason=reason)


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
    return replace(
        pooled,
        score_interval=(pooled.score_interval[0], max(pooled.score_interval[1], worst.score_high)),
        probability=max(pooled.probability, min(worst.probability, 0.5)),
        interval=(pooled.interval[0], max(pooled.interval[1], worst.high)),
        call=Call.INDETERMINATE,
        reason=(
            f"{named.words} {finding} on its own, which bars a benign call. Those nuclei "
            "should be assessed alone, unless they are histiocytes, apocrine cells or clumps, "
            "which should be left out."
        ),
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
    found = estimate(classifier, np.array([findings.grades], dtype=np.float64))
    diagnosis = diagnosis_of(found, reason=BETWEEN + _SETTLE_BY_GRADES)
    return adjusted(diagnosis, findings.pretest_probability)


def disagreement(picture: Diagnosis, visual: Diagnosis | None) -> str | None:
    if visual is None or {picture.call, visual.call} != {Call.BENIGN, Call.MALIGNANT}:
        return None
    return (
        f"The measured nuclei are called {picture.call}, but the visual grades are called "
        f"{visual.call}. Review the outlines and the grades before relying on either."
    )
