"""The mouse gestures. Each follows one press of the left button, and acts on its release."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xcyt.nuclei.index import Box, Point, box_of
from xcyt.nuclei.nucleus import Nucleus, Outline
from xcyt.nuclei.snake import drag


@dataclass
class Gesture(ABC):
    """`points` are where the cursor has been, from the press on."""

    points: list[Point]

    def move(self, point: Point) -> None:
        if point != self.points[-1]:
            self.points.append(point)

    @abstractmethod
    def trace(self) -> Outline:
        """What to show while the button is down."""

    @abstractmethod
    def finish(self) -> None: ...


@dataclass(kw_only=True)
class Stroke(Gesture):
    """A freehand line, or a click if the cursor stays within `slop` of where it began.

    Once it is no click, `on_move` is given that first point and each new one.
    """

    slop: float
    on_click: Callable[[Point], None] = lambda _: None
    on_move: Callable[[Point, Point], None] = lambda *_: None
    on_stroke: Callable[[Outline], None] = lambda _: None
    dragged: bool = False

    def move(self, point: Point) -> None:
        super().move(point)
        self.dragged |= math.dist(point, self.points[0]) > self.slop
        if self.dragged:
            self.on_move(self.points[0], point)

    def trace(self) -> Outline:
        return np.array(self.points)

    def finish(self) -> None:
        if self.dragged:
            self.on_stroke(self.trace())
        else:
            self.on_click(self.points[0])


@dataclass(kw_only=True)
class Frame(Gesture):
    """A rectangle from corner to corner, or a click if it stays smaller than `slop`."""

    slop: float
    on_click: Callable[[Point], None] = lambda _: None
    on_frame: Callable[[Box], None]

    @property
    def box(self) -> Box:
        return box_of(self.trace())

    def trace(self) -> Outline:
        (x0, y0), (x1, y1) = self.points[0], self.points[-1]
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])

    def finish(self) -> None:
        if math.dist(self.points[0], self.points[-1]) <= self.slop:
            self.on_click(self.points[0])
        else:
            self.on_frame(self.box)


@dataclass
class Pull(Gesture):
    """Part of a nucleus's boundary, dragged by one of its points."""

    nucleus: Nucleus
    vertex: int
    on_pull: Callable[[Nucleus, Outline, int], None]

    def trace(self) -> Outline:
        if self.points[-1] == self.points[0]:
            return self.nucleus.outline
        return drag(self.nucleus.outline, self.vertex, self.points[-1])

    def finish(self) -> None:
        if self.points[-1] != self.points[0]:
            self.on_pull(self.nucleus, self.trace(), self.vertex)
