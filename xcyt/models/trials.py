"""Holds a refitted part against the one in use, by cross-validation split by patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.models.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.models.design import VISUAL_PLANE, XCYT_PLANE, Design, Growth
from xcyt.models.diagnosis import Classifier
from xcyt.models.fitting import (
    PROGNOSTIC_INPUTS,
    SURGICAL_INPUTS,
    fit_diagnosis,
    fit_prognosis,
)
from xcyt.models.method import Choices, Method
from xcyt.models.metrics import Z_95, folds
from xcyt.models.model import shipped_model
from xcyt.models.performance import (
    DiagnosisFigures,
    HeldOut,
    PrognosisFigures,
    cross_validate_prognosis,
    joined,
)
from xcyt.models.prognosis import Origin, PrognosisModel, RecurrenceSurface
from xcyt.models.recurrence import (
    Followed,
    select_inputs,
    tuned_surface,
)
from xcyt.models.search import search
from xcyt.models.visual import GRADES
from xcyt.progress import Progress, part_of

# Differences in Brier score no larger than a model gains from having been fitted on the cases. Were
# they to count, a model adopted from the archive would bar every later refit on it.
_TRIVIAL_IN_DIAGNOSIS, _TRIVIAL_IN_PROGNOSIS = 0.005, 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnosed:
    """Cases with a confirmed diagnosis: (n, 30) statistics in cohort units, or (n, 9) grades."""

    values: Floats
    malignant: Bools
    patients: Ints

    @property
    def visual(self) -> bool:
        return bool(self.values.shape[1] == len(GRADES))

    @property
    def patient_counts(self) -> tuple[int, int]:
        """Benign, then malignant."""
        benign, malignant = (set(self.patients[side]) for side in (~self.malignant, self.malignant))
        return len(benign), len(malignant)

    def take(self, rows: Bools | Ints) -> "Diagnosed":
        return Diagnosed(**{name: column[rows] for name, column in vars(self).items()})

    def beside(self, others: "Diagnosed") -> "Diagnosed":
        """Both sets as one. No patient is in both."""
        return Diagnosed(
            values=np.r_[self.values, others.values],
            malignant=np.r_[self.malignant, others.malignant],
            patients=np.r_[self.patients, others.patients + self.patients.max() + 1],
        )


class Verdict(StrEnum):
    BETTER = "better"
    ALIKE = "not clearly different"
    WORSE = "worse"


@dataclass(frozen=True, kw_only=True)
class DiagnosisTrial:
    """Both classifiers on the laboratory's cases, the refitted one with their patients held out."""

    classifier: Classifier
    design: Design
    current: DiagnosisFigures
    refitted: DiagnosisFigures
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class PrognosisTrial:
    """The same for prognosis: for each set of surgical findings, the current then the refitted."""

    model: PrognosisModel
    figures: dict[tuple[str, ...], tuple[PrognosisFigures, PrognosisFigures]]

    @property
    def worse(self) -> bool:
        """Whether the refitted curves have a materially higher Brier score, taken together."""
        briers = [[each.brier for each in pair] for pair in self.figures.values()]
        current, refitted = np.nanmean(briers, axis=(0, 2))
        return bool(refitted > current + _TRIVIAL_IN_PROGNOSIS)


def try_diagnosis(
    cases: Diagnosed, current: Classifier, choices: Choices, progress: Progress
) -> DiagnosisTrial:
    cohort = _cohort_beside(cases)
    # Scores keep the shipped scale, on which the measuring protocol's error is stated.
    shipped = shipped_model().visual if cases.visual else shipped_model().diagnosis
    class_gap = float(np.median(shipped.malignant_scores) - np.median(shipped.benign_scores))
    count = 5 if choices.method is Method.SEARCH else 10
    splits = list(folds(cases.malignant, groups=cases.patients, count=count))

    def fit(training: Diagnosed, turn: int, **options: int) -> tuple[Classifier, Design]:
        stage = part_of(progress, turn / (len(splits) + 1), (turn + 1) / (len(splits) + 1))
        stage(0, 1)
        known = training.beside(cohort) if choices.with_cohort else training
        design = _design(known, choices, stage)
        classifier = fit_diagnosis(
            known.values,
            known.malignant,
            design,
            patients=known.patients,
            class_gap=class_gap,
            **options,
        )
        return classifier, design

    tests = []
    for turn, (training, test) in enumerate(splits):
        held_out, _ = fit(cases.take(training), turn, resamples=0)
        tests.append(HeldOut.of(held_out, cases.values[test], cases.malignant[test]))
    refitted = joined(tests)
    tested = cases.take(np.concatenate([test for _, test in splits]))
    in_use = HeldOut.of(current, tested.values, tested.malignant)
    classifier, design = fit(cases, len(splits))
    return DiagnosisTrial(
        classifier=classifier,
        design=design,
        current=in_use.figures(),
        refitted=refitted.figures(),
        verdict=_verdict(in_use, refitted, tested.patients),
    )


def _cohort_beside(cases: Diagnosed) -> Diagnosed:
    """The Wisconsin cases, less any that are among the laboratory's and must be held out."""
    if cases.visual:
        visual = visual_cohort().training_cases()
        return Diagnosed(values=visual.grades, malignant=visual.malignant, patients=visual.samples)
    cohort = diagnostic_cohort()
    rows = _not_among(cohort.statistics, cases.values)
    return Diagnosed(
        values=cohort.statistics[rows], malignant=cohort.malignant[rows], patients=rows
    )


def _not_among(rows: Floats, others: Floats) -> Ints:
    seen = {row.tobytes() for row in others}
    return np.flatnonzero([row.tobytes() not in seen for row in rows])


def _design(cases: Diagnosed, choices: Choices, progress: Progress) -> Design:
    plane = VISUAL_PLANE if cases.visual else XCYT_PLANE
    match choices.method:
        case Method.PLANE:
            return plane
        case Method.MSM:
            return plane.grown(Growth.PARALLEL)
        case Method.MSM_T:
            return plane.grown(Growth.TREE)
        case Method.SEARCH:
            return search(
                cases.values,
                cases.malignant,
                most_inputs=choices.most_inputs,
                patients=cases.patients,
                progress=progress,
            ).chosen


def _verdict(current: HeldOut, refitted: HeldOut, patients: Ints) -> Verdict:
    """By the gain in Brier score, unless it is trivial or its 95% interval takes in zero."""
    before, after = ((test.probability - test.malignant) ** 2 for test in (current, refitted))
    gains = np.bincount(np.unique(patients, return_inverse=True)[1], before - after)
    trivial = abs(np.mean(before - after)) <= _TRIVIAL_IN_DIAGNOSIS
    if trivial or abs(gains.mean()) <= Z_95 * gains.std(ddof=1) / np.sqrt(len(gains)):
        return Verdict.ALIKE
    return Verdict.BETTER if gains.mean() > 0 else Verdict.WORSE


def try_prognosis(
    cases: Followed, current: PrognosisModel, choices: Choices, progress: Progress
) -> PrognosisTrial:
    cohort = Followed.of(prognostic_cohort())
    cohort = cohort.take(_not_among(cohort.factors[:, :-2], cases.factors[:, :-2]))

    def known(training: Followed) -> Followed:
        return training.beside(cohort) if choices.with_cohort else training

    def statistics_for(training: Followed) -> Sequence[str]:
        return select_inputs(training) if choices.method is Method.SEARCH else PROGNOSTIC_INPUTS

    def compared(surgical: tuple[str, ...]) -> tuple[PrognosisFigures, PrognosisFigures]:
        def fit(training: Followed) -> RecurrenceSurface:
            progress(SURGICAL_INPUTS.index(surgical), len(SURGICAL_INPUTS))
            everyone = known(training)
            return tuned_surface(everyone.knowing(surgical), (*statistics_for(everyone), *surgical))

        tested, in_use = cases.knowing(surgical), current.surface_for(surgical)
        return (
            cross_validate_prognosis(tested, lambda _: in_use, repeats=2),
            cross_validate_prognosis(tested, fit, repeats=2),
        )

    figures = {s: compared(s) for s in SURGICAL_INPUTS if cases.knowing(s).enough}
    origin = Origin.BOTH if choices.with_cohort else Origin.LABORATORY
    model = fit_prognosis(known(cases), statistics_for(known(cases)), origin=origin)
    return PrognosisTrial(model=model, figures=figures)
