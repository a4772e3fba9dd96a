"""Four levels of learning from related findings, each tested on the same held-out patients."""

from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from xcyt.arrays import Bools, Floats, Ints
from xcyt.progress import Progress, part_of, tracked
from xcyt.study.bayesian_network import LABEL, Network, Structure, naive
from xcyt.study.inputs.features import Features
from xcyt.study.inputs.joined_tables import normalised
from xcyt.study.inputs.labelled_rows import Cases, Source, patient_folds
from xcyt.study.performance import (
    Interval,
    Measure,
    Performance,
    interval,
    performance,
    pr_area,
    resampled,
    roc_area,
)
from xcyt.study.views.relations import Related, relate, with_aggregates
from xcyt.study.views.rules import Rule, learn_rules

MOST_FEATURES = 100
LEVELS = {
    "parameters": "1 Given network",
    "structure": "2 TAN structure",
    "aggregates": "3 Aggregates",
    "views": "4 Learned views",
}


@dataclass(frozen=True, kw_only=True)
class Gain:
    """A difference from the line before, with an interval from the same resampled patients."""

    value: float
    interval: Interval


@dataclass(frozen=True, kw_only=True)
class Level(Performance):
    auc_gain: Gain | None
    pr_area_gain: Gain | None


@dataclass(frozen=True, kw_only=True)
class View:
    """A rule that was learned from all the patients.

    Attributes:
        covers: How many findings it holds for, of which `positives` are positive.
        lift: Of the precision-recall area on the tuning set, as a share.
        folds: How many folds learned a rule that covers nearly the same findings. One that few
            did may be chance.
    """

    rule: str
    covers: int
    positives: int
    lift: float
    folds: int


@dataclass(frozen=True, kw_only=True)
class Views:
    """The levels, after the score column by itself (as `score`) if one was named.

    Attributes:
        tree: Each feature's parent in TAN on all the rows, besides the label.
    """

    source: Source
    levels: dict[str, Level]
    tree: dict[str, str]
    aggregates: tuple[str, ...]
    rules: tuple[View, ...]


def learn_views(
    cases: Cases,
    *,
    given: Structure | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Views:
    """Cross-validate the four levels. The `given` network is naive Bayes by default."""
    cases, given = _in_order_of_name(cases, given)
    features, positive = cases.features, cases.positive
    count = len(features.names)
    if count > MOST_FEATURES:
        choose = f"choose {MOST_FEATURES} or fewer with --feature"
        raise cases.sheet.error(f"there are {count:,} features; {choose}")
    scores = _score_alone(cases) | {name: np.zeros(len(positive)) for name in LEVELS}
    related = relate(cases)
    extended = with_aggregates(features, related)

    covers_by_fold = []
    folds = patient_folds(positive, cases.patients, seed=seed)
    for training, test in tracked(folds, part_of(progress, 0, 0.9)):
        plain = Network.of(features, positive, training)
        scores["parameters"][test] = plain.log_odds(test, given or naive(count))
        scores["structure"][test] = plain.log_odds(test)
        network = Network.of(extended, positive, training)
        scores["aggregates"][test] = network.log_odds(test)
        rules = _rules(cases, extended, related, training, seed)
        covers_by_fold.append([rule.covers(features, related) for rule in rules])
        for covered in covers_by_fold[-1]:
            network = network.with_rule(covered)
        scores["views"][test] = network.log_odds(test)

    def view(rule: Rule, lift: float) -> View:
        covered = rule.covers(features, related)
        return View(
            rule=rule.words(features),
            covers=int(covered.sum()),
            positives=int(positive[covered].sum()),
            lift=lift,
            folds=sum(any(_alike(covered, other) for other in fold) for fold in covers_by_fold),
        )

    everyone, names = np.arange(len(positive)), features.names
    tree = Network.of(features, positive, everyone).structure
    return Views(
        source=cases.source,
        levels=_levels(cases, scores),
        tree={names[node]: names[parents[1]] for node, parents in tree.items() if parents[1:]},
        aggregates=extended.names[count:],
        rules=tuple(starmap(view, _rules(cases, extended, related, everyone, seed).items())),
    )


def _in_order_of_name(cases: Cases, given: Structure | None) -> tuple[Cases, Structure | None]:
    """TAN's root and the search for rules go by the features' order, which a table must not set."""
    names = cases.features.names
    order = sorted(range(len(names)), key=lambda column: normalised(names[column]))
    moved = {LABEL: LABEL} | {old: new for new, old in enumerate(order)}
    given = given and {moved[at]: tuple(map(moved.__getitem__, of)) for at, of in given.items()}
    everyone = np.arange(len(cases.positive))
    return replace(cases, features=cases.features.take(everyone, order)), given


def _score_alone(cases: Cases) -> dict[str, Floats]:
    """The odds at each value of the score column, which need not rise with it: BI-RADS 0 does not.

    They are taken on all the rows, which if anything favours this baseline. Odds from ten folds
    would order equal scores against their labels, and so flatter whatever is compared with it.
    """
    if cases.columns.score is None:
        return {}
    name = cases.sheet.table.header[cases.sheet.find(cases.columns.score)]
    if name not in cases.features.names:
        raise cases.sheet.error(f'the score "{name}" must be among the features')
    everyone = np.arange(len(cases.positive))
    alone = cases.features.take(everyone, [cases.features.names.index(name)])
    return {"score": Network.of(alone, cases.positive, everyone).log_odds(everyone)}


def _rules(
    cases: Cases, extended: Features, related: Related, rows: Ints, seed: int
) -> dict[Rule, float]:
    """SAYU within `rows`: two thirds of their patients fit the network, and the rest tune it."""
    split = patient_folds(cases.positive[rows], cases.patients[rows], count=3, seed=seed)[0]
    training, tuning = (rows[part] for part in split)
    network = Network.of(extended, cases.positive, training)
    return learn_rules(network, tuning, cases.positive[tuning], cases.features, related, seed)


def _alike(one: Bools, other: Bools) -> bool:
    return bool((one & other).sum() >= 0.8 * (one | other).sum())


def _levels(cases: Cases, scores: dict[str, Floats]) -> dict[str, Level]:
    positive, patients = cases.positive, cases.patients

    def gain(measure: Measure, now: Floats, before: Floats | None) -> Gain | None:
        if before is None:
            return None
        new, old = (resampled(measure, each, positive, patients) for each in (now, before))
        value = measure(now, positive) - measure(before, positive)
        return Gain(value=value, interval=interval(new - old))

    titles = {"score": f"{cases.columns.score} alone", **LEVELS}
    return {
        name: Level(
            **vars(performance(titles[name], now, positive, patients)),
            auc_gain=gain(roc_area, now, before),
            pr_area_gain=gain(pr_area, now, before),
        )
        for (name, now), before in zip(scores.items(), [None, *scores.values()], strict=False)
    }
