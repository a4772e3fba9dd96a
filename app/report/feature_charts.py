"""The 30 statistics against the cohort, and each one's share of the score."""

from functools import cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from xcyt.arrays import Floats
from xcyt.assessment import Assessment
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS, SUMMARIES, in_words

from .axes import Scale
from .chart import Chart
from .pen import Align, dot, elided, plate, rule, text_width, write
from .style import Ink
from .wording import number, score

_ROW = 24
_KEY = 22
_VALUE = 62
_GRID_ROW = 21
_GRID_GAP = 8
STRIPS_HEIGHT = _KEY + _ROW * (len(STATISTICS) + len(SUMMARIES))
GRID_HEIGHT = _GRID_ROW * (len(FEATURES) + 1) + _KEY + 4
_SUMMARY_NAMES = {"mean": "Mean", "se": "Standard error", "worst": "Worst"}


def statistic_strips(assessment: Assessment) -> Chart:
    """A row for each statistic, `STRIPS_HEIGHT` in all. The plane's inputs are in bold."""

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        _draw_key(painter, area.left(), area.top() + _KEY / 2, assessment, ink)
        names = max(text_width(in_words(feature), 12, bold=True) for feature in FEATURES)
        y = area.top() + _KEY + _ROW / 2
        for summary in SUMMARIES:
            title = _SUMMARY_NAMES[summary]
            taken = write(painter, area.left(), y + 2, title, ink.muted, bold=True)
            rule(painter, (taken.right() + 8, y + 2), (area.right(), y + 2), ink.grid)
            for feature in FEATURES:
                y += _ROW
                name = f"{summary}_{feature}"
                used = name in assessment.model.diagnosis.inputs
                write(painter, area.left(), y, in_words(feature), ink.text, size=12, bold=used)
                cell = QRectF(area.left() + names, y - _ROW / 2, area.width() - names, _ROW)
                _draw_cell(painter, cell, name, assessment, ink)
            y += _ROW

    return draw


def statistic_grid(assessment: Assessment) -> Chart:
    """The same for a page: a row for each feature, with its raw extreme. Needs `GRID_HEIGHT`."""
    extremes = assessment.raw_worst or {}

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        left = area.left() + max(text_width(in_words(feature), 12) for feature in FEATURES)
        pitch = (area.right() - 72 - left) / len(SUMMARIES)

        def underline(y: float, *, strong: bool) -> None:
            y += _GRID_ROW / 2
            colour = ink.muted if strong else ink.grid
            rule(painter, (area.left(), y), (area.right(), y), colour, 0.75)

        y = area.top() + _GRID_ROW / 2
        write(painter, area.left(), y, "Feature", ink.muted, bold=True)
        for column, summary in enumerate(SUMMARIES):
            x = left + pitch * column + 2 * _GRID_GAP
            write(painter, x, y, _SUMMARY_NAMES[summary], ink.muted, bold=True)
        write(painter, area.right(), y, "Raw worst", ink.muted, bold=True, align=Align.RIGHT)
        underline(y, strong=True)
        for feature in FEATURES:
            y += _GRID_ROW
            write(painter, area.left(), y, in_words(feature), ink.text, size=12)
            for column, summary in enumerate(SUMMARIES):
                cell = QRectF(left + pitch * column, y - _GRID_ROW / 2, pitch, _GRID_ROW)
                _draw_cell(painter, cell, f"{summary}_{feature}", assessment, ink)
            extreme = number(extremes.get(feature, np.nan))
            write(painter, area.right(), y, extreme, ink.text, size=12, align=Align.RIGHT)
            underline(y, strong=False)
        for column in range(len(SUMMARIES) + 1):
            x = left + pitch * column + _GRID_GAP
            rule(painter, (x, area.top()), (x, y + _GRID_ROW / 2), ink.grid, 0.75)
        _draw_key(painter, area.left(), area.bottom() - _KEY / 2, assessment, ink)

    return draw


def shares(assessment: Assessment) -> Chart:
    """How far each of the plane's inputs pulls the score, the strongest first."""
    parts: dict[str, float] = {}
    if assessment.diagnosis is not None:
        found = assessment.model.diagnosis.shares(assessment.row)
        parts = {name: float(part) for name, part in found.items()}
    ranked = sorted(parts.items(), key=lambda item: -abs(item[1]))

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        shown = ranked[: max(1, int(area.height() - 20) // 18)]
        if not shown:
            return
        pitch = min(30, (area.height() - 20) / len(shown))
        names = min(max(text_width(in_words(name), 12) for name, _ in shown), 0.4 * area.width())
        reach = max(4, abs(shown[0][1]))
        x = Scale(low=-reach, high=reach, start=area.left() + names + 12, end=area.right() - 44)
        zero, y = x.at(0), area.top() - pitch / 2
        for name, part in shown:
            y += pitch
            write(painter, area.left(), y, elided(in_words(name), names + 1, 12), ink.text, size=12)
            bar = QRectF(zero, y - 6, x.at(part) - zero, 12).normalized()
            plate(painter, bar, ink.malignant if part > 0 else ink.benign, 2)
            write(painter, area.right(), y, score(part), ink.text, size=12, align=Align.RIGHT)
        base = y + pitch / 2
        rule(painter, (zero, area.top()), (zero, base + 16), ink.muted)
        write(painter, zero - 7, base + 10, "← benign", ink.benign, align=Align.RIGHT)
        write(painter, zero + 7, base + 10, "malignant →", ink.malignant)

    return draw


@cache
def _spreads() -> dict[str, Floats]:
    """For each statistic, the benign and the malignant 5th, 25th, 75th and 95th percentiles."""
    cohort = diagnostic_cohort()
    classes = (cohort.statistics[~cohort.malignant], cohort.statistics[cohort.malignant])
    percentiles = np.array([np.percentile(rows, (5, 25, 75, 95), axis=0) for rows in classes])
    return {name: percentiles[..., column] for column, name in enumerate(STATISTICS)}


def _draw_cell(
    painter: QPainter, cell: QRectF, name: str, assessment: Assessment, ink: Ink
) -> None:
    """A value and, where it is in the cohort's units, its place among the two classes."""
    value = (assessment.statistics or {}).get(name, np.nan)
    used = name in assessment.model.diagnosis.inputs
    y = cell.center().y()
    write(
        painter,
        cell.left() + _VALUE,
        y,
        number(value),
        ink.text,
        size=12,
        bold=used,
        align=Align.RIGHT,
    )
    if not assessment.cohort_units:
        return
    spread = _spreads()[name]
    air = 0.15 * float(np.ptp(spread))
    x = Scale(
        low=spread.min() - air,
        high=spread.max() + air,
        start=cell.left() + _VALUE + 11,
        end=cell.right() - 5,
    )
    _draw_spread(painter, x(spread[0]), y - 3.5, "benign", ink)
    _draw_spread(painter, x(spread[1]), y + 3.5, "malignant", ink)
    if x.low <= value <= x.high:
        dot(painter, x.at(value), y, 4, ink.text, ink.paper)
    elif np.isfinite(value):
        arrow = "→" if value > x.high else "←"
        write(painter, x.at(value), y, arrow, ink.text, size=12, bold=True, align=Align.CENTRE)


def _draw_spread(painter: QPainter, places: Floats, y: float, call: str, ink: Ink) -> None:
    low, lower, upper, high = places
    colour = ink.tint(ink.of(call), 0.55 if call == "benign" else 0.75)
    rule(painter, (low, y), (high, y), colour)
    rule(painter, (lower, y), (upper, y), colour, 4.5)


def _draw_key(painter: QPainter, x: float, y: float, assessment: Assessment, ink: Ink) -> None:
    if not assessment.cohort_units:
        write(painter, x, y, "In the image’s pixels: not comparable with the cohort.", ink.muted)
        return
    for call, words in (("benign", "Benign (upper)"), ("malignant", "Malignant (lower)")):
        _draw_spread(painter, x + np.array([0.0, 6, 18, 24]), y, call, ink)
        x = write(painter, x + 29, y, words, ink.muted).right() + 14
    dot(painter, x + 4, y, 4, ink.text, ink.paper)
    write(painter, x + 12, y, "This case", ink.muted)
