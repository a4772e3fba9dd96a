"""Reads a network that someone has drawn up: a table with a row for each arc."""

import math
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from xcyt.study.bayesian_network import LABEL, Structure
from xcyt.study.inputs.joined_tables import normalised, read_sheet
from xcyt.study.inputs.labelled_rows import Cases

_MOST_CELLS = 5_000_000
_NUMBER_STATES = 11


def read_network(path: Path, cases: Cases) -> Structure:
    """The arcs in the columns `parent` and `child`, between features and the label."""
    sheet = read_sheet([path], ("parent", "child"))
    features = cases.features
    nodes = {normalised(name): column for column, name in enumerate(features.names)}
    nodes[normalised(cases.columns.label or "")] = LABEL
    structure: Structure = {}
    for row, arc in enumerate(zip(sheet.texts("parent"), sheet.texts("child"), strict=True)):
        for name in arc:
            if normalised(name) not in nodes:
                raise sheet.error(f'"{name}" is neither a feature nor the label', row)
        parent, child = (nodes[normalised(name)] for name in arc)
        structure.setdefault(parent, ())
        structure[child] = tuple(dict.fromkeys((*structure.get(child, ()), parent)))
        states = (
            2 if node == LABEL else len(features.categories[node]) or _NUMBER_STATES
            for node in (*structure[child], child)
        )
        if math.prod(states) > _MOST_CELLS:
            raise sheet.error(f'"{arc[1]}" has too many parents for its table to be learned', row)
    if LABEL not in structure:
        raise sheet.error(f'no arc leads to or from the label, "{cases.columns.label}"')
    try:
        TopologicalSorter(structure).prepare()
    except CycleError as error:
        names = {node: name for name, node in nodes.items()}
        circle = " → ".join(names[node] for node in error.args[1])
        raise sheet.error(f"the arcs go round in a circle: {circle}") from error
    return structure
