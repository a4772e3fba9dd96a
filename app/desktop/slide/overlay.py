"""Draws a scan's outlines and maps into the slide's tiles. Any thread may call it."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from xcyt.arrays import Floats, Ints, Pixels
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.index import Point
from xcyt.nuclei.nucleus import TYPE_COLOURS, CellType, Exclusion
from xcyt.workflows.scan import EXCLUSIONS, TYPES, Scan
from xcyt.workflows.slide_review import nucleus_at

from ..canvas.layer import COUNTED, GREYED, SELECTED
from .marks import Legend


class Map(StrEnum):
    ATYPIA = auto()
    CELLULARITY = auto()


# ColorBrewer's YlOrRd and YlGnBu. Each darkens steadily, so it needs no colour vision.
_RAMPS = {
    Map.ATYPIA: ("#ffffb2", "#fecc5c", "#fd8d3c", "#e31a1c", "#800026"),
    Map.CELLULARITY: ("#ffffcc", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494"),
}
_OPACITY = (0.35, 0.88)
"""At a map's low and high ends."""
_HIGHEST_ATYPIA = 6.0
_SMALLEST_SQUARE_PX, _CLEAR_SQUARE_PX = 6, 32
"""Smaller squares are pooled by their highest. Over larger ones a map fades, to show the cells."""
_FAR_SQUARE_PX, _CLOSE_SQUARE_PX = 20, 100
"""The view is far or close by the size of a map's square. Close to, outlines have a dark rim."""
_DOT_PX, _HOVER_PX = 5, 8
"""A nucleus narrower than the first is a dot, and than the second has no caption."""
_RIM = (50, 54, 62)
_SUBPIXEL_BITS = 3
_COLOURS = np.array(
    [
        QColor(each).getRgb()[:3]  # type: ignore[index]
        for each in (*(TYPE_COLOURS[kind] for kind in TYPES), GREYED, COUNTED, SELECTED)
    ],
    np.uint8,
)
_GREYED, _COUNTED, _SELECTED = range(len(TYPES), len(_COLOURS))


@dataclass(frozen=True, kw_only=True)
class Overlay:
    """All that decides what lies over the slide.

    Attributes:
        rank: Of the group whose nuclei are picked out; 0 for none.
        device_ratio: A tile's pixels to a logical one.
    """

    scan: Scan | None = None
    outlines: bool = True
    fill: bool = False
    map: Map | None = None
    rank: int = 0
    device_ratio: float = 1.0

    @cached_property
    def legend(self) -> Legend | None:
        if self.scan is None or self.map is None:
            return None
        if self.map is Map.ATYPIA:
            return Legend("Atypia, within this slide", "usual", "marked", _RAMPS[self.map])
        square, um_per_px = self.scan.maps.square_px, self.scan.um_per_px
        area, unit = (
            ((square * um_per_px / 1000) ** 2, "mm²") if um_per_px else (square**2 / 1e6, "Mpx")
        )
        most = float(f"{self._values[1] / area:.2g}")
        return Legend(f"Nuclei per {unit}", "0", f"{most:,.0f} or more", _RAMPS[self.map])

    def drawn_on(self, bare: Pixels, region: SlideRegion) -> Pixels:
        """A copy of a region's picture, at whatever size it was read, with the overlay."""
        pixels = bare.copy()
        if self.scan is not None and len(self.scan.nuclei):
            scale = max(bare.shape[:2]) / max(region.width, region.height)
            if self.outlines:
                self._draw_nuclei(pixels, self.scan, region, scale)
            if self.map is not None:
                self._draw_map(pixels, self.scan.maps.square_px, region, scale)
        return pixels

    def caption_at(self, point: Point, zoom: float) -> tuple[Point, str] | None:
        """A place just under the nucleus at a point, and a line about it."""
        scan = self.scan
        if scan is None or not self.outlines or (index := nucleus_at(scan, point)) is None:
            return None
        (x, y), radius = scan.nuclei.centres[index], float(scan.nuclei.diameters[index]) / 2
        if 2 * radius * zoom < _HOVER_PX:
            return None
        kind, why = TYPES[scan.nuclei.types[index]], EXCLUSIONS[scan.nuclei.excluded[index]]
        area, rank = math.pi * (radius * (scan.um_per_px or 1)) ** 2, scan.groups.ranks[index]
        parts = (
            "" if kind is CellType.UNKNOWN else kind.capitalize(),
            f"{area:.0f} {'µm²' if scan.um_per_px else 'px²'}",
            f"Group {rank:,}" if rank else "",
            "" if why in (None, Exclusion.CELL_TYPE) else f"Not counted: {why}",
        )
        return (x - radius, y + radius + 6 / zoom), ". ".join(filter(None, parts))

    def _draw_nuclei(self, pixels: Pixels, scan: Scan, region: SlideRegion, scale: float) -> None:
        nuclei, corner = scan.nuclei, np.array([region.x, region.y])
        reach = math.ceil(float(nuclei.diameters.max()) + 4 / scale)
        x, y = region.x - reach, region.y - reach
        sides = {"width": region.width + 2 * reach, "height": region.height + 2 * reach}
        shown = nuclei.inside(replace(region, x=x, y=y, **sides))  # type: ignore[arg-type]
        colours = np.where(nuclei.epithelial[shown], _GREYED, nuclei.types[shown])
        colours[nuclei.counted[shown]] = _COUNTED
        if self.rank:
            colours[scan.groups.ranks[shown] == self.rank] = _SELECTED
        widths = nuclei.diameters[shown] * scale / self.device_ratio
        small, square_px = widths < _DOT_PX, scan.maps.square_px * scale / self.device_ratio
        centres = (nuclei.centres[shown[small]] - corner) * scale
        # From far off they are plain under a map, or their colours would be read as its own.
        inks = np.full_like(_COLOURS, 60) if self.map and square_px < _FAR_SQUARE_PX else _COLOURS
        _draw_dots(pixels, centres, inks[colours[small]], widths[small] * self.device_ratio)
        bold = square_px >= _CLOSE_SQUARE_PX
        points = (nuclei.outlines(shown[~small])[:, :: 1 if bold else 3] - corner) * scale - 0.5
        self._draw_outlines(pixels, points, colours[~small], bold=bold)

    def _draw_outlines(self, pixels: Pixels, points: Floats, colours: Ints, *, bold: bool) -> None:
        thickness = round(self.device_ratio) if bold else 1

        def fixed(rings: Floats) -> list[NDArray[np.int32]]:
            return list((rings * 2**_SUBPIXEL_BITS).round().astype(np.int32))

        if bold:
            spokes = points - points.mean(axis=1, keepdims=True)
            outward = spokes / (np.linalg.norm(spokes, axis=2, keepdims=True) + 1e-9)
            rims = fixed(points + 1.2 * self.device_ratio * outward)
            cv2.polylines(pixels, rims, True, _RIM, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        for code in np.unique(colours).tolist():
            outlines, colour = fixed(points[colours == code]), _COLOURS[code].tolist()
            if self.fill and code >= _COUNTED:
                washed = cv2.fillPoly(pixels.copy(), outlines, colour, shift=_SUBPIXEL_BITS)
                cv2.addWeighted(washed, 0.3, pixels, 0.7, 0, pixels)
            cv2.polylines(pixels, outlines, True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    @cached_property
    def _values(self) -> tuple[Floats, float]:
        """The map, with NaN where it is clear, and the value at its high end."""
        assert self.scan is not None
        if self.map is Map.ATYPIA:
            return self.scan.maps.atypia.astype(float), _HIGHEST_ATYPIA
        counts = self.scan.maps.cellularity
        highest = np.percentile(counts[counts > 0], 99) if counts.any() else 1
        return np.where(counts > 0, counts, np.nan), float(highest)

    def _draw_map(self, pixels: Pixels, square_px: int, region: SlideRegion, scale: float) -> None:
        assert self.map is not None
        values, highest = self._values
        seen_px = square_px * scale / self.device_ratio
        pooled = math.ceil(_SMALLEST_SQUARE_PX / seen_px)
        side = square_px * pooled
        first = [max(edge // side - 1, 0) for edge in region.box[:2]]
        last = [edge // side + 2 for edge in region.box[2:]]
        part = values[first[1] * pooled : last[1] * pooled, first[0] * pooled : last[0] * pooled]
        for axis in (0, 1):
            part = np.fmax.reduceat(part, np.arange(0, part.shape[axis], pooled), axis)
        levels = np.nan_to_num(part / highest).clip(0, 1)
        opacity = np.interp(levels, (0, 1), _OPACITY) * np.isfinite(part)
        opacity *= min(max(_CLEAR_SQUARE_PX / seen_px - 0.1, 0.05), 1)
        ramp = np.array([QColor(each).getRgb()[:3] for each in _RAMPS[self.map]])  # type: ignore[index]
        tints = [np.interp(levels, np.linspace(0, 1, len(ramp)), each) for each in ramp.T]
        # From the middle of each of the picture's pixels to its place among the squares.
        step = 1 / (side * scale)
        x, y = (
            edge / side - at + step / 2 - 0.5 for edge, at in zip(region.box, first, strict=False)
        )

        def spread(layers: Floats) -> Pixels:
            enlarged = cv2.warpAffine(
                layers.round().astype(np.uint8),
                np.array([[step, 0, x], [0, step, y]]),
                pixels.shape[1::-1],
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
            return np.asarray(enlarged, np.uint8)

        clear = spread(np.dstack([255 * (1 - opacity)] * 3))
        cv2.multiply(pixels, clear, pixels, 1 / 255)
        cv2.add(pixels, spread(np.dstack(tints) * opacity[..., None]), pixels)


def _draw_dots(pixels: Pixels, centres: Floats, colours: Pixels, widths: Floats) -> None:
    """Squares of about half each nucleus's width, and at least one pixel."""
    sides = (widths / 2).round().clip(1).astype(int)
    corners = (centres - sides[:, None] / 2).round().astype(int)
    for down, across in np.ndindex((sides.max(initial=0),) * 2):
        x, y = (corners + np.array([across, down])).T
        shown = (x >= 0) & (y >= 0) & (x < pixels.shape[1]) & (y < pixels.shape[0])
        shown &= sides > max(down, across)
        pixels[y[shown], x[shown]] = colours[shown]
