"""The metrics of an evaluation or a refit as tables, for the terminal, pages and manual."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import exp, isnan

from xcyt.tables.summary import SummaryTable
from xcyt.training.cross_validation import DiagnosisMetrics
from xcyt.training.evaluation import Comparisons, Evaluation, SearchResults
from xcyt.training.planes import XCYT_PLANE, inputs_in_words
from xcyt.training.recurrence_surface import PrognosisMetrics
from xcyt.training.refit_wisconsin_model import Change, Refit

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


def diagnosis_table(
    title: str, columns: dict[str, DiagnosisMetrics], note: str = ""
) -> SummaryTable:
    rows = (
        (label, *(format(getattr(metrics, name), style) for metrics in columns.values()))
        for label, name, style in DIAGNOSIS_MEASURES
    )
    return SummaryTable(title=title, header=("", *columns), rows=tuple(rows), note=note)


def prognosis_table(
    title: str, rows: Iterable[tuple[str, PrognosisMetrics]], note: str
) -> SummaryTable:
    def brier(metrics: PrognosisMetrics) -> Iterator[str]:
        for own, cohort in zip(metrics.brier, metrics.cohort_brier, strict=True):
            yield "–" if isnan(own) else f"{own:.3f} ({cohort:.3f})"

    key = "In brackets, the Brier score of one curve for everyone; less is better."
    return SummaryTable(
        title=title,
        header=("", "Concordance", "Error, months", "Brier, 2 years", "Brier, 5 years"),
        rows=tuple(
            (
                label,
                f"{each.concordance:.3f}",
                f"{each.mean_error_months:.1f}".replace("nan", "–"),
                *brier(each),
            )
            for label, each in rows
        ),
        note=f"{note} {key}",
    )


def headline_tables(evaluation: Evaluation) -> list[SummaryTable]:
    return [
        diagnosis_table(
            "Diagnosis",
            {"Three statistics": evaluation.diagnosis, "Nine grades": evaluation.visual},
            "Ten repeats of ten-fold cross-validation on 569 and 682 cases. These are figures for "
            "Dr. Wolberg’s tables, not for the path from an image.",
        ),
        prognosis_table(
            "Prognosis in the Wisconsin cohort",
            [
                ("Cytology alone", evaluation.prognosis),
                ("With size and nodes", evaluation.prognosis_with_size_and_nodes),
            ],
            "Ten repeats of five-fold cross-validation on 198 and 194 patients. Optimistic: the "
            "inputs, the form and the neighbours were fixed with these patients in view. The "
            "curves for patients with findings come from larger cohorts; see Model facts.",
        ),
    ]


def published_table(evaluation: Evaluation, comparisons: Comparisons) -> SummaryTable:
    """Each published result beside ours."""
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
    return SummaryTable(
        title="Beside the published figures",
        header=("", "Published", "Ours"),
        rows=rows,
        note="* From the full run, which takes minutes: `xcyt evaluate --full` repeats it.",
    )


def comparison_tables(comparisons: Comparisons) -> list[SummaryTable]:
    names = ("MSM, three", "MSM-T, three", "MSM, nine", "MSM-T, nine")
    methods = (metrics for _, metrics in comparisons.methods)
    return [
        _search_table(comparisons.search),
        diagnosis_table(
            "More planes, and selection inside the folds",
            dict(zip(names, methods, strict=True)) | {"Search": comparisons.search.inside_folds},
            "On the three statistics and the nine grades, with up to three pairs of planes and a "
            "last one (MSM) or three planes (MSM-T). The last column is one ten-fold run, with a "
            "search of 1 to 3 statistics and one plane in each fold. Those searches chose "
            + _tally(
                inputs_in_words(design.inputs) for design in comparisons.search.chosen_inside_folds
            ),
        ),
        prognosis_table(
            "Prognosis by nested cross-validation",
            [
                ("Worst area (the default)", comparisons.nested),
                ("Statistics chosen in the folds", comparisons.selected),
            ],
            "Cytology alone, 198 patients. Form and neighbours are chosen inside each fold.",
        ),
        prognosis_table(
            "Prognostic factors",
            [(factor.name, factor.nested) for factor in comparisons.factors],
            "The 194 patients whose nodes are known, nested as above. Cytology is worst area.",
        ),
        SummaryTable(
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


def _search_table(search: SearchResults) -> SummaryTable:
    return SummaryTable(
        title="The search: the best design of each size",
        header=("Inputs", "Planes", "Errors in 569", "Accuracy"),
        rows=tuple(
            (
                inputs_in_words(best.design.inputs),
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


def refit_tables(outcome: Refit) -> Iterator[SummaryTable]:
    """The current model beside the refitted one."""
    if diagnosis := outcome.diagnosis:
        kept = ", so the current one stays" if diagnosis.change is Change.WORSE else ""
        yield diagnosis_table(
            "Diagnosis on your cases",
            {"Current": diagnosis.current, "Refitted": diagnosis.refitted},
            f"By its Brier score the refit, {diagnosis.design}, is {diagnosis.change}{kept}. "
            "Each patient was held out of the refit in turn; a current model that was fitted on "
            "these same cases looks better than it is. Accuracy, sensitivity and specificity count "
            "every case by its side of the plane, indeterminate ones too.",
        )
    if prognosis := outcome.prognosis:
        rows, notes = [], []
        for basis, curves in (("Cytology", prognosis.cytology), ("Findings", prognosis.findings)):
            if curves:
                rows += [(f"{basis}, {which}", metrics) for which, metrics in vars(curves).items()]
                change = (
                    "worse, so the current ones stay" if curves.worse else "not materially worse"
                )
                notes.append(
                    f"By Brier score the refitted curves from {basis.lower()} are {change}."
                )
        if prognosis.model.local_patients:
            ratio = exp(prognosis.model.local_log_ratio)
            notes.append(f"Your patients’ hazard is put at {ratio:.2f} times the cohorts’.")
        yield prognosis_table("Prognosis on your cases", rows, " ".join(notes))
