"""Checks TAN against pgmpy on CBIS-DDSM: `uv run --with pgmpy python -m tools.evidence.tan`.

Each library learns its own tree in each of the ten folds. pgmpy then fits the tables twice: with
its usual prior, and with the prior that Xcyt uses, which should give the same probabilities.
"""

import os
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from xcyt.arrays import Floats
from xcyt.study.bayesian_network import BACK_OFF, Network
from xcyt.study.inputs.features import Columns
from xcyt.study.inputs.labelled_rows import Cases, patient_folds, read_cases
from xcyt.study.performance import roc_area

_LABEL = "label"


@dataclass(frozen=True, kw_only=True)
class Agreement:
    same_trees: int
    largest_gap: float
    auc: float
    auc_same_prior: float
    auc_usual_prior: float
    seconds: float
    pgmpy_seconds: float


def studies() -> Path:
    return Path(os.environ["XCYT_REFERENCE_DATA"]) / "studies"


def cbis_cases(folder: Path) -> Cases:
    tables = sorted((folder / "cbis_ddsm").glob("*.csv"))
    return read_cases(tables, Columns(label="pathology", score="assessment"))


def agreement(cases: Cases) -> Agreement:
    import pandas as pd

    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.estimators import BayesianEstimator, TreeSearch
    from pgmpy.models import DiscreteBayesianNetwork

    names, positive = cases.features.names, cases.positive
    ours, same_prior, usual_prior = np.zeros((3, len(positive)))
    same_trees, seconds, pgmpy_seconds = 0, 0.0, 0.0
    for training, test in patient_folds(positive, cases.patients):
        start = time.perf_counter()
        network = Network.of(cases.features, positive, training)
        ours[test] = expit(network.log_odds(test))
        seconds += time.perf_counter() - start

        table = pd.DataFrame(network.states.codes, columns=names).assign(label=positive * 1)
        sizes = zip((*names, _LABEL), (*network.states.sizes, 2), strict=True)
        states = {name: list(range(size)) for name, size in sizes}
        start = time.perf_counter()
        search = TreeSearch(table.iloc[training], root_node=names[0], n_jobs=1)
        tree = DiscreteBayesianNetwork(search.estimate("tan", _LABEL, show_progress=False).edges)
        fitter = BayesianEstimator(tree, table.iloc[training], state_names=states)
        usual_prior[test] = _posterior(
            [fitter.estimate_cpd(node) for node in tree], table.iloc[test]
        )
        pgmpy_seconds += time.perf_counter() - start

        naive = DiscreteBayesianNetwork([(_LABEL, name) for name in names])
        simple = BayesianEstimator(naive, table.iloc[training], state_names=states)
        tables = [_backed_off(node, tree, fitter, simple) for node in tree]
        same_prior[test] = _posterior(tables, table.iloc[test])
        arcs = {(names[up[1]], names[node]) for node, up in network.structure.items() if up[1:]}
        same_trees += arcs == {arc for arc in tree.edges if _LABEL not in arc}
    return Agreement(
        same_trees=same_trees,
        largest_gap=float(np.abs(ours - same_prior).max()),
        auc=roc_area(ours, positive),
        auc_same_prior=roc_area(same_prior, positive),
        auc_usual_prior=roc_area(usual_prior, positive),
        seconds=seconds,
        pgmpy_seconds=pgmpy_seconds,
    )


def _backed_off(node: str, tree: Any, fitter: Any, simple: Any) -> Any:
    """pgmpy's table for a node, starting from its own naive Bayes table."""
    given_label = simple.estimate_cpd(node, prior_type="K2")
    parents = sorted(tree.get_parents(node))
    if len(parents) < 2:
        return given_label
    sizes = [len(fitter.state_names[parent]) for parent in parents]
    label_of_column = np.indices(sizes)[parents.index(_LABEL)].ravel()
    prior = BACK_OFF * given_label.values[:, label_of_column]
    return fitter.estimate_cpd(node, prior_type="dirichlet", pseudo_counts=prior)


def _posterior(tables: list[Any], rows: Any) -> Floats:
    """Bayes' rule on the product of the tables, since every feature is observed."""
    joint = [
        np.prod([each.values[tuple(case[each.variables].to_numpy().T)] for each in tables], axis=0)
        for case in (rows.assign(label=0), rows.assign(label=1))
    ]
    return np.asarray(joint[1] / (joint[0] + joint[1]))


if __name__ == "__main__":
    for name, value in vars(agreement(cbis_cases(studies()))).items():
        print(f"{name}: {value:.4g}")
