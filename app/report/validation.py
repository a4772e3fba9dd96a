"""The Validation page: a laboratory's calls beside its own confirmed diagnoses."""

from datetime import date

import numpy as np

from xcyt.archive.signature import Letterhead
from xcyt.diagnosis.classifier import with_prior
from xcyt.statistics.intervals import wilson_interval
from xcyt.training import metrics
from xcyt.workflows.laboratory.validation import RECENT, Validation

from .blocks import Block, columns, divider, figure, heading, notice, paragraph, table
from .chart import Chart
from .document import Document
from .laboratory_wording import basis, drift_words, share_rows
from .page_header import letterhead_block
from .plot import Series, Style, line_chart
from .wording import day

_UNIT = (0.0, 1.0)
_CHANCE = Series(x=_UNIT, y=_UNIT, style=Style.GUIDE)


def validation_page(validation: Validation, letterhead: Letterhead) -> Document:
    """One page, with nothing on it that names a patient. It needs at least one outcome."""
    drift = validation.drift()
    scope = f"Profile: {validation.profile_name}" if validation.profile_name else "All profiles"
    blocks = [
        paragraph(f"{scope}. Made on {day(date.today())}.", bold=True),
        paragraph(basis(validation)),
        heading("Calls"),
        table(
            ("", "Share", "Cases", "95% interval"), share_rows(validation), widths=(5, 1, 1.5, 2)
        ),
        heading("Probabilities"),
        *_probabilities(validation),
        heading("Drift"),
        (notice if drift and drift.plain else paragraph)(drift_words(validation)),
    ]
    if validation.diagnosed():
        blocks.append(figure(_drift_chart(validation), 200))
    return Document(
        title="Validation",
        header=(
            letterhead_block(letterhead, "Validation"),
            divider(above=10, below=10, strong=True),
        ),
        blocks=tuple(blocks),
        one_page=True,
    )


def _probabilities(validation: Validation) -> list[Block]:
    diagnosed = validation.diagnosed()
    cancer = np.array([outcome.cancer for outcome, _ in diagnosed])
    probability = np.array([found.probability for _, found in diagnosed])
    if cancer.all() or not cancer.any():
        return [
            paragraph("These need both benign and malignant cases with a diagnosis.", muted=True)
        ]

    curve = metrics.roc_curve(probability, cancer)
    roc = line_chart(
        [_CHANCE, Series(x=curve.false_positive_rate, y=curve.sensitivity)],
        "1 − specificity",
        "Sensitivity",
        x_range=_UNIT,
        y_range=_UNIT,
        title=f"ROC, area {metrics.roc_area(probability, cancer):.3f}",
    )
    # The probabilities assume equal priors, so they are first moved to this laboratory's own.
    expected = with_prior(probability, cancer.mean())
    bands = metrics.calibration(expected, cancer)
    low, high = wilson_interval(bands.observed * bands.cases, bands.cases)
    calibration = line_chart(
        [
            _CHANCE,
            Series(x=bands.predicted, y=bands.observed, low=low, high=high, style=Style.POINTS),
        ],
        f"Probability, adjusted to the {cancer.mean():.0%} malignant here",
        "Share that were malignant",
        x_range=_UNIT,
        y_range=_UNIT,
        title=f"Calibration, Brier score {metrics.brier(expected, cancer):.3f}",
    )
    return [columns([figure(roc, 250)], [figure(calibration, 250)])]


def _drift_chart(validation: Validation) -> Chart:
    diagnosed = validation.diagnosed()
    order = np.arange(1, len(diagnosed) + 1)
    score = np.array([found.score for _, found in diagnosed])
    cancer = np.array([outcome.cancer for outcome, _ in diagnosed])
    # The largest cancers score so high that they would flatten the benign cases into a line.
    shown = score.clip(max=15)
    series = [
        Series(x=(1, len(order)), y=(0, 0), style=Style.GUIDE),
        Series(
            x=order[~cancer],
            y=shown[~cancer],
            label="Benign",
            style=Style.POINTS,
            colour=lambda ink: ink.benign,
        ),
        Series(
            x=order[cancer],
            y=shown[cancer],
            label="Malignant (shown up to 15)",
            style=Style.POINTS,
            colour=lambda ink: ink.malignant,
        ),
    ]
    if (~cancer).sum() > RECENT:
        running = np.convolve(score[~cancer], np.full(RECENT, 1 / RECENT), "valid")
        series.append(
            Series(
                x=order[~cancer][RECENT - 1 :],
                y=running,
                label=f"Mean of {RECENT} benign",
                colour=lambda ink: ink.text,
            )
        )
    first, last = (day(outcome.day) for outcome, _ in (diagnosed[0], diagnosed[-1]))
    return line_chart(series, f"Cases in order of date, {first} to {last}", "Score")
