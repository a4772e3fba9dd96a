"""The slow part of an evaluation: the search, the other methods, and nested cross-validation."""

from functools import partial

import numpy as np

from xcyt.models.cohorts import diagnostic_cohort, prognostic_cohort, visual_cohort
from xcyt.models.design import VISUAL_PLANE, XCYT_PLANE, Design, Growth
from xcyt.models.figures import Comparisons, FactorFigures, Finalist, SearchFigures
from xcyt.models.fitting import PROGNOSTIC_INPUTS, fit_diagnosis
from xcyt.models.metrics import folds
from xcyt.models.performance import (
    DiagnosisFigures,
    HeldOut,
    cross_validate,
    cross_validate_prognosis,
    joined,
)
from xcyt.models.prognosis import NODES, TUMOUR_SIZE
from xcyt.models.recurrence import Followed, fit_surface, select_inputs, tuned_surface
from xcyt.models.search import search
from xcyt.nuclei.names import STATISTICS
from xcyt.progress import Progress, part_of

FACTORS = {
    "Cytology": PROGNOSTIC_INPUTS,
    "Tumour size": (TUMOUR_SIZE,),
    "Nodes": (NODES,),
    "Size and nodes": (TUMOUR_SIZE, NODES),
    "Cytology and size": (*PROGNOSTIC_INPUTS, TUMOUR_SIZE),
    "Cytology and nodes": (*PROGNOSTIC_INPUTS, NODES),
    "Cytology, size and nodes": (*PROGNOSTIC_INPUTS, TUMOUR_SIZE, NODES),
    "All 30 statistics": STATISTICS,
}
TWO_YEAR_TREE = Design(
    inputs=("mean_texture", "worst_area", "worst_concavity", "worst_fractal_dimension"), planes=3
)


def compare(progress: Progress | None = None) -> Comparisons:
    """Run them all, which takes some minutes."""
    searched = _search_figures(part_of(progress, 0, 0.8))
    everyone = Followed.of(prognostic_cohort())
    staged = everyone.knowing([NODES])
    step = part_of(progress, 0.8, 1)
    factors: list[FactorFigures] = []
    for name in FACTORS:
        step(len(factors), len(FACTORS) + 4)
        factors.append(factor_figures(staged, name))
    two_year_accuracy, two_year_disease_free = _two_year_recurrence()
    return Comparisons(
        search=searched,
        methods=_methods(),
        factors=tuple(factors),
        cytology_advantage=cytology_advantage(staged),
        nested=cross_validate_prognosis(everyone, partial(tuned_surface, inputs=PROGNOSTIC_INPUTS)),
        selected=cross_validate_prognosis(
            everyone, lambda cases: tuned_surface(cases, select_inputs(cases))
        ),
        two_year_accuracy=two_year_accuracy,
        two_year_disease_free=two_year_disease_free,
    )


def factor_figures(cases: Followed, name: str, *, repeats: int = 10) -> FactorFigures:
    inputs = FACTORS[name]
    plain, pooled, nested = (
        cross_validate_prognosis(cases, fit, repeats=repeats)
        for fit in (
            partial(fit_surface, inputs=inputs, pooled=False, share=0.5),
            partial(fit_surface, inputs=inputs, pooled=True, share=0.5),
            partial(tuned_surface, inputs=inputs),
        )
    )
    return FactorFigures(name=name, plain=plain, pooled=pooled, nested=nested)


def cytology_advantage(cases: Followed) -> tuple[float, float, float]:
    """Cytology's concordance less that of size and nodes, and its 95% bootstrap interval."""
    cytology, staging = (
        np.array(tuned_surface(cases, FACTORS[name]).predicted_months)
        for name in ("Cytology", "Size and nodes")
    )
    count = len(cases.months)
    samples = [np.arange(count), *np.random.default_rng(0).integers(count, size=(1000, count))]
    observed, *resampled = (
        cases.take(rows).concordance(cytology[rows]) - cases.take(rows).concordance(staging[rows])
        for rows in samples
    )
    low, high = np.quantile(resampled, (0.025, 0.975)).tolist()
    return observed, low, high


def _search_figures(progress: Progress) -> SearchFigures:
    cohort = diagnostic_cohort()
    statistics, malignant = cohort.statistics, cohort.malignant
    found = search(statistics, malignant, progress=part_of(progress, 0, 0.55))
    xcyt = Design(inputs=tuple(sorted(XCYT_PLANE.inputs, key=STATISTICS.index)))
    better = [design for design, errors in found.errors.items() if errors < found.errors[xcyt]]
    best = {
        (len(design.inputs), design.planes): Finalist(
            design=design, errors=found.errors[design], accuracy=accuracy
        )
        for design, accuracy in sorted(found.finalists.items(), key=lambda entry: entry[1])
    }

    chosen: list[Design] = []
    tests = []
    splits = list(folds(malignant))
    for training, test in splits:
        part_of(progress, 0.55, 1)(len(chosen), len(splits))
        known = statistics[training], malignant[training]
        chosen.append(search(*known, most_inputs=3, most_planes=1).chosen)
        classifier = fit_diagnosis(*known, chosen[-1], resamples=0)
        tests.append(HeldOut.of(classifier, statistics[test], malignant[test]))

    return SearchFigures(
        designs=len(found.errors),
        rank_among_triples=1 + sum(len(d.inputs) == 3 and d.planes == 1 for d in better),
        rank_among_all=1 + len(better),
        best_of_each_size=tuple(best[size] for size in sorted(best)),
        chosen=found.chosen,
        inside_folds=joined(tests).figures(),
        chosen_inside_folds=tuple(chosen),
    )


def _methods() -> tuple[tuple[Design, DiagnosisFigures], ...]:
    diagnostic, visual = diagnostic_cohort(), visual_cohort().training_cases()
    runs = (
        (XCYT_PLANE, diagnostic.statistics, diagnostic.malignant, None),
        (VISUAL_PLANE, visual.grades, visual.malignant, visual.samples),
    )
    return tuple(
        (design, cross_validate(design, values, malignant, patients=patients))
        for plane, values, malignant, patients in runs
        for design in (plane.grown(Growth.PARALLEL), plane.grown(Growth.TREE))
    )


def _two_year_recurrence() -> tuple[float, float]:
    """MSM-T's accuracy at telling who recurs within two years, and the share who do not."""
    cohort = prognostic_cohort()
    early = cohort.recurred & (cohort.months < 24)
    known = early | (cohort.months >= 24)
    figures = cross_validate(TWO_YEAR_TREE, cohort.statistics[known], early[known])
    return figures.accuracy, float(np.mean(~early[known]))
