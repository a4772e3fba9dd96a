"""Decides whether a case gets a prognosis, and whether its nuclei may take part."""

from dataclasses import replace

from xcyt.assessment.result import Assessment
from xcyt.case import Case, Category, Confirmation
from xcyt.diagnosis.classifier import Call
from xcyt.prognosis.predict import NoPrognosis, Reason, prognosis
from xcyt.prognosis.recurrence import WORST_AREA
from xcyt.prognosis.stage import FINDINGS

UNSUITED = {Confirmation.IN_SITU: Reason.IN_SITU, Confirmation.SPREAD: Reason.SPREAD}


def with_prognosis(
    result: Assessment, case: Case, worst_area: float | None = None, area_sd: float = 0
) -> Assessment:
    """The assessment with the case's prognosis, or with the reason that it has none.

    Args:
        worst_area: Only where it is known in the cohort's units.
        area_sd: The standard deviation of its logarithm.
    """
    findings, call = case.known_findings, result.diagnosis.call if result.diagnosis else None
    if reason := UNSUITED.get(findings.confirmed):
        return replace(result, no_prognosis=NoPrognosis(reason=reason))
    if not (findings.cancer_known or call is Call.MALIGNANT or case.category is Category.MALIGNANT):
        return replace(result, no_prognosis=NoPrognosis(reason=Reason.NO_CANCER))

    # The needle may have missed the cancer, and small benign nuclei would then improve its curve.
    missed = call in (None, Call.BENIGN) or case.category in (
        Category.BENIGN,
        Category.INSUFFICIENT,
    )
    known = {name: getattr(findings, name) for name in FINDINGS}
    known[WORST_AREA] = None if missed else worst_area
    found = prognosis(known, result.model.prognosis, area_sd=area_sd)
    if isinstance(found, NoPrognosis):
        return replace(result, no_prognosis=found)
    return replace(result, prognosis=found)
