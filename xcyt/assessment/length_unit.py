"""The unit in which a case's statistics of size are shown."""

from xcyt.assessment.result import Assessment
from xcyt.case import Case

_SAME_SCALE = 0.99


def length_unit(case: Case, assessment: Assessment) -> tuple[float, str]:
    """The size and name of the statistics' unit: in µm, or else in the pictures' own pixels."""
    counted = {
        each.field_id
        for each in assessment.fields
        if each.nuclei and assessment.leading in (None, each.profile)
    }
    fields = [each.field for each in case.fields if each.id in counted]
    pixels = [1 / ((assessment.cohort_units and each.cohort_px_per_px) or 1) for each in fields]
    microns = [px * (each.um_per_px or 0) for px, each in zip(pixels, fields, strict=True)]
    for sizes, name in ((microns, "µm"), (pixels, "px")):
        if sizes and min(sizes) > _SAME_SCALE * max(sizes):
            return sum(sizes) / len(sizes), name
    return 1, "px"
