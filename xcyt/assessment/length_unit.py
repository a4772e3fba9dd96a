"""The unit in which a case's statistics of size are shown."""

from xcyt.assessment.result import Assessment
from xcyt.case import Case

_SAME_SCALE = 0.99


def length_unit(case: Case, assessment: Assessment) -> tuple[float, str]:
    """The size and name of the statistics' unit: in µm if their fields agree on it, else 1 px."""
    counted = {
        each.field_id
        for each in assessment.fields
        if each.nuclei and assessment.leading in (None, each.profile)
    }
    sizes = [
        (field.um_per_px or 0) / ((assessment.cohort_units and field.cohort_px_per_px) or 1)
        for field in (each.field for each in case.fields if each.id in counted)
    ]
    known = sizes and min(sizes) > _SAME_SCALE * max(sizes)
    return (sum(sizes) / len(sizes), "µm") if known else (1, "px")
