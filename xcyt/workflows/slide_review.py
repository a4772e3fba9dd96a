"""The edits by which a case takes a slide, and fields from it: framed, or accepted as groups."""

from dataclasses import dataclass, replace
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from xcyt.assessment.sampling import sample_of
from xcyt.case import Case, CaseSlide, OutlinedField, Rejection
from xcyt.diagnosis.profile import own_scale
from xcyt.errors import InputError
from xcyt.imaging.decoding import fits_a_field
from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.nuclei.index import Point
from xcyt.workflows.analyze import with_field, with_field_profile, with_scale, without_field
from xcyt.workflows.scan import Group, Scan, group_field

_SEARCH_PX = 256
_RANKS: WeakKeyDictionary[Scan, dict[Rejection, int]] = WeakKeyDictionary()
"""Of the places that were rejected, so that a long review does not slow down."""


@dataclass(frozen=True, kw_only=True)
class Review:
    """What the clinician has made of one scan's groups, each known by its rank.

    Attributes:
        accepted: The id of the field that each has become.
        rejected: How each is stored in the case.
    """

    accepted: dict[int, str]
    rejected: dict[int, list[Rejection]]


def with_slide(case: Case, slide: Slide) -> Case:
    """The case with one more slide. Fields that were cut from it earlier find their places.

    Raises:
        InputError: The case has that slide already, or is a synthetic sample.
    """
    if case.synthetic:
        raise InputError(f"{slide.name}: a synthetic sample cannot have a slide")
    for other in case.slides:
        if other.key == slide.key:
            raise InputError(f"{slide.name} is the same slide as this case's {other.name}.")
    names = (slide.name + f" ({number})" * (number > 1) for number in count(1))
    name = next(each for each in names if each not in {other.name for other in case.slides})

    def placed(outlined: OutlinedField) -> OutlinedField:
        field, region = outlined.field, outlined.field.region
        if outlined.slide or not (region and np.array_equal(slide.read(region), field.pixels)):
            return outlined
        field = replace(field, region=replace(region, slide=name))
        return replace(outlined, field=field, slide=slide.key)

    added = CaseSlide(key=slide.key, name=name, path=str(slide.path.absolute()))
    return replace(case, slides=(*case.slides, added), fields=tuple(map(placed, case.fields)))


def without_slide(case: Case, key: str) -> Case:
    """The case less a slide, and less the fields that came from it."""
    others = tuple(each for each in case.fields if each.slide != key)
    case = case if others == case.fields else case.with_fields(others)
    return replace(case, slides=tuple(each for each in case.slides if each.key != key))


def with_framed(case: Case, slide: Slide, region: SlideRegion) -> Case:
    """The case with a region of one of its slides as its last field, not yet outlined.

    Raises:
        InputError: The region is too large, off the slide, or overlaps one of the case's fields.
    """
    if not (region.width and region.height):
        raise InputError("That lies off the slide.")
    if not fits_a_field(region.width, region.height):
        raise InputError("That is too large for one field. Zoom in, and frame a group of cells.")
    if any(region.overlaps(other) for _, other in placed_fields(case, slide.key)):
        raise InputError("That overlaps a field of the case, so its nuclei would count twice.")
    return _with_last_on(with_field(case, slide.field(region)), slide.key)


def with_group(case: Case, slide: Slide, scan: Scan, group: Group) -> Case:
    """The case with a group of a complete scan as its last field. No nucleus counts twice.

    Raises:
        InputError: The scan is unfinished, or the slide is damaged or contradicts the profile.
    """
    if not scan.complete:
        raise InputError("Groups can be accepted once the scan has finished and ranked them all")
    return with_field(case, *group_field(slide, scan, group, case.fields))


def with_accepted(case: Case, slide: Slide, scan: Scan, group: Group) -> Case:
    """The case with a group as a field; itself if that is so already.

    Raises:
        InputError: The scan is unfinished, or the slide is damaged or contradicts the profile.
    """
    if group.rank in review_of(case, slide.key, scan).accepted:
        return case
    undecided = with_undecided(case, slide.key, scan, group)
    return _with_last_on(with_group(undecided, slide, scan, group), slide.key)


def with_rejected(case: Case, key: str, scan: Scan, group: Group) -> Case:
    """The case with a group turned down, and without any field that it had become."""
    if group.rank in review_of(case, key, scan).rejected:
        return case
    case = with_undecided(case, key, scan, group)
    x, y = map(round, scan.nuclei.centres[group.members[0]].tolist())
    return _with_places(
        case, key, (*case.slide(key).rejected, Rejection(rank=group.rank, x=x, y=y))
    )


def with_undecided(case: Case, key: str, scan: Scan, group: Group) -> Case:
    """The case as if a group had been neither accepted nor rejected."""
    case = _ranked_as(case, key, scan)
    review = review_of(case, key, scan)
    if field_id := review.accepted.get(group.rank):
        case = without_field(case, field_id)
    if places := review.rejected.get(group.rank):
        case = _with_places(
            case, key, tuple(p for p in case.slide(key).rejected if p not in places)
        )
    return case


def review_of(case: Case, key: str, scan: Scan) -> Review:
    """Decisions are stored by place, so they outlast a new scan that ranks the groups otherwise."""
    accepted: dict[int, str] = {}
    rejected: dict[int, list[Rejection]] = {}
    for outlined, region in placed_fields(case, key):
        if rank := region.rank:
            if rank > len(scan.groups) or scan.groups[rank - 1].region.box != region.box:
                rank = _rank_of_most(scan, outlined, region)
            accepted[rank] = outlined.id
    ranks = _RANKS.setdefault(scan, {})
    for place in case.slide(key).rejected:
        if place not in ranks:
            ranks[place] = rank_at(scan, (place.x, place.y))
        rejected.setdefault(ranks[place], []).append(place)
    return Review(
        accepted={rank: each for rank, each in accepted.items() if rank},
        rejected={rank: each for rank, each in rejected.items() if rank and rank not in accepted},
    )


def is_sampled(case: Case, key: str) -> bool:
    """Whether enough of a slide's first groups have been accepted for a profile to judge it."""
    groups = [each for each, region in placed_fields(case, key) if region.rank]
    return bool(groups) and sample_of(case, groups).unfinished is None


def placed_fields(case: Case, key: str) -> list[tuple[OutlinedField, SlideRegion]]:
    """The fields that lie on one slide, each with its place."""
    return [(each, at) for each in case.fields if each.slide == key and (at := each.field.region)]


def nucleus_at(scan: Scan, point: Point) -> int | None:
    """The index of the scan's nucleus under a point of the slide, taking each as a disc."""
    x, y = (round(each) - _SEARCH_PX // 2 for each in point)
    near = scan.nuclei.inside(replace(scan.whole, x=x, y=y, width=_SEARCH_PX, height=_SEARCH_PX))
    radii = np.hypot(*(scan.nuclei.centres[near] - point).T) / (scan.nuclei.diameters[near] / 2)
    return int(near[radii.argmin()]) if (radii <= 1).any() else None


def rank_at(scan: Scan, point: Point) -> int:
    """The rank of the group that has a nucleus under a point; 0 if none has."""
    index = nucleus_at(scan, point)
    return 0 if index is None else int(scan.groups.ranks[index])


def scale_of(case: Case, slide: Slide) -> float | None:
    """Microns a pixel: as its last field has them, or else its file or the case's profile."""
    given = [outlined.field.um_per_px for outlined, _ in placed_fields(case, slide.key)]
    scales = (*given[-1:], slide.um_per_px, case.profile.um_per_px if case.profile else None)
    return next(filter(None, scales), None)


def _ranked_as(case: Case, key: str, scan: Scan) -> Case:
    """The case with each decision on a slide under this scan's rank, since a sample goes by ranks.

    A field that is none of its groups goes after them all, and such a rejection is forgotten.
    """
    review, groups = review_of(case, key, scan), len(scan.groups)
    ranks = {field_id: rank for rank, field_id in review.accepted.items()}
    for outlined, region in placed_fields(case, key):
        now = replace(region, rank=ranks.get(outlined.id, groups + 1), out_of=groups)
        if region.rank and now != region:
            case = case.with_outlined(replace(outlined, field=replace(outlined.field, region=now)))
    places = tuple(replace(each[0], rank=rank) for rank, each in review.rejected.items())
    return case if places == case.slide(key).rejected else _with_places(case, key, places)


def _rank_of_most(scan: Scan, outlined: OutlinedField, region: SlideRegion) -> int:
    centres = (each.outline.mean(axis=0) for each in outlined.nuclei if each.counts)
    ranks = [rank for x, y in centres if (rank := rank_at(scan, (region.x + x, region.y + y)))]
    return max(ranks, key=ranks.count, default=0)


def _with_places(case: Case, key: str, rejected: tuple[Rejection, ...]) -> Case:
    slides = (replace(s, rejected=rejected) if s.key == key else s for s in case.slides)
    return replace(case, slides=tuple(slides))


def _with_last_on(case: Case, key: str) -> Case:
    """A slide has one stain and one scale, so a new field takes what its last one was given."""
    earlier, added = placed_fields(case, key), replace(case.fields[-1], slide=key)
    case = case.with_outlined(added)
    for last, _ in earlier[-1:]:
        if last.profile:
            case = with_field_profile(case, added.id, last.profile)
        if (scale := own_scale(last.field))[0] and scale != own_scale(added.field):
            case = with_scale(case, added.id, scale[0], source=scale[1])
    return case
