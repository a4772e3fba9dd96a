"""The charts of a diagnosis: the two densities, the probability, and "N out of 100"."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from xcyt.assessment import Assessment, Diagnosis
from xcyt.charts.canvas import canvas
from xcyt.charts.style import DASHED, LIGHT, Palette, Size
from xcyt.diagnosis.classifier import BENIGN_BELOW, MALIGNANT_ABOVE, Call
from xcyt.errors import XcytError
from xcyt.tables.numbers import score

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def densities(
    assessment: Assessment,
    *,
    visual: bool = False,
    require_case: bool = True,
    size: Size = (560, 280),
    palette: Palette = LIGHT,
) -> Figure:
    """The scores of the earlier benign and malignant cases, with this case's score and interval.

    The axis stays still while the case moves; a case beyond it is pointed to.

    Args:
        visual: Draws the visual grades' scores in place of the picture's.
        require_case: With False, a case with no score gives the densities alone, not an XcytError.
    """
    classifier = assessment.model.visual if visual else assessment.classifier
    diagnosis = assessment.visual if visual else assessment.diagnosis
    if diagnosis is None and require_case:
        why = "Not all nine grades are given." if visual else assessment.withheld
        raise XcytError(f"This case has no score to draw. {why}")
    earlier = {"benign": classifier.benign_scores, "malignant": classifier.malignant_scores}
    low = min(earlier["benign"])
    high = max(float(np.quantile(earlier["malignant"], 0.97)), *earlier["benign"])
    air = 0.06 * (high - low) or 1
    x = np.linspace(low - air, high + air, 240)
    benign, malignant = classifier.densities(x)
    top = 1.1 * max(benign.max(), malignant.max())

    with canvas(size, palette, (8, 21, 8, 36), xlim=x[[0, -1]], ylim=(0, top)) as (figure, axes):
        for call, y, strength, dashes, corner in (
            ("benign", benign, 0.16, DASHED, 3),  # matplotlib's lower left
            ("malignant", malignant, 0.26, "-", 4),
        ):
            axes.fill_between(x, y, color=palette.tint(call, strength), lw=0)
            line = axes.plot(x, y, color=palette[call], ls=dashes)
            words = [f"{len(earlier[call]):,} {call} cases"]
            figure.legend(line, words, loc=corner, labelcolor=palette[call])
        axes.fill_between(x, np.minimum(benign, malignant), color=palette.tint("muted", 0.4), lw=0)
        axes.set_yticks([])
        axes.locator_params("x", nbins=max(2, (size[0] - 16) // 40), steps=(1, 2, 5, 10))
        if size[0] > 315:
            figure.text(0.5 - 10 / size[0], 0, " Score ", ha="center", va="bottom")
        if diagnosis:
            at = float(np.clip(diagnosis.score, x[0], x[-1]))
            words_at = f"This case: {score(diagnosis.score)}"
            if at != diagnosis.score:
                words_at = f"← {words_at}" if diagnosis.score < at else f"{words_at} →"
            axes.axvline(at, color=palette.text)
            _estimate(axes, at, np.clip(diagnosis.score_interval, x[0], x[-1]), top, palette)
            room = 3.5 * len(words_at) * np.ptp(x) / (size[0] - 16)
            place = float(np.clip(at, x[0] + room, x[-1] - room)), top * (1 + 10 / (size[1] - 57))
            axes.text(*place, words_at, ha="center", color=palette.text, weight="bold")
    return figure


def probability_bar(
    diagnosis: Diagnosis, *, size: Size = (325, 38), palette: Palette = LIGHT
) -> Figure:
    """The probability and its interval, over the ranges of the three calls."""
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


def dots(
    count: int, key: tuple[str, str], *, size: Size = (156, 178), palette: Palette = LIGHT
) -> Figure:
    """A square of 100 dots, the first `count` filled. `key` names the filled and the empty."""
    row, column = np.divmod(np.arange(100), 10)
    pitch = min(size[0], size[1] - 22) / 10
    with canvas(size, palette, (0, 0, 0, 22), xlim=(-0.5, 9.5), ylim=(9.5, -0.5)) as (figure, axes):
        axes.set_aspect("equal")
        axes.set_axis_off()
        for part, label, fill, rim in (
            (slice(count), key[0], palette.accent, palette.accent),
            (slice(count, 100), key[1], "none", palette.tint("muted", 0.6)),
        ):
            axes.plot(column[part], row[part], "o", ms=0.7 * pitch, mfc=fill, mec=rim, label=label)
        figure.legend(loc="lower left", ncols=2, markerscale=0.75, handlelength=1)
    return figure


def _estimate(axes: Axes, at: float, interval: np.ndarray, y: float, palette: Palette) -> None:
    """Draw a point on a whisker."""
    colour = palette.text
    axes.plot(interval, (y, y), "|-", color=colour, ms=7, mec=colour, mew=1.5, clip_on=False)
    axes.plot(at, y, "o", color=colour, ms=10.5, mew=1.3, clip_on=False)
