"""The outlines, drawn once into a transparent image and redrawn only where they change."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

from PySide6.QtCore import QMargins, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPolygonF

from xcyt.nuclei.index import NucleusIndex, changed_span
from xcyt.nuclei.nucleus import CellType, Nucleus, Source

from .camera import Camera
from .drawing import polygon
from .type_marks import draw_type_mark
from .viewport import transform

# Far from the blues and purples of every stain, and apart in lightness as well as hue.
COUNTED = QColor("#ffc400")
SELECTED = QColor("#00e5ff")
GREYED = QColor("#c9ced6")
HALO = QColor(10, 14, 20, 170)

_CROWD = 200
"""With more in view, outlines are hairlines."""
_REDRAWN_IN_A_FRAME = 40
_MARK_SHARE = 0.38
"""The width of a type's mark, over that of its nucleus."""
_FRAME_S = 0.005
_MARGINS = QMargins(4, 4, 4, 4)
_POLYGONS: WeakKeyDictionary[Nucleus, QPolygonF] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Scene:
    """All that decides how the outlines look."""

    camera: Camera
    index: NucleusIndex
    selection: frozenset[str] = frozenset()
    fill: bool = False
    device_ratio: float = 1.0


def pen(colour: QColor, width: float, *, dashed: bool = False) -> QPen:
    """A pen whose width is in the screen's pixels at any zoom."""
    made = QPen(colour, width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    made.setCosmetic(True)
    made.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
    return made


def shape(nucleus: Nucleus) -> QPolygonF:
    made = _POLYGONS.get(nucleus)
    if made is None:
        made = _POLYGONS[nucleus] = polygon(nucleus.outline)
    return made


def draw_outlines(
    painter: QPainter,
    nuclei: Sequence[Nucleus],
    selection: Collection[str] = (),
    *,
    fill: bool = False,
    hairline: bool = False,
) -> None:
    """Draw with a painter that is set to the field's pixels."""
    ratio = painter.device().devicePixelRatioF()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    groups: dict[tuple[bool, bool], list[QPolygonF]] = {}
    for nucleus in nuclei:
        groups.setdefault((nucleus.id in selection, nucleus.counts), []).append(shape(nucleus))
    for (selected, counts), shapes in sorted(groups.items(), key=lambda group: group[0]):
        colour = SELECTED if selected else COUNTED if counts else GREYED
        wash = QColor(colour)
        wash.setAlpha(80)
        width = (2.2 if selected else 1.5 if counts else 1.2) * ratio
        strokes = [(pen(colour, ratio if hairline else width, dashed=not counts), fill and counts)]
        if not hairline:
            strokes.insert(0, (pen(HALO, width + 1.3 * ratio), False))
        for stroke, filled in strokes:
            painter.setPen(stroke)
            painter.setBrush(QBrush(wash) if filled else QBrush())
            for each in shapes:
                painter.drawPolygon(each)
    for nucleus in filter(_shows_type, nuclei):
        box = shape(nucleus).boundingRect()
        side = _MARK_SHARE * min(box.width(), box.height())
        draw_type_mark(
            painter, nucleus.cell_type, QRectF(box.right() - side, box.top(), side, side)
        )


def _shows_type(nucleus: Nucleus) -> bool:
    """Epithelial nuclei, and those that nobody has tried to type, are left plain."""
    if nucleus.cell_type is CellType.UNKNOWN:
        return nucleus.source is Source.DETECTED
    return nucleus.cell_type is not CellType.EPITHELIAL


class OutlineLayer:
    """The outlines as last drawn, and the parts of the view in which they are out of date."""

    def __init__(self) -> None:
        self._image = QImage()
        self._scene: Scene | None = None
        self._crowded = False
        self._stale: list[QRect] = []

    def forget(self) -> None:
        self._scene, self._stale = None, []

    def draw(self, painter: QPainter, scene: Scene, *, moving: bool) -> bool:
        """Draw as much as one frame has time for, and say whether that was all.

        While the camera is `moving` over many nuclei, the last drawing is stretched to follow it.
        """
        in_view = scene.index.count_touching(scene.camera.visible)
        following = moving and self._scene is not None and in_view > _REDRAWN_IN_A_FRAME
        if not following:
            self._mark_stale(scene, in_view)
            stop = time.perf_counter() + _FRAME_S
            while self._stale:
                self._redraw(scene, self._stale.pop())
                if time.perf_counter() > stop:
                    break
        if self._scene is not None:
            _stretch(painter, self._image, self._scene.camera, scene.camera)
        return following or not self._stale

    def _mark_stale(self, scene: Scene, in_view: int) -> None:
        old, self._scene = self._scene, scene
        crowded = in_view > _CROWD
        width, height = map(round, scene.camera.view)
        look = (scene.camera, scene.fill, scene.device_ratio, crowded)
        if old is not None and (old.camera, old.fill, old.device_ratio, self._crowded) == look:
            if len(differing := _differing(old, scene)) <= _REDRAWN_IN_A_FRAME:
                to_view = transform(scene.camera)
                places = (to_view.mapRect(shape(each).boundingRect()) for each in differing)
                self._stale += [place.toAlignedRect() + _MARGINS for place in places]
                return
        else:
            size = QSize(width, height) * scene.device_ratio
            image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(scene.device_ratio)
            image.fill(Qt.GlobalColor.transparent)
            if old is not None:
                with QPainter(image) as painter:
                    _stretch(painter, self._image, old.camera, scene.camera)
            self._image, self._crowded = image, crowded
        in_a_strip = round(_CROWD / scene.device_ratio**2) if crowded else _REDRAWN_IN_A_FRAME
        strips = 1 + in_view // in_a_strip
        edges = [height * strip // strips for strip in range(strips, -1, -1)]
        self._stale = [QRect(0, top, width, bottom - top) for bottom, top in pairwise(edges)]

    def _redraw(self, scene: Scene, part: QRect) -> None:
        reach = QRectF(part + _MARGINS)
        box = (
            *scene.camera.to_picture((reach.left(), reach.top())),
            *scene.camera.to_picture((reach.right(), reach.bottom())),
        )
        with QPainter(self._image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.setClipRect(part)
            painter.fillRect(part, Qt.GlobalColor.transparent)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            painter.setTransform(transform(scene.camera))
            nuclei = scene.index.touching(box)
            draw_outlines(painter, nuclei, scene.selection, fill=scene.fill, hairline=self._crowded)


def _stretch(painter: QPainter, image: QImage, drawn_by: Camera, seen_by: Camera) -> None:
    left, top, right, bottom = drawn_by.visible
    corners = (QPointF(*seen_by.to_view(corner)) for corner in ((left, top), (right, bottom)))
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.drawImage(QRectF(*corners), image)


def _differing(old: Scene, new: Scene) -> set[Nucleus]:
    """The nuclei that came, went or changed their look."""
    gone, come = changed_span(old.index.nuclei, new.index.nuclei)
    nuclei = set(old.index.nuclei[gone]) ^ set(new.index.nuclei[come])
    toggled = (old.selection ^ new.selection) & new.index.by_id.keys()
    return nuclei | {new.index.by_id[nucleus_id] for nucleus_id in toggled}
