"""The studies' charts, each under the name of its file."""

from collections.abc import Iterable, Sequence

import numpy as np

from xcyt.study.compare import Comparison, Outcome
from xcyt.study.performance import Performance
from xcyt.study.screen import Screening
from xcyt.study.views import Views

from .chart import Chart
from .plot import Series, Style, line_chart

_UNIT = (0, 1)


def study_charts(result: Comparison | Screening | Views) -> dict[str, Chart]:
    match result:
        case Comparison():
            return _comparison(result)
        case Screening():
            return _screening(result)
        case Views():
            return _curves(list(result.levels.values()))


def _comparison(comparison: Comparison) -> dict[str, Chart]:
    outcomes = list(comparison.learners.values())
    learning = [
        _series([(at.rows, at.accuracy) for at in each.learning_curve], each.title, Style.MARKED)
        for each in outcomes
    ]
    charts = _curves(outcomes)
    charts["learning"] = line_chart(learning, "Training rows", "Accuracy", title="Learning curves")
    for swept in ("features", "window"):
        if len({getattr(at, swept) for at in outcomes[0].sweep}) > 1:
            charts[f"sweep_{swept}"] = _sweep(outcomes, swept)
    return charts


def _screening(screening: Screening) -> dict[str, Chart]:
    curves = {"By lesion": screening.by_lesion, "By patient": screening.by_patient}
    if plain := screening.without_context:
        curves["By lesion, without context"] = plain.by_lesion
    low, high = 1 / 32, 8
    rates = np.geomspace(low, high, 200)
    series = [
        Series(x=rates, y=np.interp(rates, *np.transpose(each.curve)), label=name)
        for name, each in curves.items()
    ]
    chart = line_chart(
        series,
        "False positives an image",
        "Sensitivity",
        x_range=(low, high),
        y_range=_UNIT,
        log_x=True,
        x_ticks={
            2.0**power: f"1/{2**-power}" if power < 0 else str(2**power) for power in range(-5, 4)
        },
        title="Free-response ROC",
    )
    return {"froc": chart}


def _curves(results: Sequence[Performance]) -> dict[str, Chart]:
    rocs = [_series(each.roc, f"{each.title} ({each.auc:.3f})") for each in results]
    rocs.append(Series(x=_UNIT, y=_UNIT, style=Style.GUIDE))
    precisions = [_series(each.precision_recall, each.title) for each in results]
    return {
        name: line_chart(series, across, up, x_range=_UNIT, y_range=_UNIT, title=title)
        for name, series, across, up, title in (
            ("roc", rocs, "False positive rate", "Sensitivity", "ROC curves"),
            ("precision_recall", precisions, "Recall", "Precision", "Precision and recall"),
        )
    }


def _sweep(outcomes: Sequence[Outcome], swept: str) -> Chart:
    """Accuracy along one setting, averaged over the values of the other."""
    series = []
    for each in outcomes:
        by_value: dict[int, list[float]] = {}
        for at in each.sweep:
            by_value.setdefault(getattr(at, swept), []).append(at.accuracy)
        points = sorted((value, sum(found) / len(found)) for value, found in by_value.items())
        series.append(_series(points, each.title, Style.MARKED))
    return line_chart(series, swept.capitalize(), "Mean accuracy", log_x=True, title="Sweep")


def _series(points: Iterable[tuple[float, float]], label: str, style: Style = Style.LINE) -> Series:
    x, y = zip(*points, strict=True)
    return Series(x=x, y=y, label=label, style=style)
