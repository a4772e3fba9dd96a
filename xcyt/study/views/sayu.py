"""Score As You Use: rules are kept for what they add to the network, not for their own accuracy.

After Davis, Burnside, Page, Santos Costa, Shavlik and Ramakrishnan, "Mining Multi-Relational
Databases: An Application to Mammography". The search is breadth first, as there. Only the few
rules of each length that best explain the network's errors on the training rows go on to be tried
in it, which saves time and leaves chance fewer tries at the tuning set.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.bayesian_network import Network, cut_points
from xcyt.study.inputs.features import Features
from xcyt.study.performance import pr_area
from xcyt.study.views.relations import Related
from xcyt.study.views.rules import Condition, Rule, bottom_clause

LEAST_LIFT = 0.02
SEEDS = 20
_LONGEST_RULE = 4
_BREADTH = 4
_LEAST_EVIDENCE = 4.0
"""In standard errors: Bonferroni's bound at 5% for a search of some 1,500 rules."""
_LEAST_REFINEMENT = 0.25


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
