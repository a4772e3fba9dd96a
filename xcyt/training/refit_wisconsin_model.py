"""Refits the model on a laboratory's cases, and cross-validates it against the model in use."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from xcyt.arrays import Ints
from xcyt.assessment.model import Model, shipped_model
from xcyt.diagnosis.classifier import CohortClassifier
from xcyt.diagnosis.profile_classifier import patient_counts
from xcyt.errors import InputError
from xcyt.progress import Progress, part_of
from xcyt.statistics.intervals import Z_95
from xcyt.training.cross_validation import (
    DiagnosisMetrics,
    HeldOut,
    joined,
)
from xcyt.training.folds import LabelledCases, folds, not_among, wisconsin_cases
from xcyt.training.planes import VISUAL_PLANE, XCYT_PLANE, Design, Growth
from xcyt.training.recurrence_surface import SurvivalData
from xcyt.training.refit_prognosis import PrognosisRefit, follow_up_shortfall, refit_prognosis
from xcyt.training.search import search
from xcyt.training.wisconsin_model import fit_diagnosis

# Differences in Brier score no larger than a model gains from having been fitted on the cases. Were
# they to count, a model adopted from the archive would bar every later refit on it.
_TRIVIAL_BRIER = 0.005

MOST_CASES = 10_000
FEWEST_OF_EACH = {True: 10, False: 30}
"""Benign and malignant patients, with the cohort and without it."""


class Method(StrEnum):
    PLANE = "plane"
    MSM = "msm"
    MSM_T = "msm-t"
    SEARCH = "search"


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How to refit.

    Attributes:
        with_cohort: Whether the Wisconsin cases join the laboratory's in every fit.
        most_inputs: For the search.
    """

    method: Method = Method.PLANE
    with_cohort: bool = True
    most_inputs: int = 3


class Change(StrEnum):
    """How a refitted classifier compares with the one in use."""

    BETTER = "better"
    ALIKE = "not clearly different"
    WORSE = "worse"


@dataclass(frozen=True, kw_only=True)
class DiagnosisRefit:
    """Both classifiers on the laboratory's cases, the refitted one with their patients held out."""

    classifier: CohortClassifier
    design: Design
    current: DiagnosisMetrics
    refitted: DiagnosisMetrics
    change: Change


@dataclass(frozen=True, kw_only=True)
class Refit:
    """The outcome. A part that the cases are too few for is None, and a note says so.

    Attributes:
        model: The current one, with each refitted part that did no worse; None if none did.
    """

    diagnosis: DiagnosisRefit | None
    prognosis: PrognosisRefit | None
    model: Model | None
    notes: tuple[str, ...]


def refit(
    diagnosed: LabelledCases,
    followed: SurvivalData,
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
        part = "visual" if diagnosed.visual else "diagnosis"
        in_use = getattr(current, part)
        diagnosis = refit_diagnosis(diagnosed, in_use, choices, part_of(progress, 0, 0.8))
        if diagnosis.change is not Change.WORSE:
            model = replace(model, **{part: diagnosis.classifier})  # type: ignore[arg-type]
            refitted_parts.append(f"{diagnosis.design}, from {len(diagnosed.values):,} cases")
    if not too_few_followed:
        prognosis = refit_prognosis(
            followed, current.prognosis, part_of(progress, 0.8, 1), with_cohort=choices.with_cohort
        )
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


def shortfalls(
    diagnosed: LabelledCases, followed: SurvivalData, choices: Choices
) -> tuple[str, str]:
    """Why the diagnosis, and why the prognosis, cannot be refitted; empty where it can."""
    benign, malignant = patient_counts(diagnosed.malignant, diagnosed.patients)
    fewest = FEWEST_OF_EACH[choices.with_cohort]
    of_diagnosis = (
        f"Refitting the diagnosis needs {fewest} benign and {fewest} malignant patients with a "
        f"confirmed diagnosis, and there are {benign} and {malignant}."
    )
    return "" if min(benign, malignant) >= fewest else of_diagnosis, follow_up_shortfall(followed)


def refit_diagnosis(
    cases: LabelledCases, current: CohortClassifier, choices: Choices, progress: Progress
) -> DiagnosisRefit:
    """Fit a classifier on the cases, and measure it and the current one on the same folds."""
    cohort = wisconsin_cases(visual=cases.visual)
    if not cases.visual:  # Any that are among the laboratory's must be held out with them.
        cohort = cohort.take(not_among(cohort.values, cases.values))
    # Scores keep the shipped scale, on which the measuring protocol's error is stated.
    shipped = shipped_model().visual if cases.visual else shipped_model().diagnosis
    class_gap = float(np.median(shipped.malignant_scores) - np.median(shipped.benign_scores))
    count = 5 if choices.method is Method.SEARCH else 10
    splits = folds(cases.malignant, groups=cases.patients, count=count)

    def fit(training: LabelledCases, turn: int, **options: int) -> tuple[CohortClassifier, Design]:
        stage = part_of(progress, turn / (len(splits) + 1), (turn + 1) / (len(splits) + 1))
        stage(0, 1)
        known = training.beside(cohort) if choices.with_cohort else training
        design = _design(known, choices, stage)
        return fit_diagnosis(known, design, by_patient=True, class_gap=class_gap, **options), design

    tests = []
    for turn, (training, test) in enumerate(splits):
        held_out, _ = fit(cases.take(training), turn, resamples=0)
        tests.append(HeldOut.of(held_out, cases.take(test)))
    refitted = joined(tests)
    tested = cases.take(np.concatenate([test for _, test in splits]))
    in_use = HeldOut.of(current, tested)
    classifier, design = fit(cases, len(splits))
    return DiagnosisRefit(
        classifier=classifier,
        design=design,
        current=in_use.metrics(),
        refitted=refitted.metrics(),
        change=_change(in_use, refitted, tested.patients),
    )


def _design(cases: LabelledCases, choices: Choices, progress: Progress) -> Design:
    if choices.method is Method.SEARCH:
        return search(cases, most_inputs=choices.most_inputs, progress=progress).chosen
    plane = VISUAL_PLANE if cases.visual else XCYT_PLANE
    growth = {Method.MSM: Growth.PARALLEL, Method.MSM_T: Growth.TREE}.get(choices.method)
    return plane.grown(growth) if growth else plane


def _change(current: HeldOut, refitted: HeldOut, patients: Ints) -> Change:
    """By the gain in Brier score, unless it is trivial or its 95% interval takes in zero."""
    before, after = ((test.probability - test.malignant) ** 2 for test in (current, refitted))
    gains = np.bincount(np.unique(patients, return_inverse=True)[1], before - after)
    trivial = abs(np.mean(before - after)) <= _TRIVIAL_BRIER
    if trivial or abs(gains.mean()) <= Z_95 * gains.std(ddof=1) / np.sqrt(len(gains)):
        return Change.ALIKE
    return Change.BETTER if gains.mean() > 0 else Change.WORSE
