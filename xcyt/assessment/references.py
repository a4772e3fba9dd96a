"""Chooses the references that may judge a case, and the basis that they give."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import median

import numpy as np

from xcyt.arrays import Bools, Ints
from xcyt.assessment.sampling import as_pictures, is_scanned
from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.checks import of_other_sharpness, unlike_picture
from xcyt.diagnosis.classifier import Classifier
from xcyt.diagnosis.diagnose import Basis, from_references, wisconsin_pictures
from xcyt.diagnosis.preparation import other_preparation
from xcyt.diagnosis.profile import (
    SYNTHETIC,
    WISCONSIN,
    WISCONSIN_FRAME,
    WISCONSIN_WIDEST_EDGE,
    Profile,
    Reference,
    fingerprint,
)
from xcyt.diagnosis.profile_classifier import FEWEST_OF_EACH, patient_counts
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.nuclei.composition import SELECTION_VERSION
from xcyt.nuclei.measurement.protocol import SCORE_SD
from xcyt.nuclei.nucleus import Source
from xcyt.statistics.appearance import Appearance, appearance

_FROM_A_SCAN = "scanned"
DRAWN, DETECTED = "drawn", f"detected {SELECTION_VERSION}"
SCANNED = f"{_FROM_A_SCAN} {SELECTION_VERSION}"
"""The ways in which a case's nuclei may have been chosen. They give different statistics."""
_FEWEST_FOR_APPEARANCE = 3


def selection_of(fields: Sequence[OutlinedField]) -> str:
    """How most of the nuclei that count were chosen: `DRAWN`, or by a version of the detector.

    The groups of a scan are `SCANNED` however they were outlined.
    """
    versions = Counter(
        nucleus.selection_version if nucleus.source is Source.DETECTED else None
        for each in fields
        for nucleus in each.nuclei
        if nucleus.counts
    )
    version = max(versions, key=versions.__getitem__, default=None)
    if any(map(is_scanned, fields)):
        return f"{_FROM_A_SCAN} {version or SELECTION_VERSION}"
    return DRAWN if version is None else f"detected {version}"


def is_current(reference: Reference) -> bool:
    """Whether it was measured as this version of Xcyt measures."""
    return reference.selection in (DRAWN, DETECTED, SCANNED)


def from_a_scan(reference: Reference) -> bool:
    return reference.selection.startswith(_FROM_A_SCAN)


def fingerprints(fields: Sequence[OutlinedField]) -> tuple[str, ...]:
    """Of each picture, and of each scanned slide, whichever of its groups were taken."""
    slides = dict.fromkeys(each.slide for each in fields if each.slide and is_scanned(each))
    return (*(fingerprint(each.field) for each in fields), *slides)


def appearances(fields: Sequence[OutlinedField]) -> dict[OutlinedField, Appearance]:
    """Of each field that has a few nuclei that count. A slide's first group has their median."""
    found = {}
    for picture in as_pictures(fields):
        counted = {each: [nucleus for nucleus in each.nuclei if nucleus.counts] for each in picture}
        if sum(map(len, counted.values())) >= _FEWEST_FOR_APPEARANCE:
            looks = [appearance(each.field, nuclei) for each, nuclei in counted.items() if nuclei]
            found[picture[0]] = Appearance(*np.median(looks, axis=0).tolist())
    return found


def usual_selection(references: Sequence[Reference]) -> str:
    """The way in which most of these references' nuclei were chosen."""
    return max((DETECTED, SCANNED, DRAWN), key=[each.selection for each in references].count)


def in_use(references: Sequence[Reference], selection: str) -> tuple[Reference, ...]:
    """Those whose nuclei were chosen in that way, less any that are of another objective."""
    alike = [each for each in references if each.selection == selection and each.appearance]
    odd = of_other_sharpness(_appearances(alike)) if alike else ()
    return tuple(each for each, is_odd in zip(alike, odd, strict=True) if not is_odd)


@lru_cache(maxsize=64)
def basis_of(references: tuple[Reference, ...], source: str) -> Basis:
    """The basis that these references give, all of them in use."""
    return from_references(
        np.array([each.values for each in references]),
        *_classes_and_patients(references),
        source=source,
        pictures=True,
    )


def basis_for(
    fields: Sequence[OutlinedField], profile: Profile | None, case_id: str, cohort: Classifier
) -> Basis:
    """What judges the fields of a case that share a profile. No patient is her own reference."""
    if profile is None:
        unknown = next((each.field for each in fields if not each.field.um_per_px), None)
        if unknown:
            return Basis(refusal=Reason(Cause.NO_SCALE, {"field": unknown.name or "the picture"}))
        return Basis(refusal=Reason(Cause.NO_PROFILE))
    if profile == SYNTHETIC:
        return Basis(classifier=cohort, measuring_sd=SCORE_SD)
    if profile == WISCONSIN:
        refusal = _other_camera(fields)
        return Basis(refusal=refusal) if refusal else wisconsin_pictures(cohort)

    scanned = any(map(is_scanned, fields))
    everyone = _others(profile.references, fields, case_id)
    others = [each for each in everyone if from_a_scan(each) == scanned]
    if not _enough(others) and _enough([each for each in everyone if from_a_scan(each) != scanned]):
        facts: dict[str, str | int | float] = {"source": profile.name, "scanned": int(scanned)}
        return Basis(refusal=Reason(Cause.SAMPLED_OTHERWISE, facts))
    own, usual = selection_of(fields), usual_selection(others)
    references = in_use(others, own)
    if own != usual and not _enough(references):
        references = in_use(others, usual)
        if _enough(references) and not (own == DRAWN and _complete(fields, references)):
            return Basis(
                refusal=Reason(
                    Cause.CHOSEN_OTHERWISE, {"source": profile.name, "own": own, "usual": usual}
                )
            )
    if not _enough(references) and not all(map(is_current, others)):
        return Basis(refusal=Reason(Cause.STALE_REFERENCES, {"source": profile.name}))

    basis = basis_of(references, profile.name)
    if not basis.refusal and (unlike := unlike_field(fields, references, profile.name)):
        return Basis(classifier=basis.classifier, refusal=unlike)
    return basis


def unlike_field(
    fields: Sequence[OutlinedField],
    references: Sequence[Reference],
    source: str,
    *,
    any_size: bool = False,
) -> Reason | None:
    """How the first field that is unlike all these references differs.

    With `any_size`, only its light, colour and sharpness count, and not the size of its nuclei.
    """
    known = _appearances(references)
    for each, found in appearances(fields).items():
        compared = found._replace(area=known[0].area) if any_size else found
        if unlike := unlike_picture(compared, known):
            quality, ratio = unlike
            facts: dict[str, str | int | float] = {"quality": quality, "ratio": ratio}
            facts |= {"field": each.field.name or "The picture", "source": source}
            return Reason(Cause.UNLIKE_PICTURE, facts)
    return None


def prepared_otherwise(case: Case, profile: Profile | None) -> Reason | None:
    """How a case's details contradict its profile. They cannot speak for fields of two stains."""
    if profile is None or any(each.profile for each in case.fields):
        return None
    return other_preparation(case.details.stain, case.details.fixation, profile)


def _others(
    references: Sequence[Reference], fields: Sequence[OutlinedField], case_id: str
) -> list[Reference]:
    """Without the patient whose case this is, even if its picture was opened anew."""
    pictures = {*fingerprints(fields), *(each.slide for each in fields)}
    own = {
        each.patient
        for each in references
        if each.case_id == case_id or not pictures.isdisjoint(each.fingerprints)
    }
    return [each for each in references if each.patient not in own]


def _enough(references: Sequence[Reference]) -> bool:
    return min(patient_counts(*_classes_and_patients(references))) >= FEWEST_OF_EACH


def _classes_and_patients(references: Sequence[Reference]) -> tuple[Bools, Ints]:
    return (
        np.array([each.malignant for each in references], bool),
        np.unique([each.patient for each in references], return_inverse=True)[1],
    )


def _complete(fields: Sequence[OutlinedField], references: Sequence[Reference]) -> bool:
    """Whether drawn outlines are so many that they are the fields' nuclei, not a pick of them."""
    count = sum(nucleus.counts for each in fields for nucleus in each.nuclei)
    usual = (
        median(
            each.nuclei / max(len(each.fingerprints), 1)
            for each in references
            if each.malignant == side
        )
        for side in (False, True)
    )
    return count >= len(fields) * min(usual) / 2


def _other_camera(fields: Sequence[OutlinedField]) -> Reason | None:
    for each in fields:
        if is_scanned(each):
            return Reason(Cause.SAMPLED_OTHERWISE, {"source": WISCONSIN.name, "scanned": 1})
        if sorted((each.field.width, each.field.height)) != sorted(WISCONSIN_FRAME):
            size = f"{each.field.width}×{each.field.height}"
            return Reason(Cause.OTHER_CAMERA, {"field": each.field.name, "size": size})
    for each, found in appearances(fields).items():
        if found.edge_width > WISCONSIN_WIDEST_EDGE:
            return Reason(Cause.OTHER_CAMERA, {"field": each.field.name, "size": ""})
    return None


def _appearances(references: Sequence[Reference]) -> list[Appearance]:
    return [each.appearance for each in references if each.appearance]
