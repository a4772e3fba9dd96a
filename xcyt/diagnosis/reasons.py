"""Why a case has no definite call, or needs a caution. `reason_wording` has the words."""

from dataclasses import dataclass, field
from enum import StrEnum


class Cause(StrEnum):
    # The pictures and outlines.
    NO_PICTURE = "no_picture"
    LYMPH_NODE = "lymph_node"
    NOT_A_SMEAR = "not_a_smear"
    TOO_FEW_NUCLEI = "too_few_nuclei"
    MISPLACED_OUTLINES = "misplaced_outlines"
    INFLAMMATORY = "inflammatory"
    BLIND_READ = "blind_read"
    FEW_GROUPS = "few_groups"
    GROUPS_SKIPPED = "groups_skipped"
    UNSAMPLED_SLIDE = "unsampled_slide"
    # What there is to judge them by.
    NO_SCALE = "no_scale"
    NO_PROFILE = "no_profile"
    NO_UNITS = "no_units"
    OTHER_UNITS = "other_units"
    OTHER_PROFILE = "other_profile"
    FEW_REFERENCES = "few_references"
    STALE_REFERENCES = "stale_references"
    CLASSES_REVERSED = "classes_reversed"
    CLASSES_OF_TWO_SCALES = "classes_of_two_scales"
    CLASSES_OVERLAP = "classes_overlap"
    NO_CANCERS_MEASURED = "no_cancers_measured"
    # Whether the case is like the known ones.
    OTHER_CAMERA = "other_camera"
    OTHER_PREPARATION = "other_preparation"
    CHOSEN_OTHERWISE = "chosen_otherwise"
    SAMPLED_OTHERWISE = "sampled_otherwise"
    UNLIKE_PICTURE = "unlike_picture"
    UNLIKE_REFERENCES = "unlike_references"
    UNLIKE_COHORT = "unlike_cohort"
    IMPOSSIBLE = "impossible"
    # Indeterminate calls.
    OVERLAP = "overlap"
    WIDE_INTERVAL = "wide_interval"
    MALIGNANT_FIELD = "malignant_field"
    # Cautions, which stand beside any result. So do INFLAMMATORY and UNSAMPLED_SLIDE, where they
    # withhold nothing.
    DOUBTFUL_SCALE = "doubtful_scale"
    OVERRULED_SCALE = "overruled_scale"
    GROUPS_NOT_POOLED = "groups_not_pooled"
    OTHER_FIELDS_CALLED = "other_fields_called"
    OTHER_FIELDS_WITHHELD = "other_fields_withheld"


@dataclass(frozen=True)
class Reason:
    """A cause, with the names and numbers that its wording needs.

    Attributes:
        because: The reason behind this one, which is told after it.
    """

    cause: Cause
    facts: dict[str, str | int | float] = field(default_factory=dict)
    because: "Reason | None" = None
