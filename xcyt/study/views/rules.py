"""Rules over a finding and one related to it: when they hold, how they read, and their search.

By Score As You Use, rules are kept for what they add to the network, not for their own accuracy.
After Davis, Burnside, Page, Santos Costa, Shavlik and Ramakrishnan, "Mining Multi-Relational
Databases: An Application to Mammography". The search is breadth first, as there. Only the few
rules of each length that best explain the network's errors on the training rows go on to be tried
in it, which saves time and leaves chance fewer tries at the tuning set.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.bayesian_network import Network, cut_points
from xcyt.study.inputs.features import Features
from xcyt.study.performance import pr_area
from xcyt.study.views.relations import Pairs, Related, Relation

LEAST_LIFT = 0.02
SEEDS = 20
_LONGEST_RULE = 4
_BREADTH = 4
_LEAST_EVIDENCE = 4.0
"""In standard errors: Bonferroni's bound at 5% for a search of some 1,500 rules."""
_LEAST_REFINEMENT = 0.25


class Test(Enum):
    """A comparison, with its words for a constant and for the finding's own value."""

    SAME = (operator.eq, "is", "is the same")
    DIFFERENT = (operator.ne, "", "is different")
    AT_LEAST = (operator.ge, "is at least", "")
    SMALLER = (operator.lt, "is below", "is smaller")
    LARGER = (operator.gt, "", "is larger")


@dataclass(frozen=True, kw_only=True)
class Condition:
    """A test of one feature, of the finding or of the related one. A missing number fails it.

    Attributes:
        value: What it is compared with; None for the finding's own value of that feature.
    """

    feature: int
    of_other: bool
    test: Test
    value: float | None

    def holds(self, features: Features, row: Ints, other: Ints) -> Bools:
        column = features.values[:, self.feature]
        against = column[row] if self.value is None else self.value
        compare, _, _ = self.test.value
        return np.asarray(compare(column[other if self.of_other else row], against))

    def words(self, features: Features) -> str:
        name, categories = features.names[self.feature], features.categories[self.feature]
        _, with_constant, with_own = self.test.value
        if self.value is None:
            return f"{name} {with_own}"
        constant = categories[int(self.value)] if categories else f"{self.value:g}"
        return f"{name} {with_constant} {constant}"


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Holds for a finding if some one related finding makes all the conditions true."""

    relation: Relation
    conditions: frozenset[Condition]

    def covers(self, features: Features, related: Related) -> Bools:
        pairs = related.by_relation[self.relation]
        row, other = pairs.row, pairs.other
        for condition in self.conditions:
            kept = condition.holds(features, row, other)
            row, other = row[kept], other[kept]
        covered = np.zeros(len(features.values), bool)
        covered[row] = True
        return covered

    def words(self, features: Features) -> str:
        """The rule in English: "age is below 50, and an earlier examination has ..."."""
        own, others = (
            sorted(each.words(features) for each in self.conditions if each.of_other == of_other)
            for of_other in (False, True)
        )
        related = " and".join(f" whose {words}" for words in others)
        return ", and ".join(filter(None, (" and ".join(own), self.relation.value + related)))


def bottom_clause(
    seed: int, relation: Relation, pairs: Pairs, features: Features, cuts: list[Floats]
) -> list[Condition]:
    """Every condition that is true of the seed, or of a finding so related to it."""
    others = pairs.other[pairs.row == seed]
    if not len(others):
        return []
    found = list(_about(seed, features, cuts, of_other=False))
    if relation is not Relation.ITSELF:
        for other in others:
            found += [
                *_between(seed, other, features),
                *_about(other, features, cuts, of_other=True),
            ]
    return list(dict.fromkeys(found))


def _about(
    row: int, features: Features, cuts: list[Floats], *, of_other: bool
) -> Iterator[Condition]:
    for feature, value in enumerate(features.values[row].tolist()):
        if features.categories[feature]:
            yield Condition(feature=feature, of_other=of_other, test=Test.SAME, value=value)
        elif not np.isnan(value):
            for cut in cuts[feature].tolist():
                test = Test.AT_LEAST if value >= cut else Test.SMALLER
                yield Condition(feature=feature, of_other=of_other, test=test, value=cut)


def _between(row: int, other: int, features: Features) -> Iterator[Condition]:
    for feature, (own, theirs) in enumerate(features.values[[row, other]].T):
        if theirs == own:
            test = Test.SAME
        elif features.categories[feature]:
            test = Test.DIFFERENT
        elif np.isnan(own + theirs):
            continue
        else:
            test = Test.SMALLER if theirs < own else Test.LARGER
        yield Condition(feature=feature, of_other=True, test=test, value=None)


def learn_rules(
    network: Network, tuning: Ints, truth: Bools, features: Features, related: Related, seed: int
) -> dict[Rule, float]:
    """The rules that were kept, in order, with the share by which each lifted the tuning area.

    Args:
        truth: The labels of the `tuning` rows.
    """

    def area_of(tried: Network) -> float:
        return pr_area(tried.log_odds(tuning), truth)

    cuts = [cut_points(column[network.training]) for column in features.values.T]
    examples = np.random.default_rng(seed).permutation(network.training[network.positive])
    area, errors = area_of(network), _Errors(network)
    kept: dict[Rule, float] = {}
    areas: dict[Rule, float] = {}
    for example in examples[:SEEDS].tolist():
        best, bar = None, area
        for rules in _grow(example, errors, features, related, cuts):
            for rule in rules:
                if rule not in areas:
                    areas[rule] = area_of(network.with_rule(rule.covers(features, related)))
            # A longer rule has to clear the best shorter one by the same margin.
            winner = max(rules, key=areas.__getitem__, default=None)
            if winner and winner not in kept and areas[winner] >= (1 + LEAST_LIFT) * bar:
                best, bar = winner, areas[winner]
        if best:
            kept[best] = bar / area - 1
            network = network.with_rule(best.covers(features, related))
            area, errors, areas = bar, _Errors(network), {}
    return kept


class _Errors:
    """Each training row's label less the rate among rows that score alike, and its variance."""

    def __init__(self, network: Network) -> None:
        scores, labels = network.log_odds(network.training), network.positive
        deciles = np.linspace(0.1, 0.9, 9)
        edges = np.sort(np.r_[np.quantile(scores, deciles), np.quantile(scores[labels], deciles)])
        band = np.searchsorted(edges, scores)
        rate = np.bincount(band, labels)[band] / np.bincount(band)[band]
        self.in_training = np.isin(np.arange(len(network.states.codes)), network.training)
        self.errors, self.variances = np.zeros((2, len(self.in_training)))
        self.errors[network.training] = labels - rate
        self.variances[network.training] = rate * (1 - rate)
        self.total_variance = float(self.variances.sum())

    def evidence(self, rows: Ints) -> float:
        """How many more positives the rows hold than the network expects, in standard errors."""
        inside = self.variances[rows].sum()
        variance = inside * (1 - inside / (self.total_variance + 1))
        return float(self.errors[rows].sum() / np.sqrt(variance + 1))


def _grow(
    example: int, errors: _Errors, features: Features, related: Related, cuts: list[Floats]
) -> Iterator[list[Rule]]:
    """For each length in turn, the most promising rules that cover the example."""
    searches = []
    for relation, pairs in related.by_relation.items():
        kept = errors.in_training[pairs.row]
        row, other = pairs.row[kept], pairs.other[kept]
        clause = bottom_clause(example, relation, pairs, features, cuts)
        truths = {condition: condition.holds(features, row, other) for condition in clause}
        empty = Rule(relation=relation, conditions=frozenset())
        searches.append(_refinements(empty, example, errors, row, truths))
    for beams in zip(*searches, strict=True):
        yield [rule for beam in beams for rule in beam if beam[rule] >= _LEAST_EVIDENCE]


def _refinements(
    empty: Rule, example: int, errors: _Errors, row: Ints, truths: dict[Condition, Bools]
) -> Iterator[dict[Rule, float]]:
    """The best rules of one relation at each length, with their evidence.

    Args:
        row: The first of each related pair, in order; `truths` has an entry for each pair.
    """
    own = slice(*np.searchsorted(row, (example, example + 1)))
    beam = {empty: -np.inf}
    for _ in range(_LONGEST_RULE):
        found = {}
        for rule, before in beam.items():
            pairs = np.logical_and.reduce([row >= 0, *(truths[each] for each in rule.conditions)])
            places = np.flatnonzero(pairs)
            for condition, true in truths.items():
                if (pairs[own] & true[own]).any():
                    rows = row[places[true[places]]]
                    evidence = errors.evidence(rows[np.r_[True, rows[1:] != rows[:-1]]])
                    if evidence > before + _LEAST_REFINEMENT:
                        found[replace(rule, conditions=rule.conditions | {condition})] = evidence
        beam = dict(sorted(found.items(), key=lambda item: -item[1])[:_BREADTH])
        yield beam
