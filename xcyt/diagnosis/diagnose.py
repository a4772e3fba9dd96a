"""The one way from statistics to a diagnosis, for a case's nuclei and for a table's rows."""

from dataclasses import dataclass

from xcyt.arrays import Floats
from xcyt.diagnosis.checks import far_from_cohort, impossible, too_varied_for_benign
from xcyt.diagnosis.classifier import Call, Classifier, call_for
from xcyt.diagnosis.estimate import Estimates, estimate
from xcyt.diagnosis.link import IDENTITY, Link
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.statistics.columns import STATISTICS


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnoses:
    """The results of n rows.

    Attributes:
        calls: None where the diagnosis is withheld.
        reasons: Why it is withheld or indeterminate; None for a definite call.
    """

    estimates: Estimates
    calls: list[Call | None]
    reasons: list[Reason | None]


def diagnose(
    classifier: Classifier,
    values: Floats,
    link: Link = IDENTITY,
    *,
    protocol_sd: float = 0.0,
    sampling_sd: Floats | float = 0.0,
    distrust: str | None = None,
    suspect: bool = False,
) -> Diagnoses:
    """Check and score (n, 30) statistics in cohort units, or (n, 9) grades.

    Args:
        protocol_sd: The error in score of statistics that Xcyt measured from pictures.
        distrust: Why the link may give no probability under one half.
        suspect: Whether part of the case is not benign, so that its result will not reassure.
    """
    found = estimate(classifier, values, link, protocol_sd=protocol_sd, sampling_sd=sampling_sd)
    calls: list[Call | None] = [*found.calls]
    reasons = [
        _why_indeterminate(link, exact) if call is Call.INDETERMINATE else None
        for call, exact in zip(calls, classifier.probability(found.score).tolist(), strict=True)
    ]
    if values.shape[1] == len(STATISTICS):
        low = (found.probability < 0.5) & (not suspect)
        checks = (
            (Cause.UNLIKE_KNOWN_CASES, too_varied_for_benign(values), low & bool(protocol_sd)),
            (Cause.DOUBTFUL_REFERENCES, [distrust] * len(values), low),
            (Cause.UNLIKE_KNOWN_CASES, far_from_cohort(values, link), None),
            (Cause.IMPOSSIBLE, impossible(values), None),
        )
        for cause, findings, applies in checks:
            for row, finding in enumerate(findings):
                if finding and (applies is None or applies[row]):
                    calls[row], reasons[row] = None, Reason(cause, {"finding": finding})
    return Diagnoses(estimates=found, calls=calls, reasons=reasons)


def _why_indeterminate(link: Link, probability_if_exact: float) -> Reason:
    if link.nominal:
        return Reason(Cause.MICRONS_ONLY)
    if link.references and call_for(probability_if_exact) is not Call.INDETERMINATE:
        return Reason(Cause.FEW_REFERENCES, {"references": link.references})
    return Reason(Cause.OVERLAP)
