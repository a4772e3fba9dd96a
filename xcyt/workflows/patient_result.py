"""Decides what a patient may be shown of a signed case."""

from dataclasses import dataclass
from enum import Enum, auto

from xcyt.archive.follow_up import Confirmed
from xcyt.archive.report import Report
from xcyt.archive.signature import agrees
from xcyt.assessment import Assessment
from xcyt.case import Case, Category, Confirmation
from xcyt.diagnosis.classifier import Call
from xcyt.errors import XcytError
from xcyt.prognosis.recurrence import Origin, Prognosis


class Estimate(Enum):
    """How the image analysis stands. Only one that `AGREES` with the finding is given a figure."""

    NO_SCORE = auto()
    UNCLEAR = auto()
    DIFFERS = auto()
    AGREES = auto()


@dataclass(frozen=True, kw_only=True)
class PatientResult:
    """What is now known of a signed case, and which charts its patient sees.

    Attributes:
        cancer: What the report or, failing that, the follow-up has confirmed.
        cleared: Whether the follow-up has confirmed that it is benign.
        estimate: None where the image analysis is not shown at all.
        prognosis: None where no curve is shown.
    """

    report: Report
    category: Category
    cancer: Confirmation
    cleared: bool
    recurred: bool
    estimate: Estimate | None
    prognosis: Prognosis | None


def patient_result(report: Report, *, densities: bool = True, curve: bool = True) -> PatientResult:
    """With `densities` or `curve` False, that chart is left out with its figures.

    Raises:
        XcytError: The report is unsigned or withdrawn, or its follow-up contradicts it.
    """
    if report.withdrawn:
        raise XcytError("This report is void or has been replaced, so it is not for the patient.")
    if report.signature is None:
        raise XcytError("Sign the case before showing its result to the patient.")
    category, follow_up = report.signature.category, report.follow_up
    cancer, cleared = report.case.findings.confirmed, follow_up.diagnosis is Confirmed.BENIGN
    if cleared and report.case.findings.cancer_known:
        raise XcytError(
            "The report confirms a cancer, but the follow-up says benign. Correct one of them "
            "before showing the result to the patient."
        )
    if cancer is Confirmation.NOTHING and follow_up.diagnosis is Confirmed.MALIGNANT:
        cancer = Confirmation.CANCER
    known = category if cancer is Confirmation.NOTHING else Category.MALIGNANT
    measured = densities and report.case.fields and category is not Category.INSUFFICIENT
    recurred = follow_up.recurred_on is not None
    outdated = outdated_curve(report.case, report.assessment)
    curve &= cancer is Confirmation.INVASIVE and not recurred
    return PatientResult(
        report=report,
        category=category,
        cancer=cancer,
        cleared=cleared,
        recurred=recurred,
        estimate=_estimate(report, Category.BENIGN if cleared else known) if measured else None,
        prognosis=report.assessment.prognosis if curve and not outdated else None,
    )


def outdated_curve(case: Case, assessment: Assessment) -> bool:
    """Whether its curve is one that only release 0.1.0 gave, and that can be far too hopeful.

    That release drew on the Wisconsin cohort for every stage, and on nuclei that missed the cancer.
    """
    prognosis, call = assessment.prognosis, assessment.diagnosis and assessment.diagnosis.call
    if prognosis is None or prognosis.origin is Origin.COHORTS:
        return False
    missed = call is Call.BENIGN or case.category in (Category.BENIGN, Category.INSUFFICIENT)
    return prognosis.knows_stage or missed


def _estimate(report: Report, known: Category) -> Estimate:
    if (diagnosis := report.assessment.diagnosis) is None:
        return Estimate.NO_SCORE
    if diagnosis.call is Call.INDETERMINATE or diagnosis.straddles:
        return Estimate.UNCLEAR
    return Estimate.AGREES if agrees(known, diagnosis.call) else Estimate.DIFFERS
