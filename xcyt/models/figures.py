"""The figures of an evaluation, as `evaluate --json` prints them and `facts.json` keeps them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

from xcyt.models.design import Design
from xcyt.models.performance import DiagnosisFigures, PrognosisFigures


@dataclass(frozen=True, kw_only=True)
class PublishedFits:
    """What can be checked without holding cases out.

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
class SearchFigures:
    """Of the search over 1 to 4 statistics and 1 to 3 planes.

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
    inside_folds: DiagnosisFigures
    chosen_inside_folds: tuple[Design, ...]


@dataclass(frozen=True, kw_only=True)
class FactorFigures:
    """One set of prognostic factors: in each form, and with the form chosen inside the folds."""

    name: str
    plain: PrognosisFigures
    pooled: PrognosisFigures
    nested: PrognosisFigures


@dataclass(frozen=True, kw_only=True)
class Comparisons:
    """The figures that take minutes.

    Attributes:
        factors: On the patients whose nodes are known, so that all are judged on the same ones.
        cytology_advantage: Its concordance less that of tumour size and nodes, with a 95% interval.
        nested: The shipped prognosis from cytology, its form and neighbours chosen in the folds.
        selected: The same with its statistics also chosen in the folds.
    """

    search: SearchFigures
    methods: tuple[tuple[Design, DiagnosisFigures], ...]
    factors: tuple[FactorFigures, ...]
    cytology_advantage: tuple[float, float, float]
    nested: PrognosisFigures
    selected: PrognosisFigures
    two_year_accuracy: float
    two_year_disease_free: float


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The shipped model's design, refitted inside cross-validation on the Wisconsin cohorts.

    Attributes:
        prognosis: From cytology alone. Its inputs were fixed with the data in view, as were the
            plane's, so these figures are optimistic; `comparisons` has those that are not.
    """

    model: str
    diagnosis: DiagnosisFigures
    visual: DiagnosisFigures
    prognosis: PrognosisFigures
    prognosis_with_size_and_nodes: PrognosisFigures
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
