"""The one way in which a scanned slide is sampled, whether it is a case or a reference.

The worst groups of a slide look worse than fields that a person picks, by an amount that depends
on how many are taken. So fields from a scan are judged apart from all others, only by
references from scans, and both on the same sample: the first groups that were not rejected.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from xcyt.case import Case, CaseSlide, OutlinedField
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.imaging.suitability import unsuitable
from xcyt.statistics.from_nuclei import counted_features

SAMPLE_GROUPS = 6
SAMPLE_NUCLEI = 30
"""Where the first groups are small, the sample goes on until so many nuclei count."""
MOST_SAMPLE_GROUPS = 20


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The fields whose nuclei are pooled, and the reason that they are not yet a whole sample."""

    fields: list[OutlinedField]
    unfinished: Reason | None = None


def is_scanned(outlined: OutlinedField) -> bool:
    """Whether a scan's ranking chose the field."""
    return bool(outlined.field.region and outlined.field.region.rank)


def sample_length(counted: Iterable[int]) -> int | None:
    """How many groups make a sample, given the nuclei that count in each; None if more do."""
    for groups, nuclei in enumerate(accumulate(counted), start=1):
        if groups >= MOST_SAMPLE_GROUPS or (groups >= SAMPLE_GROUPS and nuclei >= SAMPLE_NUCLEI):
            return groups
    return None


def sample_of(case: Case, fields: Sequence[OutlinedField]) -> Sample:
    """Of some of a case's fields: all that a person picked, and the sample of each slide."""
    taken = {each for each in fields if not is_scanned(each)}
    unfinished = None
    for accepted in by_slide(fields):
        regions = [each.field.region for each in accepted if each.field.region]
        length = sample_length(sum(n.counts for n in each.nuclei) for each in accepted)
        taken.update(accepted[:length])
        last = regions[:length][-1]
        # An unfinished sample will do only if the slide has no more groups.
        to_review = (last.rank if length else last.out_of) or 0
        if len(regions[:length]) + rejected_up_to(case, accepted[0].slide, to_review) < to_review:
            cause = Cause.GROUPS_SKIPPED if length else Cause.FEW_GROUPS
            unfinished = unfinished or Reason(
                cause, {"slide": last.slide, "groups": SAMPLE_GROUPS, "nuclei": SAMPLE_NUCLEI}
            )
    return Sample(fields=[each for each in fields if each in taken], unfinished=unfinished)


def unsampled_slides(case: Case) -> list[CaseSlide]:
    """The slides that have given no field, in a case that has fields."""
    sampled = {each.slide for each in case.fields}
    return [slide for slide in case.slides if sampled and slide.key not in sampled]


def picked_among(case: Case, fields: Sequence[OutlinedField]) -> float:
    """How many nuclei those that count stand for: a slide's first groups are the worst of all."""
    total = 0.0
    for picture in as_pictures(fields):
        last, taken, out_of = picture[-1], 1, 1
        if (region := last.field.region) and region.rank and region.out_of:
            taken, out_of = (
                rank - rejected_up_to(case, last.slide, rank)
                for rank in (region.rank, region.out_of)
            )
        total += len(counted_features(picture)) * out_of / max(taken, 1)
    return total


def rejected_up_to(case: Case, slide_key: str, rank: int) -> int:
    """How many of a slide's groups, from the first to this one, were rejected."""
    slides = (slide for slide in case.slides if slide.key == slide_key)
    return sum(each.rank <= rank for slide in slides for each in slide.rejected)


def by_slide(fields: Iterable[OutlinedField]) -> list[list[OutlinedField]]:
    """The fields that a scan chose, slide by slide, most atypical first."""
    slides: defaultdict[object, list[tuple[int, OutlinedField]]] = defaultdict(list)
    for each in fields:
        if (region := each.field.region) and region.rank:
            slides[each.slide or region.slide].append((region.rank, each))
    return [
        [each for _, each in sorted(ranked, key=lambda pair: pair[0])] for ranked in slides.values()
    ]


def as_pictures(fields: Sequence[OutlinedField]) -> list[list[OutlinedField]]:
    """Each picked field alone, and each slide's groups together: one is too small to go by."""
    return [[each] for each in fields if not is_scanned(each)] + by_slide(fields)


def not_a_smear(fields: Sequence[OutlinedField]) -> str | None:
    """Why the first unsuitable picture is so. One dense group may look dark, but not them all."""
    for picture in as_pictures(fields):
        if all(unsuitable(each.field) for each in picture):
            return unsuitable(picture[0].field)
    return None
