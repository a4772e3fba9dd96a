"""Made-up cases and random edits, for the archive's tests and benchmark."""

from dataclasses import replace
from datetime import date
from hashlib import sha256

import numpy as np

from xcyt.arrays import Floats
from xcyt.case import Case, Details, OutlinedField
from xcyt.diagnosis.profile import WISCONSIN, Profile
from xcyt.imaging.field import Field
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source
from xcyt.statistics.columns import FEATURES

NAMES = ("<b>Zoë</b>", "=1+1", "李娜", "O'Brien; DROP TABLE cases", "Ann %_\\", "")
_BENIGN_FEATURES = np.array([12.1, 17.9, 78.1, 463, 0.092, 0.08, 0.046, 0.026, 0.174, 0.063])


def named_features(values: Floats) -> dict[str, float]:
    """Ten values in the cohort's order, as a nucleus holds them."""
    return dict(zip(FEATURES, values.tolist(), strict=True))


def random_nucleus(random: np.random.Generator, points: int = 48) -> Nucleus:
    """A circle with the features of a benign nucleus, which are not its own."""
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    circle = random.uniform(8, 14) * np.column_stack([np.cos(angles), np.sin(angles)])
    return Nucleus(
        outline=random.uniform(27, 33, 2) + circle,
        id=random.bytes(8).hex(),
        source=list(Source)[random.integers(len(Source))],
        confidence=random.random() if random.random() < 0.5 else None,
        features=named_features(_BENIGN_FEATURES * random.normal(1, 0.06, 10)),
    )


def random_field(random: np.random.Generator, nuclei: int = 3) -> OutlinedField:
    """Noise with a dark middle, round which all its nuclei lie."""
    ground = 120 + 4 * np.hypot(*(np.mgrid[:60, :80] - 30)).clip(0, 20)
    pixels = (ground[..., None] + random.integers(40, size=(60, 80, 3))).astype(np.uint8)
    return OutlinedField(
        id=random.bytes(8).hex(),
        field=Field(pixels=pixels, name="smear.png", cohort_px_per_px=1.0),
        nuclei=tuple(random_nucleus(random) for _ in range(nuclei)),
    )


def random_case(random: np.random.Generator, nuclei: int = 3, **details: str) -> Case:
    return Case(
        id=random.bytes(16).hex(),
        fields=(random_field(random, nuclei),),
        profile=WISCONSIN,
        details=replace(Details(taken_on=date(2024, 3, 4)), **details),  # type: ignore[arg-type]
    )


def random_edit(case: Case, random: np.random.Generator) -> Case:
    """The case after one edit of any kind that the window can make."""
    match random.integers(12) if case.fields else 0:
        case 0:
            return case.with_fields((*case.fields[-2:], random_field(random)))
        case 1:
            gone = random.integers(len(case.fields))
            return case.with_fields(tuple(f for n, f in enumerate(case.fields) if n != gone))
        case 2:
            name = NAMES[random.integers(len(NAMES))]
            return replace(case, details=replace(case.details, patient_name=name))
        case 3:
            return replace(case, findings=replace(case.findings, tumour_size_cm=random.random()))
        case 4:
            profile = Profile(name="Bench", version=int(random.integers(1, 4)), um_per_px=0.25)
            return replace(case, profile=profile, reviewed=True)
        case _:
            outlined = case.fields[random.integers(len(case.fields))]
            return case.with_outlined(_edit_nuclei(outlined, random))


def _edit_nuclei(outlined: OutlinedField, random: np.random.Generator) -> OutlinedField:
    nuclei, deleted = list(outlined.nuclei), outlined.deleted
    place = int(random.integers(max(1, len(nuclei))))
    match random.integers(6) if nuclei else 0:
        case 0:
            nuclei.insert(place, random_nucleus(random))
        case 1:
            deleted += (nuclei.pop(place).outline,)
        case 2:
            nuclei[place] = replace(nuclei[place], excluded=Exclusion.LEFT_OUT, edited=True)
        case 3:
            moved = nuclei[place].outline + random.random()
            nuclei[place] = replace(nuclei[place], outline=moved, features=None)
        case 4:
            nuclei.reverse()
        case _:
            nuclei[place:] = [random_nucleus(random) for _ in range(random.integers(40))]
    return replace(outlined, nuclei=tuple(nuclei), deleted=deleted)


def digest(value: object) -> str:
    """A hash of every bit of a case, found by walking its attributes and not by the archive."""
    if isinstance(value, np.ndarray):
        parts = [f"{value.shape} {value.dtype}", sha256(value.tobytes()).hexdigest()]
    elif isinstance(value, Case | OutlinedField | Field | Nucleus):
        parts = [f"{name}={digest(part)}" for name, part in vars(value).items()]
    elif isinstance(value, tuple):
        parts = [digest(part) for part in value]
    else:
        parts = [repr(value)]
    return sha256(" ".join(parts).encode()).hexdigest()
