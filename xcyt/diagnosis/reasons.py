"""Why a case has no definite call, as typed values. `xcyt.assessment.wording` has their words."""

from dataclasses import dataclass, field
from enum import StrEnum


class Cause(StrEnum):
    # The pictures and outlines.
    NO_PICTURE = "no_picture"
    NOT_A_SMEAR = "not_a_smear"
    TOO_FEW_NUCLEI = "too_few_nuclei"
    MISPLACED_OUTLINES = "misplaced_outlines"
    # What there is to judge them by.
    NO_SCALE = "no_scale"
    MICRONS_ONLY = "microns_only"
    FEW_REFERENCES = "few_references"
    DOUBTFUL_REFERENCES = "doubtful_references"
    # The statistics.
    IMPOSSIBLE = "impossible"
    UNLIKE_KNOWN_CASES = "unlike_known_cases"
    SUSPECT_PART = "suspect_part"
    OVERLAP = "overlap"


@dataclass(frozen=True)
class Reason:
    """A cause, with the names and numbers that its wording needs."""

    cause: Cause
    facts: dict[str, str | int | float] = field(default_factory=dict)
