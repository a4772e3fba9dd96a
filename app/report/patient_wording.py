"""What a patient may be shown, and in which words. The screen and the sheet both follow it."""

from dataclasses import dataclass

from xcyt.archive.signature import agrees
from xcyt.assessment import Assessment, Diagnosis
from xcyt.case import Case, Category, Confirmation
from xcyt.diagnosis.classifier import Call, call_for
from xcyt.errors import XcytError
from xcyt.prognosis.recurrence import Origin, Prognosis

from .prognosis_wording import treated
from .wording import counted, point_at

_FINDINGS = {
    Category.INSUFFICIENT: (
        "There were not enough cells to give an answer",
        "This happens quite often, and it is nothing that you did. It tells us neither that there "
        "is cancer nor that there is none. Your doctor will talk with you about another sample.",
    ),
    Category.BENIGN: (
        "The cells look benign (not cancer)",
        "Your doctor saw no cancer cells in this sample, and will read this together with your "
        "examination and scans. Tell your doctor if the lump grows or changes.",
    ),
    Category.ATYPICAL: (
        "Some cells look unusual (atypical)",
        "Most results like this turn out not to be cancer, but this sample cannot settle it. "
        "Your doctor will talk with you about another test.",
    ),
    Category.SUSPICIOUS: (
        "Some cells look suspicious for cancer",
        "Cancer is likely, but this sample cannot make it certain. Your doctor will talk with you "
        "about a further test, and about what would come next.",
    ),
    Category.MALIGNANT: (
        "Cancer cells were found (malignant)",
        "We are sorry to bring this news. Breast cancer can be treated in many ways. Your care "
        "team will explain the next steps, and there will be time for your questions.",
    ),
}
_NO_FINDING = (
    "Your doctor has not given a result yet",
    "Your doctor will give the result after looking at the whole sample, together with your "
    "examination and scans.",
)
_CONFIRMED = (
    "Your doctor has confirmed cancer",
    _FINDINGS[Category.MALIGNANT][1],
)
_OVERTAKEN = (
    "That is what this sample showed by itself. Your doctor has confirmed cancer from other "
    "findings, and your care team will explain the next steps."
)
_IMPROVED = " Treatment has improved since then, so your outlook may well be better."
_YEARS = (5, 3, 2, 1)


@dataclass(frozen=True, kw_only=True)
class Chance:
    """A chance as "N out of 100", and what to say about it.

    Attributes:
        meaning: What the figure counts; it reads on from `amount`.
        key: What a filled dot and an empty one stand for.
        caution: What must not be missed beside it.
    """

    probability: float
    meaning: str
    key: tuple[str, str]
    caution: str
    remarks: tuple[str, ...]

    @property
    def amount(self) -> str:
        return out_of_100(self.probability).capitalize()

    @property
    def count(self) -> int:
        """How many dots to fill: never none, and never all."""
        return _count(self.probability)


@dataclass(frozen=True, kw_only=True)
class PatientText:
    """All that the patient sees.

    Attributes:
        chance: The computer's estimate, where there is one that may be shown.
        no_chance: Otherwise what to say in its place, if anything.
        disease_free: The chance of staying free of cancer.
    """

    headline: str
    explanation: str
    chance: Chance | None = None
    no_chance: str = ""
    disease_free: Chance | None = None


def refusal(case: Case) -> str | None:
    """Why nothing may be shown to the patient yet; None when it may."""
    if case.fields and not case.reviewed:
        return "Review the outlines before showing a result to the patient."
    return None


def patient_text(case: Case, assessment: Assessment) -> PatientText:
    """The clinician's finding first, then only those figures that the patient can rely on."""
    if why := refusal(case):
        raise XcytError(why)
    headline, explanation = _finding(case)
    if case.category is Category.INSUFFICIENT:
        return PatientText(headline=headline, explanation=explanation)
    diagnosis, prognosis = assessment.diagnosis, assessment.prognosis
    no_chance = _why_no_chance(diagnosis)
    disease_free = (
        _disease_free(prognosis)
        if prognosis and case.findings.confirmed is Confirmation.INVASIVE
        else None
    )
    return PatientText(
        headline=headline,
        explanation=explanation,
        chance=_chance(case, assessment, diagnosis) if diagnosis and not no_chance else None,
        no_chance=no_chance,
        disease_free=disease_free,
    )


def out_of_100(probability: float) -> str:
    """Such as "about 37 out of 100". It never claims certainty."""
    if probability < 0.01:
        return "less than 1 out of 100"
    if probability > 0.99:
        return "more than 99 out of 100"
    return f"about {_count(probability)} out of 100"


def _count(probability: float) -> int:
    return min(max(round(100 * probability), 1), 99)


def _finding(case: Case) -> tuple[str, str]:
    if case.category is None:
        return _CONFIRMED if case.findings.cancer_known else _NO_FINDING
    headline, explanation = _FINDINGS[case.category]
    overtaken = case.findings.cancer_known and case.category is not Category.MALIGNANT
    return headline, _OVERTAKEN if overtaken else explanation


def _why_no_chance(diagnosis: Diagnosis | None) -> str:
    if diagnosis is None:
        return "The computer could not make an estimate from this sample."
    if diagnosis.call is not call_for(diagnosis.probability):
        # The number looks decisive, but the program itself declined to stand by it.
        return "The computer’s measurements did not give a clear answer, so no figure is shown."
    return ""


def _chance(case: Case, assessment: Assessment, diagnosis: Diagnosis) -> Chance:
    classifier = assessment.model.diagnosis
    earlier = len(classifier.benign_scores) + len(classifier.malignant_scores)
    remarks = [
        f"{_range(diagnosis.interval)}Your cells were measured and compared with "
        f"{earlier:,} earlier samples. Your age and scans played no part."
    ]
    if adjusted := diagnosis.adjusted:
        remarks.append(
            f"Before this test your doctor put the chance at {out_of_100(adjusted.prior)}. "
            f"Allowing for that, it is {out_of_100(adjusted.probability)}."
        )
    return Chance(
        probability=diagnosis.probability,
        meaning="is the computer’s estimate of the chance that cells like these are cancer.",
        key=("Cancer", "Not cancer"),
        caution=_caution(case, diagnosis),
        remarks=tuple(remarks),
    )


def _caution(case: Case, diagnosis: Diagnosis) -> str:
    found = Category.MALIGNANT if case.findings.cancer_known else case.category
    cautions = []
    if diagnosis.call is Call.INDETERMINATE:
        cautions.append("That is not a clear answer either way.")
    elif diagnosis.straddles:
        cautions.append("This estimate is very uncertain.")
    if found is not None and not agrees(found, diagnosis.call):
        cautions.append("It differs from your doctor’s finding, which is the one that counts.")
    elif found is not None:
        cautions.append("Your doctor’s finding is the one that counts.")
    return " ".join(cautions)


def _disease_free(prognosis: Prognosis) -> Chance | None:
    """At five years, or the latest earlier time that enough people were followed to."""
    hope = "" if prognosis.origin is Origin.LABORATORY else _IMPROVED
    for years in _YEARS:
        if point := point_at(prognosis.patient, years):
            return Chance(
                probability=point.probability,
                meaning="people with results like yours had no return of their cancer within "
                f"{counted(years, 'year')} of surgery.",
                key=("No return", "Returned"),
                caution=f"These people were treated {treated(prognosis)}.{hope}",
                remarks=(f"{_range(point.interval)}No figure can say what will happen to you.",),
            )
    return None


def _range(interval: tuple[float, float]) -> str:
    low, high = map(_count, interval)
    return "" if low == high else f"It could be anywhere from {low} to {high} out of 100. "
