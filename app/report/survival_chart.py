"""A patient's disease-free curve against the whole cohort's."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from xcyt.prognosis.kaplan_meier import Curve
from xcyt.prognosis.recurrence import Prognosis

from .axes import Scale, draw_x_axis, draw_y_grid, stepped
from .chart import Chart
from .pen import DASHED, Align, dot, rule, shade, text_width, trace, write
from .style import Ink

_YEARS = {float(year): str(year) for year in range(0, 11, 2)}
_FEW_REMAIN = "Too few followed"


@dataclass(frozen=True, kw_only=True)
class _Words:
    patient: str
    cohort: str
    share: str
    at_risk: str
    unit: str


_CLINICAL = _Words(
    patient="Similar cases",
    cohort="Whole cohort",
    share="Disease-free",
    at_risk="Number at risk",
    unit="%",
)
_PLAIN = _Words(
    patient="Results like yours",
    cohort="Everyone studied",
    share="Out of 100",
    at_risk="People followed",
    unit="",
)


def survival(prognosis: Prognosis, *, plain: bool = False) -> Chart:
    """On a ten-year axis, with the band and numbers at risk; `plain` words it for a patient."""
    words = _PLAIN if plain else _CLINICAL
    shares = {share / 100: f"{share}{words.unit}" for share in range(0, 101, 25)}
    patient, cohort = prognosis.patient, prognosis.cohort

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        plot = area.adjusted(38, 26, -8, -76)
        x = Scale(low=0, high=10, start=plot.left(), end=plot.right())
        y = Scale(low=0, high=1, start=plot.bottom(), end=plot.top())
        (years, low), (_, high) = (
            stepped(patient.years, end) for end in (patient.low, patient.high)
        )
        shade(painter, x(years), y(low), y(high), ink.tint(ink.accent, 0.17))
        draw_y_grid(painter, plot, y, shares, ink)
        draw_x_axis(painter, plot, x, _YEARS, ink)
        base = plot.bottom()
        write(painter, area.left(), area.top() + 7, words.share, ink.muted)
        write(painter, x.at(5), base + 27, "Years after surgery", ink.muted, align=Align.CENTRE)
        write(painter, area.left(), base + 40, words.at_risk, ink.muted)

        right = area.right()
        for curve, name, colour, width, dashes, row in (
            (cohort, words.cohort, ink.muted, 1.2, DASHED, base + 70),
            (patient, words.patient, ink.accent, 2.2, (), base + 55),
        ):
            years, free = stepped(curve.years, curve.disease_free)
            trace(painter, x(years), y(free), colour, width, dashes)
            dot(painter, x.at(years[-1]), y.at(free[-1]), 1.2 + 0.8 * width, colour)
            key = write(painter, right, area.top() + 7, name, colour, align=Align.RIGHT)
            for left, level in ((key.left() - 21, key.center().y()), (area.left(), row)):
                rule(painter, (left, level), (left + 16, level), colour, width, dashes)
            _draw_at_risk(painter, curve, x, row, colour)
            right = key.left() - 33

        end = x.at(patient.years[-1])
        if plot.right() - end > text_width(_FEW_REMAIN, 10) + 8:
            rule(painter, (end, y.at(patient.low[-1])), (end, base), ink.grid)
            write(painter, end + 5, base - 9, _FEW_REMAIN, ink.muted, size=10)

    return draw


def _draw_at_risk(painter: QPainter, curve: Curve, x: Scale, y: float, colour: QColor) -> None:
    for year in _YEARS:
        step = int(np.searchsorted(curve.years, year))
        count = str(curve.at_risk[step]) if step < len(curve.years) else "–"
        write(painter, x.at(year), y, count, colour, align=Align.CENTRE)
