"""A case without its pixels, nuclei and profile: the part that is written as JSON."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from xcyt.arrays import Pixels
from xcyt.case import Case, CaseSlide, Category, Details, Findings, Narrative, OutlinedField
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import Field, SlideRegion
from xcyt.nuclei.nucleus import Nucleus, Outline


@dataclass(frozen=True, kw_only=True)
class FieldContent:
    """A field, with the keys under which its `image` and `profile` are kept, and its counts."""

    id: str
    image: str
    nuclei: int
    deleted: int
    name: str
    um_per_px: float | None
    scale_source: str
    cohort_px_per_px: float | None
    synthetic: bool
    region: SlideRegion | None
    profile: str | None = None
    slide: str = ""


@dataclass(frozen=True, kw_only=True)
class Content:
    fields: tuple[FieldContent, ...]
    details: Details
    findings: Findings
    reviewed: bool
    category: Category | None
    narrative: Narrative = dataclasses.field(default_factory=Narrative)
    slides: tuple[CaseSlide, ...] = ()


def outlines_of(case: Case) -> list[Nucleus | Outline]:
    """Field by field, the nuclei and then the outlines that were deleted."""
    outlines: list[Nucleus | Outline] = []
    for outlined in case.fields:
        outlines += outlined.nuclei + outlined.deleted
    return outlines


def content_of(case: Case, images: Sequence[str], keep: Callable[[Profile], str]) -> Content:
    """The record of a case. `keep` stores a field's own profile, and returns its key."""
    fields = tuple(
        FieldContent(
            id=outlined.id,
            image=image,
            nuclei=len(outlined.nuclei),
            deleted=len(outlined.deleted),
            name=_text(outlined.field.name),
            um_per_px=outlined.field.um_per_px,
            scale_source=outlined.field.scale_source,
            cohort_px_per_px=outlined.field.cohort_px_per_px,
            synthetic=outlined.field.synthetic,
            region=(region := outlined.field.region) and replace(region, slide=_text(region.slide)),
            slide=outlined.slide,
            profile=keep(outlined.profile) if outlined.profile else None,
        )
        for outlined, image in zip(case.fields, images, strict=True)
    )
    return Content(
        fields=fields,
        details=case.details,
        narrative=case.narrative,
        findings=case.findings,
        reviewed=case.reviewed,
        category=case.category,
        slides=tuple(replace(s, name=_text(s.name), path=_text(s.path)) for s in case.slides),
    )


def _text(file_name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return file_name.encode(errors="replace").decode()


def case_from(
    content: Content,
    *,
    case_id: str,
    nuclei: Sequence[Nucleus],
    profile: Profile | None,
    pixels: Callable[[str], Pixels],
    profiles: Callable[[str], Profile],
) -> Case:
    """Put a case together again. `nuclei` are in the order of `outlines_of`."""
    remaining = iter(nuclei)
    fields = tuple(
        OutlinedField(
            id=field.id,
            nuclei=tuple(islice(remaining, field.nuclei)),
            deleted=tuple(each.outline for each in islice(remaining, field.deleted)),
            profile=profiles(field.profile) if field.profile else None,
            slide=field.slide,
            field=Field(
                pixels=pixels(field.image),
                name=field.name,
                um_per_px=field.um_per_px,
                scale_source=field.scale_source,
                cohort_px_per_px=field.cohort_px_per_px,
                synthetic=field.synthetic,
                region=field.region,
            ),
        )
        for field in content.fields
    )
    return Case(
        id=case_id,
        fields=fields,
        slides=content.slides,
        profile=profile,
        details=content.details,
        narrative=content.narrative,
        findings=content.findings,
        reviewed=content.reviewed,
        category=content.category,
    )
