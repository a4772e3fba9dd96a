"""The outlines, drawn once into a transparent image and redrawn only where they change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPolygonF

from xcyt.nuclei.nucleus import Nucleus

from ...report.overlay import polygon
from .camera import Camera
from .index import NucleusIndex, nucleus_box
from .viewport import transform

# Far from the blues and purples of every stain, and apart in lightness as well as hue.
COUNTED = QColor("#ffc400")
SELECTED = QColor("#00e5ff")
GREYED = QColor("#c9ced6")
HALO = QColor(10, 14, 20, 170)

CROWD = 120
"""With more in view, outlines are hairlines, and are not drawn afresh while the camera moves."""
_MARGIN_PX = 4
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
        strokes = [(pen(colour, 1 if hairline else width, dashed=not counts), fill and counts)]
        if not hairline:
            strokes.insert(0, (pen(HALO, width + 1.3 * ratio), False))
        for stroke, filled in strokes:
            painter.setPen(stroke)
            painter.setBrush(QBrush(wash) if filled else QBrush())
            for each in shapes:
                painter.drawPolygon(each)


class OutlineLayer:
    """The outlines as last drawn."""

    def __init__(self) -> None:
        self._image = QImage()
        self._scene: Scene | None = None
        self.crowded = False

    def forget(self) -> None:
        self._scene, self.crowded = None, False

    def draw(self, painter: QPainter, scene: Scene, *, moving: bool) -> None:
        """While `moving` over a crowd, the last drawing is stretched to follow the camera."""
        crowd = len(scene.index.touching(scene.camera.visible)) > CROWD
        if self._scene is None or not (moving and crowd):
            self._catch_up(scene, crowd)
        assert self._scene is not None
        left, top, right, bottom = self._scene.camera.visible
        place = QRectF(
            QPointF(*scene.camera.to_view((left, top))),
            QPointF(*scene.camera.to_view((right, bottom))),
        )
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawImage(place, self._image)

    def _catch_up(self, scene: Scene, crowd: bool) -> None:
        old, self._scene = self._scene, scene
        if old == scene:
            return
        width, height = scene.camera.view
        whole = QRect(0, 0, round(width), round(height))
        look = (scene.camera, scene.fill, scene.device_ratio, crowd)
        if old is None or (old.camera, old.fill, old.device_ratio, self.crowded) != look:
            size = whole.size() * scene.device_ratio
            self._image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            self._image.setDevicePixelRatio(scene.device_ratio)
            self.crowded = crowd
            self._redraw(scene, whole)
            return
        differing = _differing(old, scene)
        for part in [whole] if len(differing) > CROWD else differing:
            self._redraw(scene, part)

    def _redraw(self, scene: Scene, part: QRect) -> None:
        reach = QRectF(part).adjusted(-_MARGIN_PX, -_MARGIN_PX, _MARGIN_PX, _MARGIN_PX)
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
            draw_outlines(painter, nuclei, scene.selection, fill=scene.fill, hairline=self.crowded)


def _differing(old: Scene, new: Scene) -> list[QRect]:
    """The parts of the view that hold a nucleus which came, went or changed its look."""
    nuclei = set() if old.index is new.index else set(old.index.nuclei) ^ set(new.index.nuclei)
    toggled = (old.selection ^ new.selection) & new.index.by_id.keys()
    nuclei |= {new.index.by_id[nucleus_id] for nucleus_id in toggled}
    to_view = transform(new.camera)
    return [
        to_view.mapRect(QRectF(left, top, right - left, bottom - top))
        .toAlignedRect()
        .adjusted(-_MARGIN_PX, -_MARGIN_PX, _MARGIN_PX, _MARGIN_PX)
        for left, top, right, bottom in map(nucleus_box, nuclei)
    ]
