"""The Model facts page, and the charts of an evaluation."""

from pathlib import Path

import numpy as np

from xcyt.models.cohorts import prognostic_cohort
from xcyt.models.exhibits import Exhibit
from xcyt.models.facts import model_facts
from xcyt.models.figures import Comparisons, Evaluation, recorded_evaluation
from xcyt.models.model import Model, shipped_model
from xcyt.models.survival import kaplan_meier

from .blocks import Block, columns, figure, heading, notice, paragraph, stack, table, title
from .chart import Chart, save_chart
from .diagnosis_charts import densities
from .document import Document, save_pdf
from .plot import Series, Style, line_chart

_DIAGONAL = Series(x=(0, 1), y=(0, 1), style=Style.GUIDE)


def model_facts_page(in_use: Model) -> Document:
    """The shipped model's facts, under a notice if another model is in use."""
    return _page(*recorded_evaluation(), in_use)


def save_evaluation_charts(evaluation: Evaluation, comparisons: Comparisons, folder: Path) -> None:
    model = shipped_model()
    charts = {
        "roc": _roc(evaluation),
        "calibration": _calibration(evaluation),
        "densities": densities(model.diagnosis, None),
        "visual-densities": densities(model.visual, None),
        "disease-free": _thirds(model),
    }
    for name, chart in charts.items():
        save_chart(chart, folder / f"{name}.png")
    save_pdf(_page(evaluation, comparisons, model), folder / "model-facts.pdf")


def _page(evaluation: Evaluation, comparisons: Comparisons, in_use: Model) -> Document:
    facts = model_facts(evaluation, comparisons)
    other = (
        f"Your laboratory has adopted {in_use.version}, which these figures do not describe. "
        f"{in_use.description}"
    )
    blocks = (
        title(f"Model facts: {facts.version}"),
        *([notice(other)] if in_use.version != facts.version else []),
        paragraph(facts.intended_use),
        _exhibit(facts.cohorts),
        columns(
            [_exhibit(facts.discrimination)],
            [
                heading("Calibration"),
                figure(_calibration(evaluation), 205),
                _note(facts.calibration),
            ],
            shares=(6, 5),
        ),
        _exhibit(facts.prognosis),
        heading("Limits and known misses"),
        *map(paragraph, facts.limits),
    )
    return Document(title="Xcyt model facts", blocks=blocks, one_page=True)


def _exhibit(exhibit: Exhibit) -> Block:
    return stack([heading(exhibit.title), table(exhibit.header, exhibit.rows), _note(exhibit)])


def _note(exhibit: Exhibit) -> Block:
    return paragraph(exhibit.note, size=11, muted=True)


def _roc(evaluation: Evaluation) -> Chart:
    series = [
        Series(
            x=[0, *(rate for rate, _ in figures.roc)],
            y=[0, *(sensitivity for _, sensitivity in figures.roc)],
            label=f"{name}, area {figures.auc:.3f}",
        )
        for name, figures in (("Plane", evaluation.diagnosis), ("Grades", evaluation.visual))
    ]
    return _in_unit_square([*series, _DIAGONAL], "False positive rate", "Sensitivity")


def _calibration(evaluation: Evaluation) -> Chart:
    series = [
        Series(
            x=[band.predicted for band in figures.calibration],
            y=[band.observed for band in figures.calibration],
            label=name,
            style=Style.MARKED,
        )
        for name, figures in (("Plane", evaluation.diagnosis), ("Grades", evaluation.visual))
    ]
    return _in_unit_square([*series, _DIAGONAL], "Probability given", "Share that were malignant")


def _in_unit_square(series: list[Series], x_label: str, y_label: str) -> Chart:
    return line_chart(series, x_label, y_label, x_range=(0, 1), y_range=(0, 1))


def _thirds(model: Model) -> Chart:
    """The cohort's curves, in thirds by the time that cytology predicts."""
    cohort = prognostic_cohort()
    thirds = np.array_split(np.argsort(model.prognosis.surfaces[0].predicted_months), 3)
    series = [
        Series(x=curve.years, y=curve.disease_free, label=f"{name} third", style=Style.STEP)
        for name, rows in zip(("Earliest", "Middle", "Latest"), thirds, strict=True)
        for curve in [kaplan_meier(cohort.months[rows], cohort.recurred[rows])]
    ]
    return line_chart(
        series,
        "Years",
        "Share disease-free",
        x_range=(0, 10),
        y_range=(0, 1),
        title="The cohort, by predicted time to recurrence (not held out)",
    )
