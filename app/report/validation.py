"""The Validation page: a laboratory's calls beside its own confirmed diagnoses."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve

from xcyt.archive.signature import Letterhead
from xcyt.charts.canvas import UNIT_SQUARE, guide, line_chart
from xcyt.charts.style import LIGHT
from xcyt.diagnosis.classifier import with_prior
from xcyt.statistics.intervals import wilson_interval
from xcyt.tables.dates import day
from xcyt.training import metrics
from xcyt.workflows.laboratory.validation import RECENT, Outcome, Validation, drift

from .blocks import HALF, WIDTH, chart, columns, heading, notice, paragraph, table
from .document import Document
from .laboratory_wording import basis, drift_words, share_rows
from .page_header import letterhead_block


def validation_page(validation: Validation, letterhead: Letterhead) -> Document:
    """One page, with nothing on it that names a patient. It needs at least one outcome."""
    header = letterhead_block(letterhead, "Validation")
    return Document(
        title="Validation", header=header, compose=lambda: _blocks(validation), least_zoom=0.5
    )


def _blocks(validation: Validation) -> Iterator[str]:
    scope = f"Profile: {validation.profile_name}" if validation.profile_name else "All profiles"
    yield paragraph(f"{scope}. Made on {day(date.today())}.", bold=True)
    yield paragraph(basis(validation))
    yield heading("Calls") + table(("", "Share", "Cases", "95% interval"), share_rows(validation))
    yield heading("Probabilities") + _probabilities(validation)
    series = validation.series()
    drifts = any(found and found.plain for found in map(drift, series.values()))
    yield heading("Drift") + (notice if drifts else paragraph)(drift_words(validation))
    yield from map(_drift_chart, series.values())


def _probabilities(validation: Validation) -> str:
    diagnosed = validation.diagnosed()
    cancer = np.array([outcome.cancer for outcome, _ in diagnosed])
    probability = np.array([found.probability for _, found in diagnosed])
    if cancer.all() or not cancer.any():
        words = "These need both benign and malignant cases with a diagnosis."
        return paragraph(words, tone="muted")

    square: dict[str, Any] = {**UNIT_SQUARE, "size": (HALF, 250)}
    title = f"ROC, area {roc_auc_score(cancer, probability):.3f}"
    with line_chart("1 − specificity", "Sensitivity", title, **square) as (roc, axes):
        guide(axes)
        axes.plot(*roc_curve(cancer, probability)[:2])
    # The probabilities assume equal priors, so they are first moved to this laboratory's own.
    expected = with_prior(probability, cancer.mean())
    bands = metrics.calibration(expected, cancer)
    across = f"Probability, adjusted to the {cancer.mean():.0%} malignant here"
    title = f"Calibration, Brier score {brier_score_loss(cancer, expected):.3f}"
    with line_chart(across, "Share that were malignant", title, **square) as (calibration, axes):
        guide(axes)
        low, high = wilson_interval(bands.observed * bands.cases, bands.cases)
        axes.vlines(bands.predicted, low, high, LIGHT.tint("accent", 0.55))
        axes.plot(bands.predicted, bands.observed, "o")
    return columns(chart(roc), chart(calibration))


def _drift_chart(series: list[Outcome]) -> str:
    order = np.arange(1, len(series) + 1)
    score = np.array([each.score_today for each in series], float)
    cancer = np.array([each.cancer for each in series])
    across = f"Cases in order of date, {day(series[0].day)} to {day(series[-1].day)}"
    with line_chart(across, "Score", series[0].scored_by, size=(WIDTH, 200)) as (figure, axes):
        guide(axes, (1, len(order)), (0, 0))
        axes.locator_params("x", integer=True)
        # The largest cancers score so high that they would flatten the benign cases into a line.
        shown, label = score.clip(max=15), "Malignant"
        label += " (scores over 15 are drawn at 15)" * bool(score.max() > 15)
        axes.plot(order[~cancer], shown[~cancer], "o", c=LIGHT.benign, label="Benign")
        axes.plot(order[cancer], shown[cancer], "s", c=LIGHT.malignant, label=label)
        if (~cancer).sum() > RECENT:
            running = np.convolve(score[~cancer], np.full(RECENT, 1 / RECENT), "valid")
            label = f"Mean of {RECENT} benign"
            axes.plot(order[~cancer][RECENT - 1 :], running, "-", c=LIGHT.text, label=label)
    return chart(figure)
