"""The separating plane in three dimensions, among the cases that it was fitted to."""

from __future__ import annotations

from itertools import combinations, product
from typing import TYPE_CHECKING, Any

import numpy as np

from xcyt.arrays import Floats
from xcyt.assessment import Assessment
from xcyt.charts.canvas import canvas
from xcyt.charts.style import LIGHT, Palette, Size
from xcyt.errors import XcytError
from xcyt.statistics.columns import STATISTICS, in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CORNERS = np.array(list(product((0.0, 1.0), repeat=3)))
_EDGES = np.array([(a, b) for a, b in combinations(_CORNERS, 2) if np.sum(a != b) == 1])


def plane_3d(
    assessment: Assessment,
    *,
    azimuth: float = 15,
    elevation: float = 18,
    size: Size = (560, 420),
    palette: Palette = LIGHT,
) -> Figure:
    """The plane in its three strongest inputs, seen from a direction in degrees.

    Any other inputs are held at this case's values.
    """
    if assessment.diagnosis is None:
        raise XcytError(f"This case has no score to draw. {assessment.withheld}")
    classifier = assessment.classifier
    (known, malignant), values = classifier.cases, assessment.values
    plane = classifier.plane_at(values)
    # A plane of under three inputs is drawn along other statistics too, which it does not use.
    names = [*plane.inputs, *(name for name in STATISTICS if name not in plane.inputs)]
    rows = np.vstack([known, values])
    unused = [STATISTICS.index(name) for name in names[len(plane.inputs) :]]
    every = np.c_[classifier.points(rows), rows[:, unused]]
    weights = np.r_[plane.weights, np.zeros(len(unused))]
    shown = np.argsort(-np.abs(weights) * every[:-1].std(axis=0), kind="stable")[[0, 2, 1]]

    # Everything is drawn in the unit cube, with this case as the last point.
    points = every[:, shown]
    cube = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    normal = weights[shown] * np.ptp(points, axis=0)
    offset = float(weights @ every[-1] + plane.offset - normal @ cube[-1])

    axes: Any
    with canvas(size, palette, (0, 8, 0, 30), projection="3d", proj_type="ortho") as (figure, axes):
        axes.view_init(elevation, azimuth - 90)
        axes.computed_zorder = False
        axes.set_box_aspect((1, 1, 1), zoom=1.0)
        for axis, column in zip((axes.xaxis, axes.yaxis, axes.zaxis), shown, strict=True):
            axis.set(ticks=[], label_text=in_words(names[column]), rotate_label=True)
            axis.pane.set_visible(False)
            axis.labelpad = -15
        axes.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1))
        for edge in _EDGES:
            axes.plot(*edge.T, "-", color=palette.grid, lw=1, zorder=0)
        for call, marker in (("benign", "o"), ("malignant", "s")):
            cases = cube[:-1][malignant == (call == "malignant")]
            colour = palette.tint(call, 0.8)
            axes.plot(*cases.T, marker, color=colour, ms=3, mew=0, label=call.capitalize())
        if len(corners := _section(normal, offset)) >= 3:
            from mpl_toolkits.mplot3d.art3d import Poly3DCollection

            glass = {"facecolor": (palette.muted, 0.2), "edgecolor": palette.muted, "zorder": 3}
            axes.add_collection3d(Poly3DCollection([corners], **glass))
        axes.plot(*np.transpose([cube[-1], cube[-1] * (1, 1, 0)]), ":", color=palette.text, lw=1)
        axes.plot(*cube[-1:].T, "o", color=palette.text, ms=11, label="This case", zorder=4)
        figure.legend(loc="lower left", ncols=3, handlelength=1, labelcolor=palette.text)
    return figure


def _section(normal: Floats, offset: float) -> Floats:
    """The corners, in order, of the polygon in which a plane cuts the unit cube."""
    start, end = (_EDGES @ normal + offset).T
    cut = (start > 0) != (end > 0)
    along = start[cut] / (start[cut] - end[cut])
    corners = _EDGES[cut, 0] + along[:, None] * (_EDGES[cut, 1] - _EDGES[cut, 0])
    flat = np.delete(corners - corners.sum(axis=0) / max(cut.sum(), 1), np.abs(normal).argmax(), 1)
    return np.asarray(corners[np.argsort(np.arctan2(*flat.T))])
