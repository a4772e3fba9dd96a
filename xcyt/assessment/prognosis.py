"""Decides whether a case gets a prognosis, and whether its nuclei may take part."""

from dataclasses import replace

from xcyt.assessment.result import Assessment
from xcyt.case import Case, Category, Confirmation
from xcyt.diagnosis.classifier import Call
from xcyt.prognosis.predict import NoPrognosis, Reason, prognosis
from xcyt.prognosis.recurrence import WORST_AREA, Origin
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
    missed = call is None or _missed(case, call)
    known = {name: getattr(findings, name) for name in FINDINGS}
    known[WORST_AREA] = None if missed else worst_area
    found = prognosis(known, result.model.prognosis, area_sd=area_sd)
    if isinstance(found, NoPrognosis):
        return replace(result, no_prognosis=found)
    return replace(result, prognosis=found)


def outdated_curve(case: Case, assessment: Assessment) -> bool:
    """Whether its curve is one that only release 0.1.0 gave, and that can be far too hopeful.

    That release drew on the Wisconsin cohort for every stage, and on nuclei that missed the cancer.
    """
    prognosis = assessment.prognosis
    call = assessment.diagnosis.call if assessment.diagnosis else None
    if prognosis is None or prognosis.origin is Origin.COHORTS:
        return False
    return prognosis.knows_stage or _missed(case, call)


def _missed(case: Case, call: Call | None) -> bool:
    return call is Call.BENIGN or case.category in (Category.BENIGN, Category.INSUFFICIENT)
