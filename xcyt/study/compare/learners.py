"""The seven learners. Each fits on training rows and scores test rows, positive above zero."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.bayesian_network import Network, naive
from xcyt.study.inputs.features import Features
from xcyt.training.planes import Labelled, trees

_RARE = 3
"""A category seen in fewer training rows than this gets no column."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Split:
    """The `features` of the training rows and then the test rows; `positive` is the former's."""

    features: Features
    positive: Bools

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """Training and test rows as numbers in the training rows' standard units.

        A missing number is the mean, and a category is a column of its own.
        """
        count, values = len(self.positive), self.features.values
        with np.errstate(invalid="ignore"):  # A feature may have no value in the training rows.
            scaler = StandardScaler().fit(values[:count])
        standard = np.nan_to_num(scaler.transform(values)) * (scaler.var_ > 0)
        blocks = []
        for column, categories in enumerate(self.features.categories):
            flags = values[:, [column]] == np.arange(len(categories))
            common = flags[:, flags[:count].sum(axis=0) >= _RARE] * 1.0
            blocks.append(common if categories else standard[:, [column]])
        points = np.hstack(blocks)
        points = points if points.size else np.zeros((len(points), 1))
        return points[:count], points[count:]

    @cached_property
    def network(self) -> Network:
        return Network.of(self.features, self.positive, np.arange(len(self.positive)))

    @property
    def test(self) -> Ints:
        return np.arange(len(self.positive), len(self.features.values))


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A method, and the values of its one setting among which inner folds choose."""

    title: str
    score: Callable[[Split, float], Floats]
    settings: tuple[float, ...] = (0,)


def _planes(split: Split, planes: float) -> Floats:
    training, test = split.points
    (surface,) = trees([Labelled(training, split.positive)], planes=int(planes))
    # Where a plane parts the classes wholly its scale is arbitrary, and folds could not be pooled.
    return surface.score(test) / (float(surface.score(training).std()) or 1)


def _decision_tree(split: Split, least_leaf: float) -> Floats:
    """Each leaf's odds, with one row of each class added so that a larger leaf is surer."""
    training, test = split.points
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=int(least_leaf), random_state=0
    )
    leaves = tree.fit(training, split.positive).apply(training)
    positives, negatives = (np.bincount(leaves, rows) for rows in (split.positive, ~split.positive))
    return np.asarray(np.log((positives + 1) / (negatives + 1))[tree.apply(test)])


def _svm(split: Split, cost: float) -> Floats:
    training, test = split.points
    machine = LinearSVC(C=cost, dual=False).fit(training, split.positive)
    return np.asarray(machine.decision_function(test))


def _neural_net(split: Split, decay: float) -> Floats:
    training, test = split.points
    net = MLPClassifier((8,), "tanh", solver="lbfgs", alpha=decay, max_iter=60, random_state=0)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # stopped early
        net.fit(training, split.positive)
    return np.asarray(logit(net.predict_proba(test)[:, 1].clip(1e-12, 1 - 1e-12)))


def _naive_bayes(split: Split, _: float) -> Floats:
    return split.network.log_odds(split.test, naive(len(split.features.names)))


def _tan(split: Split, _: float) -> Floats:
    return split.network.log_odds(split.test)


LEARNERS = {
    "plane": Learner(title="LP plane", score=_planes, settings=(1,)),
    "msm_t": Learner(title="MSM-T", score=_planes, settings=(3,)),
    "tree": Learner(title="Decision tree", score=_decision_tree, settings=(20, 5, 2)),
    "svm": Learner(title="SVM", score=_svm, settings=(0.01, 0.1, 1)),
    "neural_net": Learner(title="Neural net", score=_neural_net, settings=(1,)),
    "naive_bayes": Learner(title="Naive Bayes", score=_naive_bayes),
    "tan": Learner(title="TAN", score=_tan),
}
