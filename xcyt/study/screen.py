"""Screening: how many lesions the scores find, and how many patients could skip review.

The two tasks are those of the KDD Cup of 2008.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xcyt.arrays import Bools, Floats
from xcyt.progress import Progress
from xcyt.statistics.intervals import wilson_interval
from xcyt.study.candidates import Candidates, Census
from xcyt.study.cases import Source, patient_folds
from xcyt.study.features import Features
from xcyt.study.froc import Froc, froc
from xcyt.study.performance import Interval
from xcyt.study.scoring import Scores, learn_scores
from xcyt.tables.writing import save_table
from xcyt.training.metrics import roc_area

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
    """`without_context` is for learned scores: what the candidates' own features alone give."""

    source: Source
    images: int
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
    """Cross-validate by patient. New patients are answered from all the labelled ones."""
    census = candidates.census
    cancer = census.lesions > 0
    alone, scores = np.zeros((2, len(candidates.patient)))
    lowest, guarded = np.zeros((2, len(cancer)))
    folds = _folds(census, seed)
    for done, (training, test) in enumerate(folds):
        if progress:
            progress(done, len(folds))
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
        images=int(census.images[census.labelled].sum()),
        review=Review(
            with_margin=_skipping(census, by_patient < guarded),
            at_lowest=_skipping(census, by_patient < lowest),
            in_hindsight=_skipping(census, by_patient < by_patient[cancer].min()),
        ),
        without_context=_detection(candidates, alone) if learned else None,
    )
    return screening, Answers(
        scores=scores, patient_scores=by_patient, review=by_patient >= guarded
    )


def threshold(cancers: Floats) -> float:
    """As far below the lowest-scoring cancer as the tenth lowest is above it.

    A cancer with no candidate scores minus infinity, and then nobody can skip review.
    """
    lowest = np.sort(cancers)[:_MARGIN_RANK]
    return float(2 * lowest[0] - lowest[-1]) if np.isfinite(lowest[0]) else -np.inf


def save_answers(candidates: Candidates, answers: Answers, folder: Path) -> None:
    """Write the two answer files: of the new patients if there are any, else of all."""
    sheet, census = candidates.sheet, candidates.census
    rows = np.flatnonzero(candidates.new if candidates.new.any() else ~candidates.new).tolist()
    save_table(
        folder / "candidate_scores.csv",
        ("file", "line", "patient", "score"),
        (
            (
                sheet.files[sheet.origins[row]],
                sheet.table.lines[row],
                census.names[candidates.patient[row]],
                float(answers.scores[row]),
            )
            for row in rows
        ),
    )
    patients = (
        np.unique(candidates.patient[rows]) if candidates.new.any() else range(len(census.names))
    )
    best = np.where(np.isfinite(answers.patient_scores), answers.patient_scores, np.nan)
    save_table(
        folder / "patient_review.csv",
        ("patient", "score", "review"),
        ((census.names[each], float(best[each]), int(answers.review[each])) for each in patients),
    )


def _folds(census: Census, seed: int) -> list[tuple[Bools, Bools]]:
    """The training and the test patients of each fold, and last of any who are not labelled."""
    known, everyone = np.flatnonzero(census.labelled), np.arange(len(census.names))
    folds = [
        (np.isin(everyone, known[training]), np.isin(everyone, known[test]))
        for training, test in patient_folds(
            census.lesions[known] > 0, census.groups[known], seed=seed
        )
    ]
    return folds if census.labelled.all() else [*folds, (census.labelled, ~census.labelled)]


def _scores(candidates: Candidates, training: Bools, seed: int) -> Scores:
    if isinstance(candidates.evidence, Features):
        return learn_scores(candidates, candidates.evidence, training, seed)
    return Scores(candidates.evidence, candidates.evidence)


def _patient_scores(candidates: Candidates, scores: Floats) -> Floats:
    """Each patient's best candidate, of whatever kind: in use, nobody would know which."""
    best = np.full(len(candidates.census.names), -np.inf)
    np.maximum.at(best, candidates.patient, scores)
    return best


def _detection(candidates: Candidates, scores: Floats) -> Detection:
    counted = candidates.counted
    return Detection(
        auc=roc_area(scores[counted], candidates.positive[counted]),
        by_lesion=froc(candidates, scores, by_patient=False),
        by_patient=froc(candidates, scores, by_patient=True),
    )


def _skipping(census: Census, skips: Bools) -> Skipping:
    count, total = int((skips & census.labelled).sum()), int(census.labelled.sum())
    low, high = wilson_interval(count, total)
    missed = int((skips & (census.lesions > 0)).sum())
    return Skipping(share=count / total, share_interval=(float(low), float(high)), missed=missed)
