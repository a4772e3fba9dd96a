"""Figures set out as tables, once for the terminal, the window and the manual."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isnan

from xcyt.models.design import XCYT_PLANE, listed
from xcyt.models.figures import Comparisons, Evaluation, SearchFigures
from xcyt.models.performance import DiagnosisFigures, PrognosisFigures

DIAGNOSIS_MEASURES = (
    ("Accuracy", "accuracy", ".1%"),
    ("Sensitivity", "sensitivity", ".1%"),
    ("Specificity", "specificity", ".1%"),
    ("Area under the ROC curve", "auc", ".3f"),
    ("Brier score", "brier", ".4f"),
    ("Wrong definite calls", "wrong_definite", ".1%"),
    ("Indeterminate", "indeterminate", ".1%"),
    ("Cancers called benign", "cancers_called_benign", ".1%"),
)


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    """A titled table, and how its figures were come by."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""


def diagnosis_exhibit(title: str, columns: dict[str, DiagnosisFigures], note: str = "") -> Exhibit:
    rows = (
        (label, *(format(getattr(figures, name), style) for figures in columns.values()))
        for label, name, style in DIAGNOSIS_MEASURES
    )
    return Exhibit(title=title, header=("", *columns), rows=tuple(rows), note=note)


def prognosis_exhibit(
    title: str, rows: Iterable[tuple[str, PrognosisFigures]], note: str
) -> Exhibit:
    def brier(figures: PrognosisFigures) -> Iterator[str]:
        for own, cohort in zip(figures.brier, figures.cohort_brier, strict=True):
            yield "–" if isnan(own) else f"{own:.3f} ({cohort:.3f})"

    key = "In brackets, the Brier score of one curve for everyone; less is better."
    return Exhibit(
        title=title,
        header=("", "Concordance", "Error, months", "Brier, 2 years", "Brier, 5 years"),
        rows=tuple(
            (label, f"{each.concordance:.3f}", f"{each.mean_error_months:.1f}", *brier(each))
            for label, each in rows
        ),
        note=f"{note} {key}",
    )


def headline_exhibits(evaluation: Evaluation) -> list[Exhibit]:
    return [
        diagnosis_exhibit(
            "Diagnosis",
            {"Three statistics": evaluation.diagnosis, "Nine grades": evaluation.visual},
            "Ten repeats of ten-fold cross-validation on 569 and 682 cases. These are figures for "
            "Dr. Wolberg’s tables, not for the path from an image.",
        ),
        prognosis_exhibit(
            "Prognosis",
            [
                ("Cytology alone", evaluation.prognosis),
                ("With size and nodes", evaluation.prognosis_with_size_and_nodes),
            ],
            "Ten repeats of five-fold cross-validation on 198 and 194 patients. Optimistic: the "
            "inputs, the form and the neighbours were fixed with these patients in view.",
        ),
    ]


def published_exhibit(evaluation: Evaluation, comparisons: Comparisons) -> Exhibit:
    """Each published figure, with ours."""
    fits, search = evaluation.fits, comparisons.search
    ours, published, rounded = (_share_right(errors, 682) for errors in fits.visual_errors)
    cytology, staging = (
        factor.nested.concordance
        for factor in comparisons.factors
        if factor.name in ("Cytology", "Size and nodes")
    )
    _, low, high = comparisons.cytology_advantage
    _, _, (_, visual_msm), _ = comparisons.methods
    rows = (
        ("Accuracy of the plane", "97.5%", f"{evaluation.diagnosis.accuracy:.1%}"),
        ("  inputs chosen inside the folds *", "", f"{search.inside_folds.accuracy:.1%}"),
        ("Rank of its inputs among 4,060 triples *", "1", str(search.rank_among_triples)),
        ("Errors of one plane on all 30", "0", str(fits.errors_on_all_30)),
        ("Indeterminate", "4.5% of 176 new cases", f"{evaluation.diagnosis.indeterminate:.1%}"),
        ("Nine grades: fit of the plane", "97.7%", ours),
        ("  of the published weights", "97.7%", published),
        ("  of the rounded weights", "97.5%", rounded),
        ("Nine grades: new cases by MSM *", "97%", f"{visual_msm.accuracy:.1%}"),
        ("  by one plane", "", f"{evaluation.visual.accuracy:.1%}"),
        ("RSA’s mean error, months", "13.9", f"{evaluation.prognosis.mean_error_months:.1f}"),
        ("  inputs chosen inside the folds *", "", f"{comparisons.selected.mean_error_months:.1f}"),
        (
            "Cytology against size and nodes *",
            "cytology is better",
            f"concordance {cytology:.3f} against {staging:.3f}",
        ),
        ("  95% bootstrap interval of the difference *", "", f"{low:+.2f} to {high:+.2f}"),
        ("Recurrence in two years by MSM-T *", "86.3%", f"{comparisons.two_year_accuracy:.1%}"),
        ("  by always saying no *", "", f"{comparisons.two_year_disease_free:.1%}"),
    )
    return Exhibit(
        title="Beside the published figures",
        header=("", "Published", "Ours"),
        rows=rows,
        note="* From the full run, which takes minutes: `xcyt evaluate --full` repeats it.",
    )


def comparison_exhibits(comparisons: Comparisons) -> list[Exhibit]:
    names = ("MSM, three", "MSM-T, three", "MSM, nine", "MSM-T, nine")
    methods = (figures for _, figures in comparisons.methods)
    return [
        _search_exhibit(comparisons.search),
        diagnosis_exhibit(
            "More planes, and selection inside the folds",
            dict(zip(names, methods, strict=True)) | {"Search": comparisons.search.inside_folds},
            "On the three statistics and the nine grades, with up to three pairs of planes and a "
            "last one (MSM) or three planes (MSM-T). The last column is one ten-fold run, with a "
            "search of 1 to 3 statistics and one plane in each fold. Those searches chose "
            + _tally(listed(design.inputs) for design in comparisons.search.chosen_inside_folds),
        ),
        prognosis_exhibit(
            "Prognosis by nested cross-validation",
            [
                ("Worst area (the default)", comparisons.nested),
                ("Statistics chosen in the folds", comparisons.selected),
            ],
            "Cytology alone, 198 patients. Form and neighbours are chosen inside each fold.",
        ),
        prognosis_exhibit(
            "Prognostic factors",
            [(factor.name, factor.nested) for factor in comparisons.factors],
            "The 194 patients whose nodes are known, nested as above. Cytology is worst area.",
        ),
        Exhibit(
            title="Plain and pooled RSA",
            header=("", "Concordance, plain", "pooled", "Error in months, plain", "pooled"),
            rows=tuple(
                (
                    factor.name,
                    *(f"{form.concordance:.3f}" for form in (factor.plain, factor.pooled)),
                    *(f"{form.mean_error_months:.1f}" for form in (factor.plain, factor.pooled)),
                )
                for factor in comparisons.factors
            ),
        ),
    ]


def _search_exhibit(search: SearchFigures) -> Exhibit:
    return Exhibit(
        title="The search: the best design of each size",
        header=("Inputs", "Planes", "Errors in 569", "Accuracy"),
        rows=tuple(
            (
                listed(best.design.inputs),
                str(best.design.planes),
                str(best.errors),
                f"{best.accuracy:.1%}",
            )
            for best in search.best_of_each_size
        ),
        note=f"Of {search.designs:,} designs, {XCYT_PLANE} ranks {search.rank_among_all:,} by "
        f"errors, and {search.rank_among_triples} among the 4,060 triples with one plane. Accuracy "
        "is by cross-validation after the selection, so it flatters the larger designs. The "
        f"simplest within one standard error of the best is {search.chosen}.",
    )


def _share_right(errors: int, cases: int) -> str:
    return f"{1 - errors / cases:.1%} ({cases - errors} of {cases})"


def _tally(choices: Iterable[str]) -> str:
    return "; ".join(f"{choice} ({n})" for choice, n in Counter(choices).most_common()) + "."
