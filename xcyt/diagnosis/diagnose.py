"""The one way from statistics to a diagnosis, for a case's nuclei and for a table's rows."""

from dataclasses import dataclass

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.diagnosis.checks import unlike_known_cases
from xcyt.diagnosis.classifier import Call, Classifier
from xcyt.diagnosis.profile_classifier import (
    FEWEST_OF_EACH,
    PICTURE_INPUTS,
    ROW_INPUTS,
    ProfileClassifier,
    fit_profile_classifier,
    patient_counts,
)
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.columns import VALUES
from xcyt.statistics.intervals import Z_90

WISCONSIN_SD = 3.9
"""The root mean square by which the scores of three original pictures miss their published ones."""

_MOST_AREA_RATIO = 4
"""Of the classes' median mean areas. The cohort's is 2; twice the magnification alone gives 4."""
_OVERLAP, _WIDE_INTERVAL = Reason(Cause.OVERLAP), Reason(Cause.WIDE_INTERVAL)


@dataclass(frozen=True, kw_only=True, eq=False)
class Basis:
    """What statistics are judged by, and how far it may go.

    Attributes:
        refusal: Why it gives no diagnosis. Without one there is a classifier.
        no_benign: Why it gives none where the call would be benign.
        measuring_sd: The error in score from measuring pictures otherwise than its cases were.
            It is averaged into the probability.
    """

    classifier: Classifier | None = None
    refusal: Reason | None = None
    no_benign: Reason | None = None
    measuring_sd: float = 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnoses:
    """The results of n rows.

    Attributes:
        scores: (n, 3), each with the ends of its 90% interval; `probabilities` are alike.
        calls: None where the diagnosis is withheld, and its numbers then mean nothing.
        reasons: Why it is withheld or indeterminate; None for a definite call.
    """

    scores: Floats
    probabilities: Floats
    calls: list[Call | None]
    reasons: list[Reason | None]


def wisconsin_pictures(classifier: Classifier) -> Basis:
    """The cohort's plane, for pictures from its camera. Xcyt has measured none of its cancers."""
    no_benign = Reason(Cause.NO_CANCERS_MEASURED)
    return Basis(classifier=classifier, no_benign=no_benign, measuring_sd=WISCONSIN_SD)


def from_references(
    values: Floats, malignant: Bools, patients: Ints, *, source: str, pictures: bool = False
) -> Basis:
    """The basis that (n, 31) confirmed cases give. `source` names their profile or table.

    `pictures` says that they are a profile's, and so were measured by Xcyt.
    """
    benign, cancers = patient_counts(malignant, patients)
    facts: dict[str, str | int | float] = {"source": source, "benign": benign, "cancers": cancers}
    if min(benign, cancers) < FEWEST_OF_EACH:
        return Basis(refusal=Reason(Cause.FEW_REFERENCES, facts | {"fewest": FEWEST_OF_EACH}))
    inputs = PICTURE_INPUTS if pictures else ROW_INPUTS
    classifier = fit_profile_classifier(values, malignant, patients, source=source, inputs=inputs)
    if classifier.reversed:
        return Basis(classifier=classifier, refusal=Reason(Cause.CLASSES_REVERSED, facts))
    areas = values[:, VALUES.index("mean_area")]
    if (ratio := np.median(areas[malignant]) / np.median(areas[~malignant])) > _MOST_AREA_RATIO:
        why = Reason(Cause.CLASSES_OF_TWO_SCALES, facts | {"ratio": float(ratio)})
        return Basis(classifier=classifier, refusal=why)
    if not classifier.parts:
        return Basis(classifier=classifier, refusal=Reason(Cause.CLASSES_OVERLAP, facts))
    return Basis(classifier=classifier)


def held_out_calls(basis: Basis) -> list[Call | None]:
    """The call of each of a profile's own cases by its held-out score; empty if it gives none."""
    classifier = basis.classifier
    if basis.refusal or not isinstance(classifier, ProfileClassifier):
        return []
    scores, pictures = np.array(classifier.scores), classifier.inputs == PICTURE_INPUTS
    return diagnose(basis, classifier.cases[0], pictures=pictures, held_out=scores).calls


def diagnose(
    basis: Basis,
    values: Floats,
    *,
    sampling_sd: Floats | float = 0.0,
    pictures: bool = False,
    held_out: Floats | None = None,
) -> Diagnoses:
    """Check and score (n, 31) `VALUES`, or (n, 9) grades.

    Args:
        sampling_sd: How far another choice of nuclei would move each score.
        pictures: Whether Xcyt measured them. A definite call then needs its whole interval on one
            side of one half.
        held_out: The score to use for each row that the classifier was fitted on; else NaN.
    """
    classifier, count = basis.classifier, len(values)
    if basis.refusal or classifier is None:
        blank = np.full((count, 3), np.nan)
        return Diagnoses(
            scores=blank, probabilities=blank, calls=[None] * count, reasons=[basis.refusal] * count
        )

    score = classifier.score(values)
    if held_out is not None:
        score = np.where(np.isnan(held_out), score, held_out)
    # The measuring error was found on whole cases, so it holds a usual case's other errors.
    sd = np.maximum(np.hypot(classifier.fit_sd(values), sampling_sd), basis.measuring_sd)
    scores = score[:, None] + Z_90 * sd[:, None] * [0, -1, 1]
    probabilities = classifier.probability_with_interval(scores)
    if basis.measuring_sd:
        probabilities[:, 0] = classifier.averaged_probability(score, basis.measuring_sd).clip(
            probabilities[:, 1], probabilities[:, 2]
        )

    one_sided = (probabilities[:, 1] > 0.5) | (probabilities[:, 2] < 0.5) | (not pictures)
    calls: list[Call | None] = []
    reasons: list[Reason | None] = []
    for unlike, apart, sure, malignant in zip(
        unlike_known_cases(classifier, values),
        classifier.definite(score).tolist(),
        one_sided.tolist(),
        (probabilities[:, 0] > 0.5).tolist(),
        strict=True,
    ):
        call: Call | None
        if unlike:
            call, reason = None, unlike
        elif not (apart and sure):
            call, reason = Call.INDETERMINATE, _WIDE_INTERVAL if apart else _OVERLAP
        elif not malignant and basis.no_benign:
            call, reason = None, basis.no_benign
        else:
            call, reason = Call.MALIGNANT if malignant else Call.BENIGN, None
        calls.append(call)
        reasons.append(reason)
    return Diagnoses(scores=scores, probabilities=probabilities, calls=calls, reasons=reasons)
