"""A patient's disease-free curve against the whole cohort's."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from xcyt.assessment import Assessment
from xcyt.charts.canvas import canvas
from xcyt.charts.style import DASHED, LIGHT, Palette, Size
from xcyt.errors import XcytError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_YEARS = range(0, 11, 2)
_CLINICAL = ("Similar cases", "Whole cohort", "Disease-free", "Number at risk", "%")
_PLAIN = ("Results like yours", "Everyone studied", "Out of 100", "People followed", "")


def survival(
    assessment: Assessment,
    *,
    plain: bool = False,
    size: Size = (560, 340),
    palette: Palette = LIGHT,
) -> Figure:
    """The curve over ten years, with its band and numbers at risk. `plain` is for a patient."""
    if (prognosis := assessment.prognosis) is None:
        raise XcytError("There is no curve to draw: it needs a malignant call or a known cancer.")
    own, everyone, share, at_risk, unit = _PLAIN if plain else _CLINICAL
    patient = prognosis.patient
    with canvas(size, palette, (40, 26, 10, 76), xlim=(0, 10), ylim=(0, 1)) as (figure, axes):
        axes.set_xticks(_YEARS)
        axes.set_yticks(np.linspace(0, 1, 5), [f"{n}{unit}" for n in range(0, 101, 25)])
        axes.set_xlabel("Years after surgery", labelpad=2)
        axes.grid(axis="y")
        figure.text(0, 1, share, va="top")
        below = partial(axes.annotate, textcoords="offset points", annotation_clip=False)
        below(at_risk, (0, 0), (-40, -44))
        band = palette.tint("accent", 0.17)
        axes.fill_between(patient.years, patient.low, patient.high, step="post", fc=band, zorder=0)
        for curve, label, colour, width, dashes, row in (
            (patient, own, palette.accent, 2.2, "-", -59),
            (prognosis.cohort, everyone, palette.muted, 1.2, DASHED, -73),
        ):
            years, free = curve.years, curve.disease_free
            axes.step(years, free, where="post", c=colour, lw=width, ls=dashes, label=label)
            axes.plot(years[-1], free[-1], "o", c=colour, ms=2.4 + 1.6 * width, mew=0)
            for year, step in zip(_YEARS, np.searchsorted(years, _YEARS), strict=True):
                count = str(curve.at_risk[step]) if step < len(years) else "–"
                below(count, (year, 0), (0, row), color=colour, ha="center")
            key = np.array([[0, 16], [row + 80] * 2]) / np.array(size)[:, None]
            axes.plot(*key, c=colour, lw=width, ls=dashes, transform=figure.transFigure, clip_on=0)
        figure.legend(loc="upper right", ncols=2, labelcolor="linecolor")
        if (10 - (end := patient.years[-1])) * (size[0] - 50) > 1000:
            axes.vlines(end, 0, patient.low[-1], palette.grid, lw=1)
            below("Too few followed", (end, 0), (5, 6), size=10)
    return figure
