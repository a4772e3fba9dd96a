"""Which part of a picture a view shows."""

from __future__ import annotations

from dataclasses import dataclass, replace

from xcyt.nuclei.index import Box, Point

Size = tuple[float, float]

MAX_ZOOM = 32.0


@dataclass(frozen=True, kw_only=True)
class Camera:
    """A view of `view` screen pixels onto a picture of `picture` pixels.

    Attributes:
        centre: The point of the picture in the middle of the view.
        zoom: Screen pixels to one of the picture's.
    """

    picture: Size = (1, 1)
    view: Size = (1, 1)
    centre: Point = (0.5, 0.5)
    zoom: float = 1.0

    @property
    def fitting_zoom(self) -> float:
        return min(self.view[0] / self.picture[0], self.view[1] / self.picture[1], MAX_ZOOM)

    @property
    def visible(self) -> Box:
        """What the view covers, in the picture's pixels; it may reach past the picture."""
        return (*self.to_picture((0, 0)), *self.to_picture(self.view))

    def to_picture(self, point: Point) -> Point:
        return (
            self.centre[0] + (point[0] - self.view[0] / 2) / self.zoom,
            self.centre[1] + (point[1] - self.view[1] / 2) / self.zoom,
        )

    def to_view(self, point: Point) -> Point:
        return (
            self.view[0] / 2 + (point[0] - self.centre[0]) * self.zoom,
            self.view[1] / 2 + (point[1] - self.centre[1]) * self.zoom,
        )

    def fitted(self) -> Camera:
        """The whole picture, as large as it fits."""
        middle = (self.picture[0] / 2, self.picture[1] / 2)
        return replace(self, centre=middle, zoom=self.fitting_zoom)

    def centred(self, point: Point) -> Camera:
        """Looking at `point`, or as near as keeps the picture in view."""
        x = min(max(point[0], 0), self.picture[0])
        y = min(max(point[1], 0), self.picture[1])
        return replace(self, centre=(x, y))

    def panned(self, dx: float, dy: float) -> Camera:
        """With the picture moved by so many screen pixels."""
        return self.centred((self.centre[0] - dx / self.zoom, self.centre[1] - dy / self.zoom))

    def zoomed(self, factor: float, at: Point | None = None) -> Camera:
        """Magnified, keeping still what is under the view's point `at`."""
        zoom = min(max(self.zoom * factor, min(self.fitting_zoom / 2, 1)), MAX_ZOOM)
        scaled = replace(self, zoom=zoom)
        if at is None:
            return scaled
        x, y = scaled.to_view(self.to_picture(at))
        return scaled.panned(at[0] - x, at[1] - y)
