"""A patient's disease-free curve over ten years."""

from __future__ import annotations

from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from xcyt.assessment import Assessment
from xcyt.charts.canvas import canvas
from xcyt.charts.style import DASHED, LIGHT, Palette, Size
from xcyt.errors import XcytError
from xcyt.prognosis.recurrence import WISCONSIN, Origin, Prognosis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_YEARS = range(0, 11, 2)


def survival(
    assessment: Assessment,
    *,
    plain: bool = False,
    captioned: bool = True,
    size: Size = (560, 340),
    palette: Palette = LIGHT,
) -> Figure:
    """The curve with its band, beside the whole cohort's. XcytError says why if there is none.

    Args:
        plain: For a patient: her own curve alone, in numbers out of 100.
        captioned: Says whose patients it rests on. Leave that out only where the page says so.
    """
    if (prognosis := assessment.prognosis) is None:
        raise XcytError(f"There is no curve to draw. {assessment.no_prognosis or ''}".strip())
    # A Kaplan-Meier curve is in steps, with numbers at risk; the stage model's is smooth.
    patient, stepped = prognosis.patient, prognosis.origin is not Origin.COHORTS
    caption = fill(_source(prognosis), int(size[0] / 5.6)) if captioned else ""
    foot = 12 * len(caption.splitlines()) + 4 * captioned
    foot += 76 if stepped and not plain else 34
    unit = "" if plain else "%"
    curves = [
        (patient, curve_name(prognosis), "accent", 2.2, "-"),
        (prognosis.cohort, "Whole cohort", "muted", 1.2, DASHED),
    ][: 1 if plain else 2]

    with canvas(size, palette, (40, 26, 10, foot), xlim=(0, 10), ylim=(0, 1)) as (figure, axes):
        axes.set_xticks(_YEARS if stepped and not plain else range(11))
        axes.set_yticks(np.linspace(0, 1, 5), [f"{n}{unit}" for n in range(0, 101, 25)])
        axes.set_xlabel("Years after surgery", labelpad=2)
        axes.grid(axis="y")
        figure.text(0, 1, "Out of 100, with no return" if plain else "Disease-free", va="top")
        figure.text(0, 0, caption, size=10, va="bottom")
        write = partial(axes.annotate, textcoords="offset points", annotation_clip=False)
        band = partial(axes.fill_between, fc=palette.tint("accent", 0.17), zorder=0)
        band(patient.years, patient.low, patient.high, step="post" if stepped else None)
        for row, (curve, label, tone, width, dashes) in enumerate(curves):
            years, free, colour = curve.years, curve.disease_free, palette[tone]
            draw = partial(axes.plot, c=colour, lw=width, ls=dashes, clip_on=False)
            draw(years, free, drawstyle="steps-post" if stepped else "default", label=label)
            if stepped and not plain:
                axes.plot(years[-1], free[-1], "o", c=colour, ms=2.4 + 1.6 * width, mew=0)
                down = -59 - 14 * row
                for year, step in zip(_YEARS, np.searchsorted(years, _YEARS), strict=True):
                    count = str(curve.at_risk[step]) if step < len(years) else "–"
                    write(count, (year, 0), (0, down), color=colour, ha="center")
                draw(
                    (0, 16 / size[0]),
                    [(foot + down + 4) / size[1]] * 2,
                    transform=figure.transFigure,
                )
        if stepped and not plain:
            write("Number at risk", (0, 0), (-40, -44))
        else:
            everyone = np.interp((5, 10), prognosis.cohort.years, prognosis.cohort.disease_free)
            for year, share, other in zip(
                (5, 10), patient.disease_free[60::60], everyone, strict=False
            ):
                axes.plot(year, share, "D", c=palette.accent, ms=7, clip_on=False)
                # On the side away from the cohort's curve, unless that is off the chart.
                above = share < 0.2 or (share < 0.88 and (plain or share >= other))
                words = f"{np.clip(round(100 * share), 1, 99)}{unit}"
                mark = write(words, (year, share), (2, 8 if above else -17), weight="bold")
                mark.set(ha="right" if year == 10 else "center", color=palette.text)
        if not plain:
            figure.legend(loc="upper right", ncols=2, labelcolor="linecolor")
        if (10 - (end := patient.years[-1])) * (size[0] - 50) > 1000:
            axes.vlines(end, 0, patient.low[-1], palette.grid, lw=1)
            write("Too few followed", (end, 0), (5, 6), size=10)
    return figure


def curve_name(prognosis: Prognosis) -> str:
    """What a clinician's chart and table call the patient's curve."""
    if prognosis.origin is not Origin.COHORTS:
        return "Similar cases"
    return "These findings" if prognosis.inputs else "Nothing entered"


def _source(prognosis: Prognosis) -> str:
    """Whose patients and which years the curve rests on, and whether it knows the stage."""
    cohorts = prognosis.cohorts or (
        (WISCONSIN,) if prognosis.origin is not Origin.LABORATORY else ()
    )
    parts = []
    if cohorts:
        first, last = (
            min(each.first_year for each in cohorts),
            max(each.last_year for each in cohorts),
        )
        parts.append(f"{', '.join(each.name for each in cohorts)}, treated {first} to {last}")
    if prognosis.local_patients or prognosis.origin in (Origin.LABORATORY, Origin.BOTH):
        parts.append("this laboratory’s own")
    stage = "" if prognosis.knows_stage else " It knows nothing of stage."
    return f"Patients: {', and '.join(parts)}.{stage}"
