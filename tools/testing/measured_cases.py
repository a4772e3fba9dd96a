"""Cases and profiles of made-up measurements, with no picture to detect or measure."""

from dataclasses import replace

import numpy as np

from tools.testing.random_cases import named_features
from xcyt.arrays import Floats
from xcyt.assessment.references import DRAWN, appearances, selection_of
from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.profile import SYNTHETIC, Profile, Reference
from xcyt.imaging.field import Field
from xcyt.nuclei.measurement.protocol import RUN_SCATTER
from xcyt.nuclei.nucleus import Nucleus
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, LENGTH_POWERS
from xcyt.statistics.from_nuclei import case_values

_WORST_OF_16_SDS = 1.42


def nuclei_like(statistics: Floats, count: int, generator: np.random.Generator) -> Floats:
    """(count, 10) log-normal features with one cohort case's means and worst values."""
    means, _, worst = np.split(np.maximum(statistics, 1e-9), 3)
    spread = (worst / means - 1).clip(0, 1) / _WORST_OF_16_SDS
    # Measured nuclei average the snake's runs, and their summary puts that scatter back.
    scatter = np.array([RUN_SCATTER.get(feature, 0) for feature in FEATURES])
    spread = np.sqrt((spread**2 - scatter**2).clip(0))
    normal = generator.standard_normal((count, len(FEATURES)))
    normal[:, LENGTH_POWERS[: len(FEATURES)] > 0] = normal[:, :1]  # The sizes go together.
    features: Floats = means * np.exp(spread * normal - spread**2 / 2)
    return features


def case_of(*fields: Floats, profile: Profile | None = SYNTHETIC) -> Case:
    """A case with a field for each (n, 10) array of features. The default is the samples'."""
    pixels = np.full((400, 640, 3), 220, np.uint8)
    pixels[100:300, 100:300] = 100  # So that it is not blank.
    outline = np.array([[100.0, 100], [120, 100], [120, 120], [100, 120]])
    pixels[100:300, 120:130] = pixels[120:130, 100:300] = 220
    return Case(
        profile=profile,
        fields=tuple(
            OutlinedField(
                field=Field(pixels=pixels, name=f"field {number}", cohort_px_per_px=1.0),
                nuclei=tuple(
                    Nucleus(outline=outline, features=named_features(row)) for row in features
                ),
            )
            for number, features in enumerate(fields, 1)
        ),
    )


def reference_of(features: Floats, *, malignant: bool, key: str) -> Reference:
    """The reference that `case_of(features)` would make."""
    *statistics, largest_area = case_values(features).tolist()
    (appearance,) = appearances(case_of(features).fields).values()
    return Reference(
        case_id=key,
        patient=key,
        fingerprints=(),
        nuclei=len(features),
        statistics=tuple(statistics),
        largest_area=largest_area,
        malignant=malignant,
        appearance=appearance,
        selection=DRAWN,
    )


def laboratory(benign: int, cancers: int, *, seed: int = 0, nuclei: int = 40) -> Profile:
    """A profile whose references are like so many random cases of the cohort."""
    cohort, generator = diagnostic_cohort(), np.random.default_rng(seed)
    references = (
        reference_of(nuclei_like(row, nuclei, generator), malignant=side, key=f"{side}{number}")
        for side, count in ((False, benign), (True, cancers))
        for number, row in enumerate(
            generator.permutation(cohort.statistics[cohort.malignant == side])[:count]
        )
    )
    return Profile(name="Room 2", cohort_px_per_px=1.0, references=tuple(references))


def fitting_profile(case: Case) -> Profile:
    """A profile of 20 references of each class, pictured and outlined as the case was."""
    profile, (appearance, *_) = laboratory(20, 20), appearances(case.fields).values()
    alike = (
        replace(each, appearance=appearance, selection=selection_of(case.fields))
        for each in profile.references
    )
    return replace(profile, references=tuple(alike))


def relabelled(profile: Profile, malignant: list[bool]) -> Profile:
    """The profile with other diagnoses for its references, in order."""
    pairs = zip(profile.references, malignant, strict=True)
    return replace(profile, references=tuple(replace(each, malignant=side) for each, side in pairs))
