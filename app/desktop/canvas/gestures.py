"""The mouse gestures. Each follows one press of the left button, and acts on its release."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from xcyt.nuclei.index import Box, Point, box_of
from xcyt.nuclei.nucleus import Nucleus, Outline
from xcyt.nuclei.snake import drag


class Gesture(Protocol):
    closed: bool
    """Whether its trace is shown as a loop."""

    def move(self, point: Point) -> None: ...

    def trace(self) -> Outline:
        """What to show while the button is down."""

    def finish(self) -> None: ...


class Stroke:
    """A freehand line, or a click if the cursor stays within `slop` of where it began."""

    closed = False

    def __init__(
        self,
        start: Point,
        *,
        slop: float,
        on_click: Callable[[Point], None],
        on_stroke: Callable[[Outline], None],
    ) -> None:
        self._points = [start]
        self._slop, self._on_click, self._on_stroke = slop, on_click, on_stroke

    def move(self, point: Point) -> None:
        if point != self._points[-1]:
            self._points.append(point)

    def trace(self) -> Outline:
        return np.array(self._points)

    def finish(self) -> None:
        if all(math.dist(point, self._points[0]) <= self._slop for point in self._points):
            self._on_click(self._points[0])
        else:
            self._on_stroke(self.trace())


class Frame:
    """A rectangle from corner to corner, or a click if it stays smaller than `slop`."""

    closed = True

    def __init__(
        self,
        start: Point,
        *,
        slop: float,
        on_click: Callable[[Point], None],
        on_frame: Callable[[Box], None],
    ) -> None:
        self._start = self._end = start
        self._slop, self._on_click, self._on_frame = slop, on_click, on_frame

    def move(self, point: Point) -> None:
        self._end = point

    def trace(self) -> Outline:
        (x0, y0), (x1, y1) = self._start, self._end
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])

    def finish(self) -> None:
        if math.dist(self._start, self._end) <= self._slop:
            self._on_click(self._start)
        else:
            self._on_frame(box_of(self.trace()))


class Pull:
    """Part of a nucleus's boundary, dragged by one of its points."""

    closed = True

    def __init__(
        self,
        nucleus: Nucleus,
        vertex: int,
        start: Point,
        *,
        on_pull: Callable[[Nucleus, Outline, int], None],
    ) -> None:
        self._nucleus, self._vertex, self._on_pull = nucleus, vertex, on_pull
        self._start = self._end = start

    def move(self, point: Point) -> None:
        self._end = point

    def trace(self) -> Outline:
        if self._end == self._start:
            return self._nucleus.outline
        return drag(self._nucleus.outline, self._vertex, self._end)

    def finish(self) -> None:
        if self._end != self._start:
            self._on_pull(self._nucleus, self.trace(), self._vertex)
