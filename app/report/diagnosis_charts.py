"""The charts of a diagnosis: the two densities, the probability, and "N out of 100"."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from xcyt.arrays import Floats
from xcyt.assessment import Diagnosis
from xcyt.diagnosis.classifier import BENIGN_BELOW, MALIGNANT_ABOVE, Call, Classifier

from .axes import Scale, draw_x_axis, round_ticks
from .chart import Chart
from .pen import DASHED, Align, dot, plate, rule, shade, text_width, trace, write
from .style import Ink
from .wording import counted, headline, score

BAR_HEIGHT = 38


def densities(classifier: Classifier, diagnosis: Diagnosis | None) -> Chart:
    """How the cohort's scores lie, benign and malignant, with this case's score and interval.

    The axis is the cohort's and stays still while the case moves; a case beyond it is pointed to.
    """
    scores, benign, malignant = _density_curves(classifier)

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        plot = area.adjusted(8, 20, -8, -36)
        x = Scale(low=scores[0], high=scores[-1], start=plot.left(), end=plot.right())
        peak = max(benign.max(), malignant.max())
        y = Scale(low=0, high=peak, start=plot.bottom(), end=plot.top() + 8)
        across, base = x(scores), plot.bottom()
        shade(painter, across, base, y(benign), ink.tint(ink.benign, 0.16))
        shade(painter, across, base, y(malignant), ink.tint(ink.malignant, 0.26))
        shade(painter, across, base, y(np.minimum(benign, malignant)), ink.tint(ink.muted, 0.4))
        trace(painter, across, y(benign), ink.benign, 1.5, DASHED)
        trace(painter, across, y(malignant), ink.malignant, 1.5)
        draw_x_axis(painter, plot, x, round_ticks(x.low, x.high, int(plot.width()) // 40), ink)
        _draw_key(painter, QRectF(area.left(), base + 22, area.width(), 14), classifier, ink)
        if diagnosis is not None:
            _draw_case(painter, area, plot, x, diagnosis, ink)

    return draw


def probability_bar(diagnosis: Diagnosis) -> Chart:
    """The probability and its interval, over the three bands. It needs `BAR_HEIGHT`."""
    bands = {
        Call.BENIGN: (0, BENIGN_BELOW),
        Call.INDETERMINATE: (BENIGN_BELOW, MALIGNANT_ABOVE),
        Call.MALIGNANT: (MALIGNANT_ABOVE, 1),
    }

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        x = Scale(low=0, high=1, start=area.left() + 7, end=area.right() - 7)
        y = area.center().y() - 9
        for call, (low, high) in bands.items():
            chosen = call == diagnosis.call
            band = QRectF(x.at(low) + 1, y - 6, x.at(high) - x.at(low) - 2, 12)
            plate(painter, band, ink.tint(ink.of(call), 0.5 if chosen else 0.18))
            colour = ink.of(call) if chosen else ink.muted
            middle = band.center().x()
            write(painter, middle, y + 18, headline(call), colour, bold=chosen, align=Align.CENTRE)
        for edge in (BENIGN_BELOW, MALIGNANT_ABOVE):
            label = f"{edge:.0%}"
            write(painter, x.at(edge), y + 18, label, ink.muted, size=10, align=Align.CENTRE)
        low, high = map(x.at, diagnosis.interval)
        _draw_estimate(painter, low, x.at(diagnosis.probability), high, y, ink)

    return draw


def dots(count: int, *, key: tuple[str, str]) -> Chart:
    """A square of 100 dots, the first `count` filled, over a key to the filled and the empty."""

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        def mark(x: float, y: float, size: float, *, filled: bool) -> None:
            if filled:
                dot(painter, x, y, 0.39 * size, ink.accent)
            else:
                dot(painter, x, y, 0.35 * size, ink.paper, ink.tint(ink.muted, 0.6))

        pitch = min(area.width(), area.height() - 22) / 10
        for index in range(100):
            row, column = divmod(index, 10)
            x, y = area.left() + pitch * (column + 0.5), area.top() + pitch * (row + 0.5)
            mark(x, y, pitch, filled=index < count)
        x, y = area.left() + pitch / 2, area.top() + 10 * pitch + 13
        for words, filled in zip(key, (True, False), strict=True):
            mark(x, y, 11, filled=filled)
            x = write(painter, x + 8, y, words, ink.muted).right() + 15

    return draw


@lru_cache(maxsize=8)
def _density_curves(classifier: Classifier) -> tuple[Floats, Floats, Floats]:
    """Scores across the cohort, less its longest tail, and each class's density there."""
    low = min(classifier.benign_scores)
    high = max(float(np.quantile(classifier.malignant_scores, 0.97)), *classifier.benign_scores)
    air = 0.06 * (high - low) or 1
    scores = np.linspace(low - air, high + air, 240)
    return scores, *classifier.densities(scores)


def _draw_key(painter: QPainter, row: QRectF, classifier: Classifier, ink: Ink) -> None:
    y = row.center().y()
    benign = counted(len(classifier.benign_scores), "benign case")
    malignant = counted(len(classifier.malignant_scores), "malignant case")

    def entry(left: float, words: str, colour: QColor, dashes: tuple[float, ...]) -> float:
        rule(painter, (left, y), (left + 16, y), colour, 1.5, dashes)
        return write(painter, left + 21, y, words, colour).right()

    start = entry(row.left(), benign, ink.benign, DASHED)
    end = row.right() - text_width(malignant) - 21
    entry(end, malignant, ink.malignant, ())
    if end - start > text_width("Score") + 16:
        write(painter, (start + end) / 2, y, "Score", ink.muted, align=Align.CENTRE)


def _draw_case(
    painter: QPainter, area: QRectF, plot: QRectF, x: Scale, diagnosis: Diagnosis, ink: Ink
) -> None:
    words = f"This case: {score(diagnosis.score)}"
    if diagnosis.score > x.high:
        words += " →"
    elif diagnosis.score < x.low:
        words = "← " + words
    at, y = x.at(diagnosis.score), plot.top() + 1
    write(painter, at, area.top() + 6, words, ink.text, bold=True, align=Align.CENTRE, within=area)
    rule(painter, (at, y), (at, plot.bottom()), ink.text, 1.5)
    low, high = map(x.at, diagnosis.score_interval)
    _draw_estimate(painter, low, at, high, y, ink)


def _draw_estimate(
    painter: QPainter, low: float, at: float, high: float, y: float, ink: Ink
) -> None:
    """A point on a whisker."""
    rule(painter, (low, y), (high, y), ink.text, 1.5)
    for end in (low, high):
        rule(painter, (end, y - 3.5), (end, y + 3.5), ink.text, 1.5)
    dot(painter, at, y, 5.2, ink.text, ink.paper)
