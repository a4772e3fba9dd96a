"""A case without its pixels, nuclei and profile: the part that is written as JSON."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from xcyt.arrays import Pixels
from xcyt.case import Case, CaseSlide, Category, Details, Findings, Narrative, OutlinedField
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import Field, SlideRegion
from xcyt.nuclei.nucleus import Nucleus, Outline

T = TypeVar("T")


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
    overruled_um_per_px: float | None = None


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
        _copied(
            FieldContent,
            outlined.field,
            id=outlined.id,
            image=image,
            nuclei=len(outlined.nuclei),
            deleted=len(outlined.deleted),
            name=_text(outlined.field.name),
            region=(region := outlined.field.region) and replace(region, slide=_text(region.slide)),
            slide=outlined.slide,
            profile=keep(outlined.profile) if outlined.profile else None,
        )
        for outlined, image in zip(case.fields, images, strict=True)
    )
    slides = tuple(replace(s, name=_text(s.name), path=_text(s.path)) for s in case.slides)
    return _copied(Content, case, fields=fields, slides=slides)


def _copied(kind: type[T], source: object, **given: object) -> T:
    """A dataclass with the attributes that are not `given` taken from `source`, by name."""
    return kind(**{n: getattr(source, n) for n in kind.__annotations__ if n not in given}, **given)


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
            field=_copied(Field, field, pixels=pixels(field.image)),
        )
        for field in content.fields
    )
    return _copied(Case, content, id=case_id, fields=fields, profile=profile)
