"""The Model facts page: what the shipped model is for, how it does and where it fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter

from xcyt import charts
from xcyt.assessment import assess
from xcyt.assessment.model import Model, shipped_model
from xcyt.case import Case
from xcyt.charts.canvas import UNIT_SQUARE, guide, line_chart
from xcyt.charts.style import Size
from xcyt.prognosis.kaplan_meier import kaplan_meier
from xcyt.prognosis.stage import stage_model
from xcyt.statistics.cohorts import prognostic_cohort
from xcyt.tables.summary import SummaryTable
from xcyt.training.evaluation import Comparisons, Evaluation, recorded_evaluation

from .blocks import chart, columns, heading, notice, paragraph, table
from .document import Document, save_pdf
from .model_tables import diagnosis_table, prognosis_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The page's words and tables, for the manual and the Help menu to set out."""

    version: str
    intended_use: str
    cohorts: SummaryTable
    discrimination: SummaryTable
    calibration: SummaryTable
    prognosis: SummaryTable
    stage: SummaryTable
    limits: tuple[str, ...]


def model_facts(evaluation: Evaluation, comparisons: Comparisons) -> Facts:
    diagnosis = evaluation.diagnosis
    _, low, high = comparisons.cytology_advantage
    staged = stage_model().cohorts
    first, last = min(each.first_year for each in staged), max(each.last_year for each in staged)
    return Facts(
        version=evaluation.model,
        intended_use="For a cytopathologist reading a breast fine-needle aspirate together with "
        "the examination and imaging. It gives a probability of malignancy from the epithelial "
        "nuclei that they have reviewed or from nine visual grades, and a disease-free curve for "
        "invasive cancer without distant spread. It is not for screening or other tissues.",
        cohorts=SummaryTable(
            title="Cohorts",
            header=("Model", "Cases", "Dates", "Inputs"),
            rows=(
                (
                    "Diagnosis",
                    "357 benign, 212 malignant",
                    "published 1995",
                    "worst area, worst smoothness, mean texture",
                ),
                (
                    "Visual grades",
                    "443 benign, 239 malignant",
                    "1989 to 1991",
                    "nine grades by eye",
                ),
                (
                    "Prognosis from cytology",
                    "198 cancers, 47 recurred",
                    "1984 to 1995",
                    "worst area",
                ),
                (
                    "Prognosis from findings",
                    f"{sum(each.patients for each in staged):,} cancers",
                    f"{first} to {last}",
                    "size, nodes, grade, ER, PR, age",
                ),
            ),
            note="The first three are patients of one surgeon, Dr. William H. Wolberg, at the "
            "University of Wisconsin; their tables do not record age, ethnicity or tumour type. "
            f"The last is {', '.join(f'{each.name} ({each.place})' for each in staged)}.",
        ),
        discrimination=diagnosis_table(
            "Discrimination",
            {
                "Plane": diagnosis,
                "Nested": comparisons.search.inside_folds,
                "Grades": evaluation.visual,
            },
            "By ten-fold cross-validation. Nested also chooses the inputs inside each fold.",
        ),
        calibration=SummaryTable(
            title="Calibration of the plane",
            header=("Mean probability given", "Were malignant", "Share of cases"),
            rows=tuple(tuple(f"{share:.1%}" for share in band) for band in diagnosis.calibration),
            note="Probabilities assume even odds beforehand; 37% of the cohort had cancer.",
        ),
        prognosis=prognosis_table(
            "Prognosis from cytology",
            [
                ("Cytology alone", comparisons.nested),
                ("  inputs chosen in the folds", comparisons.selected),
            ],
            "By nested cross-validation. The row with a fixed input is optimistic.",
        ),
        stage=TypeAdapter(SummaryTable).validate_json(
            (files("xcyt.resources") / "stage_facts.json").read_bytes()
        ),
        limits=(
            "The diagnosis figures are for Dr. Wolberg’s measurements. Your pictures are judged by "
            "your profile’s own model, which they do not measure and which has not been validated "
            "clinically: see its Validation page.",
            f"Even on his measurements, {diagnosis.cancers_called_benign:.1%} of cancers are "
            "called benign. Size leads the score, so small-celled cancers (lobular, tubular, low "
            "grade) are the known misses, and large benign nuclei (apocrine cells, histiocytes) "
            "raise it.",
            "An aspirate cannot tell in situ from invasive cancer, and one field cannot show that "
            "a smear is adequate.",
            "The curves rank patients only modestly, predate today’s treatment and predict the "
            "benefit of none. A curve from cytology alone knows nothing of stage, and does not "
            f"replace node staging: its concordance less that of size and nodes is {low:+.2f} to "
            f"{high:+.2f}.",
        ),
    )


def model_facts_page(in_use: Model) -> Document:
    """The shipped model's facts, under a notice if another model is in use."""
    return _page(*recorded_evaluation(), in_use)


def save_evaluation_charts(evaluation: Evaluation, comparisons: Comparisons, folder: Path) -> None:
    model, empty = shipped_model(), assess(Case())
    figures = {
        "roc": _roc(evaluation),
        "calibration": _calibration(evaluation),
        "densities": charts.densities(empty, require_case=False),
        "visual-densities": charts.densities(empty, visual=True, require_case=False),
        "disease-free": _thirds(model),
    }
    for name, figure in figures.items():
        charts.save(figure, folder / f"{name}.png")
    save_pdf(_page(evaluation, comparisons, model), folder / "model-facts.pdf")


def _page(evaluation: Evaluation, comparisons: Comparisons, in_use: Model) -> Document:
    facts = model_facts(evaluation, comparisons)

    def blocks() -> Iterator[str]:
        yield paragraph(f"Model facts: {facts.version}", size=20, bold=True)
        if in_use.version != facts.version:
            yield notice(
                f"Your laboratory has adopted {in_use.version}, which these figures do not "
                f"describe. {in_use.description}"
            )
        yield paragraph(facts.intended_use) + _table(facts.cohorts)
        curve = heading("Calibration") + chart(_calibration(evaluation, (295, 205)))
        yield columns(_table(facts.discrimination), curve + _note(facts.calibration), widths=[355])
        yield _table(facts.stage) + _table(facts.prognosis) + heading("Limits and known misses")
        yield "".join(map(paragraph, facts.limits))

    return Document(title="Xcyt model facts", compose=blocks, least_zoom=0.5)


def _table(summary: SummaryTable) -> str:
    return heading(summary.title) + table(summary.header, summary.rows) + _note(summary)


def _note(summary: SummaryTable) -> str:
    return paragraph(summary.note, size=11, tone="muted")


def _roc(evaluation: Evaluation) -> Figure:
    with line_chart("False positive rate", "Sensitivity", **UNIT_SQUARE) as (figure, axes):
        guide(axes)
        for name, found in (("Plane", evaluation.diagnosis), ("Grades", evaluation.visual)):
            axes.plot(*np.transpose([(0, 0), *found.roc]), label=f"{name}, area {found.auc:.3f}")
    return figure


def _calibration(evaluation: Evaluation, size: Size = (560, 400)) -> Figure:
    labels = "Probability given", "Share that were malignant"
    with line_chart(*labels, size=size, **UNIT_SQUARE) as (figure, axes):
        guide(axes)
        for name, found in (("Plane", evaluation.diagnosis), ("Grades", evaluation.visual)):
            axes.plot(*np.transpose(found.calibration)[:2], marker="o", label=name)
    return figure


def _thirds(model: Model) -> Figure:
    """The cohort's curves, in thirds by the time that cytology predicts."""
    cohort = prognostic_cohort()
    thirds = np.array_split(np.argsort(model.prognosis.surfaces[0].predicted_months), 3)
    title = "The cohort, by predicted time to recurrence (not held out)"
    with line_chart("Years", "Share disease-free", title, xlim=(0, 10), ylim=(0, 1)) as (
        figure,
        axes,
    ):
        for name, rows in zip(("Earliest", "Middle", "Latest"), thirds, strict=True):
            curve = kaplan_meier(cohort.months[rows], cohort.recurred[rows])
            axes.step(curve.years, curve.disease_free, where="post", label=f"{name} third")
    return figure
