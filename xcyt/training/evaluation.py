"""Repeats the published experiments on the Wisconsin cohorts, for `xcyt evaluate`.

`evaluate` cross-validates the shipped designs in seconds. `compare` tries the others in minutes.
"""

from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files

import numpy as np
from pydantic import TypeAdapter

from xcyt.assessment.model import shipped_model
from xcyt.diagnosis.surface import Surface
from xcyt.prognosis.stage import NODES, TUMOUR_SIZE
from xcyt.progress import Progress, part_of, tracked
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.statistics.columns import STATISTICS
from xcyt.training.cross_validation import DiagnosisMetrics, HeldOut, cross_validate, joined
from xcyt.training.folds import LabelledCases, folds, wisconsin_cases
from xcyt.training.planes import VISUAL_PLANE, XCYT_PLANE, Design, Growth, single_planes
from xcyt.training.recurrence_surface import (
    PROGNOSTIC_INPUTS,
    PrognosisMetrics,
    SurvivalData,
    cross_validate_prognosis,
    fit_surface,
    select_inputs,
    tuned_surface,
)
from xcyt.training.search import search
from xcyt.training.wisconsin_model import fit_diagnosis

PUBLISHED_VISUAL_PLANE = Surface(
    weights=(0.303, -0.0087, 0.227, 0.210, 0.0096, 0.230, 0.16, 0.126, 0.304), offset=-5.14
)
# The source calls a sum of 50 or more malignant. Sums are whole numbers, so that is above 49.5.
PUBLISHED_ROUNDED_PLANE = Surface(weights=(3, 0, 2, 2, 0, 2, 2, 1, 3), offset=-49.5)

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


@dataclass(frozen=True, kw_only=True)
class PublishedFits:
    """Planes fitted on whole cohorts, to set beside the published ones.

    Attributes:
        visual_weights: Ours for the nine grades, then the offset, as the source lists them.
        visual_errors: On the source's 682 cases: of our plane, its plane, and its rounded plane.
    """

    plane_errors: int
    errors_on_all_30: int
    visual_weights: tuple[float, ...]
    visual_errors: tuple[int, int, int]


@dataclass(frozen=True, kw_only=True)
class Finalist:
    design: Design
    errors: int
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class SearchResults:
    """The results of the search over 1 to 4 statistics and 1 to 3 planes.

    Attributes:
        rank_among_triples: Of Xcyt's three with one plane, by errors; ties share the best rank.
        best_of_each_size: By cross-validated accuracy.
        inside_folds: With a search of 1 to 3 statistics and one plane repeated in every fold.
        chosen_inside_folds: What each of those searches chose.
    """

    designs: int
    rank_among_triples: int
    rank_among_all: int
    best_of_each_size: tuple[Finalist, ...]
    chosen: Design
    inside_folds: DiagnosisMetrics
    chosen_inside_folds: tuple[Design, ...]


@dataclass(frozen=True, kw_only=True)
class FactorMetrics:
    """One set of prognostic factors: in each form, and with the form chosen inside the folds."""

    name: str
    plain: PrognosisMetrics
    pooled: PrognosisMetrics
    nested: PrognosisMetrics


@dataclass(frozen=True, kw_only=True)
class Comparisons:
    """The metrics of other inputs and methods than the shipped ones.

    Attributes:
        factors: On the patients whose nodes are known, so that all are judged on the same ones.
        cytology_advantage: Its concordance less that of tumour size and nodes, with a 95% interval.
        nested: The shipped prognosis from cytology, its form and neighbours chosen in the folds.
        selected: The same with its statistics also chosen in the folds.
    """

    search: SearchResults
    methods: tuple[tuple[Design, DiagnosisMetrics], ...]
    factors: tuple[FactorMetrics, ...]
    cytology_advantage: tuple[float, float, float]
    nested: PrognosisMetrics
    selected: PrognosisMetrics
    two_year_accuracy: float
    two_year_disease_free: float


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The shipped model's design, refitted inside cross-validation on the Wisconsin cohorts.

    Attributes:
        prognosis: From cytology alone. Its inputs were fixed with the data in view, as were the
            plane's, so these metrics are optimistic; `comparisons` has those that are not.
        prognosis_with_size_and_nodes: The published experiment, on this cohort alone. Patients'
            curves from those findings are the stage model's.
    """

    model: str
    diagnosis: DiagnosisMetrics
    visual: DiagnosisMetrics
    prognosis: PrognosisMetrics
    prognosis_with_size_and_nodes: PrognosisMetrics
    fits: PublishedFits
    comparisons: Comparisons | None


@cache
def evaluation_json() -> TypeAdapter[Evaluation]:
    return TypeAdapter(Evaluation)


@cache
def recorded_evaluation() -> tuple[Evaluation, Comparisons]:
    """The full run that was made when the shipped model was built."""
    text = (files("xcyt.resources") / "facts.json").read_bytes()
    evaluation = evaluation_json().validate_json(text)
    assert evaluation.comparisons
    return evaluation, evaluation.comparisons


def evaluate(comparisons: Comparisons | None = None) -> Evaluation:
    """Refit in ten repeats of cross-validation: ten-fold, and five-fold for prognosis."""
    return Evaluation(
        model=shipped_model().version,
        diagnosis=cross_validate(XCYT_PLANE, wisconsin_cases()),
        visual=cross_validate(VISUAL_PLANE, wisconsin_cases(visual=True)),
        prognosis=_prognosis_from("Cytology", pooled=True, share=0.4),
        prognosis_with_size_and_nodes=_prognosis_from(
            "Cytology, size and nodes", pooled=False, share=0.3
        ),
        fits=_published_fits(),
        comparisons=comparisons,
    )


def _prognosis_from(factors: str, *, pooled: bool, share: float) -> PrognosisMetrics:
    return cross_validate_prognosis(
        SurvivalData.of(prognostic_cohort()).knowing(FACTORS[factors]),
        partial(fit_surface, inputs=FACTORS[factors], pooled=pooled, share=share),
    )


def _published_fits() -> PublishedFits:
    three = XCYT_PLANE.labelled(wisconsin_cases())
    thirty = Design(inputs=STATISTICS).labelled(wisconsin_cases())
    nine = VISUAL_PLANE.labelled(wisconsin_cases(visual=True))
    on_three, on_thirty, on_nine = single_planes([three, thirty, nine])
    return PublishedFits(
        plane_errors=three.errors(on_three),
        errors_on_all_30=thirty.errors(on_thirty),
        visual_weights=(*on_nine.weights, on_nine.offset),
        visual_errors=(
            nine.errors(on_nine),
            nine.errors(PUBLISHED_VISUAL_PLANE),
            nine.errors(PUBLISHED_ROUNDED_PLANE),
        ),
    )


def compare(progress: Progress | None = None) -> Comparisons:
    """Cross-validate the search, MSM, MSM-T and each set of prognostic factors."""
    searched = _search_results(part_of(progress, 0, 0.8))
    everyone = SurvivalData.of(prognostic_cohort())
    staged = everyone.knowing([NODES])
    factors = [
        _factor_metrics(staged, name) for name in tracked(FACTORS, part_of(progress, 0.8, 0.95))
    ]
    two_year_accuracy, two_year_disease_free = _two_year_recurrence()
    return Comparisons(
        search=searched,
        methods=tuple(
            (design, cross_validate(design, wisconsin_cases(visual=plane is VISUAL_PLANE)))
            for plane in (XCYT_PLANE, VISUAL_PLANE)
            for design in (plane.grown(Growth.PARALLEL), plane.grown(Growth.TREE))
        ),
        factors=tuple(factors),
        cytology_advantage=cytology_advantage(staged),
        nested=cross_validate_prognosis(everyone, partial(tuned_surface, inputs=PROGNOSTIC_INPUTS)),
        selected=cross_validate_prognosis(
            everyone, lambda cases: tuned_surface(cases, select_inputs(cases))
        ),
        two_year_accuracy=two_year_accuracy,
        two_year_disease_free=two_year_disease_free,
    )


def _factor_metrics(cases: SurvivalData, name: str) -> FactorMetrics:
    inputs = FACTORS[name]
    plain, pooled, nested = (
        cross_validate_prognosis(cases, fit)
        for fit in (
            partial(fit_surface, inputs=inputs, pooled=False, share=0.5),
            partial(fit_surface, inputs=inputs, pooled=True, share=0.5),
            partial(tuned_surface, inputs=inputs),
        )
    )
    return FactorMetrics(name=name, plain=plain, pooled=pooled, nested=nested)


def cytology_advantage(cases: SurvivalData) -> tuple[float, float, float]:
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


def _search_results(progress: Progress) -> SearchResults:
    cases = wisconsin_cases()
    found = search(cases, progress=part_of(progress, 0, 0.55))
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
    for training, test in tracked(folds(cases.malignant), part_of(progress, 0.55, 1)):
        chosen.append(search(cases.take(training), most_inputs=3, most_planes=1).chosen)
        classifier = fit_diagnosis(cases.take(training), chosen[-1], resamples=0)
        tests.append(HeldOut.of(classifier, cases.take(test)))

    return SearchResults(
        designs=len(found.errors),
        rank_among_triples=1 + sum(len(d.inputs) == 3 and d.planes == 1 for d in better),
        rank_among_all=1 + len(better),
        best_of_each_size=tuple(best[size] for size in sorted(best)),
        chosen=found.chosen,
        inside_folds=joined(tests).metrics(),
        chosen_inside_folds=tuple(chosen),
    )


def _two_year_recurrence() -> tuple[float, float]:
    """MSM-T's accuracy at telling who recurs within two years, and the share who do not."""
    cohort = prognostic_cohort()
    early = cohort.recurred & (cohort.months < 24)
    known = early | (cohort.months >= 24)
    metrics = cross_validate(TWO_YEAR_TREE, LabelledCases.of(cohort.statistics, early).take(known))
    return metrics.accuracy, float(np.mean(~early[known]))
