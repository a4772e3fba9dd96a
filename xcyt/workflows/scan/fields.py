"""Cuts a group out of its slide as a field."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xcyt.case import OutlinedField
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Outline
from xcyt.nuclei.overlap import same_nucleus
from xcyt.workflows.scan.groups import Group
from xcyt.workflows.scan.result import Scan


def group_field(
    slide: Slide, scan: Scan, group: Group, others: Sequence[OutlinedField] = ()
) -> tuple[Field, list[Nucleus]]:
    """The group's frame at full resolution, and the nuclei in it, not yet measured.

    Only the group's own count, and of those none that counts in one of the `others`.
    """
    region = replace(group.region, slide=slide.name, rank=group.rank)
    field = slide.field(region)
    shown = scan.nuclei.inside(region)
    outlines = scan.nuclei.outlines(shown) - (region.x, region.y)
    own = np.isin(shown, group.members)
    whole = ((outlines >= 0) & (outlines <= (region.width, region.height))).all(axis=(1, 2))
    nuclei = [
        replace(each, outline=each.outline - (region.x, region.y), features=None)
        for each in scan.nuclei.as_nuclei(shown[own | whole])
    ]
    taken = same_nucleus([each.outline for each in nuclei], _counted(others, region))[0]
    reasons: dict[int, Exclusion] = dict.fromkeys(
        np.flatnonzero(~own[own | whole]).tolist(), Exclusion.OTHER_GROUP
    ) | dict.fromkeys(taken.tolist(), Exclusion.REPEATED)
    return field, [
        replace(each, excluded=reasons[at]) if at in reasons else each
        for at, each in enumerate(nuclei)
    ]


def _counted(fields: Sequence[OutlinedField], region: SlideRegion) -> list[Outline]:
    """The outlines that count in the fields that overlap a region, in its pixels."""
    return [
        nucleus.outline + np.array([other.x - region.x, other.y - region.y])
        for each in fields
        if (other := each.field.region) and other.overlaps(region)
        for nucleus in each.nuclei
        if nucleus.excluded is None
    ]
