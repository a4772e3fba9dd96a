"""The separating plane in three dimensions, among the cohort's cases."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from xcyt.arrays import Floats
from xcyt.assessment import Assessment
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import STATISTICS, in_words

from .chart import Chart
from .overlay import polygon
from .pen import DOTTED, Align, dot, rule, write
from .style import Ink

_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_EDGES = np.array([(a, b) for a, b in combinations(_CORNERS, 2) if np.sum(a != b) == 1])


@dataclass(frozen=True, kw_only=True, eq=False)
class _Scene:
    """Everything in a cube from -1 to 1, where the score is `normal @ point + offset`."""

    names: list[str]
    cases: Floats
    this_case: Floats | None
    normal: Floats
    offset: float


def plane_3d(assessment: Assessment, *, azimuth: float = 15, elevation: float = 18) -> Chart:
    """The plane's three strongest inputs, seen from a direction in degrees.

    Any other inputs are held at this case's values.
    """
    scene = _scene(assessment)
    view = _view(np.radians(azimuth), np.radians(elevation))
    malignant = diagnostic_cohort().malignant
    in_front = (scene.cases @ scene.normal + scene.offset) * (scene.normal @ view[2]) > 0

    def draw(painter: QPainter, area: QRectF, ink: Ink) -> None:
        room = area.adjusted(0, 4, 0, -36)
        unit = min(room.width() / 3.9, room.height() / (2 * np.abs(view[1]).sum()))
        centre = np.array([room.center().x(), room.center().y()])

        def flat(points: Floats) -> Floats:
            return np.asarray(centre + unit * (points @ view[:2].T) * (1, -1))

        for start, end in flat(_EDGES):
            rule(painter, tuple(start), tuple(end), ink.grid)
        for layer in (~in_front, in_front):
            _scatter(painter, flat(scene.cases[layer & ~malignant]), "benign", ink)
            _scatter(painter, flat(scene.cases[layer & malignant]), "malignant", ink)
            if layer is not in_front:
                _draw_plane(painter, flat(_section(scene)), ink)
        for axis, name in enumerate(scene.names):
            start, end = flat(_labelled_edge(axis, view))
            _draw_axis(painter, start, end, centre, in_words(name), ink)
        if scene.this_case is not None:
            at, foot = flat(np.array([scene.this_case, [*scene.this_case[:2], -1]]))
            rule(painter, tuple(at), tuple(foot), ink.text, 1, DOTTED)
            dot(painter, at[0], at[1], 6, ink.text, ink.paper)
        _draw_key(painter, area, scene, ink)

    return draw


def _scene(assessment: Assessment) -> _Scene:
    cohort = diagnostic_cohort().statistics
    placed = assessment.diagnosis is not None
    values = assessment.row if placed else np.median(cohort, axis=0)
    plane = assessment.model.diagnosis.plane_at(values)
    weights = np.zeros(len(STATISTICS))
    weights[[STATISTICS.index(name) for name in plane.inputs]] = plane.weights
    strongest = np.argsort(-np.abs(weights) * cohort.std(axis=0), kind="stable")
    shown = strongest[[0, 2, 1]]

    low, high = cohort[:, shown].min(axis=0), cohort[:, shown].max(axis=0)
    low, high = np.minimum(low, values[shown]), np.maximum(high, values[shown])
    middle, half = (low + high) / 2, (high - low) / 2
    at_middle = values.copy()
    at_middle[shown] = middle
    return _Scene(
        names=[STATISTICS[column] for column in shown],
        cases=(cohort[:, shown] - middle) / half,
        this_case=(values[shown] - middle) / half if placed else None,
        normal=weights[shown] * half,
        offset=float(weights @ at_middle + plane.offset),
    )


def _view(azimuth: float, elevation: float) -> Floats:
    """The unit vectors that point right, up and toward the viewer."""
    right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    level = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
    toward = np.cos(elevation) * level + [0, 0, np.sin(elevation)]
    return np.array([right, np.cross(toward, right), toward])


def _section(scene: _Scene) -> Floats:
    """Where the plane cuts the cube's edges."""
    start, end = (_EDGES @ scene.normal + scene.offset).T
    cut = (start > 0) != (end > 0)
    along = start[cut] / (start[cut] - end[cut])
    return np.asarray(_EDGES[cut, 0] + along[:, None] * (_EDGES[cut, 1] - _EDGES[cut, 0]))


def _labelled_edge(axis: int, view: Floats) -> Floats:
    """Of the four edges along an axis, the lowest on the screen; for the upright, the leftmost."""
    edges = _EDGES[_EDGES[:, 0, axis] != _EDGES[:, 1, axis]]
    return np.asarray(edges[np.argmin(edges.mean(axis=1) @ view[0 if axis == 2 else 1])])


def _scatter(painter: QPainter, points: Floats, call: str, ink: Ink) -> None:
    cap = Qt.PenCapStyle.RoundCap if call == "benign" else Qt.PenCapStyle.SquareCap
    painter.setPen(QPen(ink.tint(ink.of(call), 0.8), 3.2 if call == "benign" else 2.8, c=cap))
    painter.drawPoints(polygon(points))


def _draw_plane(painter: QPainter, corners: Floats, ink: Ink) -> None:
    if len(corners):
        across, down = (corners - corners.mean(axis=0)).T
        glass = QColor(ink.muted)
        glass.setAlphaF(0.2)
        painter.setPen(QPen(ink.muted, 1))
        painter.setBrush(glass)
        painter.drawPolygon(polygon(corners[np.argsort(np.arctan2(down, across))]))


def _draw_axis(
    painter: QPainter, start: Floats, end: Floats, centre: Floats, name: str, ink: Ink
) -> None:
    """An edge, named along its outer side, with an arrow toward greater values."""
    rule(painter, tuple(start), tuple(end), ink.muted)
    run, middle = end - start, (start + end) / 2
    if np.hypot(*run) < 24:
        return  # seen end on
    backward = run[0] < -1e-6
    angle = np.arctan2(*(-run if backward else run)[::-1])
    below = np.array([-np.sin(angle), np.cos(angle)]) @ (middle - centre) > 0
    painter.save()
    painter.translate(*middle)
    painter.rotate(np.degrees(angle))
    words = f"← {name}" if backward else f"{name} →"
    write(painter, 0, 10 if below else -10, words, ink.muted, align=Align.CENTRE)
    painter.restore()


def _draw_key(painter: QPainter, area: QRectF, scene: _Scene, ink: Ink) -> None:
    x, y = area.left(), area.bottom() - 8
    for call in ("benign", "malignant"):
        _scatter(painter, np.array([[x + 3, y]]), call, ink)
        x = write(painter, x + 10, y, call.capitalize(), ink.of(call)).right() + 16
    if scene.this_case is not None:
        dot(painter, x + 4, y, 5, ink.text, ink.paper)
        write(painter, x + 13, y, "This case", ink.text)
