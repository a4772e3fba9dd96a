"""The seven learners. Each fits on training rows and scores test rows, positive above zero."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study import bayes
from xcyt.study.features import Features
from xcyt.training.planes import Labelled, trees

_RARE = 3
"""A category seen in fewer training rows than this gets no column."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """Features of some training rows and then of some test rows, with the former's labels alone."""

    features: Features
    positive: Bools

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """Training and test rows as numbers in the training rows' standard units.

        A missing number is the mean, and a category is a column of its own.
        """
        count = len(self.positive)
        blocks = []
        for values, categories in zip(
            self.features.values.T, self.features.categories, strict=True
        ):
            if categories:
                flags = values[:, None] == np.arange(len(categories))
                blocks.append(flags[:, flags[:count].sum(axis=0) >= _RARE] * 1.0)
            else:
                known = values[:count][~np.isnan(values[:count])]
                mean, spread = (known.mean(), known.std()) if len(known) else (0, 0)
                blocks.append(np.nan_to_num((values[:, None] - mean) / (spread or np.inf)))
        points = np.hstack(blocks)
        points = points if points.size else np.zeros((len(points), 1))
        return points[:count], points[count:]

    @cached_property
    def network(self) -> bayes.Network:
        return bayes.Network.of(self.features, self.positive, np.arange(len(self.positive)))

    @property
    def test(self) -> Ints:
        return np.arange(len(self.positive), len(self.features.values))


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A method, and the values of its one setting among which inner folds choose."""

    title: str
    score: Callable[[Trial, float], Floats]
    settings: tuple[float, ...] = (0,)


def _planes(trial: Trial, planes: float) -> Floats:
    training, test = trial.points
    (surface,) = trees([Labelled(training, trial.positive)], planes=int(planes))
    # Where a plane parts the classes wholly its scale is arbitrary, and folds could not be pooled.
    return surface.score(test) / (float(surface.score(training).std()) or 1)


def _decision_tree(trial: Trial, least_leaf: float) -> Floats:
    """Each leaf's odds, with one row of each class added so that a larger leaf is surer."""
    training, test = trial.points
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=int(least_leaf), random_state=0
    )
    leaves = tree.fit(training, trial.positive).apply(training)
    positives, negatives = (np.bincount(leaves, rows) for rows in (trial.positive, ~trial.positive))
    return np.asarray(np.log((positives + 1) / (negatives + 1))[tree.apply(test)])


def _svm(trial: Trial, cost: float) -> Floats:
    training, test = trial.points
    machine = LinearSVC(C=cost, dual=False).fit(training, trial.positive)
    return np.asarray(machine.decision_function(test))


def _neural_net(trial: Trial, decay: float) -> Floats:
    training, test = trial.points
    net = MLPClassifier((8,), "tanh", solver="lbfgs", alpha=decay, max_iter=60, random_state=0)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # stopped early
        net.fit(training, trial.positive)
    return np.asarray(logit(net.predict_proba(test)[:, 1].clip(1e-12, 1 - 1e-12)))


def _naive_bayes(trial: Trial, _: float) -> Floats:
    return trial.network.log_odds(trial.test, bayes.naive(len(trial.features.names)))


def _tan(trial: Trial, _: float) -> Floats:
    return trial.network.log_odds(trial.test)


LEARNERS = {
    "plane": Learner(title="LP plane", score=_planes, settings=(1,)),
    "msm_t": Learner(title="MSM-T", score=_planes, settings=(3,)),
    "tree": Learner(title="Decision tree", score=_decision_tree, settings=(20, 5, 2)),
    "svm": Learner(title="SVM", score=_svm, settings=(0.01, 0.1, 1)),
    "neural_net": Learner(title="Neural net", score=_neural_net, settings=(1,)),
    "naive_bayes": Learner(title="Naive Bayes", score=_naive_bayes),
    "tan": Learner(title="TAN", score=_tan),
}
