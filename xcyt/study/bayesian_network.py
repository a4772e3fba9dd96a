"""Bayesian networks over discrete features: a given one, naive Bayes, and its tree-augmented form.

TAN is from Friedman, Geiger and Goldszmidt, Machine Learning 29 (1997) 131.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.inputs.features import Features

MOST_BINS = 8
BACK_OFF = 5
"""How many rows' worth of the simpler table, given the label alone, each table starts from."""

LABEL = -1
Structure = dict[int, tuple[int, ...]]
"""The parents of each node. A feature is its column; the label is `LABEL`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class States:
    """Discrete features: (rows, features) `codes`, each column's below its entry in `sizes`."""

    codes: Ints
    sizes: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """Learns from the `training` rows, whose labels are `positive`, and scores any row.

    Attributes:
        inherited: The `dependences` of the leading features, where they are known already.
    """

    states: States
    training: Ints
    positive: Bools
    inherited: Floats | None = None

    @classmethod
    def of(cls, features: Features, positive: Bools, training: Ints) -> "Network":
        states = discretise(features, training)
        return cls(states=states, training=training, positive=positive[training])

    @cached_property
    def structure(self) -> Structure:
        """The structure that TAN learns from the training rows."""
        return tree_augmented(self._dependences)

    def log_odds(self, rows: Ints, structure: Structure | None = None) -> Floats:
        """The log odds that each of the rows is positive; by TAN, unless given a structure."""
        codes = [*self._learned_from.codes.T, self.positive.astype(np.intp)]
        sizes, scored = [*self.states.sizes, 2], self.states.codes[rows]
        odds = np.zeros(len(rows))
        for node, parents in (structure or self.structure).items():
            family = (*parents, node)
            if LABEL in family:
                table = np.log(_probabilities(family, codes, sizes))
                ratio = np.diff(table, axis=family.index(LABEL))
                odds += ratio[tuple(0 if each == LABEL else scored[:, each] for each in family)]
        return odds

    def with_rule(self, covered: Bools) -> "Network":
        """The network with one more feature: whether a rule covers each row."""
        states = States(codes=np.c_[self.states.codes, covered], sizes=np.r_[self.states.sizes, 2])
        return replace(self, states=states, inherited=self._dependences)

    @cached_property
    def _learned_from(self) -> States:
        return replace(self.states, codes=self.states.codes[self.training])

    @cached_property
    def _dependences(self) -> Floats:
        count = len(self.states.sizes)
        done = 0 if self.inherited is None else len(self.inherited)
        matrix = np.zeros((count, count))
        matrix[:done, :done] = self.inherited
        for column in range(max(1, done), count):
            found = dependence(self._learned_from, self.positive, column)
            matrix[column, :column] = matrix[:column, column] = found
        return matrix


def cut_points(values: Floats) -> Floats:
    """The least value of each bin but the first: a bin for each of few values, else quantiles."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) <= 10:
        return distinct[1:]
    bins = int(np.clip(math.log2(len(known)) - 3, 2, MOST_BINS))
    cuts = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="higher"))
    # Where most rows have the least value, that is a bin by itself.
    return np.unique(np.maximum(cuts, distinct[1]))


def discretise(features: Features, training: Ints) -> States:
    """All the rows, in bins that the `training` rows place. Missing is a state of its own."""
    codes = np.empty(features.values.shape, np.intp)
    sizes = []
    for column, categories in enumerate(features.categories):
        values = features.values[:, column]
        if categories:
            codes[:, column] = values
            sizes.append(len(categories))
        else:
            cuts, missing = cut_points(values[training]), np.isnan(values)
            codes[:, column] = np.where(
                missing, len(cuts) + 1, np.searchsorted(cuts, values, "right")
            )
            sizes.append(len(cuts) + 1 + int(missing.any()))
    return States(codes=codes, sizes=np.array(sizes))


def naive(features: int) -> Structure:
    return {LABEL: (), **dict.fromkeys(range(features), (LABEL,))}


def dependence(states: States, positive: Bools, column: int) -> Floats:
    """The mutual information, given the label, between one feature and each of those before it."""
    size, sizes = states.sizes[column], states.sizes[:column]
    starts, width = np.cumsum(sizes) - sizes, sizes.sum()
    own = positive * size + states.codes[:, column]
    cells = (own * width)[:, None] + states.codes[:, :column] + starts
    joint = np.bincount(cells.ravel(), minlength=2 * size * width).reshape(2, size, width)
    alone = np.bincount(own, minlength=2 * size).reshape(2, size, 1)
    observed = joint * alone.sum(axis=1, keepdims=True)
    expected = alone * joint.sum(axis=1, keepdims=True)
    terms = joint * np.log(np.maximum(observed, 1) / np.maximum(expected, 1))
    return np.asarray(np.add.reduceat(terms.sum(axis=(0, 1)), starts) / len(positive))


def tree_augmented(weights: Floats) -> Structure:
    """Naive Bayes plus the maximum spanning tree of the features' `weights`, rooted at 0."""
    tree = minimum_spanning_tree(np.triu(weights.max() + 1 - weights, 1))
    order, parents = breadth_first_order(tree, 0, directed=False)
    return naive(1) | {node: (LABEL, int(parents[node])) for node in order[1:].tolist()}


def _probabilities(family: tuple[int, ...], codes: Sequence[Ints], sizes: Sequence[int]) -> Floats:
    """P(the last of the family | the others), with an axis for each."""
    shape = tuple(sizes[node] for node in family)
    cells = np.ravel_multi_index([codes[node] for node in family], shape)
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    features = tuple(axis for axis, node in enumerate(family[:-1]) if node != LABEL)
    simple = _normalised(counts.sum(axis=features, keepdims=True) + 1.0)
    return _normalised(counts + BACK_OFF * simple) if features else simple


def _normalised(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))
