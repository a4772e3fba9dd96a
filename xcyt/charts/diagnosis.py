"""The charts of a diagnosis: the two densities, the probability, and "N out of 100"."""

from __future__ import annotations

from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment import Assessment, Diagnosis
from xcyt.charts.canvas import canvas
from xcyt.charts.style import DASHED, LIGHT, Palette, Size
from xcyt.diagnosis.classifier import BENIGN_BELOW, MALIGNANT_ABOVE, Call, Classifier
from xcyt.errors import XcytError
from xcyt.tables.numbers import score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEW_CASES = 60
"""Up to this many in a class, a smooth curve alone would claim too much, so each case is marked."""


def densities(
    assessment: Assessment,
    *,
    visual: bool = False,
    plain: bool = False,
    require_case: bool = True,
    size: Size = (560, 280),
    palette: Palette = LIGHT,
) -> Figure:
    """The scores of the earlier benign and malignant cases, with this case's score and interval.

    The axis stays still while the case moves; a case beyond it is pointed to.

    Args:
        visual: Draws the visual grades' scores in place of the picture's.
        plain: Words it for a patient, with no scores.
        require_case: With False, a case with no score gives the densities alone, not an XcytError.
    """
    classifier = assessment.model.visual if visual else assessment.classifier
    diagnosis = assessment.visual if visual else assessment.diagnosis
    if diagnosis is None and require_case:
        why = "Not all nine grades are given." if visual else assessment.withheld
        raise XcytError(f"This case has no score to draw. {why}")
    return class_densities(classifier, diagnosis, plain=plain, size=size, palette=palette)


def class_densities(
    classifier: Classifier,
    diagnosis: Diagnosis | None = None,
    *,
    plain: bool = False,
    size: Size = (560, 280),
    palette: Palette = LIGHT,
) -> Figure:
    """The chart of `densities`, for any classifier. A profile's says whose cases it shows."""
    few = has_few_cases(classifier)
    x = _score_axis(classifier)
    benign, malignant = classifier.densities(x)
    foot = 15 if classifier.source else 0
    top, height = 1.1 * max(benign.max(), malignant.max()), size[1] - foot - (45 if plain else 57)
    point = top / (height - 16 * few)  # on the y axis, which has room below zero for the cases

    margins, limits = (8, 21, 8, size[1] - height - 21), (-16 * point * few, top)
    with canvas(size, palette, margins, xlim=x[[0, -1]], ylim=limits) as (figure, axes):
        for call, scores, y, dashes, corner in (  # 3 and 4 are the lower left and right corners
            ("benign", classifier.benign_scores, benign, DASHED, 3),
            ("malignant", classifier.malignant_scores, malignant, "-", 4),
        ):
            strength = 0.16 if call == "benign" else 0.42 if plain else 0.26
            axes.fill_between(x, y, color=palette.tint(call, strength), lw=0)
            line = axes.plot(x, y, color=palette[call], ls=dashes)
            kind = f"{call} samples".replace("malignant", "cancer") if plain else f"{call} cases"
            figure.legend(
                line,
                [f"{len(scores):,} {kind}"],
                loc=corner,
                labelcolor=palette[call],
                bbox_to_anchor=(0, foot / size[1], 1, 1),
            )
            if few:
                row = point * (-8 if call == "benign" else -15)
                axes.vlines(
                    np.clip(scores, x[0], x[-1]), row, row + 6 * point, palette[call], lw=1.2
                )
        axes.fill_between(x, np.minimum(benign, malignant), color=palette.tint("muted", 0.4), lw=0)
        axes.set_yticks([])
        axes.locator_params("x", nbins=max(2, (size[0] - 16) // 40), steps=(1, 2, 5, 10))
        if plain:
            axes.set_xticks([])
        elif size[0] > 315:
            figure.text(0.5 - 10 / size[0], foot / size[1], "Score", ha="center", va="bottom")
        if classifier.source:
            whose = (
                "this laboratory" if plain else shorten(classifier.source, int(size[0]) // 6 - 20)
            )
            figure.text(0.5, 0, f"Confirmed cases of {whose}", ha="center", va="bottom")
        if diagnosis:
            at = float(np.clip(diagnosis.score, x[0], x[-1]))
            words = "Your sample" if plain else f"This case: {score(diagnosis.score)}"
            if at != diagnosis.score:
                words = f"← {words}" if diagnosis.score < at else f"{words} →"
            axes.vlines(at, 0, top, palette.text)
            interval = np.clip(diagnosis.score_interval, x[0], x[-1])
            # On a patient's page a dot is a person.
            _estimate(axes, at, interval, top, palette, marker="v" if plain else "o")
            room = 3.5 * len(words) * np.ptp(x) / (size[0] - 16)
            place = float(np.clip(at, x[0] + room, x[-1] - room)), top + 11 * point
            axes.text(*place, words, ha="center", color=palette.text, weight="bold")
    return figure


def has_few_cases(classifier: Classifier) -> bool:
    """Whether `densities` marks each of the classifier's cases under its curves."""
    return min(len(classifier.benign_scores), len(classifier.malignant_scores)) <= _FEW_CASES


def probability_bar(
    diagnosis: Diagnosis, *, size: Size = (325, 38), palette: Palette = LIGHT
) -> Figure:
    """The probability and its interval, over the cohort's ranges of the three calls."""
    edges = (0, BENIGN_BELOW, MALIGNANT_ABOVE, 1)
    with canvas(size, palette, (7, 0, 7, 0), xlim=(0, 1), ylim=(-28, 10)) as (figure, axes):
        axes.set_axis_off()
        for call, low, high in zip(Call, edges, edges[1:], strict=False):
            chosen = call == diagnosis.call
            fill = palette.tint(call, 0.5 if chosen else 0.18)
            axes.hlines(0, low + 0.003, high - 0.003, fill, lw=12)
            if low:
                axes.text(low, -22, f"{low:.0%}", ha="center", size=10)
            name = axes.text((low + high) / 2, -22, call.capitalize(), ha="center")
            if chosen:
                name.set(color=palette[call], weight="bold")
        _estimate(axes, diagnosis.probability, np.array(diagnosis.interval), 0, palette)
    return figure


def dots(count: int, *, size: Size = (120, 120), palette: Palette = LIGHT) -> Figure:
    """A square of 100 dots, the first `count` filled."""
    row, column = np.divmod(np.arange(100), 10)
    with canvas(size, palette, xlim=(-0.5, 9.5), ylim=(9.5, -0.5), aspect=1) as (figure, axes):
        axes.set_axis_off()
        for part, fill in ((slice(count), palette.accent), (slice(count, 100), palette.paper)):
            axes.plot(column[part], row[part], "o", ms=min(size) / 14, mfc=fill, mec=palette.accent)
    return figure


def _score_axis(classifier: Classifier) -> Floats:
    """Scores across both whole curves if the cases are few; if many, less the longest tail."""
    benign, malignant = classifier.benign_scores, classifier.malignant_scores
    low, high = min(*benign, *malignant), max(*benign, *malignant)
    if has_few_cases(classifier):
        wide = np.linspace(2 * low - high - 1e-6, 2 * high - low + 1e-6, 720)
        curves = np.array(classifier.densities(wide))
        seen = wide[(curves > 0.01 * curves.max(axis=1, keepdims=True)).any(axis=0)]
        return np.linspace(min(seen[0], low), max(seen[-1], high), 240)
    high = max(float(np.quantile(malignant, 0.97)), *benign)
    air = 0.06 * (high - low) or 1
    return np.linspace(low - air, high + air, 240)


def _estimate(
    axes: Axes, at: float, interval: Floats, y: float, palette: Palette, marker: str = "o"
) -> None:
    """Draw a point on a whisker."""
    colour = palette.text
    axes.plot(interval, (y, y), "|-", color=colour, ms=7, mec=colour, mew=1.5, clip_on=False)
    axes.plot(at, y, marker, color=colour, ms=10.5 if marker == "o" else 13, mew=1.3, clip_on=False)
