"""A profile: one microscope, objective and preparation, with its confirmed cases."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from statistics import median

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.statistics.appearance import Appearance

NOMINAL_UM_PER_PX = 0.31
"""The cohort camera's pixel, as well as published nuclear areas place it."""
WISCONSIN_FRAME = (640, 400)
WISCONSIN_WIDEST_EDGE = 1.34
"""Of `Appearance.edge_width`: the wider of two original pictures', with the usual margin."""
UM_PER_PX_LIMITS = (0.02, 2.0)
"""Beyond these no light microscope gives a picture in which nuclei can be measured."""

RED_CELL_UM = 7.5
"""The diameter of an air-dried red cell: a cytologist's ruler, and no validated calibration."""
FEWEST_RED_CELLS = 3

TYPED = "typed"
FROM_RED_CELLS = "red cells"
_FROM_PROFILE = "the profile"
_SCALE_TOLERANCE = 0.05
_NOMINAL_TOLERANCE = 0.10
_SIZE_TOLERANCE = 0.01
"""Programs trim a few rows. Had the picture been resized by so little, it would not matter."""


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A confirmed case that a profile rests on. It holds nothing that names a patient or a file.

    Attributes:
        case_id: The archive's random key for the case.
        fingerprints: Of its pictures, so that they are known when opened again as another case.
        statistics: The 30, measured at the profile's scale; so is `largest_area`.
        patient: A random key that the references of one patient share.
        selection: How its nuclei were chosen. It is empty if Xcyt 0.1.0 measured it.
        reviewed: Whether a clinician had confirmed its outlines.
        revision: Of the case when it was measured, so that it is not read again unless it changes.
    """

    case_id: str
    fingerprints: tuple[str, ...]
    nuclei: int
    statistics: tuple[float, ...]
    malignant: bool
    patient: str
    largest_area: float | None = None
    appearance: Appearance | None = None
    selection: str = ""
    reviewed: bool = False
    revision: str = dataclasses.field(default="", compare=False)

    @property
    def values(self) -> tuple[float, ...]:
        """The 31 `VALUES`."""
        return (*self.statistics, self.largest_area or math.nan)


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What is known of one microscope, objective and preparation. Any change is a new version.

    Attributes:
        um_per_px: The side of its pixel; None where that is unknown.
        cohort_px_per_px: How many of the cohort camera's pixels one of its own is taken to
            span, so that the measuring snake works at a like size. It comes from the microns or
            else from the first references; None with neither.
        image_size: The width and height that its camera always gives, if it does.
        bit_depth: How many bits its camera fills in a 16-bit file, where the files do not say.
        references: Its confirmed cases, benign and malignant, to which its model is fitted.
        built_in: Whether it is one of the two that use the cohort's plane.
    """

    name: str
    version: int = 1
    um_per_px: float | None = None
    cohort_px_per_px: float | None = None
    image_size: tuple[int, int] | None = None
    bit_depth: int | None = None
    references: tuple[Reference, ...] = ()
    stain: str = ""
    fixation: str = ""
    built_in: bool = False

    @property
    def title(self) -> str:
        return self.name if self.built_in else f"{self.name}, version {self.version}"

    @property
    def case_ids(self) -> tuple[str, ...]:
        """The cases that it rests on."""
        return tuple(reference.case_id for reference in self.references)

    def has_size_of(self, field: Field) -> bool:
        """Whether its camera gives pictures of that size, either way up; False if it has none."""
        return self.image_size is not None and all(
            abs(side - own) <= _SIZE_TOLERANCE * own
            for own, side in zip(
                sorted(self.image_size), sorted((field.width, field.height)), strict=True
            )
        )

    def without(self, case_ids: Collection[str]) -> "Profile":
        """The next version, which does not rest on these cases; itself if it never did."""
        if not any(case_id in case_ids for case_id in self.case_ids):
            return self
        return replace(
            self,
            version=self.version + 1,
            references=tuple(each for each in self.references if each.case_id not in case_ids),
        )


WISCONSIN = Profile(name="wisconsin", cohort_px_per_px=1.0, built_in=True)
"""Pixels of the cohort's own camera. It is never assumed."""
SYNTHETIC = Profile(
    name="synthetic", um_per_px=NOMINAL_UM_PER_PX, cohort_px_per_px=1.0, built_in=True
)
"""The samples' own: they are rendered at the cohort's scale."""


def calibrated(
    field: Field, profile: Profile | None, *, um_per_px: float | None = None, source: str = TYPED
) -> Field:
    """The field with its scale relative to the cohort's pixel; itself if that is already so.

    `um_per_px`, which came from `source`, replaces the field's own. A synthetic field always
    takes the samples' profile.

    Raises:
        InputError: The field's scale or size contradicts the profile.
    """
    scale, source = (um_per_px, source) if um_per_px is not None else own_scale(field)
    if um_per_px is not None:
        check_um_per_px(um_per_px)
        if (own := own_scale(field)[0]) and abs(math.log(um_per_px / own)) > _SCALE_TOLERANCE:
            field = replace(field, overruled_um_per_px=own)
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
    scale, source = own_scale(field)
    if source == FROM_RED_CELLS:  # Too rough to contradict anything.
        scale = None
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
    size = profile.image_size
    if size is not None and field.region is None and not profile.has_size_of(field):
        return (
            f"it is {field.width}×{field.height} pixels, but the profile {profile.name} is for "
            f"{size[0]}×{size[1]}, so it may have been resized; use the camera's own file, or "
            "let the profile take pictures of any size if it was only cropped"
        )
    return None


def own_scale(field: Field) -> tuple[float | None, str]:
    """The field's microns a pixel and their source, apart from what a profile lent it."""
    if field.scale_source == _FROM_PROFILE:
        return None, ""
    return field.um_per_px, field.scale_source


def nominal_scale(um_per_px: float | None) -> float | None:
    """Cohort pixels a pixel, as far as microns alone can say."""
    return None if um_per_px is None else um_per_px / NOMINAL_UM_PER_PX


def red_cell_scale(diameters_px: Sequence[float]) -> float:
    """The approximate microns a pixel, from the diameters of a few red cells."""
    if len(diameters_px) < FEWEST_RED_CELLS:
        raise InputError(f"Drag across at least {FEWEST_RED_CELLS} red cells, from edge to edge")
    return float(f"{RED_CELL_UM / median(diameters_px):.2g}")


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
