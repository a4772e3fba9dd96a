"""Compares the learners by cross-validation, with all selection and tuning inside the folds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from xcyt.arrays import Floats, Ints
from xcyt.errors import InputError
from xcyt.progress import Progress, tracked
from xcyt.study.compare.feature_selection import Ranking, select
from xcyt.study.compare.learners import LEARNERS, Split
from xcyt.study.inputs.labelled_rows import Cases, Source, patient_folds
from xcyt.study.performance import Performance, accuracy, performance, roc_area

MOST_SELECTED = 256
FEW_FEATURES, USUAL_COUNT = 64, 32
"""With no count given, a table of few features keeps them all and a wider one the usual count."""

_INNER_FOLDS = 3
_EIGHTHS = (1, 2, 4)
"""The shares of a training fold on which the learning curve is taken, before the whole of it."""


class Selection(NamedTuple):
    features: int
    window: int


@dataclass(frozen=True, kw_only=True)
class LearningPoint:
    """Held-out accuracy and ROC area after training on so many rows."""

    rows: int
    accuracy: float
    auc: float


@dataclass(frozen=True, kw_only=True)
class SweepPoint:
    """Held-out accuracy and ROC area for one fixed selection of features.

    Attributes:
        chosen: In how many folds the training rows preferred it.
    """

    features: int
    window: int
    accuracy: float
    auc: float
    chosen: int


@dataclass(frozen=True, kw_only=True)
class Outcome(Performance):
    learning_curve: tuple[LearningPoint, ...]
    sweep: tuple[SweepPoint, ...]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Each learner's outcome.

    Attributes:
        best_features: On all the rows, with their differences; the folds made their own choices.
    """

    source: Source
    learners: dict[str, Outcome]
    best_features: dict[str, float]


def compare(
    cases: Cases,
    *,
    counts: Sequence[int] = (),
    windows: Sequence[int] = (1,),
    seed: int = 0,
    progress: Progress | None = None,
) -> Comparison:
    """Each learner's held-out performance. Each fold chooses among the `counts` and `windows`."""
    width = len(cases.features.names)
    counts = counts or [width if width <= FEW_FEATURES else USUAL_COUNT]
    if min(*counts, *windows) < 1 or max(counts) > MOST_SELECTED:
        raise InputError(f"select 1 to {MOST_SELECTED} features, with a window of at least 1")
    selections = sorted({Selection(min(n, width), w) for n, w in product(counts, windows)})
    study = _CrossValidation(cases, selections, seed)
    folds = patient_folds(cases.positive, cases.patients, seed=seed)
    # Fits this small gain nothing from threads, and crawl if those must share a core.
    with threadpool_limits(1):
        for training, test in tracked(folds, progress):
            study.run_fold(training, test)

    differences = study.ranking.differences(np.arange(len(cases.positive)))
    best = select(differences, 10, selections[-1].window)
    return Comparison(
        source=cases.source,
        learners={name: study.outcome(name) for name in LEARNERS},
        best_features={cases.features.names[at]: float(differences[at]) for at in best},
    )


class _CrossValidation:
    """Gathers each row's held-out scores, fold by fold."""

    def __init__(self, cases: Cases, selections: list[Selection], seed: int) -> None:
        self._cases, self._selections, self._seed = cases, selections, seed
        self.ranking = Ranking(cases.features, cases.positive)
        self._swept: dict[tuple[str, Selection], Floats] = defaultdict(self._unscored)
        self._learning: dict[tuple[str, int], Floats] = defaultdict(self._unscored)
        self._sizes: dict[int, list[int]] = defaultdict(list)
        self._chosen: Counter[tuple[str, Selection]] = Counter()

    def run_fold(self, training: Ints, test: Ints) -> None:
        merit = self._inner_scores(training)
        splits = self._selected(training, test)
        choices = {}
        for name, learner in LEARNERS.items():
            settings = {
                selection: max(learner.settings, key=lambda s: merit[name, selection, s])
                for selection in splits
            }
            for selection, setting in settings.items():
                self._swept[name, selection][test] = learner.score(splits[selection], setting)
            best = max(settings, key=lambda each: merit[name, each, settings[each]])
            choices[name] = best, settings[best]
            self._chosen[name, best] += 1
            self._learning[name, 8][test] = self._swept[name, best][test]
        self._sizes[8].append(len(training))

        parts = [part for _, part in self._folds(training, 8)]
        for eighths in _EIGHTHS:
            fewer = np.concatenate(parts[:: 8 // eighths])
            if np.bincount(self._cases.positive[fewer], minlength=2).min() >= 2:
                self._sizes[eighths].append(len(fewer))
                splits = self._selected(fewer, test)
                for name, (best, setting) in choices.items():
                    self._learning[name, eighths][test] = LEARNERS[name].score(
                        splits[best], setting
                    )

    def outcome(self, name: str) -> Outcome:
        positive, patients = self._cases.positive, self._cases.patients
        headline = performance(LEARNERS[name].title, self._learning[name, 8], positive, patients)
        curve = (
            LearningPoint(
                rows=round(np.mean(sizes)),
                accuracy=accuracy(scores, positive),
                auc=roc_area(scores, positive),
            )
            for eighths, sizes in sorted(self._sizes.items())
            if not np.isnan(scores := self._learning[name, eighths]).any()
        )
        sweep = (
            SweepPoint(
                features=selection.features,
                window=selection.window,
                accuracy=accuracy(self._swept[name, selection], positive),
                auc=roc_area(self._swept[name, selection], positive),
                chosen=self._chosen[name, selection],
            )
            for selection in self._selections
        )
        return Outcome(**vars(headline), learning_curve=tuple(curve), sweep=tuple(sweep))

    def _inner_scores(self, training: Ints) -> dict[tuple[str, Selection, float], float]:
        """Accuracy plus ROC area in inner folds, for each learner, selection and setting."""
        scores: dict[tuple[str, Selection, float], Floats] = defaultdict(self._unscored)
        for inner, tuning in self._folds(training, _INNER_FOLDS):
            for selection, split in self._selected(inner, tuning).items():
                for name, learner in LEARNERS.items():
                    if len(self._selections) * len(learner.settings) > 1:
                        for setting in learner.settings:
                            scores[name, selection, setting][tuning] = learner.score(split, setting)
        positive = self._cases.positive[training]
        merits = {
            choice: accuracy(found[training], positive) + roc_area(found[training], positive)
            for choice, found in scores.items()
        }
        return defaultdict(float, merits)

    def _selected(self, training: Ints, test: Ints) -> dict[Selection, Split]:
        differences, rows = self.ranking.differences(training), np.r_[training, test]
        return {
            selection: Split(
                features=self._cases.features.take(rows, select(differences, *selection)),
                positive=self._cases.positive[training],
            )
            for selection in self._selections
        }

    def _folds(self, rows: Ints, count: int) -> list[tuple[Ints, Ints]]:
        positive, patients = self._cases.positive[rows], self._cases.patients[rows]
        folds = patient_folds(positive, patients, count=count, seed=self._seed)
        return [(rows[training], rows[test]) for training, test in folds]

    def _unscored(self) -> Floats:
        return np.full(len(self._cases.positive), np.nan)
