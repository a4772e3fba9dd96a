"""What was learnt of a case afterwards. It is no part of the report, so signing leaves it open."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from xcyt.errors import InputError

DAYS_A_MONTH = 365.25 / 12


class Confirmed(StrEnum):
    """The diagnosis that histology or clinical follow-up confirmed."""

    BENIGN = "benign"
    MALIGNANT = "malignant"


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """The confirmed diagnosis and, for a cancer, its course.

    Attributes:
        note: How it was confirmed, such as the histology.
        disease_free_on: The last day on which the patient was known to be free of disease.
        reference: Whether the case may join its profile's references.
    """

    diagnosis: Confirmed | None = None
    note: str = ""
    recurred_on: date | None = None
    disease_free_on: date | None = None
    reference: bool = True

    def outcome(self, taken_on: date | None) -> tuple[float, bool] | None:
        """Months from the aspirate to recurrence or to last being well, and whether it recurred."""
        end = self.recurred_on or self.disease_free_on
        if end is None or taken_on is None or end < taken_on:
            return None
        return (end - taken_on).days / DAYS_A_MONTH, self.recurred_on is not None

    def check(self, taken_on: date | None) -> None:
        """Refuse dates that cannot be so."""
        dates = [day for day in (self.recurred_on, self.disease_free_on) if day]
        if self.recurred_on and self.diagnosis is not Confirmed.MALIGNANT:
            raise InputError("A recurrence needs a confirmed diagnosis of malignant")
        if dates and max(dates) > date.today():
            raise InputError(f"{max(dates)} is in the future")
        if dates and taken_on and min(dates) < taken_on:
            raise InputError(f"{min(dates)} is before the aspirate was taken, on {taken_on}")
        if self.recurred_on and self.disease_free_on and self.disease_free_on >= self.recurred_on:
            raise InputError("The last disease-free date must be before the recurrence")
