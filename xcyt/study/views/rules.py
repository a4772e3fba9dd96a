"""Rules over a finding and one related to it: when they hold, and how they read."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.study.inputs.features import Features
from xcyt.study.views.relations import Pairs, Related, Relation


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
