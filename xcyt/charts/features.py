"""The 30 statistics against the earlier cases, and each one's share of the score."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment import Assessment
from xcyt.charts.canvas import canvas
from xcyt.charts.style import LIGHT, Palette, Size
from xcyt.errors import XcytError
from xcyt.statistics.columns import (
    FEATURES,
    LENGTH_POWER,
    LENGTH_POWERS,
    STATISTICS,
    SUMMARIES,
    in_words,
)
from xcyt.tables.numbers import number, score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUMMARY_NAMES = ("Mean", "Standard error", "Worst")
_NAMES_PT, _VALUE_PT, _EXTREME_PT, _KEY_PT = 108, 62, 78, 24


def statistics(
    assessment: Assessment,
    *,
    length: tuple[float, str] | None = None,
    size: Size = (678, 257),
    palette: Palette = LIGHT,
) -> Figure:
    """A table of the statistics, each placed among the classifier's cases if it has their units.

    A wide figure has a column for each summary, and a tall one stacks them. The score's inputs are
    in bold.

    Args:
        length: The size and name of the statistics' unit, such as (0.31, "µm"), to show them in.
    """
    if assessment.statistics is None:
        raise XcytError("There are no statistics to draw: they need at least two nuclei.")
    (width, height), wide, rows = size, size[0] > size[1], len(FEATURES) + 1
    pitch = (height - _KEY_PT) / (rows if wide else 3 * rows)
    cell = (width - _NAMES_PT - _EXTREME_PT) / 3 if wide else width - _NAMES_PT
    summary, feature = np.divmod(np.arange(len(STATISTICS)), len(FEATURES))
    # With no cases to draw beside it, a value goes to the end of its cell, under its heading.
    # Release 0.1.0's reports, which give no `length`, reprint as they were.
    alone = wide and length is not None and not assessment.comparable
    x = _NAMES_PT + (cell if alone else _VALUE_PT) + cell * summary * wide
    y = pitch * (feature + 1.5 + rows * summary * (not wide))
    top = 0 if wide else -_KEY_PT
    scales = (length[0] if length else 1) ** LENGTH_POWERS
    values = assessment.row * scales
    inputs = assessment.classifier.inputs if assessment.comparable else ()

    with canvas(size, palette, xlim=(0, width), ylim=(top + height, top)) as (figure, axes):
        axes.set_axis_off()
        head = partial(axes.text, va="center_baseline", weight="bold")
        write = partial(axes.text, va="center_baseline", size=12, color=palette.text)
        for index, title in enumerate(_SUMMARY_NAMES):
            first = index * len(FEATURES)
            at = x[first] if alone else (x[first] - _VALUE_PT + 16) * wide
            head(at, y[first] - pitch, title, ha="right" if alone else "left")
            axes.hlines(y[first] - pitch / 2, 0, width, palette.muted, lw=0.75)
        for row, name in enumerate(FEATURES):
            for index in range(row, len(STATISTICS), len(FEATURES)):
                statistic = f"{SUMMARIES[summary[index]]}_{name}"
                weight = "bold" if statistic in inputs else "normal"
                if index == row or not wide:
                    write(
                        0, y[index], _with_unit(name, length), weight="normal" if wide else weight
                    )
                write(x[index], y[index], number(values[index]), ha="right", weight=weight)
            if wide:
                extreme = (assessment.raw_worst or {}).get(name, np.nan) * scales[row]
                write(width, y[row], number(extreme), ha="right")
        if wide:
            head(0, pitch / 2, "Feature")
            head(width, pitch / 2, "Raw worst", ha="right")
            axes.hlines(np.unique(y) + pitch / 2, 0, width, palette.grid, lw=0.75)
            axes.vlines(_NAMES_PT + 8 + cell * np.arange(4), 0, rows * pitch, palette.grid, lw=0.75)
        if assessment.comparable:
            _place_among_cases(axes, assessment, x + 11, y, cell - _VALUE_PT - 16, palette)
            figure.legend(loc="lower left" if wide else "upper left", ncols=3, handlelength=1.2)
        else:
            pixel = "pixels of about 0.3 µm" if assessment.cohort_units else "the image’s pixels"
            words = "no confirmed cases to compare."
            words = f"Measurements only, with {words}" if length else f"In {pixel}, with {words}"
            axes.text(0, height - 4 if wide else -10, words)
    return figure


def shares(assessment: Assessment, *, size: Size = (380, 110), palette: Palette = LIGHT) -> Figure:
    """How far each of the classifier's inputs moves the score, the strongest first."""
    if assessment.diagnosis is None:
        raise XcytError(f"This case has no score to draw. {assessment.withheld}")
    found = assessment.classifier.shares(assessment.values)
    names = sorted(found, key=lambda name: -abs(found[name]))[: max(1, int(size[1] - 20) // 18)]
    parts = [found[name] for name in names]
    reach, left = max(4, abs(parts[0])), min(0.4 * size[0], 14 + 7 * max(map(len, names)))
    limits = {"xlim": (-reach, reach), "ylim": (len(names) - 0.5, -0.5)}
    with canvas(size, palette, (left, 0, 44, 20), **limits) as (figure, axes):
        axes.set_axis_off()
        colours = [palette.malignant if part > 0 else palette.benign for part in parts]
        axes.hlines(range(len(names)), 0, parts, colours, lw=12)
        axes.axvline(0, color=palette.muted, lw=1)
        ends = (figure.transFigure, "data")
        write = partial(axes.annotate, xycoords=ends, va="center", size=12, color=palette.text)
        for row, name in enumerate(names):
            write(in_words(name), (0, row))
            write(score(found[name]), (1, row), ha="right")
        below = partial(axes.annotate, xy=(0.5, 0), xycoords=axes, textcoords="offset points")
        below("← benign", xytext=(-7, -14), color=palette.benign, ha="right")
        below("malignant →", xytext=(7, -14), color=palette.malignant)
    return figure


def _with_unit(feature: str, length: tuple[float, str] | None) -> str:
    if length is None:
        return in_words(feature)
    units = ("grey" * (feature == "texture"), length[1], f"{length[1]}²")
    return ", ".join(filter(None, (in_words(feature), units[LENGTH_POWER.get(feature, 0)])))


def _place_among_cases(
    axes: Axes, assessment: Assessment, x: Floats, y: Floats, width: float, palette: Palette
) -> None:
    """Draw each class's box and whisker for each statistic, from (x, y), and the case's value."""
    (known, malignant), values = assessment.classifier.cases, assessment.row
    classes = (known[~malignant, : len(values)], known[malignant, : len(values)])
    percentiles = np.array([np.percentile(rows, (5, 25, 75, 95), axis=0) for rows in classes])
    low = percentiles.min(axis=(0, 1))
    reach = np.maximum(percentiles.max(axis=(0, 1)) - low, 1e-12)
    spreads, share = ((each - low) / reach + 0.15 for each in (percentiles, values))
    for (p5, p25, p75, p95), shift, colour, label in (
        (x + width * spreads[0] / 1.3, -3.5, palette.tint("benign", 0.55), "Benign (upper)"),
        (x + width * spreads[1] / 1.3, 3.5, palette.tint("malignant", 0.75), "Malignant (lower)"),
    ):
        axes.hlines(y + shift, p5, p95, colour, lw=1)
        axes.hlines(y + shift, p25, p75, colour, lw=4.5, label=label)
    at, inside = x + width * np.clip(share / 1.3, 0, 1), (share >= 0) & (share <= 1.3)
    axes.plot(at[inside], y[inside], "o", color=palette.text, ms=8, label="This case")
    for index in np.flatnonzero(~inside & np.isfinite(share)):
        arrow = axes.text(at[index], y[index], "→" if share[index] > 0 else "←", weight="bold")
        arrow.set(ha="center", va="center_baseline", color=palette.text)
