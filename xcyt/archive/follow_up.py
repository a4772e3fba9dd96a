"""What was learnt of a case afterwards. It is no part of the report, so signing leaves it open."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from xcyt.assessment import Assessment, assess
from xcyt.case import Case, Category, Confirmation, Findings, Specimen
from xcyt.errors import InputError

DAYS_A_MONTH = 365.25 / 12
AT_SURGERY = ("tumour_size_cm", "positive_nodes", "grade", "er", "pr")
_UNSTAGED = Findings()


class Confirmed(StrEnum):
    """The diagnosis that histology or clinical follow-up confirmed."""

    BENIGN = "benign"
    MALIGNANT = "malignant"


class Histology(StrEnum):
    """What a core biopsy or an excision showed."""

    BENIGN = "benign"
    UNCERTAIN = "uncertain"
    """A lesion of uncertain malignant potential."""
    IN_SITU = "in situ"
    INVASIVE = "invasive"

    @property
    def confirms(self) -> Confirmed | None:
        if self is Histology.UNCERTAIN:
            return None
        return Confirmed.BENIGN if self is Histology.BENIGN else Confirmed.MALIGNANT


_CONTRADICTED_BY = {
    Category.BENIGN: Confirmed.MALIGNANT,
    Category.SUSPICIOUS: Confirmed.BENIGN,
    Category.MALIGNANT: Confirmed.BENIGN,
}


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """The confirmed diagnosis and, for a cancer, its course.

    Attributes:
        diagnosis: If it is left out, it is what the histology confirms.
        histology_type: Such as fibroadenoma, or lobular carcinoma.
        note: How it was confirmed, such as by two years of imaging.
        disease_free_on: The last day on which the patient was known to be free of disease.
        reference: Whether the case may join its profile's references.
        staging: Of an invasive cancer, the findings `AT_SURGERY`. Its `confirmed` is `INVASIVE`
            where no distant spread was found, and `NOTHING` while that is not known.
    """

    diagnosis: Confirmed | None = None
    note: str = ""
    recurred_on: date | None = None
    disease_free_on: date | None = None
    reference: bool = True
    histology: Histology | None = None
    histology_type: str = ""
    histology_on: date | None = None
    staging: Findings = _UNSTAGED

    def __post_init__(self) -> None:
        if self.histology and self.diagnosis is None:
            object.__setattr__(self, "diagnosis", self.histology.confirms)

    @property
    def staged(self) -> bool:
        return self.staging != _UNSTAGED

    @property
    def summary(self) -> str:
        """For the history, which erasure cannot clean of typed words: the diagnosis and staging."""
        found, signs = self.staging, {True: "positive", False: "negative", None: None}
        spread = {Confirmation.INVASIVE: "none found", Confirmation.SPREAD: "found"}
        stated = {
            "size": found.tumour_size_cm and f"{found.tumour_size_cm:g} cm",
            "positive nodes": found.positive_nodes,
            "grade": found.grade,
            "ER": signs[found.er],
            "PR": signs[found.pr],
            "distant spread": spread.get(found.confirmed),
        }
        parts = (f"{name} {value}" for name, value in stated.items() if value is not None)
        return ", ".join([self.diagnosis or "unconfirmed", *parts])

    def case_now(self, case: Case) -> Case:
        """The case with what staging has found since, in place of what its report had."""
        if not self.staged or case.details.specimen is not Specimen.BREAST:
            return case
        stated = {name: getattr(self.staging, name) for name in AT_SURGERY}
        found = {name: value for name, value in stated.items() if value is not None}
        said = case.findings.confirmed, self.staging.confirmed
        worst_first = (Confirmation.SPREAD, Confirmation.INVASIVE)
        confirmed = next((each for each in worst_first if each in said), Confirmation.CANCER)
        return replace(case, findings=replace(case.findings, confirmed=confirmed, **found))

    def assessment_now(self, case: Case, reported: Assessment) -> Assessment:
        """The reported assessment, with the prognosis of `case_now`. No other figure moves."""
        if (now := self.case_now(case)) is case:
            return reported
        later = assess(now, reported.model)
        return replace(reported, prognosis=later.prognosis, no_prognosis=later.no_prognosis)

    def contradicts(self, category: Category | None) -> bool:
        """Whether a benign report proved malignant, or a suspicious or malignant one benign.

        An insufficient or atypical report made no claim, and uncertain histology settles none.
        """
        return category in _CONTRADICTED_BY and self.diagnosis is _CONTRADICTED_BY[category]

    def rules_out_curve(self, case: Case) -> bool:
        """Whether it found no invasive cancer, where the case's curve took one for granted."""
        found = self.diagnosis is Confirmed.BENIGN or self.histology is Histology.IN_SITU
        breast = case.details.specimen is Specimen.BREAST
        return found and breast and case.findings.confirmed is not Confirmation.INVASIVE

    def outcome(self, taken_on: date | None) -> tuple[float, bool] | None:
        """Months from the aspirate to recurrence or to last being well, and whether it recurred."""
        end = self.recurred_on or self.disease_free_on
        if end is None or taken_on is None or end < taken_on:
            return None
        return (end - taken_on).days / DAYS_A_MONTH, self.recurred_on is not None

    def check(self, taken_on: date | None) -> None:
        """Refuse what cannot be so."""
        dates = [day for day in (self.histology_on, self.recurred_on, self.disease_free_on) if day]
        if self.histology and self.diagnosis is not self.histology.confirms:
            raise InputError(
                f"{self.histology.capitalize()} histology cannot confirm {self.diagnosis}"
            )
        if (self.histology_on or self.histology_type) and not self.histology:
            raise InputError("Say what the histology showed, or leave out its type and date")
        if self.staged and self.histology is not Histology.INVASIVE:
            raise InputError("The findings at surgery go only with invasive histology")
        if self.recurred_on and self.diagnosis is not Confirmed.MALIGNANT:
            raise InputError("A recurrence needs a confirmed diagnosis of malignant")
        if dates and max(dates) > date.today():
            raise InputError(f"{max(dates)} is in the future")
        if dates and taken_on and min(dates) < taken_on:
            raise InputError(f"{min(dates)} is before the aspirate was taken, on {taken_on}")
        if self.recurred_on and self.disease_free_on and self.disease_free_on >= self.recurred_on:
            raise InputError("The last disease-free date must be before the recurrence")
