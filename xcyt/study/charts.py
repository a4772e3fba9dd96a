"""The studies' charts, each under the name of its file."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from xcyt.charts.canvas import UNIT_SQUARE, guide, line_chart
from xcyt.study.compare import Comparison, Outcome
from xcyt.study.performance import Performance
from xcyt.study.screen import Screening
from xcyt.study.views import Views


def study_charts(result: Comparison | Screening | Views) -> dict[str, Figure]:
    if isinstance(result, Screening):
        return {"froc": _froc(result)}
    if isinstance(result, Views):
        return _curves(list(result.levels.values()))
    outcomes = list(result.learners.values())
    with line_chart("Training rows", "Accuracy", "Learning curves") as (learning, axes):
        for each in outcomes:
            points = [(at.rows, at.accuracy) for at in each.learning_curve]
            axes.plot(*np.transpose(points), marker="o", label=each.title)
    sweeps = {
        f"sweep_{swept}": _sweep(outcomes, swept)
        for swept in ("features", "window")
        if len({getattr(at, swept) for at in outcomes[0].sweep}) > 1
    }
    return _curves(outcomes) | {"learning": learning} | sweeps


def _froc(screening: Screening) -> Figure:
    curves = {"By lesion": screening.by_lesion, "By patient": screening.by_patient}
    if plain := screening.without_context:
        curves["By lesion, without context"] = plain.by_lesion
    rates, ticks = np.geomspace(1 / 32, 8, 200), 2.0 ** np.arange(-5, 4)
    labels = "False positives an image", "Sensitivity", "Free-response ROC"
    with line_chart(*labels, xscale="log", ylim=(0, 1.01)) as (figure, axes):
        axes.set_xticks(ticks, [f"1/{1 / at:g}" if at < 1 else f"{at:g}" for at in ticks])
        axes.minorticks_off()
        for name, each in curves.items():
            axes.plot(rates, np.interp(rates, *np.transpose(each.curve)), label=name)
    return figure


def _curves(results: Sequence[Performance]) -> dict[str, Figure]:
    labels = "False positive rate", "Sensitivity", "ROC curves"
    with line_chart(*labels, **UNIT_SQUARE) as (roc, axes):
        guide(axes)
        for each in results:
            axes.plot(*np.transpose(each.roc), label=f"{each.title} ({each.auc:.3f})")
    with line_chart("Recall", "Precision", "Precision and recall", **UNIT_SQUARE) as (other, axes):
        for each in results:
            axes.plot(*np.transpose(each.precision_recall), label=each.title)
    return {"roc": roc, "precision_recall": other}


def _sweep(outcomes: Sequence[Outcome], swept: str) -> Figure:
    """Accuracy along one setting, averaged over the values of the other."""
    with line_chart(swept.capitalize(), "Mean accuracy", "Sweep", xscale="log") as (figure, axes):
        for each in outcomes:
            values, accuracy = np.transpose(
                [(getattr(at, swept), at.accuracy) for at in each.sweep]
            )
            ticks = np.unique(values)
            means = [accuracy[values == value].mean() for value in ticks]
            axes.plot(ticks, means, marker="o", label=each.title)
        axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
        axes.minorticks_off()
    return figure
