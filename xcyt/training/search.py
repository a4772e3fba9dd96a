"""The exhaustive search over sets of inputs and numbers of planes that chose Xcyt's three."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import sqrt

from xcyt.progress import Progress
from xcyt.statistics.columns import STATISTICS
from xcyt.statistics.grades import GRADE_NAMES
from xcyt.training.cross_validation import cross_validate
from xcyt.training.folds import LabelledCases
from xcyt.training.planes import Design, growing_trees

MOST_INPUTS, MOST_PLANES = 4, 3
"""The bounds of the published search."""
_AT_ONCE = 64
_FINALISTS = 5  # Of each size.


@dataclass(frozen=True, kw_only=True, eq=False)
class Search:
    """What a search found.

    Attributes:
        errors: Of every design, on the cases that it was fitted on.
        finalists: The cross-validated accuracy of each size's best. They were picked on the same
            cases, so it flatters them.
        chosen: The simplest finalist that is within one standard error of the most accurate.
    """

    errors: dict[Design, int]
    finalists: dict[Design, float]
    chosen: Design


def search(
    cases: LabelledCases,
    *,
    most_inputs: int = MOST_INPUTS,
    most_planes: int = MOST_PLANES,
    progress: Progress | None = None,
) -> Search:
    """Fit every design up to a size on (n, 30) statistics or (n, 9) grades, and choose one."""
    names = GRADE_NAMES if cases.visual else STATISTICS
    subsets = [part for size in range(1, most_inputs + 1) for part in combinations(names, size)]
    errors = training_errors(cases, subsets, most_planes=most_planes, progress=progress)

    by_size = defaultdict(list)
    for design in sorted(errors, key=errors.__getitem__):
        by_size[len(design.inputs), design.planes].append(design)
    finalists = {
        design: cross_validate(design, cases, repeats=3).accuracy
        for designs in by_size.values()
        for design in designs[:_FINALISTS]
    }
    best = max(finalists.values())
    errors_seen = max((1 - best) * len(cases.values), 1)  # A perfect score has an error too.
    good_enough = best - sqrt(best * errors_seen) / len(cases.values)
    chosen = min(
        (design for design, accuracy in finalists.items() if accuracy >= good_enough),
        key=lambda design: (design.planes * (len(design.inputs) + 1), -finalists[design]),
    )
    return Search(errors=errors, finalists=finalists, chosen=chosen)


def training_errors(
    cases: LabelledCases,
    subsets: Sequence[tuple[str, ...]],
    *,
    most_planes: int = 1,
    progress: Progress | None = None,
) -> dict[Design, int]:
    """How many cases each subset of inputs gets wrong, with one plane, two, and so on."""
    errors = {}
    for start in range(0, len(subsets), _AT_ONCE):
        if progress:
            progress(start, len(subsets))
        batch = subsets[start : start + _AT_ONCE]
        sets = [Design(inputs=inputs).labelled(cases) for inputs in batch]
        for planes, surfaces in enumerate(growing_trees(sets, planes=most_planes), start=1):
            for inputs, labelled, surface in zip(batch, sets, surfaces, strict=True):
                errors[Design(inputs=inputs, planes=planes)] = labelled.errors(surface)
    return errors
