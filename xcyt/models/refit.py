"""Refits the model on a laboratory's cases, and holds the result against the model in use."""

from dataclasses import dataclass, replace

from xcyt.errors import InputError
from xcyt.models.method import Choices
from xcyt.models.model import Model
from xcyt.models.recurrence import (
    FEWEST_PATIENTS,
    FEWEST_RECURRENCES,
    Followed,
)
from xcyt.models.trials import (
    Diagnosed,
    DiagnosisTrial,
    PrognosisTrial,
    Verdict,
    try_diagnosis,
    try_prognosis,
)
from xcyt.progress import Progress, part_of

MOST_CASES = 10_000
FEWEST_OF_EACH = {True: 10, False: 30}
"""Benign and malignant patients, with the cohort and without it."""


@dataclass(frozen=True, kw_only=True)
class Refit:
    """The outcome. A part that the cases are too few for has no trial, and a note that says so.

    Attributes:
        model: The current one, with each refitted part that did no worse; None if none did.
    """

    diagnosis: DiagnosisTrial | None
    prognosis: PrognosisTrial | None
    model: Model | None
    notes: tuple[str, ...]


def refit(
    diagnosed: Diagnosed,
    followed: Followed,
    current: Model,
    choices: Choices,
    progress: Progress | None = None,
) -> Refit:
    """Refit what the cases allow, and compare by cross-validation split by patient.

    Raises:
        InputError: There are too few cases to refit any part, or too many.
    """
    if max(len(diagnosed.values), len(followed.months)) > MOST_CASES:
        raise InputError(f"at most {MOST_CASES:,} cases can be used; take the latest")
    too_few_diagnosed, too_few_followed = shortfalls(diagnosed, followed, choices)
    if too_few_diagnosed and too_few_followed:
        raise InputError(f"{too_few_diagnosed} {too_few_followed}")

    model, refitted_parts = current, []
    diagnosis = prognosis = None
    if not too_few_diagnosed:
        in_use = current.visual if diagnosed.visual else current.diagnosis
        diagnosis = try_diagnosis(diagnosed, in_use, choices, part_of(progress, 0, 0.8))
        if diagnosis.verdict is not Verdict.WORSE:
            fitted = diagnosis.classifier
            model = (
                replace(model, visual=fitted)
                if diagnosed.visual
                else replace(model, diagnosis=fitted)
            )
            refitted_parts.append(f"{diagnosis.design}, from {len(diagnosed.values):,} cases")
    if not too_few_followed:
        prognosis = try_prognosis(followed, current.prognosis, choices, part_of(progress, 0.8, 1))
        if not prognosis.worse:
            model = replace(model, prognosis=prognosis.model)
            refitted_parts.append(f"the prognosis, from {len(followed.months):,} cases")

    company = "with the Wisconsin cohort" if choices.with_cohort else "alone"
    description = (
        f"Refitted on the laboratory’s cases {company}: {'; '.join(refitted_parts)}. "
        f"The rest is as in {current.version}."
    )
    model = replace(model, description=description).named("laboratory")
    notes = (too_few_diagnosed, "" if diagnosed.visual else too_few_followed)
    return Refit(
        diagnosis=diagnosis,
        prognosis=prognosis,
        model=model if refitted_parts else None,
        notes=tuple(filter(None, notes)),
    )


def shortfalls(diagnosed: Diagnosed, followed: Followed, choices: Choices) -> tuple[str, str]:
    """Why the diagnosis, and why the prognosis, cannot be refitted; empty where it can."""
    benign, malignant = diagnosed.patient_counts
    recurred = len(set(followed.patients[followed.recurred]))
    fewest = FEWEST_OF_EACH[choices.with_cohort]
    of_diagnosis = (
        f"Refitting the diagnosis needs {fewest} benign and {fewest} malignant patients with a "
        f"confirmed diagnosis, and there are {benign} and {malignant}."
    )
    of_prognosis = (
        f"Refitting the prognosis needs {FEWEST_PATIENTS} patients with follow-up, of whom "
        f"{FEWEST_RECURRENCES} recurred and as many were followed beyond two years; there are "
        f"{len(set(followed.patients))}, and {recurred} recurred."
    )
    return (
        "" if min(benign, malignant) >= fewest else of_diagnosis,
        "" if followed.enough else of_prognosis,
    )
