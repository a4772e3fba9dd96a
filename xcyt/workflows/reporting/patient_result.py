"""Decides what a patient may be shown of a signed case."""

from dataclasses import dataclass
from enum import Enum, auto

from xcyt.archive.follow_up import Confirmed, Histology
from xcyt.archive.report import Report
from xcyt.archive.signature import agrees
from xcyt.assessment.prognosis import outdated_curve
from xcyt.case import Category, Confirmation, Specimen
from xcyt.diagnosis.classifier import Call
from xcyt.errors import XcytError
from xcyt.prognosis.recurrence import Prognosis
from xcyt.workflows.reporting.triple_test import discordance

_SEVERITY = (
    *(Confirmation.NOTHING, Confirmation.CANCER, Confirmation.IN_SITU),
    *(Confirmation.INVASIVE, Confirmation.SPREAD),
)
_HISTOLOGY: dict[Histology | None, Confirmation] = {
    Histology.IN_SITU: Confirmation.IN_SITU,
    Histology.INVASIVE: Confirmation.INVASIVE,
}


class Estimate(Enum):
    """How the image analysis stands. Only one that `AGREES` with the finding is given a figure."""

    NO_SCORE = auto()
    UNCLEAR = auto()
    DIFFERS = auto()
    UNSETTLED = auto()
    OVERTAKEN = auto()
    AGREES = auto()


@dataclass(frozen=True, kw_only=True)
class PatientResult:
    """What is now known of a signed case, and which charts its patient sees.

    Attributes:
        cancer: What the report or, failing that, the follow-up has confirmed.
        cleared: Whether the follow-up has confirmed that it is benign.
        unsettled: Whether the result needs another test before it can be relied on: the triple
            test is discordant, or the histology is uncertain.
        estimate: None where the image analysis is not shown at all.
        prognosis: None where no curve is shown.
    """

    report: Report
    category: Category
    cancer: Confirmation
    cleared: bool
    recurred: bool
    unsettled: bool
    estimate: Estimate | None
    prognosis: Prognosis | None

    @property
    def charts(self) -> tuple[bool, bool]:
        """Whether the density chart is shown, and whether the curve is."""
        return self.estimate not in (None, Estimate.NO_SCORE), self.prognosis is not None

    @property
    def of_node(self) -> bool:
        """Whether the sample is of a lymph node. `cancer` and `cleared` are then the node's."""
        return self.report.case.details.specimen is Specimen.AXILLARY_NODE


def patient_result(report: Report, *, densities: bool = True, curve: bool = True) -> PatientResult:
    """With `densities` or `curve` False, that chart is left out with its figures.

    Raises:
        XcytError: The report is unsigned or withdrawn, or its follow-up contradicts it.
    """
    if report.withdrawn:
        raise XcytError("This report is void or has been replaced, so it is not for the patient.")
    if report.signature is None:
        raise XcytError("Sign the case before showing its result to the patient.")
    category, follow_up, report = report.signature.category, report.follow_up, report.now
    case, cleared = report.case, follow_up.diagnosis is Confirmed.BENIGN
    breast = case.details.specimen is Specimen.BREAST
    # The findings are of the cancer in the breast, which says nothing of a node.
    cancer = case.findings.confirmed if breast else Confirmation.NOTHING
    if cleared and cancer is not Confirmation.NOTHING:
        raise XcytError(
            "The report confirms a cancer, but the follow-up says benign. Correct one of them "
            "before showing the result to the patient."
        )
    if follow_up.diagnosis is Confirmed.MALIGNANT:
        later = _HISTOLOGY.get(follow_up.histology if breast else None, Confirmation.CANCER)
        cancer = max(cancer, later, key=_SEVERITY.index)
    known = category if cancer is Confirmation.NOTHING else Category.MALIGNANT
    measured = densities and breast and case.fields and category is not Category.INSUFFICIENT
    recurred = follow_up.recurred_on is not None
    outdated = outdated_curve(report.case, report.assessment)
    # Histology cannot say that a cancer has not spread, so the curve needs a clinician's word.
    curve &= case.findings.confirmed is Confirmation.INVASIVE and not recurred
    unsettled = follow_up.histology is Histology.UNCERTAIN or bool(
        discordance(case.details, category)
    )
    unsettled &= follow_up.diagnosis is None and cancer is Confirmation.NOTHING
    estimate = _estimate(report, Category.BENIGN if cleared else known)
    if (unsettled or cleared) and estimate is Estimate.AGREES:
        estimate = Estimate.OVERTAKEN if cleared else Estimate.UNSETTLED
    return PatientResult(
        report=report,
        category=category,
        cancer=cancer,
        cleared=cleared,
        recurred=recurred,
        unsettled=unsettled,
        estimate=estimate if measured else None,
        prognosis=report.assessment.prognosis if curve and not outdated else None,
    )


def _estimate(report: Report, known: Category) -> Estimate:
    if (diagnosis := report.assessment.diagnosis) is None:
        return Estimate.NO_SCORE
    if diagnosis.call is Call.INDETERMINATE or diagnosis.straddles:
        return Estimate.UNCLEAR
    return Estimate.AGREES if agrees(known, diagnosis.call) else Estimate.DIFFERS
