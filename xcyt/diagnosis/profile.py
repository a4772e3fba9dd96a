"""A profile: one microscope, objective and preparation, and how its pictures meet the cohort's."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import blake2b

from xcyt.errors import InputError
from xcyt.imaging.field import Field

NOMINAL_UM_PER_PX = 0.31
"""The cohort camera's pixel, as well as published nuclear areas place it."""
COHORT_UM_PER_PX_RANGE = (0.23, 0.43)
"""Where those areas allow it to lie; its true size was never published."""
UM_PER_PX_LIMITS = (0.02, 2.0)
"""Beyond these no light microscope gives a picture in which nuclei can be measured."""

TYPED = "typed"
_FROM_PROFILE = "the profile"
_SCALE_TOLERANCE = 0.05
_NOMINAL_TOLERANCE = 0.10
_RANGE_SLACK = 1.2
"""For the error in a scale that was estimated from a few references."""


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A confirmed case that a profile rests on. It holds nothing that names a patient or a file.

    Attributes:
        case_id: The archive's random key for the case.
        fingerprints: Of its pictures, so that they are known when opened again as another case.
        statistics: The 30, measured at the profile's scale and not yet linked.
    """

    case_id: str
    fingerprints: tuple[str, ...]
    nuclei: int
    statistics: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What is known of one microscope, objective and preparation. Any change is a new version.

    Attributes:
        um_per_px: The side of its pixel; None where that is unknown.
        cohort_px_per_px: How many of the cohort camera's pixels one of its own spans: nominal
            from the microns, until references say better. None with neither.
        image_size: The width and height that its camera always gives, if it does.
        bit_depth: How many bits its camera fills in a 16-bit file, where the files do not say.
        references: Consecutive confirmed-benign cases, from which the link is estimated.
        cancers: Confirmed cancers, which check the link and never shape it.
        built_in: Whether its pictures are in the cohort's units as they stand.
    """

    name: str
    version: int = 1
    um_per_px: float | None = None
    cohort_px_per_px: float | None = None
    image_size: tuple[int, int] | None = None
    bit_depth: int | None = None
    references: tuple[Reference, ...] = ()
    cancers: tuple[Reference, ...] = ()
    built_in: bool = False

    @property
    def title(self) -> str:
        return self.name if self.built_in else f"{self.name}, version {self.version}"

    @property
    def case_ids(self) -> tuple[str, ...]:
        """The cases that it rests on, references first."""
        return tuple(reference.case_id for reference in self.references + self.cancers)

    def without(self, case_ids: Collection[str]) -> "Profile":
        """The next version, which does not rest on these cases; itself if it never did."""
        if not any(case_id in case_ids for case_id in self.case_ids):
            return self
        return replace(
            self,
            version=self.version + 1,
            references=tuple(each for each in self.references if each.case_id not in case_ids),
            cancers=tuple(each for each in self.cancers if each.case_id not in case_ids),
        )


WISCONSIN = Profile(name="wisconsin", cohort_px_per_px=1.0, built_in=True)
"""Pixels of the cohort's own camera. It is never assumed."""
SYNTHETIC = Profile(
    name="synthetic", um_per_px=NOMINAL_UM_PER_PX, cohort_px_per_px=1.0, built_in=True
)
"""The samples' own: they are rendered at the cohort's scale."""


def calibrated(field: Field, profile: Profile | None, *, um_per_px: float | None = None) -> Field:
    """The field with its scale relative to the cohort's pixel; itself if that is already so.

    `um_per_px` replaces the field's own. A synthetic field always takes the samples' profile.

    Raises:
        InputError: The field's scale or size contradicts the profile.
    """
    scale, source = (um_per_px, TYPED) if um_per_px is not None else own_scale(field)
    if um_per_px is not None:
        check_um_per_px(um_per_px)
    if field.synthetic:
        profile = SYNTHETIC
    if profile is None:
        relative = nominal_scale(scale)
    else:
        if cause := contradiction(replace(field, um_per_px=scale, scale_source=source), profile):
            raise InputError(f"{field.name or 'The picture'}: {cause}")
        relative = profile.cohort_px_per_px or nominal_scale(scale)
        if scale is None and profile.um_per_px is not None:
            scale, source = profile.um_per_px, _FROM_PROFILE
    if (scale, source, relative) == (field.um_per_px, field.scale_source, field.cohort_px_per_px):
        return field
    return replace(field, um_per_px=scale, scale_source=source, cohort_px_per_px=relative)


def contradiction(field: Field, profile: Profile) -> str | None:
    """Why the field cannot have come from the profile's microscope, if it plainly cannot."""
    if profile == SYNTHETIC and not field.synthetic:
        return "the profile synthetic is only for the rendered samples"
    scale, _ = own_scale(field)
    expected, tolerance = (
        (NOMINAL_UM_PER_PX, _NOMINAL_TOLERANCE)
        if profile == WISCONSIN
        else (profile.um_per_px, _SCALE_TOLERANCE)
    )
    if scale is not None and expected is not None:
        if abs(math.log(scale / expected)) <= tolerance:
            return None
        return (
            f"its scale is {scale:.3g} µm a pixel, but the profile {profile.name} is for about "
            f"{expected:.3g}; choose the profile of this objective, or correct the scale"
        )
    if scale and profile.references and off_scale(scale, profile.cohort_px_per_px or 1):
        return (
            f"its scale of {scale:.3g} µm a pixel cannot be that of the references of the profile "
            f"{profile.name}; choose the profile of this objective, or correct the scale"
        )
    size = profile.image_size
    if (
        size is not None
        and field.region is None
        and sorted(size) != sorted((field.width, field.height))
    ):
        return (
            f"it is {field.width}×{field.height} pixels, but the profile {profile.name} is for "
            f"{size[0]}×{size[1]}, so it may have been resized; use the camera's own file, or "
            "let the profile take pictures of any size if it was only cropped"
        )
    return None


def off_scale(um_per_px: float, cohort_px_per_px: float) -> bool:
    """Whether the two together put the cohort's pixel where no published nuclear area allows."""
    least, most = COHORT_UM_PER_PX_RANGE
    return not least / _RANGE_SLACK <= um_per_px / cohort_px_per_px <= most * _RANGE_SLACK


def own_scale(field: Field) -> tuple[float | None, str]:
    """The field's microns a pixel and their source, apart from what a profile lent it."""
    if field.scale_source == _FROM_PROFILE:
        return None, ""
    return field.um_per_px, field.scale_source


def nominal_scale(um_per_px: float | None) -> float | None:
    """Cohort pixels a pixel, as far as microns alone can say."""
    return None if um_per_px is None else um_per_px / NOMINAL_UM_PER_PX


def check_um_per_px(um_per_px: float) -> None:
    """Refuse a typed scale that no usable objective gives."""
    least, most = UM_PER_PX_LIMITS
    if not least <= um_per_px <= most:
        raise InputError(
            f"a scale of {um_per_px:g} µm a pixel is outside {least:g} to {most:g}; it is the "
            "length on the slide that one pixel covers, about 0.25 with a 40× objective"
        )


def fingerprint(field: Field) -> str:
    """A short key for a picture, from a grid of its pixels so that its size costs nothing."""
    grid = field.pixels[:: max(1, field.height // 48), :: max(1, field.width // 48)]
    return blake2b(grid.tobytes(), digest_size=8).hexdigest()
