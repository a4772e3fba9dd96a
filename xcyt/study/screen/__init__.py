"""Screening: how many lesions the scores find, and how many patients could skip review.

The two tasks are those of the KDD Cup of 2008.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.progress import Progress, tracked
from xcyt.statistics.intervals import wilson_interval
from xcyt.study.inputs.features import Features
from xcyt.study.inputs.labelled_rows import Source, patient_folds
from xcyt.study.performance import Interval, roc_area
from xcyt.study.screen.candidate_classifier import Scores, learn_scores
from xcyt.study.screen.candidates import Candidates, Population
from xcyt.study.screen.froc import Froc, froc
from xcyt.tables.writing import save_table

_MARGIN_RANK = 10


@dataclass(frozen=True, kw_only=True)
class Detection:
    """`auc` is the ROC area of the candidates."""

    auc: float
    by_lesion: Froc
    by_patient: Froc


@dataclass(frozen=True, kw_only=True)
class Skipping:
    """Of all the labelled patients, the share who skip review, and the cancers among them."""

    share: float
    share_interval: Interval
    missed: int


@dataclass(frozen=True, kw_only=True)
class Review:
    """Who skips review under three thresholds.

    Attributes:
        with_margin: Set on the training folds, some way below their lowest-scoring cancer. The
            answer file has this one.
        at_lowest: Set on the training folds at their lowest-scoring cancer, which must miss a
            held-out cancer that scores lower still.
        in_hindsight: At the lowest-scoring cancer of all, which no one could have known.
    """

    with_margin: Skipping
    at_lowest: Skipping
    in_hindsight: Skipping


@dataclass(frozen=True, kw_only=True)
class Screening(Detection):
    """A study's figures.

    Attributes:
        lesions_listed: Whether lesions with no candidate were given, and so count as missed.
        without_context: For learned scores, what the candidates' own features alone give.
    """

    source: Source
    images: int
    lesions_listed: bool
    review: Review
    without_context: Detection | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """Each candidate's score and each patient's decision, none made with their own labels."""

    scores: Floats
    patient_scores: Floats
    review: Bools


def screen(
    candidates: Candidates, *, seed: int = 0, progress: Progress | None = None
) -> tuple[Screening, Answers]:
    """Figures and answers from cross-validation; new patients are scored from all the labelled."""
    population = candidates.population
    cancer = population.lesions > 0
    alone, scores = np.zeros((2, len(candidates.patient)))
    lowest, guarded = np.zeros((2, len(cancer)))
    for training, test in tracked(_folds(population, seed), progress):
        found = _scores(candidates, training, seed)
        rows = test[candidates.patient]
        alone[rows], scores[rows] = found.alone[rows], found.in_context[rows]
        cancers = _patient_scores(candidates, found.in_context)[training & cancer]
        lowest[test], guarded[test] = cancers.min(), threshold(cancers)

    by_patient = _patient_scores(candidates, scores)
    learned = isinstance(candidates.evidence, Features)
    screening = Screening(
        **vars(_detection(candidates, scores)),
        source=candidates.source,
        images=int(population.images[population.labelled].sum()),
        lesions_listed=population.lesions_listed,
        review=Review(
            with_margin=_skipping(population, by_patient < guarded),
            at_lowest=_skipping(population, by_patient < lowest),
            in_hindsight=_skipping(population, by_patient < by_patient[cancer].min()),
        ),
        without_context=_detection(candidates, alone) if learned else None,
    )
    return screening, Answers(
        scores=scores, patient_scores=by_patient, review=by_patient >= guarded
    )


def threshold(cancers: Floats) -> float:
    """The score needed for review: as far below the lowest of `cancers` as the tenth is above.

    A cancer with no candidate scores minus infinity, and then nobody can skip review.
    """
    lowest = np.sort(cancers)[:_MARGIN_RANK]
    return float(2 * lowest[0] - lowest[-1]) if np.isfinite(lowest[0]) else -np.inf


def save_answers(candidates: Candidates, answers: Answers, folder: Path) -> None:
    """Write the two answer files: of the new patients if there are any, else of all."""
    sheet, names = candidates.sheet, candidates.population.names
    if candidates.new.any():
        rows = np.flatnonzero(candidates.new)
        patients = np.unique(candidates.patient[rows])
    else:
        rows, patients = np.arange(len(sheet)), np.arange(len(names))
    files, lines, patient = sheet.files, sheet.table.lines, candidates.patient
    scored = (
        (files[sheet.origins[row]], lines[row], names[patient[row]], float(answers.scores[row]))
        for row in rows.tolist()
    )
    best = np.where(np.isfinite(answers.patient_scores), answers.patient_scores, np.nan)
    decided = [(names[each], float(best[each]), int(answers.review[each])) for each in patients]
    save_table(folder / "candidate_scores.csv", ("file", "line", "patient", "score"), scored)
    save_table(folder / "patient_review.csv", ("patient", "score", "review"), decided)


def _folds(population: Population, seed: int) -> list[tuple[Bools, Bools]]:
    """The training and the test patients of each fold, and last of any who are not labelled."""
    known, everyone = np.flatnonzero(population.labelled), np.arange(len(population.names))
    folds = [
        (np.isin(everyone, known[training]), np.isin(everyone, known[test]))
        for training, test in patient_folds(
            population.lesions[known] > 0, population.groups[known], seed=seed
        )
    ]
    if not population.labelled.all():
        folds.append((population.labelled, ~population.labelled))
    return folds


def _scores(candidates: Candidates, training: Bools, seed: int) -> Scores:
    if isinstance(candidates.evidence, Features):
        return learn_scores(candidates, candidates.evidence, training, seed)
    return Scores(candidates.evidence, candidates.evidence)


def _patient_scores(candidates: Candidates, scores: Floats) -> Floats:
    """Each patient's highest score, true candidate or false; minus infinity with no candidate."""
    best = np.full(len(candidates.population.names), -np.inf)
    np.maximum.at(best, candidates.patient, scores)
    return best


def _detection(candidates: Candidates, scores: Floats) -> Detection:
    counted = candidates.counted
    return Detection(
        auc=roc_area(scores[counted], candidates.positive[counted]),
        by_lesion=froc(candidates, scores, by_patient=False),
        by_patient=froc(candidates, scores, by_patient=True),
    )


def _skipping(population: Population, skips: Bools) -> Skipping:
    count, total = int((skips & population.labelled).sum()), int(population.labelled.sum())
    low, high = wilson_interval(count, total)
    missed = int((skips & (population.lesions > 0)).sum())
    return Skipping(share=count / total, share_interval=(float(low), float(high)), missed=missed)
