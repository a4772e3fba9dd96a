"""Learns a score for each candidate, from its features and then from its neighbours' scores.

The first stage is boosted trees, with the classes weighted equally however rare lesions are. The
second is a logistic regression on that score and on those of the other candidates of the image and
of the patient's other images. It learns from first-stage scores that were themselves held out, as
those of a new patient would be. No stage sees a neighbour's label or lesion.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.inputs.features import Features
from xcyt.study.inputs.labelled_rows import patient_folds
from xcyt.study.screen.candidates import Candidates

_INNER_FOLDS = 4


class Scores(NamedTuple):
    """For every candidate: from its own features, and with its neighbours too."""

    alone: Floats
    in_context: Floats


def learn_scores(candidates: Candidates, features: Features, training: Bools, seed: int) -> Scores:
    """Score every candidate from the labels of the `training` patients alone."""
    rows = np.flatnonzero(training[candidates.patient] & candidates.counted)
    positive, groups = candidates.positive, candidates.population.groups[candidates.patient]
    sums, votes = np.zeros((2, len(positive)))
    for inner, _ in patient_folds(positive[rows], groups[rows], count=_INNER_FOLDS, seed=seed):
        fitted = rows[inner]
        unseen = ~np.isin(groups, groups[fitted])
        sums[unseen] += _boosted(features, fitted, positive[fitted], unseen)
        votes[unseen] += 1
    alone = sums / votes

    evidence = context(alone, candidates.image, candidates.patient)
    second = make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=500)
    )
    second.fit(evidence[rows], positive[rows])
    return Scores(alone, second.decision_function(evidence))


def context(scores: Floats, image: Ints, patient: Ints) -> Floats:
    """(candidates, 7): a score, then what the image's others and the patient's other images say.

    For each of the two: the best score, the mean score, and the log of how many there are. Where
    there is none, the candidate stands in for them.
    """
    image_best = ndimage.maximum(scores, image, np.arange(image.max() + 1))
    image_patient = np.zeros(len(image_best), np.intp)
    image_patient[image] = patient
    image_sum, image_count = np.bincount(image, scores)[image], np.bincount(image)[image]

    columns = [scores]
    for best, total, count in (
        (_best_of_others(scores, image), image_sum - scores, image_count - 1),
        (
            _best_of_others(image_best, image_patient)[image],
            np.bincount(patient, scores)[patient] - image_sum,
            np.bincount(patient)[patient] - image_count,
        ),
    ):
        mean = total / count.clip(1)
        columns += [
            *(np.where(count > 0, value, scores) for value in (best, mean)),
            np.log1p(count),
        ]
    return np.column_stack(columns)


def _best_of_others(values: Floats, group: Ints) -> Floats:
    """The greatest value in each one's group, leaving itself out; minus infinity if it is alone."""
    order = np.lexsort((-values, group))
    leads = np.zeros(len(values), bool)
    leads[order[np.unique(group[order], return_index=True)[1]]] = True
    best, second = np.full((2, group.max() + 1), -np.inf)
    best[group[leads]] = values[leads]
    np.maximum.at(second, group[~leads], values[~leads])
    return np.asarray(np.where(leads, second[group], best[group]))


def _boosted(features: Features, rows: Ints, positive: Bools, scored: Bools) -> Floats:
    # Trees cannot bin a feature that no training row has.
    usable = np.flatnonzero(~np.isnan(features.values[rows]).all(axis=0))
    trees = HistGradientBoostingClassifier(
        max_iter=60,
        max_depth=4,
        min_samples_leaf=min(20, max(2, len(rows) // 20)),
        l2_regularization=5,
        class_weight="balanced",
        categorical_features=[bool(features.categories[column]) for column in usable],
        early_stopping=False,
        random_state=0,
    )
    with threadpool_limits(1):
        trees.fit(features.values[np.ix_(rows, usable)], positive)
        return np.asarray(trees.decision_function(features.values[np.ix_(scored, usable)]))
