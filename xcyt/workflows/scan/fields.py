"""Cuts groups out of their slide as fields."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from xcyt.case import CaseSlide, OutlinedField
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Outline
from xcyt.nuclei.overlap import same_nucleus
from xcyt.workflows.scan.groups import Group
from xcyt.workflows.scan.result import Scan


@dataclass(frozen=True, kw_only=True, eq=False)
class SampledField:
    """A `group_field` that no person has reviewed, and the slide that it is from."""

    field: Field
    nuclei: list[Nucleus]
    slide: CaseSlide


def sample_fields(slide: Slide, scan: Scan) -> list[SampledField]:
    """The fields that a clinician would have on accepting the groups in their order.

    Raises:
        InputError: The slide has no group, or is damaged.
    """
    from xcyt.assessment.sampling import sample_length

    _require_undamaged(slide, scan)
    if not scan.groups:
        raise InputError(f"{slide.path}: it has no epithelial nucleus that can be measured")
    linked = CaseSlide(key=slide.key, name=slide.name, path=str(slide.path.absolute()))
    groups = scan.groups[: sample_length(group.counted for group in scan.groups)]
    cut = (group_field(slide, scan, group) for group in groups)
    return [SampledField(field=field, nuclei=nuclei, slide=linked) for field, nuclei in cut]


def group_field(
    slide: Slide, scan: Scan, group: Group, others: Sequence[OutlinedField] = ()
) -> tuple[Field, list[Nucleus]]:
    """The group's frame at full resolution, and the nuclei in it, not yet measured.

    Only the group's own count, and of those none that counts in one of the `others`.

    Raises:
        InputError: The slide is damaged.
    """
    _require_undamaged(slide, scan)
    region = replace(group.region, slide=slide.name, rank=group.rank, out_of=len(scan.groups))
    field = slide.field(region)
    shown = scan.nuclei.inside(region)
    shown = shown[~scan.nuclei.doubtful[shown]]
    outlines = scan.nuclei.outlines(shown) - (region.x, region.y)
    own = np.isin(shown, group.members)
    whole = ((outlines >= 0) & (outlines <= (region.width, region.height))).all(axis=(1, 2))
    nuclei = [
        replace(each, outline=each.outline - (region.x, region.y), features=None)
        for each in scan.nuclei.as_nuclei(shown[own | whole])
    ]
    taken = same_nucleus([each.outline for each in nuclei], _counted(others, region))[0]
    reasons = {at: Exclusion.REPEATED for at in taken.tolist() if not nuclei[at].excluded}
    reasons |= dict.fromkeys(np.flatnonzero(~own[own | whole]).tolist(), Exclusion.OTHER_GROUP)
    return field, [
        replace(each, excluded=reasons[at]) if at in reasons else each
        for at, each in enumerate(nuclei)
    ]


def _require_undamaged(slide: Slide, scan: Scan) -> None:
    """A cancer may have lain in what could not be read, so the first groups are then no sample."""
    if scan.unread:
        raise InputError(f"{slide.path}: {scan.cautions[0].removesuffix('.')}")


def _counted(fields: Sequence[OutlinedField], region: SlideRegion) -> list[Outline]:
    """The outlines that count in the fields that overlap a region, in its pixels."""
    return [
        nucleus.outline + np.array([other.x - region.x, other.y - region.y])
        for each in fields
        if (other := each.field.region) and other.overlaps(region)
        for nucleus in each.nuclei
        if nucleus.excluded is None
    ]
