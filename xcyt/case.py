"""A case: everything that a person has put in, and nothing that can be computed from it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from secrets import token_hex
from typing import TYPE_CHECKING, Self

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.nuclei.nucleus import Nucleus, Outline

if TYPE_CHECKING:
    from xcyt.diagnosis.profile import Profile

LARGEST_TUMOUR_CM = 20
"""Above real sizes, and low enough to catch most that were typed in millimetres."""
MOST_NODES = 100
OLDEST_YEARS = 120
LONGEST_TEXT = 20_000
"""Characters in one section of a report, which is about five pages."""
PRETEST_PERCENT = (0.1, 99.9)
"""Short of certainty, which no test could move."""


class Category(StrEnum):
    """The Yokohama reporting categories. The clinician chooses one, never the program."""

    INSUFFICIENT = "insufficient"
    BENIGN = "benign"
    ATYPICAL = "atypical"
    SUSPICIOUS = "suspicious"
    MALIGNANT = "malignant"


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


class Specimen(StrEnum):
    """What was aspirated. The diagnostic models are for the breast alone."""

    BREAST = "breast"
    AXILLARY_NODE = "axillary node"


class Examination(StrEnum):
    """The clinical impression. `NORMAL` is for a lesion that cannot be felt."""

    NORMAL = "normal"
    BENIGN = "benign"
    SUSPICIOUS = "suspicious"
    MALIGNANT = "malignant"


class BiRads(StrEnum):
    """The assessment categories of breast imaging."""

    INCOMPLETE = "0"
    NEGATIVE = "1"
    BENIGN = "2"
    PROBABLY_BENIGN = "3"
    SUSPICIOUS = "4"
    LOW_SUSPICION = "4A"
    MODERATE_SUSPICION = "4B"
    HIGH_SUSPICION = "4C"
    HIGHLY_SUGGESTIVE = "5"
    KNOWN_CANCER = "6"

    @property
    def suspicious(self) -> bool:
        return self[0] in "456"

    @property
    def benign(self) -> bool:
        return self[0] in "123"


class Adequacy(StrEnum):
    ADEQUATE = "adequate"
    LIMITED = "limited"
    INADEQUATE = "inadequate"


def check_length(name: str, text: str) -> None:
    """Raise InputError for a text of more than `LONGEST_TEXT` characters."""
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"The {name.replace('_', ' ')} has {len(text):,} characters, and can have at most "
            f"{LONGEST_TEXT:,}"
        )


@dataclass(frozen=True, kw_only=True)
class Details:
    """The request: whose specimen it is, how it was taken, and why. Every part may be blank.

    Attributes:
        order_number: The hospital's own, where the case came from an order.
        notes: Free text that is printed on the report. It is all that release 0.1.0 had.
    """

    patient_id: str = ""
    patient_name: str = ""
    birth_date: date | None = None
    sex: Sex | None = None
    accession: str = ""
    order_number: str = ""
    requester: str = ""
    specimen: Specimen = Specimen.BREAST
    side: str = ""
    site: str = ""
    taken_on: date | None = None
    received_on: date | None = None
    stain: str = ""
    fixation: str = ""
    history: str = ""
    examination: Examination | None = None
    imaging: BiRads | None = None
    notes: str = ""

    def check(self) -> None:
        """Raise InputError if the dates contradict each other. Stored details are not checked."""
        if self.birth_date and self.taken_on and self.taken_on < self.birth_date:
            raise InputError("The specimen cannot have been taken before the patient was born")
        if self.taken_on and self.received_on and self.received_on < self.taken_on:
            raise InputError("The specimen cannot have been received before it was taken")
        if self.birth_date and self.received_on and self.received_on < self.birth_date:
            raise InputError("The specimen cannot have been received before the patient was born")


@dataclass(frozen=True, kw_only=True)
class Narrative:
    """What the cytopathologist writes on the report. Every part may be blank.

    Attributes:
        adequacy_reason: Why the smear is limited or inadequate.
    """

    adequacy: Adequacy | None = None
    adequacy_reason: str = ""
    description: str = ""
    conclusion: str = ""
    ancillary_tests: str = ""
    recommendation: str = ""

    @property
    def texts(self) -> dict[str, str]:
        """The parts that are typed, by name."""
        return {name: text for name, text in vars(self).items() if name != "adequacy"}

    def with_texts(self, texts: Mapping[str, str]) -> Narrative:
        return Narrative(adequacy=self.adequacy, **{**self.texts, **texts})

    def check(self) -> None:
        """Raise InputError for a text that is too long."""
        for name, text in self.texts.items():
            check_length(name, text)


class Confirmation(StrEnum):
    """What histology or staging has confirmed. `SPREAD` is to distant organs, not to nodes."""

    NOTHING = "nothing"
    IN_SITU = "in-situ"
    INVASIVE = "invasive"
    SPREAD = "spread"
    CANCER = "cancer"
    """Of a kind that was not stated."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the clinician knows beyond the image. None is "not known", never zero.

    Attributes:
        grade: Histological, 1 to 3.
        er: Whether oestrogen receptors are positive; `pr` is the same for progesterone.
        age_years: At diagnosis.
        pretest_probability: For a separate, adjusted figure; it never moves the call.
        grades: The nine visual features, each 1 to 10.
    """

    confirmed: Confirmation = Confirmation.NOTHING
    tumour_size_cm: float | None = None
    positive_nodes: int | None = None
    grade: int | None = None
    er: bool | None = None
    pr: bool | None = None
    age_years: float | None = None
    pretest_probability: float | None = None
    grades: tuple[int | None, ...] = (None,) * 9

    @property
    def cancer_known(self) -> bool:
        return self.confirmed != Confirmation.NOTHING

    def __post_init__(self) -> None:
        size, nodes = self.tumour_size_cm, self.positive_nodes
        if size is not None and not 0 < size <= LARGEST_TUMOUR_CM:
            raise InputError(
                f"the tumour size must be above 0 and at most {LARGEST_TUMOUR_CM} cm; "
                "leave it out if it is not known"
            )
        if nodes is not None and nodes not in range(MOST_NODES + 1):
            raise InputError(
                f"the positive nodes must be a whole number from 0 to {MOST_NODES}; "
                "leave them out if they are not known"
            )
        if self.grade not in (None, 1, 2, 3):
            raise InputError("the grade must be 1, 2 or 3; leave it out if it is not known")
        if not {self.er, self.pr} <= {None, True, False}:
            raise InputError("a receptor must be positive or negative; leave it out if not known")
        if self.age_years is not None and not 0 < self.age_years <= OLDEST_YEARS:
            raise InputError(
                f"the age must be above 0 and at most {OLDEST_YEARS} years; "
                "leave it out if it is not known"
            )


@dataclass(frozen=True, kw_only=True)
class Rejection:
    """A group that the clinician turned down: its rank, and the middle of one of its nuclei."""

    rank: int
    x: int
    y: int


@dataclass(frozen=True, kw_only=True)
class CaseSlide:
    """A whole slide of a case. Its file stays where it is.

    Attributes:
        key: `Slide.key`, by which the file is known wherever it has moved.
        name: Of its file. Like the `path` that it was opened from, this may name the patient.
    """

    key: str
    name: str
    path: str = ""
    rejected: tuple[Rejection, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class OutlinedField:
    """A field of a case, with its nuclei.

    Attributes:
        deleted: Outlines that a person removed, which detection must not bring back.
        profile: Its microscope's, where that differs from the case's.
        slide: The key of the case's slide on which its field's `region` lies, if any.
    """

    field: Field
    nuclei: tuple[Nucleus, ...] = ()
    deleted: tuple[Outline, ...] = ()
    profile: Profile | None = None
    slide: str = ""
    id: str = dataclasses.field(default_factory=lambda: token_hex(8))

    def with_nuclei(self, nuclei: Iterable[Nucleus], deleted: Iterable[Outline] = ()) -> Self:
        """The field with other nuclei, and with `deleted` added to those that it remembers."""
        return replace(self, nuclei=tuple(nuclei), deleted=(*self.deleted, *deleted))


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """One aspirate. An edit makes a new case that shares all that did not change.

    Attributes:
        profile: The microscope's; None leaves only each field's own microns, if any.
        reviewed: Whether the clinician has confirmed the outlines as they now stand.
    """

    id: str = dataclasses.field(default_factory=lambda: token_hex(16))
    fields: tuple[OutlinedField, ...] = ()
    slides: tuple[CaseSlide, ...] = ()
    profile: Profile | None = None
    details: Details = Details()
    narrative: Narrative = Narrative()
    findings: Findings = Findings()
    reviewed: bool = False
    category: Category | None = None

    @property
    def synthetic(self) -> bool:
        return any(outlined.field.synthetic for outlined in self.fields)

    @property
    def known_findings(self) -> Findings:
        """The findings, with the age when the specimen was taken unless another is stated."""
        born, day = self.details.birth_date, self.details.taken_on or self.details.received_on
        if self.findings.age_years or not (born and day):
            return self.findings
        age = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
        return replace(self.findings, age_years=age if 0 < age <= OLDEST_YEARS else None)

    @property
    def profiles(self) -> list[Profile]:
        """The case's own profile, and any that a field has in its place."""
        return [each for each in (self.profile, *(each.profile for each in self.fields)) if each]

    def profile_of(self, outlined: OutlinedField) -> Profile | None:
        """The profile that judges one of its fields."""
        return outlined.profile or self.profile

    def with_fields(self, fields: tuple[OutlinedField, ...]) -> Case:
        """The case with other fields or outlines, which nobody has reviewed yet."""
        return replace(self, fields=fields, reviewed=False)

    def with_outlined(self, changed: OutlinedField) -> Case:
        """The case with `changed` in place of the field that has its id."""
        return self.with_fields(
            tuple(changed if outlined.id == changed.id else outlined for outlined in self.fields)
        )

    def with_nuclei(self, field_id: str, nuclei: tuple[Nucleus, ...]) -> Case:
        """The case with one field's nuclei replaced."""
        return self.with_outlined(replace(self.outlined(field_id), nuclei=nuclei))

    def slide(self, key: str) -> CaseSlide:
        return {slide.key: slide for slide in self.slides}[key]

    def outlined(self, field_id: str) -> OutlinedField:
        return {outlined.id: outlined for outlined in self.fields}[field_id]
